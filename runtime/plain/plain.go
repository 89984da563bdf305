// Package plain shows text that an attacker may have written for what it is. Use
// it wherever an approver or a log of your own shows a call to a person.
package plain

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text returns text on one line, with Go escapes in place of all that a terminal
// or a browser would act on or hide: control codes, invisible and
// direction-changing characters, unusual spaces, piles of combining marks, and
// bytes that are not UTF-8.
func Text(text string) string {
	var b strings.Builder
	for char, shows := range characters(text) {
		if !shows {
			quoted := strconv.QuoteToASCII(char)
			char = quoted[1 : len(quoted)-1]
		}
		b.WriteString(char)
	}
	return b.String()
}

// JSON returns JSON text of the same value, with \uXXXX in place of each character
// that [Text] escapes. The lines and indentation stay.
func JSON(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for char, shows := range characters(string(text)) {
		if shows || char[0] < ' ' { // in JSON, such a code is white space between tokens
			out = append(out, char...)
			continue
		}
		for _, unit := range utf16.Encode([]rune(char)) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// characters yields each character, and whether a reader sees it for what it is.
func characters(text string) iter.Seq2[string, bool] {
	const (
		mostMarks    = 3
		brailleBlank = '\u2800'
	)
	return func(yield func(string, bool) bool) {
		for marks, rest := 0, text; rest != ""; {
			r, size := utf8.DecodeRuneInString(rest)
			marks++
			if !unicode.IsMark(r) {
				marks = 0
			}
			hidden := !unicode.IsPrint(r) || r == utf8.RuneError || r == brailleBlank || marks > mostMarks ||
				unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
			if !yield(rest[:size], !hidden) {
				return
			}
			rest = rest[size:]
		}
	}
}
