package logic

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"

	"github.com/guardgen/guardgen/runtime/celrt"
)

func (p *problem) whole(c Condition) outcome {
	p.tree = c.Tree
	o := p.condition(c.Tree.Expr())
	for _, s := range p.subjects {
		if s.class != untyped || len(s.path) == 0 || s.path[0] != "args" ||
			!slices.ContainsFunc(c.Unquoted, func(path []string) bool { return slices.Equal(path, s.path[1:]) }) {
			continue
		}
		quoted := p.F
		for _, c := range s.candidates {
			if c.quoted || celrt.IsQuoted(c.value) {
				quoted = p.Or(quoted, c.picked)
			}
		}
		quoted = p.within(s.parent, outcome{quoted, p.F}).yes
		o = outcome{p.And(o.yes, quoted.Not()), p.And(o.no, quoted.Not())}
	}
	return o
}

func (o outcome) not() outcome { return outcome{o.no, o.yes} }

// either is CEL's ||, which is true if one side is, even if the other fails.
func (p *problem) either(a, b outcome) outcome { return outcome{p.Or(a.yes, b.yes), p.And(a.no, b.no)} }

// choice is CEL's ?:.
func (p *problem) choice(test, then, otherwise outcome) outcome {
	return outcome{
		p.Or(p.And(test.yes, then.yes), p.And(test.no, otherwise.yes)),
		p.Or(p.And(test.yes, then.no), p.And(test.no, otherwise.no)),
	}
}

func (p *problem) condition(e ast.Expr) outcome {
	function, args := e.AsCall().FunctionName(), e.AsCall().Args()
	switch {
	case e.AsLiteral() == types.True:
		return outcome{p.T, p.F}
	case e.AsLiteral() == types.False:
		return outcome{p.F, p.T}
	case function == operators.LogicalNot:
		return p.condition(args[0]).not()
	case function == operators.LogicalOr:
		return p.either(p.condition(args[0]), p.condition(args[1]))
	case function == operators.LogicalAnd:
		return p.either(p.condition(args[0]).not(), p.condition(args[1]).not()).not()
	case function == operators.Conditional:
		return p.choice(p.condition(args[0]), p.condition(args[1]), p.condition(args[2]))
	}
	if o, ok := p.knownTest(e); ok {
		return o
	}
	return p.test(p.subject(e), func(v any) (bool, bool) {
		b, isBool := v.(bool)
		return b, isBool
	})
}

// knownTest reads a test of one subject against constants.
func (p *problem) knownTest(e ast.Expr) (outcome, bool) {
	function, args := e.AsCall().FunctionName(), e.AsCall().Args()
	switch {
	case e.AsSelect().IsTestOnly():
		return p.has(e)
	case function == operators.In:
		return p.membership(args[0], args[1])
	case function == overloads.StartsWith, function == overloads.EndsWith:
		return p.affix(function, e.AsCall().Target(), args[0])
	case p.aim == guess && (function == overloads.Contains || function == overloads.Matches) && e.AsCall().IsMemberFunction():
		return p.search(function, e.AsCall().Target(), args[0])
	case comparisons[function] != nil && !slices.ContainsFunc(args, isLiteral):
		return p.relation(function, args[0], args[1]), true
	case comparisons[function] != nil:
		return p.comparison(function, args[0], args[1])
	}
	return outcome{}, false
}

// comparisons holds the results of cmp.Compare for which each operator is true.
var comparisons = map[string][]int{
	operators.Equals: {0}, operators.NotEquals: {-1, 1},
	operators.Less: {-1}, operators.LessEquals: {-1, 0}, operators.Greater: {1}, operators.GreaterEquals: {0, 1},
}

func (p *problem) comparison(operator string, left, right ast.Expr) (outcome, bool) {
	sign := 1
	if constant(left) != nil {
		left, right, sign = right, left, -1
	}
	k := constant(right)
	if bound, isText := k.(string); isText && !isEquality(operator) && !strings.Contains(bound, lowest) {
		s := p.subject(left)
		s.note(bound)
		s.ordered = true
		return p.test(s, func(v any) (bool, bool) {
			text, ok := v.(string)
			return slices.Contains(comparisons[operator], sign*cmp.Compare(text, bound)), ok
		}), true
	}
	number, isNumber := k.(float64)
	equality := isEquality(operator)
	if k == nil || !equality && !isNumber {
		return outcome{}, false
	}
	if !equality {
		s := p.subject(left)
		s.note(k)
		return p.test(s, func(v any) (bool, bool) {
			n, ok := v.(float64)
			return !math.IsNaN(n) && slices.Contains(comparisons[operator], sign*cmp.Compare(n, number)), ok
		}), true
	}
	equal := p.oneOf(left, []any{k})
	if operator == operators.NotEquals {
		return equal.not(), true
	}
	return equal, true
}

func (p *problem) oneOf(e ast.Expr, constants []any) outcome {
	// A test that is compared with true or false is read as a test.
	isTest := e.AsSelect().IsTestOnly() || e.Kind() == ast.CallKind && p.tree.GetType(e.ID()).Kind() == types.BoolKind
	if b, ok := constants[0].(bool); ok && len(constants) == 1 && isTest {
		if b {
			return p.condition(e)
		}
		return p.condition(e).not()
	}
	s := p.subject(e)
	for _, k := range constants {
		s.note(k)
	}
	return p.test(s, func(v any) (bool, bool) {
		return slices.ContainsFunc(constants, func(k any) bool { return isScalar(v) && v == k }), true
	})
}

func isScalar(v any) bool {
	_, isList := v.([]any)
	return !isList
}

func (p *problem) membership(item, container ast.Expr) (outcome, bool) {
	if k := constant(item); k != nil && container.Kind() != ast.ListKind && container.Kind() != ast.MapKind {
		return p.test(p.member(container, k), func(v any) (bool, bool) { return v == true, true }), true
	}
	var constants []any
	for _, element := range container.AsList().Elements() {
		constants = append(constants, constant(element))
	}
	for _, entry := range container.AsMap().Entries() {
		// Another value might fail, and so might looking up a number or an untyped value.
		if constant(entry.AsMapEntry().Value()) == nil || p.tree.GetType(item.ID()).Kind() != types.StringKind {
			return outcome{}, false
		}
		constants = append(constants, constant(entry.AsMapEntry().Key()))
	}
	if len(constants) == 0 || slices.Contains(constants, nil) {
		return outcome{}, false
	}
	return p.oneOf(item, constants), true
}

func (p *problem) affix(function string, text, part ast.Expr) (outcome, bool) {
	affix, ok := constant(part).(string)
	if !ok {
		return outcome{}, false
	}
	s, has := p.subject(text), strings.HasSuffix
	s.note(affix)
	if function == overloads.StartsWith {
		s.prefixes, has = append(s.prefixes, affix), strings.HasPrefix
	} else {
		s.suffixes = append(s.suffixes, affix)
	}
	return p.test(s, func(v any) (bool, bool) {
		text, isText := v.(string)
		return has(text, affix), isText
	}), true
}

func (p *problem) has(e ast.Expr) (outcome, bool) {
	s := p.field(e)
	if s == nil {
		return outcome{}, false
	}
	o := outcome{p.F, p.F}
	for _, c := range s.candidates {
		switch {
		case c.miscased:
		case c.absent || c.unset:
			o.no = p.Or(o.no, c.picked)
		default:
			o.yes = p.Or(o.yes, c.picked)
		}
	}
	return p.within(s.parent, o), true
}

// test applies f to each value of a subject. It fails where f is not ok, and where
// the subject has no value.
func (p *problem) test(s *subject, f func(v any) (result, ok bool)) outcome {
	o := outcome{p.F, p.F}
	for _, c := range s.candidates {
		switch result, ok := f(c.value); {
		case !ok || c.absent:
		case result:
			o.yes = p.Or(o.yes, c.picked)
		default:
			o.no = p.Or(o.no, c.picked)
		}
	}
	return p.within(s.parent, o)
}

// within makes an outcome fail unless the value that it lies inside is there.
func (p *problem) within(parent *subject, o outcome) outcome {
	if parent == nil {
		return o
	}
	there := p.test(parent, func(any) (bool, bool) { return true, true }).yes
	return outcome{p.And(there, o.yes), p.And(there, o.no)}
}

// exact is the size under which a float64 tells all integers apart, with room to spare.
const exact = 1 << 52

// Adapted is the function with which the compiler wraps an integer literal that is
// compared with another kind of number.
const Adapted = "@adapt"

func isLiteral(e ast.Expr) bool { return e.Kind() == ast.LiteralKind || constant(e) != nil }

// constant returns a literal as a bool, a float64 or a string, or else nil.
func constant(e ast.Expr) any {
	if e.AsCall().FunctionName() == Adapted {
		e = e.AsCall().Args()[0]
	}
	switch k := e.AsLiteral().(type) {
	case types.Bool, types.String:
		return k.Value()
	case types.Int, types.Uint, types.Double:
		if number := k.ConvertToType(types.DoubleType).Value().(float64); math.Abs(number) < exact {
			return number
		}
	}
	return nil
}
