package celgo

import (
	"cmp"
	"go/token"
	"maps"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// macro translates a comprehension. It tells the macros apart by the step
// that cel-go's parser writes for each:
//
//	all          accu && test
//	exists       accu || test
//	exists_one   test ? accu + 1 : accu
//	map          accu + [out]
//	filter, map  test ? accu + [out] : accu
func (c *compiler) macro(loop ast.ComprehensionExpr) value {
	list := c.rangeOver(c.operand(loop.IterRange()))
	// with translates a part of the macro for one item.
	with := func(e ast.Expr, translate func(ast.Expr) value) func(value) value {
		return func(item value) value {
			outer := c.scope
			c.scope = maps.Clone(outer)
			defer func() { c.scope = outer }()
			c.scope[loop.IterVar()] = item
			return translate(e)
		}
	}
	step := loop.LoopStep().AsCall()
	test := func(value) value { return constant(true) }
	switch step.FunctionName() {
	case operators.LogicalAnd, operators.LogicalOr:
		return c.search(list, step.FunctionName() == operators.LogicalOr, with(step.Args()[1], c.condition))
	case operators.Conditional:
		test = with(step.Args()[0], c.condition)
		step = step.Args()[1].AsCall()
	}
	if added := step.Args()[1]; added.Kind() == ast.ListKind {
		return c.collect(list, test, with(added.AsList().Elements()[0], c.nullable))
	}
	count := c.store(constant(int64(0)))
	c.emit(c.loop(list, test, func(value) { c.emit(jen.Add(count.code).Op("++")) }))
	return binary(count, token.EQL, constant(int64(1)), boolType)
}

// rangeOver returns the slice that a macro goes over.
func (c *compiler) rangeOver(v value) value {
	switch v.typ.Kind {
	case model.Array:
		return v
	case model.Map:
		return call(listOf(cmp.Or(v.typ.Key, stringType)), helper("Keys"), v.code)
	}
	return c.try(listOf(dynType), "Range", c.dyn(v).code)
}

// search translates exists, or all if exists is false.
func (c *compiler) search(list value, exists bool, test func(item value) value) value {
	item := c.variable(c.itemName(), list.typ.Elem)
	param := jen.Add(item.code, gospell.Type(item.typ))
	b := c.branch(c.block, func() value { return test(item) })
	if b.fails {
		return c.try(boolType, map[bool]string{true: "Exists", false: "All"}[exists], list.code, c.closure(b.block, b.value, param))
	}
	// all is the absence of a counterexample.
	polarity := not
	if exists {
		polarity = func(v value) value { return v }
	}
	predicate := jen.Func().Params(param).Bool().Block(c.inline(b.block, jen.Return(polarity(b.value).code))...)
	return polarity(call(boolType, jen.Qual("slices", "ContainsFunc"), list.code, predicate))
}

// collect builds the list of what transform gives for the items that pass a test.
func (c *compiler) collect(list value, test, transform func(item value) value) value {
	out := c.variable("list", nil)
	loop := c.loop(list, test, func(item value) {
		v := transform(item)
		out.typ = listOf(v.typ)
		c.emit(jen.Add(out.code).Op("=").Append(out.code, v.code))
	})
	c.emit(jen.Var().Add(out.code, gospell.Type(out.typ)), loop)
	return out
}

// loop returns the statement that runs a body for each item that passes a test.
func (c *compiler) loop(list value, test func(item value) value, body func(item value)) jen.Code {
	item := c.variable(c.itemName(), list.typ.Elem)
	b := c.branch(c.block, func() value {
		c.when(test(item), func() { body(item) })
		return item
	})
	stmts := c.inline(b.block)
	if !b.reads[text(item.code)] {
		return jen.For(jen.Range().Add(list.code)).Block(stmts...)
	}
	return jen.For(jen.List(jen.Id("_"), item.code).Op(":=").Range().Add(list.code)).Block(stmts...)
}

// when emits statements that run only if a condition holds.
func (c *compiler) when(cond value, body func()) {
	if cond.is(true) {
		body()
		return
	}
	b := newBlock(c.block)
	b.assume(cond, true)
	c.within(b, func() value {
		body()
		return cond
	})
	c.emit(jen.If(cond.code).Block(c.inline(b)...))
}
