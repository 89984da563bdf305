// Package ecma writes Go's regular expressions in the syntax that JSON Schema
// prescribes: ECMA-262, read with the u flag.
package ecma

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf16"
)

// The parts of an expression that is written alike in both syntaxes.
const (
	character = `\\[\\^$.*+?()[\]{}|/fnrtv]|\\x[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\u\{[[:xdigit:]]+\}`
	set       = `\\[dDsSwW]|\\[pP]\{[CLMNPSZ][a-z]?\}`
	member    = `(?:` + character + `|\\-|[^\\\][-])`
	class     = `\[\^?-?(?:` + set + `|` + member + `(?:-` + member + `)?)+-?\]`
	repeat    = `(?:(?:[*+?]|\{\d+(?:,\d*)?\})\??)?`
	atom      = `(?:` + character + `|` + set + `|` + class + `|[^\\^$*+?()[\]{}|]|\))` + repeat
	opening   = `\((?:\?:|\?<[A-Za-z_]\w*>)?`
)

var (
	portable = regexp.MustCompile(`^(?:` + atom + `|` + opening + `|[$^|]|\\[bB])*$`)
	// unicodeEscape matches \uXXXX, \u{X} and the escapes that must not pass for them.
	unicodeEscape = regexp.MustCompile(`\\u[[:xdigit:]]{4}|\\u\{[[:xdigit:]]+\}|\\\\`)
)

// Pattern returns an expression that matches what expr does. That is expr itself
// unless it uses syntax that only Go has, such as (?i), \A or [[:alpha:]]. One
// that Go cannot parse is taken to be ECMA-262 already.
func Pattern(expr string) string {
	if portable.MatchString(expr) {
		return expr
	}
	tree, err := syntax.Parse(unicodeEscape.ReplaceAllStringFunc(expr, goEscape), syntax.Perl)
	if err != nil {
		return expr
	}
	return write(tree)
}

func goEscape(escape string) string {
	if escape == `\\` {
		return escape
	}
	return `\x{` + strings.Trim(escape[2:], "{}") + "}"
}

var fixed = map[syntax.Op]string{
	syntax.OpNoMatch:        `[^\s\S]`,
	syntax.OpEmptyMatch:     `(?:)`,
	syntax.OpAnyCharNotNL:   `[^\n]`,
	syntax.OpAnyChar:        `[\s\S]`,
	syntax.OpBeginLine:      `(?<=^|\n)`,
	syntax.OpEndLine:        `(?=\n|$)`,
	syntax.OpBeginText:      `^`,
	syntax.OpEndText:        `$`,
	syntax.OpWordBoundary:   `\b`,
	syntax.OpNoWordBoundary: `\B`,
}

// write leaves out captures and laziness, which do not change what matches.
func write(re *syntax.Regexp) string {
	var parts []string
	for _, sub := range re.Sub {
		parts = append(parts, write(sub))
	}
	switch re.Op {
	case syntax.OpLiteral:
		return literal(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCharClass:
		return writeClass(re.Rune)
	case syntax.OpCapture, syntax.OpConcat:
		return strings.Join(parts, "")
	case syntax.OpAlternate:
		return "(?:" + strings.Join(parts, "|") + ")"
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		if isAtom(re.Sub[0]) {
			return parts[0] + quantifier(re)
		}
		return "(?:" + parts[0] + ")" + quantifier(re)
	}
	return fixed[re.Op]
}

func isAtom(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpAlternate:
		return true
	case syntax.OpCapture:
		return isAtom(re.Sub[0])
	}
	return re.Op == syntax.OpLiteral && len(re.Rune) == 1
}

func quantifier(re *syntax.Regexp) string {
	switch {
	case re.Op == syntax.OpStar:
		return "*"
	case re.Op == syntax.OpPlus:
		return "+"
	case re.Op == syntax.OpQuest:
		return "?"
	case re.Max == re.Min:
		return fmt.Sprintf("{%d}", re.Min)
	case re.Max < 0:
		return fmt.Sprintf("{%d,}", re.Min)
	}
	return fmt.Sprintf("{%d,%d}", re.Min, re.Max)
}

func literal(text []rune, anyCase bool) string {
	var b strings.Builder
	for _, r := range text {
		if !anyCase || unicode.SimpleFold(r) == r {
			b.WriteString(escape(r, `\^$.*+?()[]{}|`))
			continue
		}
		b.WriteString("[" + escape(r, ""))
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			b.WriteString(escape(other, ""))
		}
		b.WriteString("]")
	}
	return b.String()
}

func escape(r rune, special string) string {
	switch {
	case strings.ContainsRune(special, r):
		return `\` + string(r)
	case ' ' <= r && r <= '~':
		return string(r)
	case r <= 0xffff && !utf16.IsSurrogate(r): // two surrogates in this form would pair up
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\u{%x}`, r)
}
