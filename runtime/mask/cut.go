package mask

import (
	"encoding/json"
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"
)

func notice(limit int) string { return fmt.Sprintf("\n[cut to %d bytes]", limit) }

// CutText returns text of at most limit bytes, whose end says so if it was cut.
// A limit of 0 is none.
func CutText(text string, limit int) string {
	if limit == 0 || len(text) <= limit {
		return text
	}
	end := notice(limit)
	return head(text, limit-len(end)) + end
}

// head returns the whole characters in the first n bytes of text.
func head(text string, n int) string {
	n = max(n, 0)
	for n > 0 && n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// CutJSON is [CutText] for a JSON value. A string is measured without its quotes.
// Of an object or a list it cuts the longest string, and reports false if that
// is not enough.
func CutJSON(result []byte, limit int) (cut []byte, fits bool) {
	if limit == 0 || len(result) <= limit {
		return result, true
	}
	text := strings.TrimSpace(string(result))
	if !json.Valid(result) {
		return nil, false
	}
	if text[0] == '"' {
		value := unquote(text)
		if len(value) <= limit {
			return result, true
		}
		return []byte(quote(CutText(value, limit))), true
	}

	var longest span
	for at := nextString(text, 0); at.to > 0; at = nextString(text, at.to) {
		isKey := strings.HasPrefix(strings.TrimLeft(text[at.to:], space), ":")
		if !isKey && at.to-at.from > longest.to-longest.from {
			longest = at
		}
	}
	room := limit - len(text) + longest.to - longest.from
	end := notice(limit)
	if room < len(quote(end)) {
		return nil, false
	}
	value := unquote(text[longest.from:longest.to])
	tooMany := sort.Search(min(room, len(value))+1, func(n int) bool { return len(quote(head(value, n)+end)) > room })
	return []byte(text[:longest.from] + quote(head(value, tooMany-1)+end) + text[longest.to:]), true
}
