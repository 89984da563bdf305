package celrt

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// LowerASCII is CEL's lowerAscii().
func LowerASCII(s string) string { return shift(s, 'A', 'a') }

// UpperASCII is CEL's upperAscii().
func UpperASCII(s string) string { return shift(s, 'a', 'A') }

// shift moves the 26 letters that start at from to those that start at to.
func shift(s string, from, to rune) string {
	return strings.Map(func(r rune) rune {
		if from <= r && r < from+26 {
			return r - from + to
		}
		return r
	}, s)
}

// Count narrows the limit of split() or replace() to Go's int.
func Count(n int64) int { return int(max(-1, min(n, math.MaxInt))) }

// Strings returns the strings and numbers in a dyn, which is one of them or a
// list at any depth. Numbers become canonical decimal text, and null is skipped.
func Strings(v any) ([]string, error) { return appendStrings(nil, v) }

func appendStrings(all []string, v any) (_ []string, err error) {
	switch v := v.(type) {
	case nil:
		return all, nil
	case string, int64, uint64:
		text, err := String(v)
		return append(all, text), err
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, errOverflow
		}
		if v == 0 {
			return append(all, "0"), nil // never -0
		}
		return append(all, strconv.FormatFloat(v, 'f', -1, 64)), nil
	case []any:
		for _, item := range v {
			all, err = appendStrings(all, item)
			if err != nil {
				return nil, err
			}
		}
		return all, nil
	}
	return nil, errOperand
}

// dots holds the full stop and the characters that host names map to it.
const dots = ".\u3002\uff0e\uff61\u2024\ufe52"

var (
	schemes = []string{"mailto:", "data:", "javascript:", "tel:", "file:"}
	// A part with a leading zero is octal to a browser, and may pass 255.
	ipv4 = regexp.MustCompile(`\d([` + dots + `](0\d*|1?\d?\d|2[0-4]\d|25[0-5])){2}[` + dots + `]\d`)
)

// URLs returns the words of a text that a reader's program may take for a
// link, in order. A word lies between whitespace, less any opening quotes and
// brackets before it, and closing ones and .,;:!? after it. It counts if it
// holds "://", an IPv4 address, or an inner dot followed by two letters, or if
// it starts with mailto:, data:, javascript:, tel: or file:. A bare file name whose
// ending is no top-level domain does not count.
func URLs(text string) []string {
	var urls []string
	for word := range strings.FieldsSeq(text) {
		word = strings.TrimRightFunc(strings.TrimLeftFunc(word, Opens), Closes)
		if isURL(word) {
			urls = append(urls, word)
		}
	}
	return urls
}

// Opens reports whether r may precede a word: a quote or an opening bracket.
func Opens(r rune) bool {
	switch r {
	case '<', '`', '(', '[', '{', '"', '\'':
		return true
	}
	return r > unicode.MaxASCII && unicode.In(r, unicode.Ps, unicode.Quotation_Mark)
}

// Closes reports whether r may follow a word: a quote, a closing bracket, or
// one of .,;:!?
func Closes(r rune) bool {
	switch r {
	case '>', '`', ')', ']', '}', '"', '\'', '.', ',', ';', ':', '!', '?':
		return true
	}
	return r > unicode.MaxASCII && unicode.In(r, unicode.Pe, unicode.Quotation_Mark)
}

func isURL(word string) bool {
	for _, scheme := range schemes {
		if len(word) >= len(scheme) && strings.EqualFold(word[:len(scheme)], scheme) {
			return true
		}
	}
	seen, letters := 0, -1 // inner dots, and letters straight after the last
	for i, r := range word {
		switch {
		case i > 0 && strings.ContainsRune(dots, r):
			seen, letters = seen+1, 0
		case letters < 0 || !unicode.IsLetter(r):
			letters = -1
		case letters == 1:
			return !isFileName(word)
		default:
			letters++
		}
	}
	return strings.Contains(word, "://") || seen >= 3 && ipv4.MatchString(word)
}
