package celgo

import (
	"go/token"
	"slices"

	"cel.dev/cel-go/common/ast"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// A branch is a value whose statements run only if it is needed.
type branch struct {
	*block
	value
}

// branch translates something that is not always evaluated.
func (c *compiler) branch(outer *block, translate func() value) branch {
	b := newBlock(outer)
	return branch{b, c.within(b, translate)}
}

// flatten returns the operands of a chain of one operator.
func flatten(e ast.Expr, function string) []ast.Expr {
	if e.AsCall().FunctionName() != function {
		return []ast.Expr{e}
	}
	var all []ast.Expr
	for _, arg := range e.AsCall().Args() {
		all = append(all, flatten(arg, function)...)
	}
	return all
}

// logic translates a chain of && or ||. In CEL a deciding operand absorbs the
// failure of any other, so order does not matter: the operands that cannot
// fail go first, as plain Go, and each may rely on those before it.
func (c *compiler) logic(e ast.Expr, op token.Token) value {
	neutral := op == token.LAND
	known, decided := newBlock(c.block), false
	var safe, risky []branch
	for _, operand := range flatten(e, e.AsCall().FunctionName()) {
		switch b := c.branch(known, func() value { return c.condition(operand) }); {
		case b.fails:
			risky = append(risky, b)
		case b.constant:
			decided = decided || b.is(!neutral)
		default:
			safe = append(safe, b)
			known.assume(b.value, neutral)
		}
	}
	if decided {
		return constant(!neutral)
	}
	if len(risky) > 1 {
		risky = []branch{c.branch(known, func() value {
			var closures []jen.Code
			for _, b := range risky {
				closures = append(closures, c.closure(b.block, b.value))
			}
			return c.try(boolType, map[token.Token]string{token.LAND: "And", token.LOR: "Or"}[op], closures...)
		})}
	}
	out := constant(neutral)
	for _, b := range append(safe, risky...) {
		if out.constant || len(b.stmts) == 0 {
			c.emit(c.inline(b.block)...)
			out = chain(op, out, b.value)
			continue
		}
		out = c.store(out)
		undecided := out
		if !neutral {
			undecided = not(out)
		}
		c.emit(jen.If(undecided.code).Block(c.inline(b.block, assign(out, b.value))...))
	}
	return out
}

func assign(variable, v value) jen.Code { return jen.Add(variable.code).Op("=").Add(v.code) }

// chain joins conditions with && or ||, in a form that go vet accepts.
func chain(op token.Token, conds ...value) value {
	var terms []value
	seen, compared := map[string]bool{}, map[string]bool{}
	for _, cond := range conds {
		parts := []value{cond}
		if cond.op == op {
			parts = cond.terms
		}
		for _, term := range parts {
			if term.is(op == token.LAND) || seen[text(term.code)] {
				continue
			}
			seen[text(term.code)] = true
			if subject := comparedWithConstant(term, op); subject != "" {
				if compared[subject] {
					term = unary(token.NOT, not(term), boolType)
				}
				compared[subject] = true
			}
			terms = append(terms, term)
		}
	}
	switch len(terms) {
	case 0:
		return constant(op == token.LAND)
	case 1:
		return terms[0]
	}
	code := terms[0].tighter(op.Precedence())
	for _, term := range terms[1:] {
		code.Op(op.String()).Add(term.tighter(op.Precedence()))
	}
	return value{code: code, typ: boolType, op: op, terms: terms}
}

// comparedWithConstant returns the text of x in x == k under &&, or in x != k
// under ||. Two of those in one chain are legal CEL, but go vet rejects them.
func comparedWithConstant(term value, op token.Token) string {
	if term.op != map[token.Token]token.Token{token.LAND: token.EQL, token.LOR: token.NEQ}[op] {
		return ""
	}
	switch a, b := term.terms[0], term.terms[1]; {
	case isGoConstant(b):
		return text(a.code)
	case isGoConstant(a):
		return text(b.code)
	}
	return ""
}

func isGoConstant(v value) bool {
	return v.constant || len(v.terms) > 0 && !slices.ContainsFunc(v.terms, func(term value) bool { return !isGoConstant(term) })
}

// choose translates cond ? yes : no.
func (c *compiler) choose(cond value, yes, no func() value) value {
	var arms [2]branch
	for i, translate := range []func() value{yes, no} {
		known := newBlock(c.block)
		known.assume(cond, i == 0)
		arms[i] = c.branch(known, translate)
	}
	for i, arm := range arms {
		if cond.is(i == 0) {
			c.emit(c.inline(arm.block)...)
			arm.enum = nil // the branch that was cut may have had other values
			return arm.value
		}
		if other := arms[1-i].typ; arm.items != nil && len(arm.items) == 0 && other.Kind == model.Array {
			arms[i].value = value{code: gospell.Type(other).Values(), typ: other}
		}
	}
	if !same(arms[0].typ, arms[1].typ) {
		for i, arm := range arms {
			arms[i].value = c.within(arm.block, func() value { return c.dyn(arm.value) })
		}
	}
	out := c.variable(c.subject(), arms[0].typ)
	c.emit(
		jen.Var().Add(out.code, gospell.Type(out.typ)),
		jen.If(cond.code).Block(c.inline(arms[0].block, assign(out, arms[0].value))...).
			Else().Block(c.inline(arms[1].block, assign(out, arms[1].value))...),
	)
	return out
}
