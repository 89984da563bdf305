package survey

import (
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// checkMiddleware reports middleware that runs before the guard and gives a
// tool's result without asking the next handler. One that only refuses a call,
// or changes what the next handler returns, is fine.
func (s *survey) checkMiddleware() {
	for _, at := range s.sites {
		if at.Kind != sinks.Middleware || s.insideGuard(at) {
			continue
		}
		for _, o := range s.origins(at, at.Tools) {
			answer := s.answerOf(o.Func())
			if answer == nil {
				continue
			}
			fix := "install it after the call of " + at.Framework.Guard
			if at.Outer {
				fix = "install it before the call of " + at.Framework.Guard
			}
			s.report(RuleBypass, at.pos, at.Label, nil, "this middleware runs before the guard and answers a tool call itself%s; "+
				"%s, so that the guard runs first, or accept it with %s <reason>", s.lineOf(answer, at.pos), fix, allowDirective)
		}
	}
}

// insideGuard reports whether a middleware surely runs after the guard.
func (s *survey) insideGuard(at *site) bool {
	early := func(srv *server, install ssa.Instruction) bool { return slices.Contains(srv.Before, install) }
	if at.Outer {
		hosts := s.origins(at, at.Host)
		return len(hosts) > 0 && !slices.ContainsFunc(hosts, func(o *valueflow.Origin) bool {
			return !slices.ContainsFunc(s.servers, func(srv *server) bool { return o.Call() != nil && srv.At == o.Call() && early(srv, at.instr) })
		})
	}
	installs := []ssa.Instruction{at.instr}
	if option, ok := at.instr.(*ssa.Call); ok && at.Host == "" {
		installs = *option.Referrers()
		for _, use := range installs {
			// Anything but option(server) may give it to the constructor.
			if call, ok := use.(*ssa.Call); !ok || call.Call.Value != option {
				return false
			}
		}
	}
	return !slices.ContainsFunc(s.servers, func(srv *server) bool {
		return slices.ContainsFunc(installs, func(install ssa.Instruction) bool { return early(srv, install) })
	})
}

// answerOf returns a step at which the handler that a middleware returns runs
// a tool or gives a result of its own, or nil.
func (s *survey) answerOf(middleware *ssa.Function) ssa.Instruction {
	if middleware == nil || !s.flow.Inside(middleware) {
		return nil
	}
	next := middleware.Params[len(middleware.Params)-1].Type()
	for _, o := range s.flow.Returns(middleware, 0).Origins() {
		if handler := o.Func(); handler != nil && s.flow.Inside(handler) {
			if answer := s.answerIn(handler, next, map[*ssa.Function]bool{}); answer != nil {
				return answer
			}
		}
	}
	return nil
}

// answerIn looks at what a function does before it calls the next handler.
func (s *survey) answerIn(fn *ssa.Function, next types.Type, seen map[*ssa.Function]bool) ssa.Instruction {
	if seen[fn] {
		return nil
	}
	seen[fn] = true
	early := before(fn, func(instr ssa.Instruction) bool { return s.callsNext(instr, next) })
	for instr := range valueflow.Instructions(fn) {
		if !early[instr.Block()] {
			continue
		}
		switch instr := instr.(type) {
		case *ssa.Call:
			if callee := instr.Call.StaticCallee(); callee != nil && callee.Parent() == nil && s.isToolCode(callee) {
				return instr
			}
		case *ssa.Return:
			if len(instr.Results) > 0 && s.isOwnAnswer(instr.Results[0], next, early, seen, map[ssa.Value]bool{}) {
				return instr
			}
		}
	}
	return nil
}

// callsNext reports whether a step calls the next handler, or starts code that does.
func (s *survey) callsNext(instr ssa.Instruction, next types.Type) bool {
	call, ok := instr.(ssa.CallInstruction)
	if !ok {
		return false
	}
	isNext := func(v ssa.Value) bool { return types.Identical(v.Type(), types.NewPointer(next)) }
	for _, operand := range slices.Concat([]ssa.Value{call.Common().Value}, call.Common().Args) {
		if closure, ok := operand.(*ssa.MakeClosure); ok && slices.ContainsFunc(closure.Bindings, isNext) {
			return true
		}
	}
	if call.Common().StaticCallee() != nil || !types.Identical(call.Common().Value.Type(), next) {
		return false
	}
	// A handler from a table of the program's own has the same type.
	return slices.ContainsFunc(s.flow.Of(call.Common().Value).Origins(), func(o *valueflow.Origin) bool {
		_, isParam := o.Value.(*ssa.Parameter)
		return isParam
	})
}

// before returns the blocks that a function can run to their end without a barrier.
func before(fn *ssa.Function, barrier func(ssa.Instruction) bool) map[*ssa.BasicBlock]bool {
	open := map[*ssa.BasicBlock]bool{}
	for queue := fn.Blocks[:1:1]; len(queue) > 0; queue = queue[1:] {
		if block := queue[0]; !open[block] && !slices.ContainsFunc(block.Instrs, barrier) {
			open[block] = true
			queue = append(queue, block.Succs...)
		}
	}
	return open
}

// isOwnAnswer reports whether a value, as the early blocks leave it, may be a
// tool's result that is not an error.
func (s *survey) isOwnAnswer(v ssa.Value, next types.Type, early map[*ssa.BasicBlock]bool, entered map[*ssa.Function]bool, seen map[ssa.Value]bool) bool {
	if seen[v] {
		return false
	}
	seen[v] = true
	own := func(v ssa.Value) bool { return s.isOwnAnswer(v, next, early, entered, seen) }
	if instr, ok := v.(ssa.Instruction); ok && !early[instr.Block()] && !isVariable(v) {
		return false
	}
	switch v := v.(type) {
	case *ssa.Const:
		return false
	case *ssa.MakeInterface:
		return own(v.X)
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok && v.Index == 0 {
			return own(call)
		}
	case *ssa.Phi:
		for i, edge := range v.Edges {
			if early[v.Block().Preds[i]] && own(edge) {
				return true
			}
		}
		return false
	case *ssa.UnOp:
		if isVariable(v.X) {
			return slices.ContainsFunc(*v.X.Referrers(), func(use ssa.Instruction) bool {
				store, ok := use.(*ssa.Store)
				return ok && early[store.Block()] && own(store.Val)
			})
		}
	case *ssa.Call:
		if callee := v.Call.StaticCallee(); callee != nil && s.flow.Inside(callee) {
			return s.answerIn(callee, next, entered) != nil
		}
		if at := s.siteAt[v]; at != nil && at.Kind == sinks.Failure {
			return false
		}
	}
	return s.mayBeResult(v) && !s.isMarkedFailure(v)
}

func isVariable(v ssa.Value) bool {
	_, ok := v.(*ssa.Alloc)
	return ok
}

// mayBeResult reports whether v is a tool's result, or the result of any
// method in a function that looks for tool calls.
func (s *survey) mayBeResult(v ssa.Value) bool {
	t := v.Type()
	if results, ok := t.(*types.Tuple); ok {
		t = results.At(0).Type()
	}
	if named := namedOf(t); named != nil && !types.IsInterface(t) {
		match, ok := s.sinks[named.Obj()]
		return ok && match.Kind == sinks.Result
	}
	if v.Parent() == nil {
		return false
	}
	for instr := range valueflow.Instructions(v.Parent()) {
		if assert, ok := instr.(*ssa.TypeAssert); ok && namedOf(assert.AssertedType) != nil && asksForTool(assert.AssertedType) {
			return true
		}
		for _, operand := range instr.Operands(nil) {
			if c, ok := (*operand).(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.String && constant.StringVal(c.Value) == "tools/call" {
				return true
			}
		}
	}
	return false
}

func asksForTool(t types.Type) bool {
	return strings.Contains(t.String(), "CallTool")
}

func (s *survey) isMarkedFailure(v ssa.Value) bool {
	return slices.ContainsFunc(s.sites, func(at *site) bool {
		if at.Kind != sinks.Failure || at.recv != v {
			return false
		}
		store, ok := at.instr.(*ssa.Store)
		if !ok {
			return true
		}
		c, ok := store.Val.(*ssa.Const)
		return ok && constant.BoolVal(c.Value)
	})
}
