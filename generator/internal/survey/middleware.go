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

// checkMiddleware reports middleware that runs before the guard and does a
// tool's work, or gives its result without asking the next handler. One that
// only refuses a call, or changes what the next handler returns, is fine.
func (s *survey) checkMiddleware() {
	for _, at := range s.sites {
		if at.Kind != sinks.Middleware || s.insideGuard(at) {
			continue
		}
		for _, o := range s.origins(at, at.Tools) {
			answer := s.answerOf(o)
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
func (s *survey) answerOf(o *valueflow.Origin) ssa.Instruction {
	middleware := o.Func()
	if middleware == nil || !s.flow.Inside(middleware) {
		return s.answerInLibrary(o)
	}
	next := middleware.Params[len(middleware.Params)-1].Type()
	for _, o := range s.flow.Returns(middleware, 0).Origins() {
		if handler := o.Func(); handler != nil && s.flow.Inside(handler) {
			if answer := s.answerIn(handler, next, map[*ssa.Function]bool{}); answer != nil {
				return answer
			}
			if step := s.interceptionIn(handler, next); step != nil {
				return step
			}
		}
	}
	return nil
}

// answerInLibrary looks at the handlers inside the library's function that is,
// or makes, a middleware.
func (s *survey) answerInLibrary(o *valueflow.Origin) ssa.Instruction {
	outer := o.Func()
	if call := o.Call(); outer == nil && call != nil {
		outer = call.Call.StaticCallee()
	}
	if outer == nil || !s.inLibrary(outer) {
		return nil
	}
	for queue := []*ssa.Function{outer}; len(queue) > 0; queue = queue[1:] {
		fn := queue[0]
		queue = append(queue, fn.AnonFuncs...)
		results := fn.Signature.Results()
		if len(fn.Params) == 0 || results.Len() != 1 || !types.Identical(fn.Params[len(fn.Params)-1].Type(), results.At(0).Type()) {
			continue
		}
		for _, handler := range fn.AnonFuncs {
			if answer := s.answerIn(handler, results.At(0).Type(), map[*ssa.Function]bool{}); answer != nil {
				return answer
			}
		}
	}
	return nil
}

// answerIn looks for a step at which a function runs a tool, or answers without
// the next handler.
func (s *survey) answerIn(fn *ssa.Function, next types.Type, seen map[*ssa.Function]bool) ssa.Instruction {
	if seen[fn] {
		return nil
	}
	seen[fn] = true
	early := before(fn, func(instr ssa.Instruction) bool { return s.callsNext(instr, next) })
	searched := map[*ssa.Function]bool{}
	for instr := range valueflow.Instructions(fn) {
		switch instr := instr.(type) {
		case ssa.CallInstruction:
			if s.callsToolCode(instr, next, searched) {
				return instr
			}
		case *ssa.Return:
			if len(instr.Results) == 0 {
				continue
			}
			if early[instr.Block()] && s.isOwnAnswer(instr.Results[0], next, early, seen, map[ssa.Value]bool{}) || s.isFallback(instr.Results[0], next) {
				return instr
			}
		}
	}
	return nil
}

// isFallback reports whether a result owes nothing to the next handler, and comes
// from code that acts on the tool call. Middleware may give one when the guard refuses.
func (s *survey) isFallback(result ssa.Value, next types.Type) bool {
	if box, ok := result.(*ssa.MakeInterface); ok {
		result = box.X
	}
	fromNext := func(v ssa.Value) bool {
		call, ok := v.(*ssa.Call)
		return ok && s.passesOn(call, next)
	}
	isRequest := func(v ssa.Value) bool {
		return asksForTool(v.Type()) && strings.HasSuffix(v.Type().String(), "Request")
	}
	actsOnRequest := func(v ssa.Value) bool {
		call, ok := v.(*ssa.Call)
		return ok && dependsOn(call, isRequest) && s.acts(call, s.mayAct)
	}
	return s.mayBeResult(result) && !s.isMarkedFailure(result) && !dependsOn(result, fromNext) && dependsOn(result, actsOnRequest)
}

// dependsOn reports whether a value is computed, within its function, from one that matches.
func dependsOn(v ssa.Value, matches func(ssa.Value) bool) bool {
	seen := map[ssa.Value]bool{}
	for queue := []ssa.Value{v}; len(queue) > 0; queue = queue[1:] {
		instr, computed := queue[0].(ssa.Instruction)
		if queue[0] == nil || seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		if matches(queue[0]) {
			return true
		}
		if !computed {
			continue
		}
		for _, operand := range instr.Operands(nil) {
			queue = append(queue, *operand)
		}
		if isVariable(queue[0]) {
			queue = append(queue, storedIn(queue[0])...)
		}
	}
	return false
}

// storedIn returns the values that are stored at an address, or in a part of it.
func storedIn(addr ssa.Value) (values []ssa.Value) {
	for _, use := range *addr.Referrers() {
		switch use := use.(type) {
		case *ssa.Store:
			values = append(values, use.Val)
		case *ssa.FieldAddr, *ssa.IndexAddr:
			values = append(values, storedIn(use.(ssa.Value))...)
		}
	}
	return values
}

// checkOwnTransports reports HTTP handlers that pick out tool calls and run a
// tool's code, or act in place of the server. No server's middleware sees that.
func (s *survey) checkOwnTransports() {
	for _, fn := range s.flow.Funcs() {
		writes := slices.ContainsFunc(fn.Params, func(p *ssa.Parameter) bool {
			named := namedOf(p.Type())
			return named != nil && named.Obj().Name() == "ResponseWriter"
		})
		if !writes || !looksForToolCalls(fn) {
			continue
		}
		for instr := range valueflow.Instructions(fn) {
			if call, ok := instr.(*ssa.Call); ok && (s.callsToolCode(call, nil, map[*ssa.Function]bool{}) || s.actsInPlaceOfServer(call)) {
				s.report(RuleBypass, s.start(s.flow.Pos(call)), calleeLabel(call), nil, "this HTTP handler answers a tool call with %s, so the guard "+
					"never sees it; pass the request on to the guarded server, or accept it with %s <reason>", calleeLabel(call), allowDirective)
			}
		}
	}
}

// actsInPlaceOfServer reports whether a call in an HTTP middleware acts on a
// path that the next handler is not on.
func (s *survey) actsInPlaceOfServer(call *ssa.Call) bool {
	entry, here := call.Parent().Blocks[0], call.Block()
	passesOn := false
	for instr := range valueflow.Instructions(call.Parent()) {
		next, ok := instr.(*ssa.Call)
		if !ok || valueflow.Callee(&next.Call) == nil || valueflow.Callee(&next.Call).Name() != "ServeHTTP" {
			continue
		}
		if leads(entry, here, next.Block()) || leads(entry, next.Block(), here) {
			return false
		}
		passesOn = true
	}
	return passesOn && s.acts(call, reachesOut)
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
		if callee := v.Call.StaticCallee(); callee != nil && (s.flow.Inside(callee) || s.inLibrary(callee)) {
			return s.answerIn(callee, next, entered) != nil
		}
		if inner := s.innerHandlers(v, next); len(inner) > 0 {
			return slices.ContainsFunc(inner, func(fn *ssa.Function) bool { return s.answerIn(fn, next, entered) != nil })
		}
		if callee := valueflow.Callee(&v.Call); callee != nil && s.isFailureSink(callee) {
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
	return v.Parent() != nil && looksForToolCalls(v.Parent())
}

func looksForToolCalls(fn *ssa.Function) bool {
	for instr := range valueflow.Instructions(fn) {
		if assert, ok := instr.(*ssa.TypeAssert); ok && namedOf(assert.AssertedType) != nil && asksForTool(assert.AssertedType) {
			return true
		}
		for _, operand := range instr.Operands(nil) {
			if constantText(*operand) == "tools/call" {
				return true
			}
		}
	}
	return false
}

func asksForTool(t types.Type) bool {
	return strings.Contains(t.String(), "CallTool")
}

func (s *survey) isFailureSink(obj types.Object) bool {
	match, ok := s.sinks[obj]
	return ok && match.Kind == sinks.Failure
}

// isMarkedFailure reports whether a result is made as an error, or marked as one.
func (s *survey) isMarkedFailure(v ssa.Value) bool {
	marks := func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.Call:
			callee := valueflow.Callee(&instr.Call)
			return callee != nil && s.isFailureSink(callee)
		case *ssa.FieldAddr:
			return s.isFailureSink(valueflow.FieldOf(instr).Origin()) && slices.ContainsFunc(storedIn(instr), func(stored ssa.Value) bool {
				c, ok := stored.(*ssa.Const)
				return ok && constant.BoolVal(c.Value)
			})
		}
		return false
	}
	made, computed := v.(ssa.Instruction)
	return computed && (marks(made) || slices.ContainsFunc(*v.Referrers(), marks))
}
