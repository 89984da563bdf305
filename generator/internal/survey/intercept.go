package survey

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// An interception looks for middleware that picks out a tool call, and acts in
// place of the tool without giving a result.
//
// Middleware may also act in order to decide, or to record a refusal. So an act
// counts only away from the next handler, and only in one of two cases:
//
//   - It reaches out, and the caller is told only how that went.
//   - It runs a program or removes a file, in code for certain names alone.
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
		call, ok := instr.(ssa.CallInstruction)
		if !ok {
			continue
		}
		if i.passesOn(call, i.next) {
			passes = append(passes, call.Block())
		}
		if !i.isNext(call, i.next) {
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
	if slices.ContainsFunc(passes, func(pass *ssa.BasicBlock) bool {
		return leads(entry, call.Block(), pass) || leads(entry, pass, call.Block())
	}) {
		return false
	}
	fromTable := call.Common().StaticCallee() == nil && dependsOn(call.Common().Value, i.isTableEntry)
	named := fromTable || slices.ContainsFunc(cases, func(start *ssa.BasicBlock) bool { return start.Dominates(call.Block()) })
	if len(passes) == 0 { // a helper, whose caller may go on to the next handler
		return named && reportsOnly(call) && i.acts(call, changesSystem)
	}
	return named && i.acts(call, changesSystem) || i.isPicked(call.Block()) && reportsOnly(call) && i.acts(call, reachesOut)
}

// isPicked reports whether a test of the tool call comes before a block.
func (i *interception) isPicked(block *ssa.BasicBlock) bool {
	for above := block.Idom(); above != nil; above = above.Idom() {
		if branch, ok := above.Instrs[len(above.Instrs)-1].(*ssa.If); ok && dependsOn(branch.Cond, i.readsCall) {
			return true
		}
	}
	return false
}

// readsCall reports whether v is the tool's name, or what a function makes of a tool call.
func (i *interception) readsCall(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	if !ok {
		return i.isName(v)
	}
	callee := call.Call.StaticCallee()
	return callee != nil && looksForToolCalls(callee) || slices.ContainsFunc(call.Call.Args, func(arg ssa.Value) bool { return asksForTool(arg.Type()) })
}

// reportsOnly reports whether a function returns the outcome of a call, and
// after that call has no refusal of its own.
func reportsOnly(call ssa.CallInstruction) bool {
	isOutcome := func(v ssa.Value) bool { return dependsOn(v, func(from ssa.Value) bool { return from == call.Value() }) }
	reports := false
	for instr := range valueflow.Instructions(call.Parent()) {
		exit, ok := instr.(*ssa.Return)
		if !ok || !leads(call.Parent().Blocks[0], call.Block(), exit.Block()) {
			continue
		}
		results := returned(exit)
		switch {
		case slices.ContainsFunc(results, isOutcome):
			reports = true
		case slices.ContainsFunc(results, func(v ssa.Value) bool { return !isConstant(v) }):
			return false
		}
	}
	return reports
}

// returned gives the values of a return. A function with a defer stores them first.
func returned(exit *ssa.Return) []ssa.Value {
	results := slices.Clone(exit.Results)
	for n, result := range exit.Results {
		load, isLoad := result.(*ssa.UnOp)
		for _, instr := range exit.Block().Instrs {
			if store, ok := instr.(*ssa.Store); ok && isLoad && store.Addr == load.X {
				results[n] = store.Val
			}
		}
	}
	return results
}

func isConstant(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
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
