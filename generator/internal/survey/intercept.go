package survey

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// checkHooks reports hooks that run a tool's code. A server calls them whatever
// its guard decides.
func (s *survey) checkHooks() {
	for _, at := range s.sites {
		if at.Kind != sinks.Hook {
			continue
		}
		for _, o := range s.origins(at, at.Tools) {
			if hook := o.Func(); hook != nil && s.flow.Inside(hook) && s.runsToolCode(hook, nil, map[*ssa.Function]bool{}) {
				s.report(RuleBypass, at.pos, at.Label, nil, "this hook runs a tool's code, and the guard cannot stop a hook; "+
					"move that work into the tool, or accept it with %s <reason>", allowDirective)
				break
			}
		}
	}
}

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
	return slices.ContainsFunc(s.flow.Callees(call), func(fn *ssa.Function) bool { return s.runsToolCode(fn, next, seen) })
}

// toolCode returns the functions that are given to a sink as the code of a
// tool, and the handlers that those wrap.
func (s *survey) toolCode() map[*ssa.Function]bool {
	if s.handlers != nil {
		return s.handlers
	}
	s.handlers = maps.Clone(s.givenAsTools())
	for queue := slices.Collect(maps.Keys(s.handlers)); len(queue) > 0; queue = queue[1:] {
		for instr := range valueflow.Instructions(queue[0]) {
			call, ok := instr.(*ssa.Call)
			if !ok || valueflow.Callee(&call.Call) != nil || !types.Identical(call.Call.Signature(), queue[0].Signature) {
				continue
			}
			for _, wrapped := range s.flow.Callees(call) {
				if !s.handlers[wrapped] {
					s.handlers[wrapped] = true
					queue = append(queue, wrapped)
				}
			}
		}
	}
	return s.handlers
}

// An interception looks for middleware that picks out a tool by its name, and
// acts in its place. What the middleware then returns makes no difference.
//
// Middleware may also act in order to decide, or to record a refusal. So an act
// counts only away from the next handler, and only in one of two cases:
//
//   - It reaches out, and a call of that name never gets to the next handler.
//   - It runs a program or removes a file, and the name has a say in that.
type interception struct {
	*survey
	next  types.Type
	names map[ssa.Value]bool // the parameters that are given the tool's name
	seen  map[*ssa.Function]bool
}

// interceptionIn returns the step at which a handler acts in place of a tool, or nil.
func (s *survey) interceptionIn(handler *ssa.Function, next types.Type) ssa.Instruction {
	i := &interception{survey: s, next: next, names: map[ssa.Value]bool{}, seen: map[*ssa.Function]bool{}}
	return i.find(handler)
}

func (i *interception) find(fn *ssa.Function) ssa.Instruction {
	if i.seen[fn] || !i.flow.Inside(fn) {
		return nil
	}
	i.seen[fn] = true
	var calls []ssa.CallInstruction
	var passes []*ssa.BasicBlock // those that call the next handler
	for instr := range valueflow.Instructions(fn) {
		if i.callsNext(instr, i.next) {
			passes = append(passes, instr.Block())
		} else if call, ok := instr.(ssa.CallInstruction); ok {
			calls = append(calls, call)
		}
	}
	cases := i.cases(fn)
	for _, call := range calls {
		if i.replacesTool(call, cases, passes) {
			return call
		}
		if step := i.findInHelper(call); step != nil {
			return step
		}
	}
	return nil
}

func (i *interception) findInHelper(call ssa.CallInstruction) ssa.Instruction {
	for _, inner := range i.innerHandlers(call, i.next) {
		if step := i.find(inner); step != nil {
			return step
		}
	}
	helper := call.Common().StaticCallee()
	if helper == nil || !i.flow.Inside(helper) {
		return nil
	}
	for n, arg := range call.Common().Args {
		if i.isName(arg) && !i.names[helper.Params[n]] {
			i.names[helper.Params[n]] = true
			delete(i.seen, helper)
		}
	}
	return i.find(helper)
}

func (i *interception) replacesTool(call ssa.CallInstruction, cases, passes []*ssa.BasicBlock) bool {
	entry := call.Parent().Blocks[0]
	withNext := func(block *ssa.BasicBlock) bool {
		return slices.ContainsFunc(passes, func(pass *ssa.BasicBlock) bool { return leads(entry, block, pass) || leads(entry, pass, block) })
	}
	if withNext(call.Block()) {
		return false
	}
	within := slices.DeleteFunc(slices.Clone(cases), func(start *ssa.BasicBlock) bool { return !start.Dominates(call.Block()) })
	fromTable := call.Common().StaticCallee() == nil && dependsOn(call.Common().Value, i.isTableEntry)
	if len(passes) == 0 { // a helper, whose caller may go on to the next handler
		return (fromTable || len(within) > 0) && i.acts(call, changesSystem)
	}
	if fromTable || slices.ContainsFunc(within, func(start *ssa.BasicBlock) bool { return !withNext(start) }) {
		return i.acts(call, reachesOut)
	}
	takesName := slices.ContainsFunc(call.Common().Args, func(arg ssa.Value) bool { return dependsOn(arg, i.isName) })
	return (takesName || len(within) > 0) && i.acts(call, changesSystem)
}

// cases returns the first block of each stretch of code that runs only for some names.
func (i *interception) cases(fn *ssa.Function) (starts []*ssa.BasicBlock) {
	for instr := range valueflow.Instructions(fn) {
		branch, ok := instr.(*ssa.If)
		if !ok {
			continue
		}
		side, tested := 0, branch.Cond
		if test, ok := tested.(*ssa.BinOp); ok && (test.Op == token.EQL || test.Op == token.NEQ) && constantText(test.Y) != "" {
			tested = test.X
			if test.Op == token.NEQ {
				side = 1
			}
		}
		if start := caseAt(branch, side); start != nil && i.isName(tested) {
			starts = append(starts, start)
		}
	}
	return starts
}

// isName reports whether v is the name of the tool that is called, or what
// package strings makes of it.
func (i *interception) isName(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.UnOp:
		field, ok := v.X.(*ssa.FieldAddr)
		return ok && valueflow.FieldOf(field).Name() == "Name" && asksForTool(field.X.Type())
	case *ssa.Call:
		fn := valueflow.Callee(&v.Call)
		return fn != nil && fn.Pkg() != nil && fn.Pkg().Path() == "strings" && slices.ContainsFunc(v.Call.Args, i.isName)
	}
	return i.names[v]
}

func (i *interception) isTableEntry(v ssa.Value) bool {
	lookup, ok := v.(*ssa.Lookup)
	return ok && i.isName(lookup.Index)
}
