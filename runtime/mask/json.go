package mask

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
)

// isJSON reports whether text is JSON, whatever its strings hold. It leaves those
// out of the check, which makes it several times faster than [json.Valid].
func isJSON(text string) bool {
	outline, copied := make([]byte, 0, len(text)/4), 0
	for at := nextString(text, 0); at.to > 0; at = nextString(text, at.to) {
		outline = append(outline, text[copied:at.from+1]...)
		copied = at.to - 1
	}
	return json.Valid(append(outline, text[copied:]...))
}

// nextString returns the first string at or after an offset, with its quotes.
// With none, it returns the zero span.
func nextString(text string, offset int) span {
	skipped := strings.IndexByte(text[offset:], '"')
	if skipped < 0 {
		return span{}
	}
	from := offset + skipped
	for to := from + 1; ; {
		length := strings.IndexByte(text[to:], '"')
		if length < 0 {
			return span{}
		}
		to += length + 1
		backslashes := 0
		for text[to-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return span{from, to}
		}
	}
}

const space = " \t\r\n"

// valueAfterKey returns where the value starts of the member whose key ends at an
// offset. It reports false if the string that ends there is no key.
func valueAfterKey(text string, offset int) (from int, isKey bool) {
	rest, isKey := strings.CutPrefix(strings.TrimLeft(text[offset:], space), ":")
	return len(text) - len(strings.TrimLeft(rest, space)), isKey
}

// endOfValue returns where the value of a member ends, in text that is JSON.
func endOfValue(text string, from int) int {
	to := from
	for depth := 0; depth > 0 || !strings.Contains(",}"+space, text[to:to+1]); to++ {
		switch text[to] {
		case '"':
			to = nextString(text, to).to - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	return to
}

// findMembers finds the values of the members with a name, in text that has JSON
// among other things, as a log or an error does. A string keeps its quotes.
func findMembers(text, name string) (values []span) {
	for at := 0; ; {
		skipped := strings.IndexByte(text[at:], '"')
		if skipped < 0 {
			return values
		}
		before := text[:at+skipped]
		at += skipped + 1
		if !endsInName(before, name) || !strings.HasSuffix(before[:len(before)-len(name)], `"`) {
			continue
		}
		from, isKey := valueAfterKey(text, at)
		if !isKey || from == len(text) {
			continue
		}
		var value json.RawMessage
		err := json.NewDecoder(strings.NewReader(text[from:])).Decode(&value)
		at = from + len(value)
		invalid, isInvalid := errors.AsType[*json.SyntaxError](err)
		switch {
		case isInvalid: // as much as reads as the start of a value
			at += int(invalid.Offset) - 1
			if strings.Contains(`"{[`, text[from:from+1]) && !strings.HasPrefix(text[from:], Mark) {
				values = append(values, span{from, at})
			}
		case err != nil: // the text was cut off inside the value
			return append(values, span{from, len(text)})
		case string(value) == "null" || string(value) == `"`+Mark+`"`:
		case value[0] == '"':
			values = append(values, span{from + 1, at - 1})
		default:
			values = append(values, span{from, at})
		}
	}
}

func endsInName(text, name string) bool {
	return len(text) >= len(name) && strings.EqualFold(text[len(text)-len(name):], name)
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
			if json.Unmarshal([]byte(quoted), &whole) != nil {
				return quoted[1 : len(quoted)-1]
			}
			return whole
		}
		value = append(value, cmp.Or(shortEscapes[escape[0]], escape[0]))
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
