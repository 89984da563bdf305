package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/spell"
)

// maxName is the longest tool name that MCP allows.
const maxName = 128

// declare returns a tool with its mode and its effect, which groups go by.
func (r *resolver) declare(e *manifest.Entry) *model.Tool {
	t := new(e.Tool)
	t.Observe = *cmp.Or(e.Observe, &r.reg.Observe)
	t.Halt = *cmp.Or(e.Halt, &r.reg.Halt)
	if code := r.code[t.Name]; code != nil {
		t.Effect = cmp.Or(t.Effect, code.Effect)
	}
	return t
}

// describe gives a tool its source and its types.
func (r *resolver) describe(t *model.Tool, e *manifest.Entry) {
	listed, imported := r.listed[t.Name]
	if *cmp.Or(e.External, &imported) {
		t.Source = model.External
	}
	external := t.Source == model.External

	switch code := r.code[t.Name]; {
	case code != nil:
		r.fromCode(t, e, code)
	case imported:
		t.Imported = true
		t.Description = cmp.Or(t.Description, listed.Description)
		t.GoName = cmp.Or(t.GoName, gospell.Exported(t.Name))
		t.Args = r.schemas.ImportedArgs(t.GoName+"Args", listed.Input, external, e.Args, e.Lift)
		if listed.Output != nil {
			t.Result = r.schemas.ImportedResult(t.GoName+"Result", listed.Output, external, e.Result)
		} else {
			t.Result = r.schemas.Result(t.GoName+"Result", e.Result, external)
		}
	default:
		prefix := r.typePrefix(t)
		t.Args = r.schemas.Args(prefix+"Args", e.Args, external)
		t.Result = r.schemas.Result(prefix+"Result", e.Result, external)
	}
	if external {
		r.schemas.LeaveDefaults(t.Args, len(t.Checks) > 0) // a check is Go code over these types
	}
	r.checkEntry(t, e)
}

// typePrefix sets the tool's Go name, and returns the start of its types'
// names. Those are exported only if the user's code can meet them.
func (r *resolver) typePrefix(t *model.Tool) string {
	t.GoName = cmp.Or(t.GoName, gospell.Exported(t.Name))
	if t.Typed() || len(t.Checks) > 0 {
		return t.GoName
	}
	for base, i := t.GoName, 2; r.hidden[t.GoName]; i++ {
		t.GoName = fmt.Sprintf("%s_%d", base, i)
	}
	r.hidden[t.GoName] = true
	return "guard" + t.GoName
}

func (r *resolver) fromCode(t *model.Tool, e *manifest.Entry, code *model.Tool) {
	if listed, ok := r.listed[t.Name]; ok {
		r.Errorf(listed.Pos, "tool %q is also declared in Go at %s; keep one of the two", t.Name, code.Pos)
	} else if t.Source == model.External {
		r.Errorf(e.Keys["external"], "tool %q is declared in Go at %s, so it is not external; remove this key or the directive", t.Name, code.Pos)
	}
	if t.Effect != "" && code.Effect != "" && t.Effect != code.Effect {
		r.Errorf(e.Keys["effect"], "effect is %s here and %s at %s; state it once", t.Effect, code.Effect, code.Pos)
	}
	t.Source, t.Func = model.CodeFirst, code.Func
	t.GoName = cmp.Or(t.GoName, code.GoName)
	t.Description = cmp.Or(t.Description, code.Description)
	t.Args = r.schemas.Refine(code.Args, e.Args)
	if code.Result != nil {
		t.Result = r.schemas.RefineResult(code.Result, e.Result)
		return
	}
	for _, key := range []string{"result", "vouches"} {
		if pos, ok := e.Keys[key]; ok {
			r.Errorf(pos, "the function at %s returns only an error, so %s has nothing to describe; remove the key", code.Pos, key)
		}
	}
}

func (r *resolver) checkEntry(t *model.Tool, e *manifest.Entry) {
	external := t.Source == model.External
	if len(t.Name) > maxName || !external && strings.Contains(t.Name, " ") {
		r.Errorf(t.Pos, "tool name %q is not one that a model can call; use at most %d characters and no spaces", t.Name, maxName)
	}
	if t.Pattern() && !external {
		r.Errorf(t.Pos, "%q is a pattern, and only existing handlers can serve one; add external: true", t.Name)
	}
	if e.Lift != nil && !t.Imported {
		r.Errorf(e.Keys["lift"], "lift applies to a tool from a file under schemas, and %q is not one; remove this key", t.Name)
	}
	if t.Remote && !external {
		r.Errorf(e.Keys["remote"], "only an external tool can be remote; add external: true, or remove this key")
	}
	t.Remote = t.Remote || external && len(r.reg.Upstreams) > 0
	if t.Effect != "" {
		return
	}
	if _, typo := spell.Nearest("effect", slices.Sorted(maps.Keys(e.Keys))); typo {
		return // reported as an unknown key
	}
	// An entry with no effect is often policy meant for a tool declared elsewhere.
	hint := ""
	if others := slices.Concat(slices.Sorted(maps.Keys(r.code)), slices.Sorted(maps.Keys(r.listed))); t.Func == nil && !t.Imported {
		if _, near := spell.Nearest(t.Name, others); near {
			hint = "; or " + diag.Suggest(t.Name, others)
		}
	}
	r.Errorf(t.Pos, "tool %q has no effect; give it the effect read, write or destructive%s", t.Name, hint)
}
