// Package provenance answers where a value came from: the user's prompt, a
// result that vouched for it, or a secret that must not leave.
package provenance

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/guardgen/guardgen/runtime/celrt"
)

const (
	openingQuotes = "\"'`“‘«‹„‚「『"
	closingQuotes = "\"'`”’»›“‘」』"

	// shortNumber is the length under which a number is too likely to occur in
	// a prompt by chance.
	shortNumber = 6
)

// Given reports whether the user gave a value: it occurs in the prompt exactly,
// as whole words. A secret or a short number must be quoted there, though a
// number may be written #13 instead.
func Given(prompt, value string, secret bool) bool {
	if !strings.ContainsFunc(value, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) ||
		value != strings.TrimSpace(value) {
		return false
	}
	number := isNumber(value)
	for from := 0; ; {
		at := strings.Index(prompt[from:], value)
		if at < 0 {
			return false
		}
		before, after := prompt[:from+at], prompt[from+at+len(value):]
		from += at + 1

		before, hashed := strings.CutSuffix(before, "#")
		if hashed && !number || !wholeWords(before, after) {
			continue
		}
		if quoted(before, after) || !secret && (hashed || !number || len(value) >= shortNumber) {
			return true
		}
	}
}

func wholeWords(before, after string) bool {
	before, after = strings.TrimRightFunc(before, celrt.Opens), strings.TrimLeftFunc(after, celrt.Closes)
	left, _ := utf8.DecodeLastRuneInString(before)
	right, _ := utf8.DecodeRuneInString(after)
	return (before == "" || unicode.IsSpace(left)) && (after == "" || unicode.IsSpace(right))
}

func quoted(before, after string) bool {
	left, _ := utf8.DecodeLastRuneInString(before)
	right, _ := utf8.DecodeRuneInString(after)
	closers := []rune(closingQuotes)
	for i, opener := range []rune(openingQuotes) {
		if left == opener && right == closers[i] {
			return true
		}
	}
	return false
}

// isNumber reports whether text is a decimal number, since ids are often
// numbers that a schema declares as strings.
func isNumber(text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return whole != "" && strings.Trim(whole+fraction, "0123456789") == ""
}
