// Package markdown writes text that stays text in Markdown.
package markdown

import (
	"regexp"
	"strings"

	"github.com/guardgen/guardgen/runtime/plain"
)

// An underscore inside a word means nothing, so names keep theirs.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|&~#!$]|\\b_|_\\b")

// Escape returns text on one line, with no markup in it.
func Escape(text string) string { return markup.ReplaceAllString(plain.Text(text), `\$0`) }

// Table returns a table after a blank line, or nothing if it has no rows.
func Table(head []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n| " + strings.Join(head, " | ") + " |\n|" + strings.Repeat("---|", len(head)) + "\n")
	for _, row := range rows {
		for _, cell := range row {
			b.WriteString("| " + Escape(cell) + " ")
		}
		b.WriteString("|\n")
	}
	return b.String()
}
