package yamldoc

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// origin is what a Locator needs to find a scalar's text in its file.
type origin struct {
	lines  []string
	style  yaml.Style
	anchor string
}

// Locator returns a function that gives the place in the file of a byte offset
// in a scalar's Text, through quotes, escapes and folded lines.
func (n *Node) Locator() func(offset int) diag.Pos {
	places := sync.OnceValue(n.places)
	return func(offset int) diag.Pos { return places()[min(max(offset, 0), len(n.Text))] }
}

// places returns the place of each byte of Text, and then that of its end.
func (n *Node) places() []diag.Pos {
	places := make([]diag.Pos, 0, len(n.Text)+1)
	end := n.Pos
	// Folding changes only white space, so the other characters pair up.
	for from, to := range n.source {
		rest := n.Text[len(places):]
		word := strings.TrimLeftFunc(rest, unicode.IsSpace)
		if word == "" {
			break
		}
		_, size := utf8.DecodeRuneInString(word)
		for range len(rest) - len(word) + size {
			places = append(places, from)
		}
		end = to
	}
	for len(places) <= len(n.Text) {
		places = append(places, end)
	}
	return places
}

// source yields where each character that is not blank starts and ends, from the
// first of a scalar's value on.
func (n *Node) source(yield func(from, to diag.Pos) bool) {
	o, pos, skip := n.origin, n.Pos, 0
	if o == nil {
		return
	}
	if o.style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		pos.Line, pos.Col = pos.Line+1, 1
	} else {
		if o.anchor != "" {
			skip += 1 + len(o.anchor)
		}
		if o.style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			skip++
		}
	}
	for ; pos.Line <= len(o.lines); pos.Line, pos.Col = pos.Line+1, 1 {
		for line := []rune(o.lines[pos.Line-1]); pos.Col <= len(line); {
			from := pos
			width, blank := o.character(line[pos.Col-1:], pos == n.Pos)
			pos.Col += width
			if blank {
				continue
			}
			skip--
			if skip < 0 && !yield(from, pos) {
				return
			}
		}
	}
}

// character measures the source of the next character of the value.
func (o *origin) character(source []rune, opening bool) (width int, blank bool) {
	switch {
	case o.style&yaml.SingleQuotedStyle != 0 && !opening && len(source) > 1 && source[0] == '\'' && source[1] == '\'':
		return 2, false
	case o.style&yaml.DoubleQuotedStyle == 0 || source[0] != '\\':
		return 1, unicode.IsSpace(source[0])
	case len(source) == 1:
		return 1, true
	}
	switch source[1] {
	case 'n', 'r', 't', ' ':
		return 2, true
	case 'x':
		return 4, false
	case 'u':
		return 6, false
	case 'U':
		return 10, false
	}
	return 2, false
}
