package codecgen

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// A Leaf returns the statement for one marked value, or nil if the marks are
// none of its concern. The path is like items[].to. The kind is String, Int,
// Uint, Float or Any, and the value a string, int64, uint64, float64 or any.
type Leaf = func(marks model.Marks, path string, kind model.Kind, value jen.Code) jen.Code

// Visitor queues func VerbHint(params..., v *T), which runs leaf's statement on
// each present value that stands under a mark, and returns the name. It returns
// nil if there is no such statement. Args are the names of the params.
//
// Marks cover all that is inside the value that has them. Where an inner mark
// differs from an outer one of the same key, leaf is asked about each.
func (g *Gen) Visitor(t *model.Type, verb, hint string, params, args []jen.Code, leaf Leaf) jen.Code {
	name := gospell.Take(verb+hint, g.taken)
	v := &visitor{Gen: g, name: name, params: params, args: args, leaf: leaf, helpers: map[string]string{}}
	body := v.walk(t, param, trail{})
	if v.leaves == 0 {
		return nil
	}
	g.Add(hint, jen.Func().Id(name).Params(slices.Concat(params, stmts(pointerTo(t)))...).Block(body...))
	for _, helper := range v.written {
		g.Add(hint, helper)
	}
	return jen.Id(name)
}

type visitor struct {
	*Gen
	name         string
	params, args []jen.Code
	leaf         Leaf

	steps   int
	leaves  int
	helpers map[string]string // by type and marks
	written []*jen.Statement
}

// A trail is how the walk came to a value.
type trail struct {
	scope
	route string
	marks []model.Marks
}

func (t trail) to(step string) trail {
	if t.route != "" && step != "[]" {
		t.route += "."
	}
	t.route += step
	return t
}

// under adds marks to the first set that has none of their keys.
func (t trail) under(m model.Marks) trail {
	if m == (model.Marks{}) {
		return t
	}
	t.marks = slices.Clone(t.marks)
	for i, have := range t.marks {
		merged := model.Marks{
			Secret: have.Secret || m.Secret, Origin: cmp.Or(have.Origin, m.Origin), Links: cmp.Or(have.Links, m.Links),
			Words:  cmp.Or(have.Words, m.Words),
			Within: cmp.Or(have.Within, m.Within), Hosts: cmp.Or(have.Hosts, m.Hosts), Commands: cmp.Or(have.Commands, m.Commands),
		}
		m.Secret = merged.Secret // it decides how the other marks apply
		if cmp.Or(m.Origin, merged.Origin) == merged.Origin && cmp.Or(m.Links, merged.Links) == merged.Links &&
			cmp.Or(m.Words, merged.Words) == merged.Words &&
			cmp.Or(m.Within, merged.Within) == merged.Within && cmp.Or(m.Hosts, merged.Hosts) == merged.Hosts &&
			cmp.Or(m.Commands, merged.Commands) == merged.Commands {
			t.marks[i] = merged
			return t
		}
		t.marks[i].Secret = merged.Secret
	}
	t.marks = append(t.marks, m)
	return t
}

// onlySecret drops every mark but secret.
func (t trail) onlySecret() trail {
	secret := slices.ContainsFunc(t.marks, func(m model.Marks) bool { return m.Secret })
	t.marks = nil
	return t.under(model.Marks{Secret: secret})
}

func (v *visitor) walk(t *model.Type, l loc, at trail) []jen.Code {
	at = at.under(t.Marks)
	if at.marks == nil && !holds(t, func(t *model.Type) bool { return t.Marks != model.Marks{} }) {
		return nil
	}
	// Spelling out each path gives the best messages, but shared types can make
	// the paths too many.
	const mostInline = 2000
	v.steps++
	if !ownFunction(t) || v.steps < mostInline && !schema.Recursive(t) {
		return v.walkHere(t, l, at)
	}
	key := fmt.Sprintf("%p %v", t, at.marks)
	if v.helpers[key] == "" {
		v.helpers[key] = fmt.Sprint(v.name, "_", len(v.helpers)+1)
		body := v.walkHere(t, param, trail{scope{counting: schema.Recursive(t)}, at.route, at.marks})
		params, body := withDepth(t, slices.Concat(v.params, stmts(pointerTo(t))), panicTooDeep(), body)
		v.written = append(v.written, jen.Func().Id(v.helpers[key]).Params(params...).Block(body...))
	}
	return stmts(callWithDepth(jen.Id(v.helpers[key]), t, at.counting, slices.Concat(v.args, stmts(l.addr()))...))
}

func (v *visitor) walkHere(t *model.Type, l loc, at trail) (body []jen.Code) {
	switch t.Kind {
	case model.Bool:
		return nil
	case model.String, model.Int, model.Uint, model.Float:
		return v.visit(t.Kind, converted(t, l), at)
	case model.Pointer:
		return when(notNil(l), v.walk(t.Elem, l.deref(), at))
	case model.Array:
		return v.items(t.Elem, l.value(), at)
	case model.Map:
		entries := v.entries(t, t.Elem, l.value(), keySpeller(t), at)
		return append(entries, v.members(t, rt("Value").Call(l.value()), at.onlySecret())...)
	case model.Object:
		for _, f := range t.Fields {
			body = append(body, v.walkField(t, f, l, at.to(f.Name))...)
		}
		if t.Extra != nil {
			body = append(body, v.entries(t, t.Extra, l.dot(t.ExtraField).value(), rt("StringKey"), at)...)
		}
		return body
	case model.Any:
		return v.walkUntyped(t, l.value(), at)
	case model.Custom:
		return v.walkUntyped(t, rt("Value").Call(l.addr()), at)
	default:
		return v.walkUntyped(t, rt("Value").Call(l.value()), at)
	}
}

func (v *visitor) visit(kind model.Kind, value jen.Code, at trail) (body []jen.Code) {
	for _, marks := range at.marks {
		if statement := v.leaf(marks, at.route, kind, value); statement != nil {
			body = append(body, statement)
			v.leaves++
		}
	}
	return body
}

func (v *visitor) items(elem *model.Type, list jen.Code, at trail) []jen.Code {
	var name func(string) string
	at.scope, name = at.loop()
	body := v.walk(elem, loc{expr: name("item")}, at.to("[]"))
	if body == nil {
		return nil
	}
	return stmts(jen.For(jen.Id("_, " + name("item")).Op(":=").Range().Add(list)).Block(body...))
}

// entries loops over the keys of t and their values, which are of type elem.
func (v *visitor) entries(t, elem *model.Type, m, speller jen.Code, at trail) []jen.Code {
	var name func(string) string
	at.scope, name = at.loop()
	keys := append(v.chosenKey(t, name("key"), at), v.markedKey(t, name("key"), at)...)
	values := v.walk(elem, loc{expr: name("item")}, at.to("*"))
	variables := "_"
	if keys != nil {
		variables = name("key")
	}
	if values != nil {
		variables += ", " + name("item")
	} else if keys == nil {
		return nil
	}
	return stmts(jen.For(jen.Id(variables).Op(":=").Range().Add(rt("Sorted").Call(m, speller))).Block(append(keys, values...)...))
}

func (v *visitor) walkField(owner *model.Type, f *model.Field, l loc, at trail) []jen.Code {
	field, pointers := l.field(f)
	switch {
	case owner.External && f.Optional && f.Default != nil && f.Type.Nilable():
		var name func(string) string
		at.scope, name = at.loop()
		given := loc{expr: name("given")}
		body := v.walk(f.Type, given, at)
		if body == nil {
			return nil
		}
		return stmts(jen.Block(append(stmts(
			given.value().Op(":=").Add(field.value()),
			jen.If(given.value().Op("==").Nil()).Block(given.value().Op("=").Add(v.Literal(f.Type, f.Default))),
		), body...)...))
	case f.Type.Nilable() && f.Type.Elem != nil && leafNames[f.Type.Kind] == "": // nil holds nothing to visit
		return when(notNil(pointers...), v.walk(f.Type, field, at))
	}
	return when(present(l, f), v.walk(f.Type, field, at))
}

// walkUntyped visits a value as a whole, and then the marked places inside it.
func (v *visitor) walkUntyped(t *model.Type, value jen.Code, at trail) []jen.Code {
	body := append(v.visit(model.Any, value, at), v.untypedKeys(t, value, at)...)
	at = at.onlySecret()
	if t.Elem != nil {
		body = append(body, v.items(t.Elem, rt("Items").Call(value), at)...)
	}
	if t.Extra != nil || t.Key != nil {
		body = append(body, v.entries(t, cmp.Or(t.Extra, new(model.Type)), rt("Members").Call(value), rt("StringKey"), at)...)
	}
	return append(body, v.members(t, value, at)...)
}

// members visits the members of an untyped value or a map that have marks of their own.
func (v *visitor) members(t *model.Type, value jen.Code, at trail) (body []jen.Code) {
	for _, f := range t.Fields {
		inner := at.to(f.Name)
		var name func(string) string
		inner.scope, name = inner.loop()
		member := loc{expr: name("member")}
		if visits := v.walk(f.Type, member, inner); visits != nil {
			lookup := member.value().Op(":=").Add(rt("Members")).Call(value).Index(jen.Lit(f.Name))
			body = append(body, jen.If(lookup, member.value().Op("!=").Nil()).Block(visits...))
		}
	}
	return body
}
