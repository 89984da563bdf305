package celgo

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// A goal is the outcome that a condition should have.
type goal struct {
	condition ast.Expr
	outcome   bool
}

// A claim says that a subject stands in a relation to a constant, which is a
// bool, a float64 or a string.
type claim struct {
	subject  string // its source
	relation string // one of CEL's comparisons
	constant any
}

// A prover looks for a way to give a condition an outcome. It understands
// logic, and comparisons with constants. It takes any other test to be free to
// go either way, so "impossible" is a proof and "possible" is not.
type prover struct {
	*compiler
	subjects map[string]ast.Expr
	effort   int
}

// maxEffort is the number of steps after which an outcome counts as possible.
const maxEffort = 2000

var (
	negated = map[string]string{
		operators.Equals: operators.NotEquals, operators.NotEquals: operators.Equals,
		operators.Less: operators.GreaterEquals, operators.GreaterEquals: operators.Less,
		operators.Greater: operators.LessEquals, operators.LessEquals: operators.Greater,
	}
	mirrored = map[string]string{
		operators.Equals: operators.Equals, operators.NotEquals: operators.NotEquals,
		operators.Less: operators.Greater, operators.Greater: operators.Less,
		operators.LessEquals: operators.GreaterEquals, operators.GreaterEquals: operators.LessEquals,
	}
)

// possible reports whether the whole expression may have an outcome.
func (c *compiler) possible(outcome bool) bool {
	p := &prover{compiler: c, subjects: map[string]ast.Expr{}}
	return p.reach(nil, goal{c.tree.Expr(), outcome})
}

// reach reports whether all the goals may be met while the claims hold.
func (p *prover) reach(claims []claim, goals ...goal) bool {
	p.effort++
	if len(goals) == 0 || p.effort > maxEffort {
		return true
	}
	e, outcome, rest := goals[0].condition, goals[0].outcome, goals[1:]
	all := func(first ...goal) bool { return p.reach(claims, append(first, rest...)...) }
	assume := func(more ...claim) bool {
		joined := slices.Concat(claims, more)
		return p.consistent(joined, more[0].subject) && p.reach(joined, rest...)
	}
	function, args := e.AsCall().FunctionName(), e.AsCall().Args()
	switch {
	case e.Kind() == ast.LiteralKind:
		return e.AsLiteral() == types.Bool(outcome) && all()
	case function == operators.LogicalNot:
		return all(goal{args[0], !outcome})
	case function == operators.LogicalAnd && outcome, function == operators.LogicalOr && !outcome:
		return all(goal{args[0], outcome}, goal{args[1], outcome})
	case function == operators.LogicalAnd, function == operators.LogicalOr:
		return all(goal{args[0], outcome}) || all(goal{args[1], outcome})
	case function == operators.Conditional:
		return all(goal{args[0], true}, goal{args[1], outcome}) || all(goal{args[0], false}, goal{args[2], outcome})
	case function == operators.In && args[1].Kind() == ast.ListKind:
		var tests []goal
		for _, item := range children(args[1]) {
			p.lastID++
			tests = append(tests, goal{factory.NewCall(p.lastID, operators.Equals, args[0], item), outcome})
		}
		if !outcome {
			return all(tests...)
		}
		return slices.ContainsFunc(tests, func(test goal) bool { return all(test) })
	}
	compared, ok := p.comparison(function, args)
	if !ok {
		return assume(claim{p.subject(e), operators.Equals, outcome})
	}
	if !outcome {
		compared.relation = negated[compared.relation]
	}
	return assume(compared)
}

// comparison returns the claim that a comparison with a constant makes.
func (p *prover) comparison(function string, args []ast.Expr) (claim, bool) {
	if !isComparison(function) {
		return claim{}, false
	}
	subject, other := args[0], args[1]
	if subject.Kind() == ast.LiteralKind {
		subject, other, function = other, subject, mirrored[function]
	}
	var constant any
	switch k := other.AsLiteral().(type) {
	case types.Bool, types.String:
		constant = k.Value()
	case types.Int, types.Uint, types.Double:
		constant = k.ConvertToType(types.DoubleType).Value()
	}
	number, isNumber := constant.(float64)
	_, orders := orderings[function]
	// A computed double may be NaN, for which an ordering and its negation are both false.
	computed := subject.Kind() == ast.CallKind && p.typeOf(subject).Kind() != types.IntKind
	if constant == nil || orders && (!isNumber || computed) || math.Abs(number) >= 1<<52 {
		return claim{}, false
	}
	return claim{p.subject(subject), function, constant}, true
}

func (p *prover) subject(e ast.Expr) string {
	source, err := cel.ExprToString(e, p.tree.SourceInfo())
	if err != nil { // it holds a macro, so it equals only itself
		source = fmt.Sprint("#", e.ID())
	}
	p.subjects[source] = e
	return source
}

// consistent reports whether some value of a subject meets all claims about it.
// If there is one, then there is one at or next to a constant.
func (p *prover) consistent(claims []claim, subject string) bool {
	claims = slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return c.subject != subject })
	e := p.subjects[subject]
	kind := p.typeOf(e).Kind()
	claims = append(claims, p.bounds(e)...)
	candidates := []any{true, false}
	if kind != types.BoolKind {
		candidates = append(candidates, nil) // equal to no constant
	}
	for _, c := range claims {
		switch n, isNumber := c.constant.(float64); {
		case !isNumber:
			candidates = append(candidates, c.constant)
		case kind == types.IntKind || kind == types.UintKind:
			candidates = append(candidates, math.Floor(n)-1, math.Floor(n), math.Floor(n)+1)
		default:
			candidates = append(candidates, math.Nextafter(n, math.Inf(-1)), n, math.Nextafter(n, math.Inf(1)))
		}
	}
	return slices.ContainsFunc(candidates, func(v any) bool {
		return !slices.ContainsFunc(claims, func(c claim) bool { return !c.holds(v) })
	})
}

func (c claim) holds(v any) bool {
	a, isNumber := v.(float64)
	b, _ := c.constant.(float64)
	switch c.relation {
	case operators.Equals:
		return v == c.constant
	case operators.NotEquals:
		return v != c.constant
	case operators.Less:
		return isNumber && a < b
	case operators.LessEquals:
		return isNumber && a <= b
	case operators.Greater:
		return isNumber && a > b
	}
	return isNumber && a >= b
}

// bounds returns what holds of a number before any rule sees it.
func (p *prover) bounds(e ast.Expr) (claims []claim) {
	function := e.AsCall().FunctionName()
	if function == overloads.Size || function == "count" || e.AsSelect().FieldName() == "calls" && p.builtin(e.AsSelect().Operand()) != nil {
		return []claim{{relation: operators.GreaterEquals, constant: 0.0}}
	}
	if e.Kind() != ast.SelectKind || e.AsSelect().IsTestOnly() || e.AsSelect().Operand().AsIdent() != "args" {
		return nil
	}
	f := p.env.Args.Deref().Field(e.AsSelect().FieldName())
	// An absent field of the user's own struct reads as zero, whatever its bounds.
	if f == nil || f.Optional && !f.Type.Nilable() || f.Type.Nullable || !slices.Contains([]model.Kind{model.Int, model.Uint, model.Float}, f.Type.Deref().Kind) {
		return nil
	}
	t := f.Type.Deref()
	for relation, bound := range map[string]json.Number{
		operators.GreaterEquals: t.Minimum, operators.Greater: t.ExclusiveMinimum,
		operators.LessEquals: t.Maximum, operators.Less: t.ExclusiveMaximum,
	} {
		if n, err := bound.Float64(); err == nil && math.Abs(n) < 1<<52 {
			claims = append(claims, claim{relation: relation, constant: n})
		}
	}
	return claims
}
