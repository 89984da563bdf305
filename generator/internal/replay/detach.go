package replay

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// detach turns a registry into one that is enforced throughout and needs none
// of the user's Go code. It returns the checks that it took out.
func detach(reg *model.Registry, diags *diag.List) map[*model.Tool][]string {
	d := detacher{diags: diags, module: firstElement(reg.ImportPath)}
	reg.Package, reg.ImportPath, reg.Adapters, reg.Declared, reg.Observe = "main", "", nil, nil, false
	checks := map[*model.Tool][]string{}
	for i, t := range reg.Tools {
		for _, check := range t.Checks {
			checks[t] = append(checks[t], check.Name)
		}
		for _, rule := range slices.Concat(reg.Rules, t.Rules, t.Ensures) {
			rule.Observe = nil
		}
		if t.Func != nil {
			for _, part := range schema.Reachable(slices.DeleteFunc([]*model.Type{t.Args, t.Result}, func(t *model.Type) bool { return t == nil })...) {
				d.redeclare(part)
			}
		}
		t.Source = model.External
		t.GoName = fmt.Sprint("T", i)
		t.Imported = false
		t.Func = nil
		t.Checks = nil
		t.Observe, t.Limits.Timeout = false, 0
		enforceLayers(t)
	}
	reg.DenialsMode = nil
	return checks
}

// enforceLayers enforces the gates that a tool has from bases and groups.
func enforceLayers(t *model.Tool) {
	for gate, origin := range t.Origins {
		origin.Observe = false
		t.Origins[gate] = origin
	}
	for i := range t.MoreRoles {
		t.MoreRoles[i].Observe = false
	}
	for i := range t.MoreLimits {
		t.MoreLimits[i].Observe = false
	}
}

type detacher struct {
	diags  *diag.List
	module string
	count  int
}

// redeclare makes one of the user's types a generated one of the same shape.
func (d *detacher) redeclare(t *model.Type) {
	if t.Key != nil { // a copy, since values may be of the same type
		t.Key = new(*t.Key)
		if !schema.Scalar(t.Key) {
			t.Key.Kind = model.String
		}
		t.Key.Go = nil
	}
	if t.Go == nil || t.Kind == model.Custom && d.standard(t.Go) {
		return
	}
	if t.Kind == model.Custom {
		d.diags.Warnf(t.Pos, "replay runs none of your code, so values of %s reach policy as they were recorded, not through its own methods", t.Go)
		t.Kind = model.Any
	}
	t.Go = nil
	if t.Kind == model.Object || t.Kind != model.Pointer && schema.Recursive(t) {
		d.count++
		t.Name = fmt.Sprint("guardScanned", d.count)
	}
	for i, f := range t.Fields {
		f.GoName, f.Via = fmt.Sprint("F", i), nil
	}
}

// standard reports whether a type is in the standard library.
func (d *detacher) standard(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || named.TypeArgs() != nil || named != t {
		return false
	}
	first := firstElement(named.Obj().Pkg().Path())
	return first != d.module && !strings.Contains(first, ".")
}

func firstElement(importPath string) string {
	first, _, _ := strings.Cut(importPath, "/")
	return first
}
