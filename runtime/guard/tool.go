package guard

import (
	"slices"
	"strings"
	"sync"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/runstate"
)

// A tool is a declaration in a registry, with the stages that it needs.
type tool struct {
	decl.Tool
	reg   *Registry
	index int

	// code is the tool's compiled code, to tell what it has. It is never run:
	// each call runs that of its own frame.
	code     decl.Stages
	newFrame func(*Call) frame

	plans []plan
	calls sync.Pool
	slots slots

	secrecy       runstate.Level
	hasSecretArgs bool
	// keepsArgs is set if the body could change arguments that are read after it.
	keepsArgs bool
}

// add puts a tool in the registry and returns it, unless the registry is open.
func (r *Registry) add(d decl.Tool, newFrame func(*Call) frame) *tool {
	if r.open.Load() {
		return nil
	}
	d.Stateful = d.Stateful || r.policy.AllStateful || slices.Contains(r.policy.Stateful, d.Name)
	t := &tool{Tool: d, reg: r, index: len(r.tools), code: newFrame(nil).Stages, newFrame: newFrame}
	t.calls.New = func() any { return newCall(t) }
	t.slots.limit = int64(d.Concurrent)
	t.hasSecretArgs = t.hasMark(func(m decl.Mark) bool { return m.Secret })
	t.keepsArgs = t.SharesArgs && (t.readsResult() || t.Timeout > 0)
	r.tools = append(r.tools, t)
	r.byName[t.Name] = t
	if t.isPattern() {
		r.patterns = append(r.patterns, t)
	}
	return t
}

func (t *tool) isPattern() bool { return strings.Contains(t.Name, "*") }

// external reports whether the tool has no body in the registry.
func (t *tool) external() bool { return t.code.Body == nil }

// readsResult reports whether policy reads the tool's result.
func (t *tool) readsResult() bool {
	return len(t.code.Ensures) > 0 || len(t.code.Vouches) > 0 || t.code.Secrets != nil
}

// sends reports whether the tool carries data out.
func (t *tool) sends() bool { return t.Egress != "" }

func (t *tool) hasMark(test func(decl.Mark) bool) bool { return slices.ContainsFunc(t.Marks, test) }

func (t *tool) effect() Effect { return Effect(t.Effect) }

// level reads a level of secrecy in the tool's declaration.
func (t *tool) level(name string) runstate.Level {
	level, err := runstate.ParseLevel(name)
	if err != nil {
		t.reg.invalid("%s: %w", t.Name, err)
	}
	return level
}

func (t *tool) info(name string) ToolInfo {
	return ToolInfo{
		Name: name, Description: t.Description, InputSchema: []byte(t.Schema),
		Effect: t.effect(), External: t.external(), ReturnsText: t.ReturnsText, Set: t.setArguments(),
	}
}
