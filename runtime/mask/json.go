package mask

import (
	"encoding/json"
	"strings"
)

// This file finds its way in JSON that is known to be valid.

// nextString returns the first string at or after an offset, with its quotes.
// With none, it returns the zero span.
func nextString(text string, offset int) span {
	skipped := strings.IndexByte(text[offset:], '"')
	if skipped < 0 {
		return span{}
	}
	from := offset + skipped
	for to := from + 1; ; {
		to += strings.IndexByte(text[to:], '"') + 1
		backslashes := to - 1 - len(strings.TrimRight(text[:to-1], `\`))
		if backslashes%2 == 0 {
			return span{from, to}
		}
	}
}

// valueAfterKey returns the value of the member whose key ends at an offset. It
// reports false if the string that ends there is no key.
func valueAfterKey(text string, offset int) (span, bool) {
	const space = " \t\r\n"
	rest, isKey := strings.CutPrefix(strings.TrimLeft(text[offset:], space), ":")
	if !isKey {
		return span{}, false
	}
	rest = strings.TrimLeft(rest, space)
	var value json.RawMessage
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&value) // the text is valid
	from := len(text) - len(rest)
	return span{from, from + len(value)}, true
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func unquote(quoted string) string {
	rest := quoted[1 : len(quoted)-1]
	if !strings.Contains(rest, `\`) {
		return rest
	}
	value := make([]byte, 0, len(rest))
	for {
		plain, escape, found := strings.Cut(rest, `\`)
		value = append(value, plain...)
		if !found {
			return string(value)
		}
		if escape[0] == 'u' {
			var whole string
			_ = json.Unmarshal([]byte(quoted), &whole) // the text is valid
			return whole
		}
		value = append(value, shortEscapes[escape[0]])
		rest = escape[1:]
	}
}

func quote(value string) string {
	var quoted strings.Builder
	enc := json.NewEncoder(&quoted)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // a string always encodes
	return strings.TrimSuffix(quoted.String(), "\n")
}
