package schema

import (
	"cmp"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// Refine returns t, a tool's arguments from Go code, with what
// the manifest's args add to its fields. It leaves t as it is.
func (b *Builder) Refine(t *model.Type, args *yamldoc.Node) *model.Type {
	if args == nil {
		return t
	}
	return b.refineRoot(t, b.argsNode(args, dialect{partial: true, external: t.External}))
}

// RefineResult is Refine for a result and the manifest's schema for it.
func (b *Builder) RefineResult(t *model.Type, doc *yamldoc.Node) *model.Type {
	if doc == nil {
		return t
	}
	return b.refineRoot(t, b.parseWhole(doc, dialect{partial: true, result: true, external: t.External}))
}

// ImportedArgs reads a tool's input schema from a file, with what the manifest's
// args lift from it and add to it. Lifts are those for the arguments as a whole.
func (b *Builder) ImportedArgs(goName string, doc *yamldoc.Node, external bool, args, lifts *yamldoc.Node) *model.Type {
	if args == nil && lifts == nil {
		return b.Imported(goName, doc, external)
	}
	edit := b.argsNode(args, dialect{partial: true, external: external})
	if lifts != nil {
		b.readLifts(edit, lifts)
	}
	return b.refineRoot(b.imported(goName, doc, external, edit), edit)
}

// ImportedResult is ImportedArgs for an output schema and the manifest's result.
func (b *Builder) ImportedResult(goName string, doc *yamldoc.Node, external bool, result *yamldoc.Node) *model.Type {
	if result == nil {
		return b.Imported(goName, doc, external)
	}
	edit := b.parseWhole(result, dialect{partial: true, result: true, external: external})
	return b.refineRoot(b.imported(goName, doc, external, edit), edit)
}

func (b *Builder) refineRoot(t *model.Type, n *node) *model.Type {
	r := refiner{Builder: b, root: t, done: map[refinement]*model.Type{}}
	refined := r.refine(t, n)
	b.finish(refined)
	return refined
}

type refiner struct {
	*Builder
	root *model.Type
	done map[refinement]*model.Type // ends the recursion of a named type
}

type refinement struct {
	t *model.Type
	n *node
}

func (r *refiner) refine(t *model.Type, n *node) *model.Type {
	if done := r.done[refinement{t, n}]; done != nil {
		return done
	}
	c := copyOf(t)
	r.done[refinement{t, n}] = c
	held, allowed := typesHeld(t), n.allowed()
	switch {
	case t.Kind == model.Pointer:
		c.Elem = r.refine(t.Elem, n)
	case held == anyType:
		c.Also = append(c.Also, r.export(n, false))
		c.Doc = cmp.Or(n.doc, c.Doc)
		r.refineUntyped(c, n)
	case held&allowed == 0:
		r.diags.Errorf(cmp.Or(n.typePos, n.pos), "this says the type is %v, but it is declared as %v at %v; correct it or remove it", allowed, held, t.Pos)
	default:
		parts := flatten(n)
		r.constrain(c, parts)
		if held == numberType && allowed&fractionType == 0 && c.Enum == nil {
			c.Also = append(c.Also, schemaOf([]model.Keyword{plain("type", "integer")}))
		}
		for _, part := range slices.Backward(parts) {
			r.refineInside(c, t, part)
		}
	}
	return c
}

// refineUntyped marks a value whose insides Go's types do not show.
func (r *refiner) refineUntyped(t *model.Type, n *node) {
	if t.Kind == model.Any {
		r.markUntyped(t, n, nil)
		return
	}
	var marks model.Type
	r.markUntyped(&marks, n, nil)
	t.Marks, t.Fields, t.Key, t.Elem, t.Extra = marks.Marks, marks.Fields, marks.Key, marks.Elem, marks.Extra
}

func (r *refiner) refineInside(t, original *model.Type, n *node) {
	for _, items := range n.all("items") {
		if t.Kind == model.Array {
			t.Elem = r.refine(t.Elem, items)
		}
	}
	for _, others := range n.all("additionalProperties") {
		switch {
		case t.Kind == model.Map:
			t.Elem = r.refine(t.Elem, others)
		case t.Kind == model.Object && t.Extra != nil && others.types == 0:
			t.Extra = nil
			r.reshaped(t, original)
		case t.Kind == model.Object && t.Extra != nil:
			t.Extra = r.refine(t.Extra, others)
		case t.Kind == model.Object && others.types != 0:
			r.diags.Errorf(others.pos, "this object is declared closed at %v, and a refinement cannot open it; remove additionalProperties", t.Pos)
		}
	}
	if t.Kind == model.Map && (len(n.properties) > 0 || n.required != nil) {
		r.refineEntries(t, n)
	}
	if t.Kind != model.Object {
		return
	}
	for _, prop := range n.properties {
		if f := r.field(t, prop.key); f != nil {
			r.refineField(t, original, f, prop.node)
		}
	}
	for _, key := range n.required {
		if f := r.field(t, key); f != nil {
			f.Optional, r.demanded[f] = false, true
		}
	}
}

// refineEntries adds constraints and marks to some entries of a map, by their keys.
func (r *refiner) refineEntries(t *model.Type, n *node) {
	t.Also = append(t.Also, r.export(n, false))
	for _, prop := range n.properties {
		if marked(prop.node) {
			entry := ownField(t, prop.key)
			entry.Type = copyOf(entry.Type)
			r.markUntyped(entry.Type, prop.node, nil)
		}
	}
}

// field returns t's own copy of a field, or reports that there is none.
func (r *refiner) field(t *model.Type, key *yamldoc.Node) *model.Field {
	if t.Field(key.Text) != nil {
		return ownField(t, key)
	}
	var valid []string
	for _, f := range t.Fields {
		valid = append(valid, f.Name)
	}
	r.diags.Errorf(key.Pos, "the tool's own schema has no property %q; %s", key.Text, diag.Suggest(key.Text, valid))
	return nil
}

func (r *refiner) refineField(owner, original *model.Type, f *model.Field, n *node) {
	f.Type, f.Doc = r.refine(f.Type, n), cmp.Or(n.doc, f.Doc)
	r.demanded[f] = n.saysRequired()
	if n.optional != nil {
		f.Optional = n.optional.Text == "true"
		if f.Optional && owner.Go == nil && !f.Type.Nilable() {
			f.Type = absentable(f.Type)
			r.reshaped(owner, original)
		}
	}
	if n.keepNull != nil && !f.KeepsNull {
		r.keepNull(f, n.keepNull, owner.Go != nil)
		if owner.Go == nil {
			r.reshaped(owner, original)
		}
	}
	switch {
	case n.goName == nil || n.goName.Text == f.GoName:
	case owner.Go != nil:
		r.diags.Errorf(n.goName.Pos, "go_name cannot rename a field of your own struct; rename it in Go")
	case n.goName.Text == owner.ExtraField || slices.ContainsFunc(owner.Fields, func(f *model.Field) bool { return f.GoName == n.goName.Text }):
		r.diags.Errorf(n.goName.Pos, "another field is named %s; choose another go_name", n.goName.Text)
	default:
		f.GoName = n.goName.Text
		r.reshaped(owner, original)
	}
	pos := n.pos
	for _, part := range slices.Backward(flatten(n)) {
		if part.fallback != nil {
			f.Default, pos = part.fallback.JSON(), part.fallback.Pos
			if number := Nanoseconds(f.Type, part.fallback.Text); number != part.fallback.Text {
				f.Default = []byte(number)
			}
		}
	}
	if f.Default != nil {
		r.checkDefault(f, pos, n.dialect)
	}
}

// reshaped parts the names of two structs that are no longer one Go type.
func (r *refiner) reshaped(t, original *model.Type) {
	switch {
	case t.Name != original.Name:
	case original != r.root:
		t.Name = r.derive(t.Name, t.Pos)
	case Recursive(original): // only this tool has it, and keeps the name
		original.Name = r.derive(t.Name+"Inner", t.Pos)
	}
}
