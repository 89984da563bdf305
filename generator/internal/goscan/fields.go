package goscan

import (
	"go/types"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// A candidate is a struct field that claims a JSON name.
type candidate struct {
	name    string
	tagged  bool // the name is from the tag
	options []string
	tag     reflect.StructTag
	// path holds the embedded structs that lead to the field, then the field.
	path []*types.Var
}

// fields returns the properties that encoding/json finds in a struct.
func (c *converter) fields(t types.Type, where place) []*model.Field {
	all := c.candidates(t, nil, []types.Type{t})
	var fields []*model.Field
	for i, field := range all {
		if dominates(i, all) {
			fields = append(fields, c.field(t, field))
		}
	}
	if len(all) == 0 && t.Underlying().(*types.Struct).NumFields() > 0 {
		c.diags.Warnf(where.pos, "JSON sees no field of the %s in %s, so it is always {}; export the fields that it should carry", c.spell(t), where.what)
	}
	return fields
}

// candidates lists the fields of t and of the structs that it embeds, in the
// order of their declarations. Outer holds t and the structs around it.
func (c *converter) candidates(t types.Type, via []*types.Var, outer []types.Type) []candidate {
	var all []candidate
	st := t.Underlying().(*types.Struct)
	for i := range st.NumFields() {
		v, tag := st.Field(i), reflect.StructTag(st.Tag(i))
		if tag.Get("json") == "-" {
			continue
		}
		target, _ := pointee(v.Type())
		if v.Embedded() && !c.resolved(target, place{c.position(v), "field " + v.Name()}) {
			continue
		}
		_, isStruct := target.Underlying().(*types.Struct)
		embeds := v.Embedded() && isStruct
		if !v.Exported() && !embeds {
			continue
		}
		options := strings.Split(tag.Get("json"), ",")
		field := candidate{name: v.Name(), options: options[1:], tag: tag, path: append(slices.Clip(via), v)}
		if validName(options[0]) {
			field.name, field.tagged = options[0], true
		}
		switch {
		case field.tagged || !embeds:
			all = append(all, field)
		case len(outer) < maxDepth && !slices.ContainsFunc(outer, func(o types.Type) bool { return types.Identical(o, target) }):
			all = append(all, c.candidates(target, field.path, append(slices.Clip(outer), target))...)
		}
	}
	return all
}

// dominates reports whether all[i] wins its name: it is the shallowest
// claim, or the only tagged one among the shallowest.
func dominates(i int, all []candidate) bool {
	field := all[i]
	for j, rival := range all {
		if j == i || rival.name != field.name || len(rival.path) > len(field.path) {
			continue
		}
		if len(rival.path) < len(field.path) || rival.tagged || !field.tagged {
			return false
		}
	}
	return true
}

// validName reports whether encoding/json takes a name from a tag.
func validName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}

// pointee looks through one unnamed pointer.
func pointee(t types.Type) (types.Type, bool) {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return pointer.Elem(), true
	}
	return t, false
}

func (c *converter) field(owner types.Type, from candidate) *model.Field {
	v := from.path[len(from.path)-1]
	where := place{c.position(v), "field " + v.Name()}
	field := &model.Field{
		Name: from.name, GoName: v.Name(), Pos: where.pos, Doc: c.fieldDoc(v),
		Type:      c.typeOf(v.Type(), where),
		Via:       c.via(owner, from.path, where),
		OmitEmpty: slices.Contains(from.options, "omitempty"),
		OmitZero:  slices.Contains(from.options, "omitzero"),
	}
	_, pointer := v.Type().Underlying().(*types.Pointer)
	field.Optional = pointer || field.OmitEmpty || field.OmitZero ||
		slices.ContainsFunc(field.Via, func(e model.Embedded) bool { return e.Pointer })

	target, _ := pointee(v.Type())
	if _, scalar := target.Underlying().(*types.Basic); scalar && slices.Contains(from.options, "string") {
		field.Quoted = true
		if field.Type.Deref().Kind == model.Custom {
			c.diags.Errorf(where.pos, `%s has the "string" option and a type with an encoding of its own; drop the option`, where.what)
		}
	}
	c.pending = append(c.pending, func() { c.applyTags(field, from.tag) })
	return field
}

// via returns the embedded structs that generated code selects on its way to
// a field. It leaves out one that is unexported in another package, provided
// that Go promotes the next step past it.
func (c *converter) via(owner types.Type, path []*types.Var, where place) []model.Embedded {
	var via []model.Embedded
	for i, step := range path {
		target, pointer := pointee(step.Type())
		last := i == len(path)-1
		if !c.accessible(step) && !pointer && !last {
			continue
		}
		found, _, _ := types.LookupFieldOrMethod(owner, true, step.Pkg(), step.Name())
		if !c.accessible(step) || found != types.Object(step) || pointer && !last && c.hidden(target) != "" {
			c.diags.Errorf(where.pos, "the generated code cannot reach %s through an embedded struct that is not exported; export that struct", where.what)
			return nil
		}
		if !last {
			via = append(via, model.Embedded{GoName: step.Name(), Go: target, Pointer: pointer})
			owner = target
		}
	}
	return via
}
