package toolargs

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// An update is target[key] = value, or with no key maps.Copy(target, value).
type update struct {
	instr              ssa.Instruction
	target, key, value ssa.Value
}

// An entry is one key of a map, with one of its values.
type entry struct {
	key    string
	value  located
	chance chance
}

// Ollama keeps properties in an ordered map of its own.
const (
	ollamaMapNew = "github.com/ollama/ollama/api.NewToolPropertiesMap"
	ollamaMapSet = "(*github.com/ollama/ollama/api.ToolPropertiesMap).Set"
)

func makesMap(v ssa.Value) bool {
	if call, isCall := v.(*ssa.Call); isCall {
		fn := valueflow.Callee(&call.Call)
		return fn != nil && fn.FullName() == ollamaMapNew
	}
	_, isMap := v.(*ssa.MakeMap)
	return isMap
}

func (r *Reader) indexUpdate(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.MapUpdate:
		r.updates = append(r.updates, update{instr, instr.Map, instr.Key, instr.Value})
	case *ssa.Call:
		fn := valueflow.Callee(&instr.Call)
		if fn != nil && fn.Name() == "Set" && fn.FullName() == ollamaMapSet {
			r.updates = append(r.updates, update{instr, instr.Call.Args[0], instr.Call.Args[1], instr.Call.Args[2]})
		}
		if fn == nil || fn.Pkg() == nil || fn.Pkg().Path() != "maps" {
			return
		}
		if fn.Name() == "Copy" {
			r.updates = append(r.updates, update{instr: instr, target: instr.Call.Args[0], value: instr.Call.Args[1]})
		}
		if fn.Name() == "Clone" {
			r.clones[instr.Parent()] = append(r.clones[instr.Parent()], instr.Type())
		}
	}
}

// aimUpdates finds the maps that each update of one type of map may change.
func (r *Reader) aimUpdates(of types.Type) {
	if slices.ContainsFunc(r.aimedAt, sameAs(of)) {
		return
	}
	r.aimedAt = append(r.aimedAt, of)
	for _, u := range r.updates {
		if !sameAs(of)(u.target.Type()) {
			continue
		}
		if _, direct := u.target.(*ssa.MakeMap); direct {
			r.byMap[u.target] = append(r.byMap[u.target], aimed[update]{change: u})
			continue
		}
		// Code that annotates a clone serves every tool, and is slow to follow back to each.
		if slices.ContainsFunc(r.clones[u.instr.Parent()], sameAs(of)) && u.onlyAnnotates() {
			continue
		}
		targets := r.flow.Of(u.target)
		for _, o := range targets.Origins() {
			r.byMap[o.Value] = append(r.byMap[o.Value], aimed[update]{u, o, targets.When(o)})
		}
	}
}

// onlyAnnotates reports whether an update puts back a copy of the entry that
// has its key, in a function that sets no enum. It then adds no property.
func (u update) onlyAnnotates() bool {
	copies := false
	for instr := range valueflow.Instructions(u.instr.Parent()) {
		switch instr := instr.(type) {
		case *ssa.FieldAddr:
			if valueflow.FieldOf(instr).Name() == "Enum" {
				return false
			}
		case *ssa.UnOp:
			entry, ok := instr.X.(*ssa.Lookup)
			copies = copies || ok && entry.Index == u.key && sameAs(u.target.Type())(entry.X.Type()) && instr.Block().Dominates(u.instr.Block())
		}
	}
	return copies
}

func sameAs(t types.Type) func(types.Type) bool {
	return func(other types.Type) bool { return types.Identical(t.Underlying(), other.Underlying()) }
}

// entries returns what a map holds, and whether all of its keys are known.
func (t trail) entries(m *valueflow.Origin) (entries []entry, complete bool) {
	if !makesMap(m.Value) || len(t.conds) > maxTrail {
		return nil, false
	}
	t.aimUpdates(m.Value.Type())
	complete = true
	for _, a := range t.byMap[m.Value] {
		inner, agrees := t, true
		if a.object != nil {
			inner, agrees = t.under(t.flow.Called(a.object))
			// The way to the map says nothing of the tool, and much of the key.
			inner.conds = append(slices.Clip(inner.conds), a.when)
		}
		if !agrees {
			continue
		}
		more, known := inner.written(a.change)
		fn := a.change.target.Parent()
		// A trail does not tell a clone from its original.
		inClone := a.object != nil && fn != t.home.Parent() && slices.ContainsFunc(t.clones[fn], sameAs(m.Value.Type()))
		for _, e := range more {
			if inClone {
				e.chance = never
			}
			entries = append(entries, e)
		}
		complete = complete && known
	}
	return entries, complete
}

// writes judges whether an update runs. One in the block that makes its map
// does whenever there is such a map.
func (t trail) writes(u update) chance {
	if made, direct := u.target.(*ssa.MakeMap); direct && made.Block() == u.instr.Block() {
		return always
	}
	return t.runs(u.instr, 0)
}

// written returns the entries that an update writes, and whether all are known.
func (t trail) written(u update) (entries []entry, complete bool) {
	complete = true
	if u.key == nil {
		for source, inner := range t.origins(t.flow.Of(u.value)) {
			copied, known := inner.entries(source)
			for _, e := range copied {
				e.chance = min(e.chance, inner.writes(u))
				entries = append(entries, e)
			}
			complete = complete && known
		}
		return entries, complete
	}
	for key, inner := range t.texts(t.flow.Of(u.key)) {
		if key.Unknown != nil {
			complete = false
			continue
		}
		entries = append(entries, entry{key.Value, located{inner, t.flow.Of(u.value)}, inner.writes(u)})
	}
	return entries, complete
}
