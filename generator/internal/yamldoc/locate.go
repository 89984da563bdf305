package yamldoc

import (
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// origin is what Locate needs to find a scalar's text in its file.
type origin struct {
	lines  []string
	style  yaml.Style
	anchor string
}

// Locate returns the place in the file of a byte offset in a scalar's Text,
// through quotes, escapes and folded lines.
func (n *Node) Locate(offset int) diag.Pos {
	o := n.origin
	if o == nil {
		return n.Pos
	}
	// Folding changes only white space, so the other characters pair up.
	ahead := 0
	for _, r := range n.Text[:min(max(offset, 0), len(n.Text))] {
		if !unicode.IsSpace(r) {
			ahead++
		}
	}
	pos := n.Pos
	if o.style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		pos.Line, pos.Col = pos.Line+1, 1
	} else {
		if o.anchor != "" {
			ahead += 1 + len(o.anchor)
		}
		if o.style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			ahead++
		}
	}
	atEnd, end := offset >= len(n.Text), n.Pos
	for ; pos.Line <= len(o.lines); pos.Line, pos.Col = pos.Line+1, 1 {
		line := []rune(o.lines[pos.Line-1])
		for pos.Col <= len(line) {
			if atEnd && ahead == 0 {
				return end
			}
			width, blank := o.character(line[pos.Col-1:], pos == n.Pos)
			if !blank && ahead == 0 {
				return pos
			}
			pos.Col += width
			if !blank {
				ahead, end = ahead-1, pos
			}
		}
	}
	return end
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
