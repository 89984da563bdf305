package schema

import (
	"slices"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// keepNull lets a field tell null from absent, with a pointer to a value that may
// be nil. A field of the user's own struct must have such a type already.
func (b *Builder) keepNull(f *model.Field, key *yamldoc.Node, usersOwn bool) {
	value := f.Type
	switch {
	case !f.Optional:
		b.diags.Errorf(key.Pos, "keep_null tells null from absent, and %s is never absent; add optional: true, or remove keep_null", f.Name)
		return
	case usersOwn && (f.Type.Kind != model.Pointer || !f.Type.Elem.Nilable()):
		b.diags.Errorf(key.Pos, "keep_null needs a pointer to a value that can be nil; give field %s a type such as **string or *[]string", f.GoName)
		return
	case usersOwn:
		value = f.Type.Elem
	}
	if !value.Nullable {
		original := value
		value = copyOf(original)
		value.Nullable = true
		b.share(value, original)
	}
	f.Type = &model.Type{Kind: model.Pointer, Pos: value.Pos, Elem: value, Nullable: true, External: value.External}
	f.KeepsNull = true
}

// LeaveDefaults lets a call to an external tool leave out each argument that has a
// default, at any depth, even if the schema requires it: the tool fills it in.
//
// That makes the field a pointer. So it passes over the manifest's types, and with
// keepTypes, over every field whose Go type would change.
func (b *Builder) LeaveDefaults(args *model.Type, keepTypes bool) {
	isDefault := func(k model.Keyword) bool { return k.Name == "default" } // of null
	for _, t := range Reachable(args) {
		for _, f := range t.Fields {
			hasDefault := f.Default != nil || slices.ContainsFunc(slices.Concat(f.Notes, f.Type.Deref().Notes), isDefault)
			fixed := (keepTypes || b.shared[t.Name]) && !f.Type.Nilable()
			if hasDefault && t.Kind == model.Object && !f.Optional && !fixed && !b.demanded[f] {
				f.Optional, f.Type = true, absentable(f.Type)
			}
		}
	}
}

// saysRequired reports whether the manifest says optional: false.
func (n *node) saysRequired() bool { return n.optional != nil && n.optional.Text == "false" }
