package gospell

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"
)

// Text returns a string literal: a raw one where that saves escapes.
func Text(s string) *jen.Statement {
	if strings.ContainsAny(s, `"\`) && strconv.CanBackquote(s) && !strings.ContainsFunc(s, hidden) {
		return jen.Op("`" + s + "`")
	}
	return jen.Lit(s)
}

// Comment returns text as line comments, followed by a line break. Nothing in
// the text can end the comment, act as a directive or hide from a reviewer.
func Comment(text string) *jen.Statement {
	s := jen.Null()
	for line := range strings.Lines(strings.TrimSpace(text)) {
		var b strings.Builder
		for _, r := range strings.TrimRightFunc(line, unicode.IsSpace) {
			if hidden(r) {
				b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
			} else {
				b.WriteRune(r)
			}
		}
		safe := b.String()
		if strings.HasPrefix(strings.TrimSpace(safe), "+build") {
			safe = `\` + strings.TrimSpace(safe)
		}
		s.Comment(strings.TrimSpace("// " + safe)).Line()
	}
	return s
}

// Documented returns a line of code with its documentation: beside it if that is
// one line, and above it otherwise.
func Documented(code *jen.Statement, doc string) *jen.Statement {
	comment := Comment(doc)
	if strings.Contains(strings.TrimSpace(doc), "\n") || strings.TrimSpace(doc) == "" {
		return comment.Add(code)
	}
	withoutLineEnd := (*comment)[:len(*comment)-1]
	return code.Add(withoutLineEnd...)
}

func hidden(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }
