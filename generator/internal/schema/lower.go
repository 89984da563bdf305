package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// A place is where a type is needed.
type place struct {
	prefix   string // starts the name of an entry of $defs
	name     string // for the type, should it need one
	exact    bool   // the name is the caller's and must not be altered
	external bool
}

// inside returns the place of something inside the type with the name.
func (p place) inside(owner, suffix string) place {
	owner = cmp.Or(owner, p.name)
	if p.exact {
		owner = strings.TrimSuffix(owner, "Args")
	}
	p.name, p.exact = owner+suffix, false
	return p
}

// A variant identifies a type. A named type has one for external tools and one
// for the rest, which are the same Go type.
type variant struct {
	nodes    string
	external bool
}

func identity(nodes []*node) string {
	ids := make([]int, len(nodes))
	for i, n := range nodes {
		ids[i] = n.id
	}
	slices.Sort(ids)
	return fmt.Sprint(ids)
}

// lower returns the type of the values that match all of nodes.
func (b *Builder) lower(nodes []*node, at place) *model.Type {
	t := b.base(nodes, at)
	switch {
	case t.Kind == model.Any || !acceptNull(nodes):
		return t
	case t.Nilable():
		nullable := copyOf(t)
		nullable.Nullable = true
		b.share(nullable, t)
		return nullable
	}
	return &model.Type{Kind: model.Pointer, Pos: t.Pos, Elem: t, Nullable: true, External: at.external}
}

// share gives a copy the insides of its original, once that has them.
func (b *Builder) share(t, original *model.Type) {
	b.pending = append(b.pending, func() {
		if t.Kind != model.Any {
			t.Elem, t.Fields, t.Extra, t.ExtraField = original.Elem, original.Fields, original.Extra, original.ExtraField
		}
	})
}

// base is lower without regard to null.
func (b *Builder) base(nodes []*node, at place) *model.Type {
	all := flatten(nodes...)
	kind := kindOf(all)
	own := slices.DeleteFunc(slices.Clone(all), func(n *node) bool { return !n.matters() })
	if kind == model.Any || len(own) == 0 {
		own = nodes
	}
	key := variant{identity(own), at.external}
	if t := b.built[key]; t != nil {
		return t
	}
	t := &model.Type{Kind: kind, External: at.external}
	b.built[key] = t
	if kind == model.Any {
		b.lowerUntyped(t, nodes)
		return t
	}
	if named, rest := namedPart(own); len(rest) > 0 {
		original := b.base([]*node{named}, at)
		*t = *copyOf(original)
		b.share(t, original)
		b.constrain(t, rest)
		return t
	}
	t.Pos = own[0].pos
	if kind == model.Int || kind == model.Float {
		t.Bits = 64
	}
	b.constrain(t, own)
	for _, n := range all {
		if n.hint != "" && !at.exact {
			at.name = at.prefix + gospell.Exported(n.hint)
			break
		}
	}
	b.lowerInside(t, own, at)
	return t
}

// namedPart finds the entry of types whose Go type serves for all of parts,
// and returns with it the parts that only constrain it further.
func namedPart(parts []*node) (named *node, rest []*node) {
	i := slices.IndexFunc(parts, func(n *node) bool { return n.name != "" })
	if i < 0 {
		return nil, nil
	}
	inside := flatten(parts[i])
	rest = slices.DeleteFunc(slices.Clone(parts), func(n *node) bool { return slices.Contains(inside, n) })
	if slices.ContainsFunc(rest, (*node).shapes) || allowedByAll(inside)&^nullType != allowedByAll(parts)&^nullType || kindOf(inside) == model.Any {
		return nil, nil
	}
	return parts[i], rest
}

func kindOf(parts []*node) model.Kind {
	has := func(keywords ...string) bool {
		return slices.ContainsFunc(parts, func(n *node) bool { return n.all(keywords...) != nil })
	}
	union := slices.ContainsFunc(parts, func(n *node) bool { return len(n.forms()) > 0 })
	switch allowedByAll(parts) &^ nullType {
	case booleanType:
		return model.Bool
	case integerType:
		return model.Int
	case numberType:
		return model.Float
	case stringType:
		if isTime(parts) {
			return model.Time
		}
		return model.String
	case arrayType:
		if !has("prefixItems") && (!union || has("items")) {
			return model.Array
		}
	case objectType:
		switch {
		case slices.ContainsFunc(parts, func(n *node) bool { return n.record || len(n.properties)+len(n.required) > 0 }):
			return model.Object
		case union || has("patternProperties"):
		case isClosed(parts):
			return model.Object
		default:
			return model.Map
		}
	}
	return model.Any
}

// forms returns the branches of n's unions, but for a union of T and null.
func (n *node) forms() (forms []*node) {
	for _, s := range n.subs {
		if (s.name == "anyOf" || s.name == "oneOf") && s.conjuncts() == nil {
			forms = append(forms, s.nodes...)
		}
	}
	return forms
}

// isTime reports whether a time.Time keeps all that matters about a string.
// An external handler gets the text as it was written.
func isTime(parts []*node) (timed bool) {
	for _, n := range parts {
		for _, v := range n.values {
			if v.name != "format" || unquote(v.json) != "date-time" || n.external {
				return false
			}
			timed = true
		}
		if slices.ContainsFunc(n.subs, func(s sub) bool { return s.conjuncts() == nil }) {
			return false
		}
	}
	return timed
}

func (b *Builder) lowerUntyped(t *model.Type, nodes []*node) {
	t.Nullable = acceptNull(nodes)
	for _, n := range nodes {
		t.Pos = cmp.Or(t.Pos, n.pos)
		t.Doc = cmp.Or(t.Doc, n.doc)
		t.Name = cmp.Or(t.Name, n.name)
		t.Also = append(t.Also, b.export(n, false))
		b.markUntyped(t, n, nil)
	}
	for _, n := range reach(nodes, (*node).children) {
		if !n.imported && !n.partial && n.types != 0 && n.allowed() == 0 {
			b.diags.Errorf(n.pos, "no value matches this schema, as its type, enum and other parts have none in common; correct one of them")
		}
	}
}

// lowerInside names t if Go needs that, and queues what lies inside it.
func (b *Builder) lowerInside(t *model.Type, parts []*node, at place) {
	enum := len(t.Enum) > 1 && (t.Kind == model.String || t.Kind == model.Int)
	named, _ := namedPart(parts)
	switch id := identity(parts); {
	case named != nil:
		t.Name = named.name
		at.prefix, at.exact = t.Name, false
	case b.goNames[id] != "":
		t.Name = b.goNames[id]
	case !enum && t.Kind != model.Object:
	case at.exact:
		t.Name = b.declare(at.name, t.Pos)
	default:
		t.Name = b.derive(at.name, t.Pos)
	}
	b.goNames[identity(parts)] = t.Name
	if t.Name != "" && (t.Kind == model.String || t.Kind == model.Int) {
		b.nameConstants(t)
	}
	under := func(keyword string) (nodes []*node) {
		for _, n := range parts {
			nodes = append(nodes, n.all(keyword)...)
		}
		return nodes
	}
	b.pending = append(b.pending, func() {
		switch t.Kind {
		case model.Array:
			t.Elem = b.lower(under("items"), at.inside(t.Name, "Item"))
		case model.Map:
			t.Elem = b.lower(under("additionalProperties"), at.inside(t.Name, "Value"))
		case model.Object:
			b.lowerObject(t, parts, at)
		}
	})
}

func (b *Builder) nameConstants(t *model.Type) {
	for _, v := range t.Enum {
		key := t.Name + " " + string(v)
		if b.goNames[key] == "" {
			word := strings.Replace(string(v), "-", "Minus", 1)
			if t.Kind == model.String {
				word = cmp.Or(unquote(v), "empty")
			}
			// The first word only keeps Exported from adding a letter to digits.
			b.goNames[key] = b.derive(t.Name+strings.TrimPrefix(gospell.Exported("A "+word), "A"), t.Pos)
		}
		t.Constants = append(t.Constants, model.Constant{Name: b.goNames[key], Value: v})
	}
}
