package survey

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// runsToolCode reports whether fn is a tool's code, or leads to it other than
// through the next handler, whose type may be nil.
func (s *survey) runsToolCode(fn *ssa.Function, next types.Type, seen map[*ssa.Function]bool) bool {
	if seen[fn] || !s.flow.Inside(fn) {
		return false
	}
	seen[fn] = true
	if s.toolCode()[fn] {
		return true
	}
	for instr := range valueflow.Instructions(fn) {
		if call, ok := instr.(ssa.CallInstruction); ok && s.callsToolCode(call, next, seen) {
			return true
		}
	}
	return false
}

func (s *survey) callsToolCode(call ssa.CallInstruction, next types.Type, seen map[*ssa.Function]bool) bool {
	if s.isNext(call, next) {
		return false
	}
	run := s.flow.Callees(call)
	if fn := valueflow.Callee(call.Common()); fn != nil && fn.Pkg() != nil && !s.isUsers(fn.Pkg()) && s.siteAt[call] == nil {
		run = append(run, literalsGivenTo(call)...) // as time.AfterFunc and WaitGroup.Go do
	}
	return slices.ContainsFunc(run, func(fn *ssa.Function) bool { return s.runsToolCode(fn, next, seen) })
}

func literalsGivenTo(call ssa.CallInstruction) (literals []*ssa.Function) {
	for _, arg := range call.Common().Args {
		if closure, ok := arg.(*ssa.MakeClosure); ok {
			arg = closure.Fn
		}
		if fn, ok := arg.(*ssa.Function); ok && fn.Parent() != nil {
			literals = append(literals, fn)
		}
	}
	return literals
}

// toolCode returns the functions that are given to a sink as the code of a
// tool, and the handlers that those wrap.
func (s *survey) toolCode() map[*ssa.Function]bool {
	if s.handlers != nil {
		return s.handlers
	}
	s.handlers = maps.Clone(s.givenAsTools())
	// The order of questions can decide how precise the answers are, so it is fixed.
	given := slices.DeleteFunc(slices.Clone(s.flow.Funcs()), func(fn *ssa.Function) bool { return !s.handlers[fn] })
	for queue := given; len(queue) > 0; queue = queue[1:] {
		for _, wrapped := range s.wrappedBy(queue[0]) {
			if !s.handlers[wrapped] {
				s.handlers[wrapped] = true
				queue = append(queue, wrapped)
			}
		}
	}
	return s.handlers
}

// wrappedBy returns the handlers that one handler passes its call to. A function
// that it calls by name is only its helper, unless it does little else, as a
// method value does.
func (s *survey) wrappedBy(handler *ssa.Function) (wrapped []*ssa.Function) {
	onlyPasses := len(handler.Blocks) == 1 && (handler.Synthetic != "" || handler.Parent() != nil)
	for _, fn := range append([]*ssa.Function{handler}, handler.AnonFuncs...) {
		for instr := range valueflow.Instructions(fn) {
			call, ok := instr.(*ssa.Call)
			if ok && (onlyPasses || valueflow.Callee(&call.Call) == nil) && types.Identical(call.Call.Signature(), handler.Signature) {
				wrapped = append(wrapped, s.flow.Callees(call)...)
			}
		}
	}
	return wrapped
}
