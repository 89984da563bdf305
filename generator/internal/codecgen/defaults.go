package codecgen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// inserts reports whether an absent field gets a default.
func inserts(owner *model.Type, f *model.Field) bool {
	return f.Optional && f.Default != nil && !owner.External
}

// fillsIn reports whether the value of a field shows that it needs its default.
// A zero that is valid may be meant, so only the decoder can tell for that.
func fillsIn(owner *model.Type, f *model.Field) bool {
	return inserts(owner, f) && (f.Type.Nilable() || schema.Scalar(f.Type) && !acceptsZero(f.Type))
}

func needsDefaults(t *model.Type) bool {
	return holds(t, func(t *model.Type) bool {
		return slices.ContainsFunc(t.Fields, func(f *model.Field) bool { return fillsIn(t, f) })
	})
}

func panicTooDeep() jen.Code { return jen.Panic(rt("TooDeep").Call()) }

func (g *Gen) filler(t *model.Type, place string) *jen.Statement {
	hint := hintFor(t, place)
	return g.once("Defaults", t, hint, func(name string) jen.Code {
		fills := g.fillHere(t, param, scope{place: hint, counting: schema.Recursive(t)})
		params, body := withDepth(t, stmts(pointerTo(t)), panicTooDeep(), fills)
		return jen.Func().Id(name).Params(params...).Block(body...)
	})
}

// fill returns statements that fill in the defaults inside a value. They copy
// whatever they go through, as the caller of a typed call still holds it.
func (g *Gen) fill(t *model.Type, l loc, s scope) []jen.Code {
	switch {
	case !needsDefaults(t):
		return nil
	case ownFunction(t):
		return stmts(callWithDepth(g.filler(t, s.place), t, s.counting, l.addr()))
	}
	return g.fillHere(t, l, s)
}

func (g *Gen) fillHere(t *model.Type, l loc, s scope) (body []jen.Code) {
	inner, name := s.loop()
	switch t.Kind {
	case model.Pointer:
		return when(notNil(l), append(stmts(rt("Detach").Call(l.addr())), g.fill(t.Elem, l.deref(), s)...))
	case model.Map:
		return g.fillMap(t.Elem, l, s)
	case model.Array:
		if t.Len == 0 {
			body = stmts(l.value().Op("=").Qual("slices", "Clone").Call(l.value()))
		}
		items := g.fill(t.Elem, l.index(name("i")), inner.into("Item"))
		return append(body, jen.For(jen.Id(name("i")).Op(":=").Range().Add(l.value())).Block(items...))
	}
	for _, f := range t.Fields {
		body = append(body, g.fillField(t, f, l, s.into(f.GoName))...)
	}
	if t.Extra != nil && needsDefaults(t.Extra) {
		body = append(body, g.fillMap(t.Extra, l.dot(t.ExtraField), s)...)
	}
	return body
}

func (g *Gen) fillMap(elem *model.Type, l loc, s scope) []jen.Code {
	inner, name := s.loop()
	key, item := name("key"), loc{expr: name("item")}
	each := append(g.fill(elem, item, inner.into("Value")), l.index(key).value().Op("=").Add(item.value()))
	return stmts(
		l.value().Op("=").Qual("maps", "Clone").Call(l.value()),
		jen.For(jen.List(jen.Id(key), item.value()).Op(":=").Range().Add(l.value())).Block(each...),
	)
}

func (g *Gen) fillField(owner *model.Type, f *model.Field, l loc, s scope) (body []jen.Code) {
	field, pointers := l.field(f)
	var detach []jen.Code
	for _, p := range pointers {
		detach = append(detach, rt("Detach").Call(p.addr()))
	}
	if fillsIn(owner, f) {
		absent := field.value().Op("==").Nil()
		if !f.Type.Nilable() {
			absent = rt("IsZero").Call(field.value())
		}
		body = slices.Concat(detach, when(stmts(absent), stmts(field.value().Op("=").Add(g.Literal(f.Type, f.Default)))))
		detach = nil
	}
	inside := g.fill(f.Type, field, s)
	switch {
	case inside == nil:
		return body
	case f.Type.Nilable():
		return append(body, when(notNil(pointers...), slices.Concat(detach, inside))...)
	}
	return append(body, when(present(l, f), slices.Concat(detach, inside))...)
}
