package celgo

import (
	"cmp"
	"fmt"
	"go/token"
	"io"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// dyn converts any value to one that celrt's untyped operations take.
func (c *compiler) dyn(v value) value {
	switch t := v.typ; {
	case t == dynType:
		return v
	case t.Kind == model.Object, t.Elem != nil && isNamed(t): // these can be recursive
		return c.attempt(dynType, jen.Id(c.converter(t)).Call(v.code))
	}
	return c.unfold(v)
}

// unfold converts the outermost level of a value in place.
func (c *compiler) unfold(v value) value {
	switch t := v.typ; {
	case t.Kind == model.Object:
		return c.objectToDyn(v)
	case t.Kind == model.Pointer:
		v = c.once(v)
		return c.choose(notNil(v),
			func() value { return c.dyn(unary(token.MUL, v, t.Elem)) },
			func() value { return constant(nil) })
	case t.Elem == dynType: // a []any or a map[string]any already
	case t.Kind == model.Array && v.items != nil:
		items := make([]value, len(v.items))
		for i, item := range v.items {
			items[i] = c.dyn(item)
		}
		v = c.list(items)
	case t.Kind == model.Array:
		v = c.collect(c.load(v), func(value) value { return constant(true) }, func(item value) value {
			c.block.reads[text(item.code)] = true
			return c.dyn(item)
		})
	case t.Kind == model.Map && t.Key != nil && t.Key.Kind == model.Custom:
		return c.try(dynType, "Dyn", v.code)
	case t.Kind == model.Map:
		out := c.newMap(t.Key == nil || t.Key.Kind == model.String)
		c.copyEntries(out, v)
		return out
	default:
		v = c.load(v)
	}
	return value{code: v.typed(), typ: dynType, op: v.op, terms: v.terms, simple: v.simple}
}

func (c *compiler) newMap(stringKeys bool) value {
	key := jen.Any()
	if stringKeys {
		key = jen.String()
	}
	return c.store(value{code: jen.Map(key).Any().Values(), typ: dynType})
}

func (c *compiler) put(m, key, v value) {
	key, v = c.load(key), c.dyn(v)
	c.emit(jen.Add(m.code).Index(key.code).Op("=").Add(v.code))
}

func (c *compiler) copyEntries(to, from value) {
	key := c.variable("key", cmp.Or(from.typ.Key, stringType))
	item := c.variable("item", from.typ.Elem)
	b := c.branch(c.block, func() value {
		c.put(to, key, item)
		return to
	})
	c.emit(jen.For(jen.List(key.code, item.code).Op(":=").Range().Add(from.code)).Block(c.inline(b.block)...))
}

// objectToDyn builds the map of the properties that an object has.
func (c *compiler) objectToDyn(object value) value {
	out := c.newMap(true)
	if object.typ.Extra != nil {
		c.copyEntries(out, extra(object))
	}
	for _, f := range object.typ.Fields {
		var conds []value
		if s := fieldSlot(object, f); !f.Optional {
			conds = s.readable
		} else if !hasDefault(f) {
			conds = s.given
		}
		c.when(chain(token.LAND, conds...), func() {
			c.put(out, constant(f.Name), c.read(object, f, helper("ErrNull")))
		})
	}
	return out
}

// converter declares the function that turns a t into a dyn, and returns its name.
func (c *compiler) converter(t *model.Type) string {
	var signature strings.Builder
	describe(&signature, t, new([]*model.Type))
	name := c.declared("Untyped", signature.String())
	if _, declared := c.decls[name]; declared {
		return name
	}
	c.decls[name] = nil // a recursive type finds the name taken
	// Naming afresh gives the function the same text in every program.
	local, node := c.local, c.node
	c.local, c.node = map[string]bool{}, nil
	defer func() { c.local, c.node = local, node }()
	param := value{code: jen.Id("from"), typ: t, simple: true, rooted: true}
	b := c.branch(nil, func() value { return c.unfold(param) })
	c.decls[name] = jen.Func().Id(name).Params(jen.Add(param.code, gospell.Type(t))).Params(jen.Any(), jen.Error()).Block(b.function(b.value)...)
	return name
}

// describe writes everything about a type that its converter depends on.
func describe(w io.Writer, t *model.Type, seen *[]*model.Type) {
	if i := slices.Index(*seen, t); i >= 0 || t == nil {
		fmt.Fprintf(w, "#%d", i)
		return
	}
	*seen = append(*seen, t)
	fmt.Fprintf(w, "(%d %d %d %q %v %q %t", t.Kind, t.Bits, t.Len, t.Name, t.Go, t.ExtraField, t.Enum != nil)
	for _, f := range t.Fields {
		fmt.Fprintf(w, " %q %q %v %t %q", f.Name, f.GoName, f.Via, f.Optional, f.Default)
		describe(w, f.Type, seen)
	}
	for _, part := range []*model.Type{t.Key, t.Elem, t.Extra} {
		describe(w, part, seen)
	}
	fmt.Fprint(w, ")")
}
