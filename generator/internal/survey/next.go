package survey

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// callsNext reports whether a step calls the next handler, or starts code that does.
func (s *survey) callsNext(instr ssa.Instruction, next types.Type) bool {
	call, ok := instr.(ssa.CallInstruction)
	if !ok {
		return false
	}
	holdsNext := func(v ssa.Value) bool { return types.Identical(v.Type(), types.NewPointer(next)) }
	for _, operand := range slices.Concat([]ssa.Value{call.Common().Value}, call.Common().Args) {
		if closure, ok := operand.(*ssa.MakeClosure); ok && slices.ContainsFunc(closure.Bindings, holdsNext) {
			return true
		}
	}
	return s.isNext(call, next)
}

// isNext reports whether the function that is called is the next handler.
func (s *survey) isNext(call ssa.CallInstruction, next types.Type) bool {
	return call.Common().StaticCallee() == nil && s.mayBeNext(call.Common().Value, call.Parent(), next)
}

// passesOn reports whether a call runs the next handler, or hands it to other code.
func (s *survey) passesOn(call ssa.CallInstruction, next types.Type) bool {
	return s.callsNext(call, next) || slices.ContainsFunc(call.Common().Args, func(arg ssa.Value) bool { return s.mayBeNext(arg, call.Parent(), next) })
}

func (s *survey) mayBeNext(v ssa.Value, in *ssa.Function, next types.Type) bool {
	if !types.Identical(v.Type(), next) {
		return false
	}
	if s.inLibrary(in) || isWrapped(v) {
		return true
	}
	// A handler from a table of the program's own has the same type.
	return slices.ContainsFunc(s.flow.Of(v).Origins(), func(o *valueflow.Origin) bool {
		_, isParam := o.Value.(*ssa.Parameter)
		return isParam
	})
}

// isWrapped reports whether v is the one handler that the function around its own takes.
func isWrapped(v ssa.Value) bool {
	load, ok := v.(*ssa.UnOp)
	if !ok {
		return false
	}
	captured, ok := load.X.(*ssa.FreeVar)
	if !ok || captured.Parent().Parent() == nil {
		return false
	}
	handlers := slices.DeleteFunc(slices.Clone(captured.Parent().Parent().Params), func(p *ssa.Parameter) bool {
		return !types.Identical(p.Type(), v.Type())
	})
	return len(handlers) == 1 && handlers[0].Pos() == captured.Pos()
}

// innerHandlers returns the functions that a call runs, if each is the handler
// of another middleware, which is then judged like this one.
func (s *survey) innerHandlers(call ssa.CallInstruction, next types.Type) []*ssa.Function {
	if !types.Identical(call.Common().Value.Type(), next) || len(s.flow.UnseenCallees(call)) > 0 {
		return nil
	}
	callees := s.flow.Callees(call)
	if !s.allWrapNext(callees, next, map[*ssa.Function]bool{}) {
		return nil
	}
	return callees
}

// allWrapNext reports whether each handler calls a next one, and no such chain
// ends at a handler of the program's own.
func (s *survey) allWrapNext(handlers []*ssa.Function, next types.Type, seen map[*ssa.Function]bool) bool {
	for _, handler := range handlers {
		if seen[handler] {
			continue
		}
		seen[handler] = true
		wraps := false
		for instr := range valueflow.Instructions(handler) {
			call, ok := instr.(ssa.CallInstruction)
			if !ok || !s.isNext(call, next) {
				continue
			}
			if !s.allWrapNext(s.flow.Callees(call), next, seen) {
				return false
			}
			wraps = true
		}
		if !wraps {
			return false
		}
	}
	return true
}
