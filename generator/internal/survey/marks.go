package survey

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// mark follows a value that holds a part of the call to each of its uses.
func (t *trail) mark(v ssa.Value) {
	if t.marked[v] || v.Referrers() == nil || isError(v.Type()) || v.Type().String() == "context.Context" {
		return
	}
	t.marked[v] = true
	for _, use := range *v.Referrers() {
		switch use := use.(type) {
		case *ssa.Store:
			if use.Val == v {
				t.markTarget(use.Addr)
			}
		case *ssa.MapUpdate:
			if use.Value == v {
				t.markTarget(use.Map)
			}
		case *ssa.Send:
			if use.X == v {
				t.markReceived(use.Chan)
			}
		case *ssa.Select:
			for _, state := range use.States {
				if state.Send == v {
					t.markReceived(state.Chan)
				}
			}
		case *ssa.MakeClosure:
			t.mark(use.Fn.(*ssa.Function).FreeVars[slices.Index(use.Bindings, v)])
		case *ssa.Return:
			for _, caller := range t.flow.Callers(use.Parent()) {
				t.markResult(caller, slices.Index(use.Results, v))
			}
		case ssa.CallInstruction:
			t.call(use, v)
		case *ssa.BinOp:
			t.compare(use)
		case *ssa.If: // as on strings.HasPrefix(name, "git_")
			if t.kind == sinks.Asked {
				t.checkBranch(use, 0)
			}
		case *ssa.Lookup:
			if use.Index == v && t.kind == sinks.Asked {
				t.choose(use)
			} else if use.X == v {
				t.mark(use)
			}
		case ssa.Value:
			t.mark(use)
		}
	}
}

// markTarget marks the memory that a value is written to. What goes into a
// framework's struct goes back to the model.
func (t *trail) markTarget(addr ssa.Value) {
	switch addr := addr.(type) {
	case *ssa.FieldAddr:
		if field := valueflow.FieldOf(addr).Origin(); !t.isFrameworks(field) {
			for _, read := range t.fields[field] {
				t.mark(read)
			}
		}
	case *ssa.IndexAddr:
		t.markTarget(addr.X)
	case *ssa.MakeInterface:
		t.markTarget(addr.X)
	default:
		t.mark(addr)
	}
}

// markReceived marks what comes out of a channel.
func (t *trail) markReceived(channel ssa.Value) {
	origins := t.flow.Of(channel).Origins()
	mayBe := func(other ssa.Value) bool {
		return slices.ContainsFunc(t.flow.Of(other).Origins(), func(o *valueflow.Origin) bool { return slices.ContainsFunc(origins, o.Within) })
	}
	receives := func(state *ssa.SelectState) bool { return state.Send == nil && mayBe(state.Chan) }
	for _, fn := range t.flow.Funcs() {
		for instr := range valueflow.Instructions(fn) {
			switch instr := instr.(type) {
			case *ssa.UnOp:
				if instr.Op == token.ARROW && mayBe(instr.X) {
					t.mark(instr)
				}
			case *ssa.Select:
				if slices.ContainsFunc(instr.States, receives) {
					t.mark(instr)
				}
			}
		}
	}
}

// markBuffer marks a strings.Builder or the like that a stream's pieces are
// written to, and where it was taken from.
func (t *trail) markBuffer(buffer ssa.Value) {
	t.markTarget(buffer)
	switch from := buffer.(type) {
	case *ssa.Lookup:
		t.markBuffer(from.X)
	case *ssa.UnOp:
		t.markTarget(from.X)
	}
}

func (t *trail) markResult(call ssa.CallInstruction, index int) {
	result := call.Value()
	if result == nil {
		return
	}
	if call.Common().Signature().Results().Len() == 1 {
		t.mark(result)
		return
	}
	for _, use := range *result.Referrers() {
		if extract, ok := use.(*ssa.Extract); ok && extract.Index == index {
			t.mark(extract)
		}
	}
}
