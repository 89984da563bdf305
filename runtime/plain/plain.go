// Package plain shows text that an attacker may have written for what it is.
package plain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns text on one line, with Go escapes in place of all that a terminal
// or a browser would act on or hide: control codes, invisible and
// direction-changing characters, unusual spaces, piles of combining marks, and
// bytes that are not UTF-8.
func Text(text string) string {
	const (
		mostMarks    = 3
		brailleBlank = '\u2800'
	)
	var b strings.Builder
	for marks := 0; text != ""; {
		r, size := utf8.DecodeRuneInString(text)
		if marks++; !unicode.IsMark(r) {
			marks = 0
		}
		if !unicode.IsPrint(r) || r == utf8.RuneError || r == brailleBlank || marks > mostMarks ||
			unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			quoted := strconv.QuoteToASCII(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}
