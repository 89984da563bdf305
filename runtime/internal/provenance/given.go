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
// as whole words. An e-mail address may differ in ASCII case.
// A secret or a short number must be quoted there, though a
// number may be written #13 instead.
func Given(prompt, value string, secret bool) bool {
	if len(value) > len(prompt) || !isWords(value) {
		return false
	}
	if occurs(prompt, value, secret, strings.Index) {
		return true
	}
	return !secret && IsEmail(value) && occurs(prompt, value, secret, indexOfEmail)
}

// occurs reports whether index finds the value at a place that counts as given.
func occurs(prompt, value string, secret bool, index func(text, value string) int) bool {
	for from := 0; ; {
		at := index(prompt[from:], value)
		if at < 0 {
			return false
		}
		before, after := prompt[:from+at], prompt[from+at+len(value):]
		from += at + 1

		before, hashed := strings.CutSuffix(before, "#")
		switch {
		case hashed && !isNumber(value), !endsBetweenWords(before), !startsBetweenWords(after):
		case !secret && (hashed || len(value) >= shortNumber || !isNumber(value)), quoted(before, after):
			return true
		}
	}
}

// isWords reports whether text has a letter or a digit, and no space around it.
func isWords(text string) bool {
	if text != "" && isAlphanumeric(text[0]) && isAlphanumeric(text[len(text)-1]) {
		return true
	}
	isLetterOrDigit := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return strings.ContainsFunc(text, isLetterOrDigit) && text == strings.TrimSpace(text)
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

func endsBetweenWords(text string) bool {
	for text != "" && text[len(text)-1] != ' ' {
		r, size := utf8.DecodeLastRuneInString(text)
		if !celrt.Opens(r) {
			return unicode.IsSpace(r)
		}
		text = text[:len(text)-size]
	}
	return true
}

func startsBetweenWords(text string) bool {
	for _, r := range text {
		if r == ' ' {
			break
		}
		if !celrt.Closes(r) {
			return unicode.IsSpace(r)
		}
	}
	return true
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
	text = strings.TrimPrefix(text, "-")
	if text == "" || text[0] < '0' || text[0] > '9' {
		return false
	}
	whole, fraction, _ := strings.Cut(text, ".")
	return strings.Trim(whole, "0123456789") == "" && strings.Trim(fraction, "0123456789") == ""
}
