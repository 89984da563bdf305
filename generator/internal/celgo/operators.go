package celgo

import (
	"go/token"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/celrt"
)

var (
	orderings = map[string]token.Token{
		operators.Less: token.LSS, operators.LessEquals: token.LEQ,
		operators.Greater: token.GTR, operators.GreaterEquals: token.GEQ,
	}
	arithmetic = map[string]token.Token{
		operators.Add: token.ADD, operators.Subtract: token.SUB, operators.Multiply: token.MUL,
		operators.Divide: token.QUO, operators.Modulo: token.REM,
	}
	// checkedHelpers name the functions of celrt that catch overflow.
	checkedHelpers = map[token.Token]string{
		token.ADD: "Add", token.SUB: "Subtract", token.MUL: "Multiply", token.QUO: "Divide", token.REM: "Modulo",
	}
)

// call translates an operator or a function.
func (c *compiler) call(e ast.Expr) value {
	name, args := e.AsCall().FunctionName(), arguments(e.AsCall())
	if op, ok := orderings[name]; ok {
		return c.order(c.operand(args[0]), op, c.operand(args[1]))
	}
	if op, ok := arithmetic[name]; ok {
		return c.calculate(op, args)
	}
	switch name {
	case operators.LogicalAnd:
		return c.logic(e, token.LAND)
	case operators.LogicalOr:
		return c.logic(e, token.LOR)
	case operators.LogicalNot:
		return not(c.condition(args[0]))
	case operators.Conditional:
		return c.choose(c.condition(args[0]),
			func() value { return c.nullable(args[1]) },
			func() value { return c.nullable(args[2]) })
	case operators.Equals:
		return c.equality(args)
	case operators.NotEquals:
		return not(c.equality(args))
	case operators.In:
		return c.membership(args)
	case operators.Index:
		return c.index(c.operand(args[0]), c.operand(args[1]))
	case operators.Negate:
		return c.negate(c.operand(args[0]))
	case adaptFunction:
		return c.operand(args[0])
	}
	return c.function(e, name, args)
}

func (c *compiler) negate(v value) value {
	if v.constant {
		if folded, err := celrt.Minus(v.literal); err == nil {
			return constant(folded)
		}
	}
	switch v.typ {
	case floatType:
		return unary(token.SUB, v, floatType)
	case intType:
		return c.try(intType, "Negate", v.code)
	}
	return c.try(dynType, "Minus", c.dyn(v).code)
}

// calculate translates + - * / and %.
func (c *compiler) calculate(op token.Token, args []ast.Expr) value {
	values := c.each(args, c.operand)
	for i, arg := range args {
		if arg.AsCall().FunctionName() == adaptFunction && values[i].typ == intType {
			values[1-i] = c.once(c.dyn(values[1-i]))
			values[i] = call(dynType, helper("Adapt"), values[i].code, values[1-i].code)
		}
	}
	a, b, symbol := values[0], values[1], op.String()[0]
	// Go would compute constants exactly, and reject a division by zero.
	if a.constant && b.constant {
		if folded, err := celrt.Apply(a.literal, symbol, b.literal); err == nil {
			return constant(folded)
		}
	}
	additive := op == token.ADD || op == token.SUB
	switch t := a.typ; {
	case t == timeType && b.typ == durationType && additive:
		return c.try(t, map[token.Token]string{token.ADD: "Later", token.SUB: "Earlier"}[op], a.code, b.code)
	case t == durationType && b.typ == timeType && op == token.ADD:
		return c.try(timeType, "Later", b.code, a.code)
	case !same(t, b.typ):
	case t == timeType && op == token.SUB:
		return c.try(durationType, "Between", a.code, b.code)
	case t == intType, t == uintType, t == durationType && additive:
		return c.try(t, checkedHelpers[op], a.typed(), b.code)
	case t == floatType && op != token.REM:
		return binary(rounded(a), op, rounded(b), t)
	case t == stringType && op == token.ADD:
		return binary(a, op, b, t)
	case (t == bytesType || t.Kind == model.Array) && op == token.ADD:
		return call(t, jen.Qual("slices", "Concat"), a.code, b.code)
	}
	return c.try(dynType, "Apply", c.dyn(a).code, jen.LitRune(rune(symbol)), c.dyn(b).code)
}

// rounded keeps a product from being fused with a sum, which some processors
// would round differently.
func rounded(v value) value {
	if v.op == token.MUL && len(v.terms) == 2 {
		return call(floatType, jen.Float64(), v.code)
	}
	return v
}
