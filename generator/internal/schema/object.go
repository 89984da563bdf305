package schema

import (
	"cmp"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// closedByDefault reports whether the manifest's default closes an object. It
// closes the parts of an allOf together, so that they can be merged.
func closedByDefault(parts []*node) bool {
	return slices.ContainsFunc(parts, func(n *node) bool { return n.closed }) &&
		!slices.ContainsFunc(parts, func(n *node) bool { return n.all("additionalProperties") != nil })
}

// isClosed reports whether an object has no keys but those it declares.
func isClosed(parts []*node) bool {
	patterned := slices.ContainsFunc(parts, func(n *node) bool { return n.all("patternProperties") != nil })
	return !patterned && (closedByDefault(parts) || allowedByAll(undeclared(parts)) == 0)
}

// undeclared returns the schemas for a key that none of parts declares.
func undeclared(parts []*node) (nodes []*node) {
	for _, n := range parts {
		if n.all("patternProperties") == nil {
			nodes = append(nodes, n.all("additionalProperties")...)
		}
	}
	return nodes
}

// declaredKeys returns the keys under the properties of parts, and of the
// schemas that apply with them to some values.
func declaredKeys(parts []*node) (keys []*yamldoc.Node) {
	seen := map[string]bool{}
	sometimes := func(n *node) []*node { return n.all("allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas") }
	for _, n := range slices.Concat(parts, reach(parts, sometimes)) {
		for _, prop := range n.properties {
			if !seen[prop.key.Text] {
				seen[prop.key.Text], keys = true, append(keys, prop.key)
			}
		}
	}
	return keys
}

func (b *Builder) lowerObject(t *model.Type, parts []*node, at place) {
	keys, required := declaredKeys(parts), map[string]bool{}
	var declared []string
	for _, key := range keys {
		declared = append(declared, key.Text)
	}
	for _, n := range parts {
		for _, key := range n.required {
			switch {
			case required[key.Text] || slices.Contains(declared, key.Text):
			case !n.imported && isClosed(parts):
				b.diags.Errorf(key.Pos, "required lists %q, which is not a property; %s", key.Text, diag.Suggest(key.Text, declared))
			default:
				keys = append(keys, key)
			}
			required[key.Text] = true
		}
	}
	taken := map[string]bool{}
	for _, key := range keys {
		f := &model.Field{Name: key.Text, GoName: gospell.Exported(key.Text), Pos: key.Pos, Optional: !required[key.Text]}
		nodes := schemasFor(key.Text, parts)
		for _, n := range slices.Backward(nodes) {
			if n.goName != nil {
				f.GoName = n.goName.Text
			}
		}
		if taken[f.GoName] && !parts[0].imported {
			b.diags.Errorf(key.Pos, "%s would share the Go name %s with another property; give one of them a go_name", f.Name, f.GoName)
		}
		f.GoName = unused(f.GoName, taken)
		taken[f.GoName] = true
		b.lowerField(f, nodes, at.inside(t.Name, f.GoName))
		t.Fields = append(t.Fields, f)
	}
	if !isClosed(parts) {
		t.Extra, t.ExtraField = b.lower(undeclared(parts), at.inside(t.Name, "Value")), unused("Extra", taken)
	}
}

// schemasFor returns the schemas for the value under a key.
func schemasFor(key string, parts []*node) (nodes []*node) {
	for _, n := range parts {
		if i := slices.IndexFunc(n.properties, func(p property) bool { return p.key.Text == key }); i >= 0 {
			nodes = append(nodes, n.properties[i].node)
		} else {
			nodes = append(nodes, undeclared([]*node{n})...)
		}
	}
	return nodes
}

func (b *Builder) lowerField(f *model.Field, nodes []*node, at place) {
	f.Type = b.lower(nodes, at)
	b.demanded[f] = slices.ContainsFunc(nodes, (*node).saysRequired)
	if f.Optional {
		f.Type = absentable(f.Type)
	}
	if i := slices.IndexFunc(nodes, func(n *node) bool { return n.keepNull != nil }); i >= 0 {
		b.keepNull(f, nodes[i].keepNull, false)
	}
	for _, n := range flatten(nodes...) {
		f.Doc = cmp.Or(f.Doc, n.doc)
		if !n.matters() {
			f.Notes = append(f.Notes, n.notes...)
		}
		if n.fallback != nil && f.Default == nil {
			f.Default = n.fallback.JSON()
			b.checkDefault(f, n.fallback.Pos, n.dialect)
		}
	}
}

// absentable returns a type that holds the values of t, and nil.
func absentable(t *model.Type) *model.Type {
	if t.Nilable() {
		return t
	}
	return &model.Type{Kind: model.Pointer, Pos: t.Pos, Elem: t, External: t.External}
}
