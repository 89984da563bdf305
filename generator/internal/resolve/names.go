package resolve

import (
	"fmt"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/gospell"
)

// A scope holds the Go names that are taken, with what took each.
type scope struct {
	*diag.List
	owners map[string]string
}

func newScope(diags *diag.List, reserved ...string) scope {
	s := scope{diags, map[string]string{}}
	for _, name := range reserved {
		s.owners[name] = "the generated " + name
	}
	return s
}

func (s scope) claim(name string, pos diag.Pos, owner, fix string) bool {
	if first, taken := s.owners[name]; taken {
		s.Errorf(pos, "the Go name %s of %s collides with %s; %s", name, owner, first, fix)
		return false
	}
	s.owners[name] = owner
	return true
}

// checkNames rejects generated Go names that collide, with one another or with
// those that the user declared in the package.
func (r *resolver) checkNames() {
	const setGoName = "set go_name on one of them"
	methods := newScope(r.List, "Begin", "Call", "Close")
	handlers := newScope(r.List)
	unique := true
	for _, t := range r.reg.Tools {
		owner := "tool " + t.Name
		if t.Typed() && !methods.claim(t.GoName, t.Pos, owner, setGoName) {
			unique = false
			continue
		}
		if name := t.Handler(); name != "" {
			fix := setGoName
			if t.Func != nil {
				fix = "rename the method"
			}
			handlers.claim(name, t.Pos, owner+" in Handlers", fix)
		}
	}
	r.nameChecks(handlers)

	pkg := newScope(r.List, "New", "Tools", "Handlers")
	if r.reg.Params != nil {
		for _, f := range r.reg.Params.Fields {
			pkg.claim("With"+f.GoName, f.Pos, "the option for param "+f.Name, "set go_name on the param")
		}
	}
	if unique { // or else each of the tools' types would be reported too
		for _, ref := range r.schemas.Names() {
			pkg.claim(ref.Name, ref.Pos, "the schema at "+ref.Pos.String(), "set go_name on its tool or property, or rename the type")
		}
	}
	r.reg.Generated = map[string]bool{}
	for name, owner := range pkg.owners {
		r.reg.Generated[name] = true
		if pos, taken := r.reg.Declared[name]; taken {
			r.Errorf(pos, "%s is also the Go name of %s; rename this one, set go_name, or move the manifest to a package of its own", name, owner)
		}
	}
}

// nameChecks names each check's method after the check. Where tools with
// different types of arguments use it, each gets a method of its own, which
// starts with the tool's name.
func (r *resolver) nameChecks(handlers scope) {
	argTypes := map[string]map[string]bool{}
	for _, t := range r.reg.Tools {
		for _, check := range t.Checks {
			if argTypes[check.Name] == nil {
				argTypes[check.Name] = map[string]bool{}
			}
			argTypes[check.Name][t.Args.Name+fmt.Sprint(t.Args.Go, t.Args.Deref().Go)] = true
		}
	}
	for _, t := range r.reg.Tools {
		for i := range t.Checks {
			check := &t.Checks[i]
			check.Method = gospell.Exported(check.Name)
			if len(argTypes[check.Name]) > 1 {
				check.Method = t.GoName + check.Method
			}
			if owner := "check " + check.Name; handlers.owners[check.Method] != owner {
				handlers.claim(check.Method, check.Pos, owner, "rename the check")
			}
		}
	}
}
