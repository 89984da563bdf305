package celgo

import (
	"go/token"
	"maps"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// A block holds the statements that must run before some value is used. It
// ends up inside another block, or as the body of a function, or is dropped.
type block struct {
	stmts []jen.Code
	fails bool // a statement may return an error
	// zero is the first result of those returns. It is filled in once the
	// function that the block lands in is known.
	zero *jen.Statement
	// reads holds the variables and the state that the block and its value use.
	reads map[string]bool
	// facts holds the text of the conditions that are known to be true.
	facts map[string]bool
}

func newBlock(outer *block) *block {
	b := &block{zero: jen.Null(), reads: map[string]bool{}, facts: map[string]bool{}}
	if outer != nil {
		maps.Copy(b.facts, outer.facts)
	}
	return b
}

// assume records what follows from a condition having the given outcome.
func (b *block) assume(v value, outcome bool) {
	switch {
	case v.op == token.NOT:
		b.assume(v.terms[0], !outcome)
	case v.op == token.LAND && outcome, v.op == token.LOR && !outcome:
		for _, term := range v.terms {
			b.assume(term, outcome)
		}
	case outcome:
		b.facts[text(v.code)] = true
	default:
		b.facts[text(not(v).code)] = true
	}
}

// function finishes the block as the body of a function that returns v and an error.
func (b *block) function(v value) []jen.Code {
	switch v.typ.Kind {
	case model.Bool:
		b.zero.False()
	case model.Int, model.Float:
		b.zero.Lit(0)
	default:
		b.zero.Nil()
	}
	return append(b.stmts, jen.Return(v.code, jen.Nil()))
}

// within translates something into the given block.
func (c *compiler) within(b *block, translate func() value) value {
	outer := c.block
	c.block = b
	defer func() { c.block = outer }()
	return translate()
}

// inline takes over a block, and returns its statements followed by more.
func (c *compiler) inline(b *block, more ...jen.Code) []jen.Code {
	b.zero.Add(c.block.zero)
	c.block.fails = c.block.fails || b.fails
	maps.Copy(c.block.reads, b.reads)
	return append(b.stmts, more...)
}

// closure takes over a block as a function literal that returns a bool and an error.
func (c *compiler) closure(b *block, v value, params ...jen.Code) jen.Code {
	maps.Copy(c.block.reads, b.reads)
	return jen.Func().Params(params...).Params(jen.Bool(), jen.Error()).Block(b.function(v)...)
}

func (c *compiler) emit(stmts ...jen.Code) { c.block.stmts = append(c.block.stmts, stmts...) }

// store puts a value in a new variable.
func (c *compiler) store(v value) value {
	out := c.variable(c.subject(), v.typ)
	out.enum = v.enum
	c.emit(jen.Add(out.code).Op(":=").Add(v.typed()))
	return out
}

// once returns v in a form that may be repeated.
func (c *compiler) once(v value) value {
	if v.simple {
		return v
	}
	return c.store(v)
}

// discard keeps Go from complaining about the variables of an unneeded value.
func (c *compiler) discard(v value) {
	if !v.constant && !v.rooted {
		c.emit(jen.Id("_").Op("=").Add(v.code))
	}
}

func (c *compiler) failIf(cond, err jen.Code) {
	c.emit(jen.If(cond).Block(jen.Return(c.block.zero, err)))
	c.block.fails = true
}

// require fails with err unless the condition holds.
func (c *compiler) require(cond value, err jen.Code) {
	if !c.block.facts[text(cond.code)] {
		c.failIf(not(cond).code, err)
		c.block.assume(cond, true)
	}
}

// attempt calls a function that returns a value of type t and an error.
func (c *compiler) attempt(t *model.Type, call jen.Code) value {
	out := c.variable(c.subject(), t)
	c.emit(jen.List(out.code, jen.Err()).Op(":=").Add(call))
	c.failIf(jen.Err().Op("!=").Nil(), jen.Err())
	return out
}

// try attempts a function of package celrt.
func (c *compiler) try(t *model.Type, name string, args ...jen.Code) value {
	return c.attempt(t, helper(name).Call(args...))
}

// as returns v as a scalar of type t, failing at run time if it is not one.
func (c *compiler) as(v value, t *model.Type) value {
	if v.typ == t {
		return v
	}
	return c.attempt(t, helper("As").Types(gospell.Type(t)).Call(c.dyn(v).code))
}

// hoist moves a value that never changes to a package-level variable.
func (c *compiler) hoist(prefix string, v value) value {
	name := c.declared(prefix, text(v.code))
	c.decls[name] = jen.Var().Id(name).Op("=").Add(v.code)
	return value{code: jen.Id(name), typ: v.typ, simple: true}
}
