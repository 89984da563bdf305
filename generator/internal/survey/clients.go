package survey

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// checkClient reports a call of another server's tool, unless the guard is on
// one side of it or the program itself picks a declared tool.
func (s *survey) checkClient(at *site) {
	names := s.texts(at, at.Name)
	if len(names) > 0 && !slices.ContainsFunc(names, func(t valueflow.Text) bool { return t.Unknown != nil || !s.declared(t.Value) }) ||
		slices.ContainsFunc(s.sites, func(other *site) bool { return other.Kind == sinks.Loopback }) ||
		s.behindGuard(at.instr.Parent(), map[*ssa.Function]bool{}) || s.importerMayGuard(at.pos) {
		s.result.Uncovered = append(s.result.Uncovered, Note{s.place(at.pos), "call of a tool on another server (" + at.Label + ")"})
		s.exempt(at.pos)
		return
	}
	s.report(RuleBypass, at.pos, at.Label, nil, "%s calls a tool on another server without the guard; make the call from a guard.Workbench "+
		"that the generated Tools wrap, or accept it with %s <reason>", at.Label, allowDirective)
}

// behindGuard reports whether fn only runs as part of a tool: it is a body, a
// handler or a workbench's method, or all its callers are.
func (s *survey) behindGuard(fn *ssa.Function, seen map[*ssa.Function]bool) bool {
	if seen[fn] {
		return true
	}
	seen[fn] = true
	if obj := valueflow.Object(fn); obj != nil && (s.isBody(obj) || s.isWorkbenchMethod(obj)) || s.givenAsTools()[fn] {
		return true
	}
	callers := s.flow.Callers(fn)
	if len(callers) == 0 {
		return fn.Parent() != nil && s.behindGuard(fn.Parent(), seen)
	}
	return !slices.ContainsFunc(callers, func(c ssa.CallInstruction) bool { return !s.behindGuard(c.Parent(), seen) })
}

func (s *survey) isWorkbenchMethod(fn *types.Func) bool {
	pkg, recv := s.visible[guardPackage], fn.Signature().Recv()
	return pkg != nil && recv != nil && pkg.Scope().Lookup("Workbench") != nil && implements(recv.Type(), pkg.Scope().Lookup("Workbench").Type())
}

// givenAsTools returns the functions that a sink gets as the code of a tool,
// which is then judged there.
func (s *survey) givenAsTools() map[*ssa.Function]bool {
	if s.givenCode != nil {
		return s.givenCode
	}
	s.givenCode = map[*ssa.Function]bool{}
	for _, t := range s.toolTypes {
		s.givenCode[s.body(t.named, t.Runs)] = true
	}
	for _, at := range s.sites {
		if at.Kind != sinks.Add && at.Kind != sinks.Register && at.Kind != sinks.Construct {
			continue
		}
		for _, arg := range at.args {
			for _, o := range arg.Origins() {
				s.givenCode[o.Func()] = true
			}
		}
	}
	delete(s.givenCode, nil)
	return s.givenCode
}

// checkLookup reports calls of the handlers that a server hands out.
func (s *survey) checkLookup(at *site) {
	for _, fn := range s.flow.Funcs() {
		for instr := range valueflow.Instructions(fn) {
			call, ok := instr.(ssa.CallInstruction)
			if !ok || valueflow.Callee(call.Common()) != nil || !strings.Contains(call.Common().Signature().Params().String(), at.Framework.Module) {
				continue
			}
			if slices.ContainsFunc(s.flow.Of(call.Common().Value).Origins(), func(o *valueflow.Origin) bool { return s.source(o) == at }) {
				s.report(RuleBypass, s.start(s.flow.Pos(instr)), at.Label, []token.Pos{at.pos},
					"calling a handler from %s skips the middleware that holds the guard; send the call through the server or the generated Tools", at.Label)
			}
		}
	}
}
