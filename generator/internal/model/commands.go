package model

import (
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// Commands is the policy on an argument that is a command line.
type Commands struct {
	Pos         diag.Pos
	Allow, Deny []string
	DenyOthers  bool // otherwise: deny
}

// Otherwise returns the verdict on a line that neither list decides.
func (c *Commands) Otherwise() string {
	if c.DenyOthers {
		return "deny"
	}
	return "ask"
}

// RememberedCommands returns the commands that say which calls approval asks
// about: those of an argument that its remember names. It is nil if there are none.
func (t *Tool) RememberedCommands() *Commands {
	if t.Remember == nil {
		return nil
	}
	for _, f := range t.Args.Deref().Fields {
		if !slices.Contains(t.Remember.Names(), f.Name) || slices.Contains(t.Remember.Imposed, f.Name) {
			continue
		}
		for _, line := range f.Type.SelfAndItems() {
			if line.Commands != nil {
				return line.Commands
			}
		}
	}
	return nil
}

// SelfAndItems returns the types that hold the marks of a value or, if it is a
// list, of its items.
func (t *Type) SelfAndItems() []*Type {
	all := []*Type{t, t.Deref()}
	if list := t.Deref(); list.Kind != Map && list.Elem != nil {
		all = append(all, list.Elem, list.Elem.Deref())
	}
	return all
}

// AlwaysAsks reports whether approval asks about every call.
func (t *Tool) AlwaysAsks() bool { return t.Approval && t.RememberedCommands() == nil }

// Name returns the order's tools as the runtime words them, as in "read or write".
func (o Order) Name() string { return strings.Join(o.Tools(), " or ") }

// Tools returns the names of the tools of which any one serves.
func (o Order) Tools() []string {
	names := []string{o.Tool.Name}
	for _, other := range o.Or {
		names = append(names, other.Name)
	}
	return names
}
