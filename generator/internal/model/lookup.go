package model

import (
	"iter"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/spell"
)

// Names returns the declared names, patterns included.
func (r *Registry) Names() []string {
	names := make([]string, len(r.Tools))
	for i, t := range r.Tools {
		names[i] = t.Name
	}
	return names
}

// Kinds returns the kinds that some tool vouches for or asks about.
func (r *Registry) Kinds() (kinds []string) {
	for _, t := range r.Tools {
		for part := range t.Args.Parts() {
			kinds = append(kinds, part.Kinds()...)
		}
		for _, v := range t.Vouches {
			kinds = append(kinds, v.Name)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// Tool returns the entry with exactly this name, or nil.
func (r *Registry) Tool(name string) *Tool {
	i, ok := slices.BinarySearchFunc(r.Tools, name, func(t *Tool, name string) int { return strings.Compare(t.Name, name) })
	if !ok {
		return nil
	}
	return r.Tools[i]
}

// Lookup returns the entry that covers a name, as the runtime finds it: an
// exact one, or else the matching pattern with the most literal text.
func (r *Registry) Lookup(name string) *Tool {
	best := r.Tool(name)
	if best != nil {
		return best
	}
	literal := func(t *Tool) int { return len(t.Name) - strings.Count(t.Name, "*") }
	for _, t := range r.Tools {
		if t.Pattern() && spell.Matches(t.Name, name) && (best == nil || literal(t) > literal(best)) {
			best = t
		}
	}
	return best
}

// Pattern reports whether the tool's name holds a wildcard.
func (t *Tool) Pattern() bool { return strings.Contains(t.Name, "*") }

// Typed reports whether Tools has a method for the tool.
func (t *Tool) Typed() bool { return t.Source != External || t.Imported }

// Handler returns the name of the tool's method in Handlers, or "" if it has none.
func (t *Tool) Handler() string {
	switch {
	case t.Source == ManifestFirst:
		return t.GoName
	case t.Func != nil && t.Func.Object.Signature().Recv() != nil:
		return t.Func.Object.Name()
	}
	return ""
}

// Inside returns the types directly inside t.
func (t *Type) Inside() []*Type {
	inside := []*Type{t.Key, t.Elem, t.Extra}
	for _, f := range t.Fields {
		inside = append(inside, f.Type)
	}
	return slices.DeleteFunc(inside, func(t *Type) bool { return t == nil })
}

// Parts yields t, unless it is nil, and every type inside it: each once, and
// depth first.
func (t *Type) Parts() iter.Seq[*Type] {
	return func(yield func(*Type) bool) {
		seen := map[*Type]bool{nil: true}
		var stops func(*Type) bool
		stops = func(part *Type) bool {
			if seen[part] {
				return false
			}
			seen[part] = true
			return !yield(part) || slices.ContainsFunc(part.Inside(), stops)
		}
		stops(t)
	}
}

// Marked reports whether t, which may be nil, or a type inside it has marks that
// satisfy f.
func (t *Type) Marked(f func(Marks) bool) bool {
	for part := range t.Parts() {
		if f(part.Marks) {
			return true
		}
	}
	return false
}

// KeyStep ends a path that leads to the keys of a map.
const KeyStep = "<key>"

// A Place is where marks stand inside a value.
type Place struct {
	Path string
	Marks
}

// Places returns the marks inside t, which may be nil, with paths that start
// with root. A recursive type's are given at their shallowest place.
func (t *Type) Places(root string) []Place { return t.places(root, nil) }

func (t *Type) places(path string, inside []*Type) (found []Place) {
	if t == nil || slices.Contains(inside, t.Deref()) || !t.Marked(func(m Marks) bool { return m != Marks{} }) {
		return nil
	}
	t = t.Deref()
	inside = append(inside, t)
	if t.Marks != (Marks{}) {
		found = append(found, Place{path, t.Marks})
	}
	for _, f := range t.Fields {
		found = append(found, f.Type.places(path+"."+f.Name, inside)...)
	}
	return slices.Concat(found, t.Key.places(path+"."+KeyStep, inside), t.Elem.places(path+"[]", inside), t.Extra.places(path+".*", inside))
}
