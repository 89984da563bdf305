package proof

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// unwind panics. The path goes on in the nearest function that has deferred calls.
func (r *run) unwind(s *state) {
	for i, f := range slices.Backward(s.frames) {
		if len(f.defers) > 0 {
			s.popTo(i + 1)
			s.top().unwinding, s.top().panicking = true, true
			r.work = append(r.work, s)
			return
		}
	}
}

// unwindStep makes the next deferred call of a function that a panic has stopped.
// After the last one, the function returns or the panic goes on.
func (r *run) unwindStep(s *state) {
	f := s.top()
	switch {
	case len(f.defers) > 0:
		last := f.defers[len(f.defers)-1]
		f.defers = f.defers[:len(f.defers)-1]
		if last.recovers() || s.reaches(last.values()) {
			r.call(s, last, nil)
		} else { // it only cleans up
			r.work = append(r.work, s)
		}
	case f.panicking:
		r.unwind(s)
	default:
		f.block, f.next, f.unwinding = f.block.Parent().Recover, 0, false
		r.work = append(r.work, s)
	}
}

// recovered runs the built-in recover.
func (r *run) recovered(s *state) value {
	caller := &s.frames[len(s.frames)-2]
	if !caller.panicking {
		return r.fresh()
	}
	caller.panicking = false
	return r.notNil(s)
}

// mayGoOnAfterPanic reports whether skipping fn could hide a path: one on which
// it recovers from a panic, or panics for another function to recover.
func (r *run) mayGoOnAfterPanic(s *state, fn *ssa.Function) bool {
	if s.top().panicking {
		return recovers(fn)
	}
	if !slices.ContainsFunc(s.frames, func(f frame) bool { return slices.ContainsFunc(f.defers, call.recovers) }) {
		return false
	}
	for reached := range closure([]*ssa.Function{fn}, r.refers) {
		for instr := range valueflow.Instructions(reached) {
			if _, panics := instr.(*ssa.Panic); panics {
				return true
			}
		}
	}
	return false
}

func (c call) recovers() bool { return c.callee.kind == function && recovers(c.callee.fn) }

func recovers(fn *ssa.Function) bool {
	for instr := range valueflow.Instructions(fn) {
		if call, ok := instr.(*ssa.Call); ok && call.Call.Value.Name() == "recover" {
			return true
		}
	}
	return false
}
