package logic

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/debug"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"

	"github.com/guardgen/guardgen/generator/internal/sample"
)

// This file reads the tests that candidates do not settle. A proof leaves their
// outcome open, and a guess tries them on the candidates.

// relation reads a comparison of two values, of which neither is a literal.
func (p *problem) relation(operator string, left, right ast.Expr) outcome {
	a, b := p.subject(left), p.subject(right)
	if p.aim == guess && a.path != nil && b.path != nil {
		return p.eachPair(operator, a, b)
	}
	sign, first, second := 1, debug.ToDebugString(left), debug.ToDebugString(right)
	if first > second {
		sign, first, second = -1, second, first
	}
	// The subject is the result of comparing them, whichever way round that is written.
	// Values of two types are unequal and have no order, so there the two tests are apart.
	key, ordered := first+" against "+second, p.isOrdered(left, a) && p.isOrdered(right, b)
	if isEquality(operator) && !ordered {
		key = first + " equal to " + second
	}
	result := p.once(key, func() *subject {
		if ordered {
			return &subject{class: integer}
		}
		return &subject{class: number, mayFail: true}
	})
	return p.within(a, p.within(b, p.test(result, func(v any) (bool, bool) {
		n, _ := v.(float64)
		if math.IsNaN(n) {
			return operator == operators.NotEquals, true
		}
		return slices.Contains(comparisons[operator], sign*cmp.Compare(n, 0)), true
	})))
}

func isEquality(operator string) bool {
	return operator == operators.Equals || operator == operators.NotEquals
}

// isOrdered reports whether a value is a string or a number, and never NaN.
func (p *problem) isOrdered(e ast.Expr, s *subject) bool {
	kind := p.tree.GetType(e.ID()).Kind()
	return kind == types.StringKind || kind == types.IntKind || kind == types.UintKind || kind == types.DoubleKind && s.typ != nil
}

// eachPair compares each candidate of one subject with each of another.
func (p *problem) eachPair(operator string, a, b *subject) outcome {
	for _, s := range []*subject{a, b} {
		if s.isParam() && s.field.Default != nil {
			a.note(decoded(s.field.Default))
			b.note(decoded(s.field.Default))
		}
	}
	o := outcome{p.F, p.F}
	for _, c := range a.candidates {
		if c.absent {
			continue
		}
		against := p.test(b, func(v any) (bool, bool) {
			order, ok := compare(c.value, v)
			return slices.Contains(comparisons[operator], order), ok
		})
		o = outcome{p.Or(o.yes, p.And(c.picked, against.yes)), p.Or(o.no, p.And(c.picked, against.no))}
	}
	return p.within(a.parent, o)
}

// compare orders two values of one scalar type.
func compare(a, b any) (order int, ok bool) {
	switch a := a.(type) {
	case float64:
		b, ok := b.(float64)
		return cmp.Compare(a, b), ok
	case string:
		b, ok := b.(string)
		return cmp.Compare(a, b), ok
	case bool:
		b, ok := b.(bool)
		if a == b {
			return 0, ok
		}
		return 1, ok
	}
	return 0, false
}

// search reads contains or matches, for a guess.
func (p *problem) search(function string, text, part ast.Expr) (outcome, bool) {
	sought, ok := constant(part).(string)
	if !ok {
		return outcome{}, false
	}
	examples := []string{sought}
	finds := func(text string) bool { return strings.Contains(text, sought) }
	if function == overloads.Matches {
		pattern, err := regexp.Compile(sought)
		if err != nil {
			return outcome{}, false
		}
		examples, finds = sample.Matches(sought), pattern.MatchString
	}
	s := p.subject(text)
	for _, example := range examples {
		s.note(example)
	}
	return p.test(s, func(v any) (bool, bool) {
		text, isText := v.(string)
		return finds(text), isText
	}), true
}
