package codec

import (
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A Pattern is a regular expression. Most in schemas are a row of character
// classes from the start of the text, such as ^[A-Z]{2}[0-9]+$, in which no
// step needs to look ahead. Those run from tables, and the rest on [regexp].
type Pattern struct {
	spans  []span
	simple bool // spans say all that the expression does
	toEnd  bool // the spans must use up the text
	wide   bool // some class has members beyond ASCII, which the tables lack
	full   func() *regexp.Regexp

	// Where the text is a head of fixed length and then one last span, each byte
	// has its class by its position, and no branch depends on it.
	head []*class
	last *span
}

// A span is a run of characters from one class.
type span struct {
	least, most int
	class       class
}

// A class holds 1 for each member.
type class [256]byte

// maxHead bounds the table of a head.
const maxHead = 64

// NewPattern is [ParsePattern] for an expression that the generator has
// accepted. It panics on any other.
func NewPattern(expr string) *Pattern {
	p, err := ParsePattern(expr)
	if err != nil {
		panic(err)
	}
	return p
}

// unicodeEscape matches \uXXXX, \u{X} and the escapes that must not pass for them.
const unicodeEscape = `\\u[[:xdigit:]]{4}|\\u\{[[:xdigit:]]+\}|\\\\`

// ParsePattern compiles an expression in the syntax of [regexp], to which it
// adds JavaScript's \u escapes.
func ParsePattern(expr string) (*Pattern, error) {
	if strings.Contains(expr, `\u`) {
		expr = regexp.MustCompile(unicodeEscape).ReplaceAllStringFunc(expr, func(escape string) string {
			if escape[1] != 'u' {
				return escape
			}
			return `\x{` + strings.Trim(escape[2:], "{}") + "}"
		})
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := &Pattern{full: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })}
	if tree.Op == syntax.OpConcat && tree.Sub[0].Op == syntax.OpBeginText {
		steps := tree.Sub[1:]
		p.toEnd = steps[len(steps)-1].Op == syntax.OpEndText
		if p.toEnd {
			steps = steps[:len(steps)-1]
		}
		p.simple = p.addAll(steps) && p.greedy()
		if p.ASCII() {
			p.findHead()
		}
	}
	return p, nil
}

func (p *Pattern) addAll(steps []*syntax.Regexp) bool {
	for _, step := range steps {
		if !p.add(step) {
			return false
		}
	}
	return true
}

func (p *Pattern) add(step *syntax.Regexp) bool {
	switch step.Op {
	case syntax.OpCapture, syntax.OpConcat:
		return p.addAll(step.Sub)
	case syntax.OpStar:
		return p.repeat(step.Sub[0], 0, -1)
	case syntax.OpPlus:
		return p.repeat(step.Sub[0], 1, -1)
	case syntax.OpQuest:
		return p.repeat(step.Sub[0], 0, 1)
	case syntax.OpRepeat:
		return p.repeat(step.Sub[0], step.Min, step.Max)
	case syntax.OpLiteral:
		for _, c := range step.Rune {
			p.addClass(c, c)
		}
		return step.Flags&syntax.FoldCase == 0
	case syntax.OpCharClass:
		p.addClass(step.Rune...)
	case syntax.OpAnyCharNotNL:
		p.addClass(0, '\n'-1, '\n'+1, unicode.MaxRune)
	default:
		return false
	}
	return true
}

// addClass adds one character of a class, given as the ends of its ranges.
func (p *Pattern) addClass(ranges ...rune) {
	s := span{least: 1, most: 1}
	for i := 0; i < len(ranges); i += 2 {
		for c := ranges[i]; c <= min(ranges[i+1], unicode.MaxASCII); c++ {
			s.class[c] = 1
		}
		p.wide = p.wide || ranges[i+1] > unicode.MaxASCII
	}
	p.spans = append(p.spans, s)
}

func (p *Pattern) repeat(step *syntax.Regexp, least, most int) bool {
	before := len(p.spans)
	if !p.add(step) || len(p.spans) != before+1 || p.spans[before].least != 1 || p.spans[before].most != 1 {
		return false
	}
	if most < 0 {
		most = math.MaxInt
	}
	p.spans[before].least, p.spans[before].most = least, most
	return true
}

// greedy reports whether each span may take all that it can: no span of
// varying length shares a character with one that could come next.
func (p *Pattern) greedy() bool {
	for i := range p.spans {
		s := &p.spans[i]
		for j := i + 1; s.least != s.most && j < len(p.spans); j++ {
			for c := range utf8.RuneSelf {
				if s.class[c]&p.spans[j].class[c] != 0 {
					return false
				}
			}
			if p.spans[j].least > 0 {
				break
			}
		}
	}
	return true
}

func (p *Pattern) findHead() {
	for i := range p.spans {
		s := &p.spans[i]
		if i == len(p.spans)-1 {
			p.last = s
		} else if s.least == s.most && len(p.head)+s.least <= maxHead {
			p.head = append(p.head, slices.Repeat([]*class{&s.class}, s.least)...)
		} else {
			return
		}
	}
}

// ASCII reports whether p is known to match nothing but ASCII text.
func (p *Pattern) ASCII() bool { return p.simple && p.toEnd && !p.wide }

// Match reports whether s holds a match.
func (p *Pattern) Match(s string) bool {
	last, head := p.last, p.head
	if last == nil {
		return p.matchSpans(s)
	}
	if len(s) < len(head) || len(s)-len(head) < last.least || len(s)-len(head) > last.most {
		return false
	}
	all := byte(1)
	for i, class := range head {
		all &= class[s[i]]
	}
	s, class := s[len(head):], &last.class
	for ; len(s) >= 8; s = s[8:] {
		all &= class[s[0]] & class[s[1]] & class[s[2]] & class[s[3]] & class[s[4]] & class[s[5]] & class[s[6]] & class[s[7]]
	}
	for i := range len(s) {
		all &= class[s[i]]
	}
	return all != 0
}

func (p *Pattern) matchSpans(s string) bool {
	if !p.simple || p.wide && !isASCII(s) {
		return p.full().MatchString(s)
	}
	for i := range p.spans {
		span := &p.spans[i]
		class, part, n := &span.class, s[:min(len(s), span.most)], 0
		for n < len(part) && class[part[n]] != 0 {
			n++
		}
		if n < span.least {
			return false
		}
		s = s[n:]
	}
	return s == "" || !p.toEnd
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(c rune) bool { return c >= utf8.RuneSelf })
}
