package celgo

import (
	"cmp"
	"go/token"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// longestChain is the most constants that in compares one by one.
const longestChain = 8

// equality translates a == b.
func (c *compiler) equality(sides []ast.Expr) value {
	values := c.each(sides, c.nullable)
	for i, v := range values {
		other := values[1-i]
		c.checkEnum(sides[i], v, other)
		null := v.constant && v.literal == nil
		if null && other.typ != dynType && !mayBeNull(other.typ) && c.typeOf(sides[1-i]).Kind() != types.DynKind {
			return c.errorf(sides[1-i], "this value is never null when it can be read; test whether a field is given with has()")
		}
	}
	return c.equal(values[0], values[1])
}

// mayBeNull reports whether nil in the Go type stands for null.
func mayBeNull(t *model.Type) bool { return t.Kind == model.Pointer || t.Nullable && t.Nilable() }

func (c *compiler) equal(a, b value) value {
	for _, pair := range [][2]value{{a, b}, {b, a}} {
		switch v, other := pair[0], pair[1]; {
		case v.typ.Kind == model.Pointer && scalarTypes[v.typ.Elem.Kind] != nil && other.typ == scalarTypes[v.typ.Elem.Kind]:
			v = c.once(v)
			return chain(token.LAND, notNil(v), c.equal(c.load(unary(token.MUL, v, v.typ.Elem)), other))
		case mayBeNull(v.typ) && (v.typ.Kind != model.Pointer || !v.typ.Elem.Nilable()) && other.constant && other.literal == nil:
			return not(notNil(v))
		case v.typ.Kind == model.Array && other.items != nil && len(other.items) == 0:
			return binary(call(intType, jen.Id("len"), v.code), token.EQL, constant(int64(0)), boolType)
		}
	}
	switch t := a.typ; {
	case !same(t, b.typ):
	case isComparable(t.Kind):
		return binary(a, token.EQL, b, boolType)
	case t == timeType:
		return call(boolType, a.dot("Equal"), b.code)
	case t == bytesType:
		return call(boolType, jen.Qual("bytes", "Equal"), a.code, b.code)
	case t.Kind == model.Array && isComparable(t.Elem.Kind):
		return call(boolType, jen.Qual("slices", "Equal"), a.code, b.code)
	}
	return call(boolType, helper("Equal"), c.dyn(a).code, c.dyn(b).code)
}

// order translates <, <=, > and >=.
func (c *compiler) order(a value, op token.Token, b value) value {
	a, b = promote(a, b.typ), promote(b, a.typ)
	zero := constant(int64(0))
	switch t := a.typ; {
	case t != b.typ:
	case t == timeType:
		return binary(call(intType, a.dot("Compare"), b.code), op, zero, boolType)
	case isComparable(t.Kind) && t != boolType:
		return binary(a, op, b, boolType)
	}
	return binary(c.try(floatType, "Order", c.dyn(a).code, c.dyn(b).code), op, zero, boolType)
}

// promote gives an integer the type of the number that it is ordered against,
// where Go can then compare the two as CEL does.
func promote(v value, other *model.Type) value {
	if n, ok := v.literal.(int64); ok && n >= 0 && other == uintType {
		return constant(uint64(n))
	}
	if other == floatType && (v.typ == intType || v.typ == uintType) {
		return toDouble(v)
	}
	return v
}

// membership translates x in container.
func (c *compiler) membership(sides []ast.Expr) value {
	x, container := c.nullable(sides[0]), c.operand(sides[1])
	for _, item := range sides[1].AsList().Elements() {
		if item.Kind() == ast.LiteralKind {
			c.checkEnum(item, c.place(item), x)
		}
	}
	if container.typ.Kind == model.Array {
		c.checkEnum(sides[0], x, value{typ: container.typ.Elem})
	}
	switch t := container.typ; {
	case t.Kind == model.Map && x.typ == stringType:
		c.checkEnum(sides[0], x, value{typ: cmp.Or(t.Key, stringType)})
		return hasKey(container, x)
	case t.Kind != model.Array:
		return c.try(boolType, "In", c.dyn(x).code, c.dyn(container).code)
	case len(container.items) > 0 && allConstant(container.items) && t.Elem == x.typ && isComparable(x.typ.Kind):
		return c.oneOf(x, container.items)
	case isComparable(x.typ.Kind) && same(t.Elem, x.typ):
		return call(boolType, jen.Qual("slices", "Contains"), container.code, x.code)
	}
	x = c.once(x)
	return c.search(container, true, func(item value) value { return c.equal(x, c.loadNullable(item)) })
}

// oneOf tests a scalar against constants of its type.
func (c *compiler) oneOf(x value, constants []value) value {
	var tests []value
	if len(constants) <= longestChain {
		x = c.once(x)
		for _, k := range constants {
			tests = append(tests, binary(x, token.EQL, k, boolType))
		}
		return chain(token.LOR, tests...)
	}
	// A switch searches by length and then by halves, which beats hashing.
	var members []jen.Code
	for i, k := range constants {
		if !slices.ContainsFunc(constants[:i], func(earlier value) bool { return earlier.literal == k.literal }) {
			members = append(members, jen.Line().Add(k.code))
		}
	}
	test := jen.Params(jen.Id("v").Add(gospell.Type(x.typ))).Bool().Block(
		jen.Switch(jen.Id("v")).Block(jen.Case(members...).Block(jen.Return(jen.True()))),
		jen.Return(jen.False()),
	)
	name := c.declared("Choices", text(jen.Func().Add(test)))
	c.decls[name] = jen.Func().Id(name).Add(test)
	return call(boolType, jen.Id(name), x.code)
}
