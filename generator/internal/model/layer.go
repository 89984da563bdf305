package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// A Layer is policy that reaches a tool from outside its entry: the top level of
// a base, or a group. A nil Layer stands for the manifest's own keys.
type Layer struct {
	Base  string // as extends names it; empty in the manifest
	Group int    // its place in the file's groups, from 1; 0 for the top level
	Pos   diag.Pos

	Observe, Halt *bool // nil to follow the tool
}

// InBase reports whether the layer is written in a base.
func (l *Layer) InBase() bool { return l != nil && l.Base != "" }

// IsGroup reports whether the layer is a group.
func (l *Layer) IsGroup() bool { return l != nil && l.Group > 0 }

func (l *Layer) String() string {
	file := "the manifest"
	if l.InBase() {
		file = l.Base
	}
	if l.IsGroup() {
		return fmt.Sprintf("group %d of %s", l.Group, file)
	}
	return file
}

// A Mode is how a gate's verdict takes effect.
type Mode struct{ Observe, Halt bool }

// Strictness ranks a mode: observing, then enforcing, then halting.
func (m Mode) Strictness() int {
	switch {
	case m.Observe:
		return 0
	case m.Halt:
		return 2
	}
	return 1
}

// An Origin is where one of a tool's gates comes from, and its mode there.
type Origin struct {
	From *Layer
	Mode
}

// OriginIn returns the origin of a gate that a layer gives the tool.
func (t *Tool) OriginIn(l *Layer) Origin {
	own := cmp.Or(l, new(Layer))
	return Origin{l, Mode{*cmp.Or(own.Observe, &t.Observe), *cmp.Or(own.Halt, &t.Halt)}}
}

// Origin returns that of a gate, by its name in Origins.
func (t *Tool) Origin(gate string) Origin {
	if origin, added := t.Origins[gate]; added {
		return origin
	}
	return t.OriginIn(nil)
}

// A RoleList is a list of roles that a group adds.
type RoleList struct {
	Origin
	OneOf []string
}

// A Limit holds beside the lowest of its kind, which does not imply it: it is a
// rate over another time, or its mode is stricter.
type Limit struct {
	Origin
	Gate   string // limits.calls, run.calls or limits.rate
	Calls  int
	Window time.Duration // of a rate
}

// A Redaction is an entry of redact.
type Redaction struct {
	Kind string // credentials, email, card, pattern or field
	Text string // the pattern, or the field's name
	From *Layer
}

func (r Redaction) String() string {
	if r.Text == "" {
		return r.Kind
	}
	return r.Kind + " " + r.Text
}

// ShownArgs returns the arguments that the model is told of: all but those that
// the guard sets.
func (t *Tool) ShownArgs() *Type {
	if len(t.Sets) == 0 {
		return t.Args
	}
	shown := *t.Args.Deref()
	shown.Fields = slices.DeleteFunc(slices.Clone(shown.Fields), func(f *Field) bool {
		return slices.ContainsFunc(t.Sets, func(set Named) bool { return set.Name == f.Name })
	})
	return &shown
}
