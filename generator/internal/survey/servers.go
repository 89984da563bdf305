package survey

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// A server is a call that constructs an MCP server outside generated code.
type server struct {
	call      *ssa.Call
	pos       token.Pos
	framework *sinks.Framework
	label     string

	guarded    bool
	problem    string // why it is not
	registries []*Registry
	handedOut  []*types.Func // functions whose unseen callers must guard it
}

// maxCallers bounds the chain of functions that pass a server back.
const maxCallers = 8

func (s *survey) checkServers() {
	generated := map[*sinks.Framework]bool{}
	for _, fn := range s.flow.Funcs() {
		for instr := range valueflow.Instructions(fn) {
			if call, ok := instr.(*ssa.Call); ok {
				s.noteServer(call, generated)
			}
		}
	}
	for _, srv := range s.servers {
		srv.guarded = s.covered(srv, srv.call, nil)
		generated[srv.framework] = generated[srv.framework] || srv.guarded
		s.result.Servers = append(s.result.Servers, Server{srv.framework, s.place(srv.pos), srv.guarded})
		if !srv.guarded {
			s.report(RuleServer, srv.pos, srv.label, nil, "the server from %s %s; pass it to the generated %s before it serves, "+
				"here or in every caller that receives it", srv.label, srv.problem, srv.framework.Guard)
		} else if len(srv.handedOut) > 0 && !s.exempt(srv.pos) {
			for _, fn := range srv.handedOut {
				s.result.Facts.Unguarded[fn.FullName()] = srv.framework.Name
			}
		}
	}
	for _, at := range s.sites {
		if at.Kind == sinks.Add {
			s.checkAdd(at, generated[at.Framework])
		}
	}
}

// serverKind returns the framework whose server a t is, or nil.
func (s *survey) serverKind(t types.Type) *sinks.Framework {
	if named := namedOf(t); named != nil {
		if match, ok := s.sinks[named.Obj()]; ok && match.Kind == sinks.Server {
			return match.Framework
		}
	}
	return nil
}

// noteServer records a call if it is where a server first comes into sight.
func (s *survey) noteServer(call *ssa.Call, generated map[*sinks.Framework]bool) {
	srv := &server{call: call}
	callee := valueflow.Callee(&call.Call)
	if at := s.siteAt[call]; at != nil && at.Kind == sinks.NewServer {
		srv.framework, srv.label = at.Framework, at.Label
	} else if callee != nil && callee.Pkg() != nil {
		var returned *sinks.Framework
		if results := callee.Signature().Results(); results.Len() > 0 {
			returned = s.serverKind(results.At(0).Type())
		}
		owner, _ := sinks.Of(callee.Pkg().Path())
		switch name := s.known.Unguarded[callee.FullName()]; {
		case name != "":
			srv.framework = sinks.Frameworks[slices.IndexFunc(sinks.Frameworks, func(f *sinks.Framework) bool { return f.Name == name })]
		case returned == nil:
		case s.isGeneratedObject(callee):
			generated[returned] = true
		case owner != returned && !s.given(callee.Pkg()) && !s.known.Packages[callee.Pkg().Path()]:
			srv.framework = returned // a library made it
		}
		if srv.framework != nil {
			srv.label = shortName(callee)
		}
	}
	if srv.framework != nil {
		srv.pos = s.start(s.flow.Pos(call))
		s.servers = append(s.servers, srv)
	}
}

// is reports whether o is the server, as returned through the calls in stack.
func (srv *server) is(o *valueflow.Origin, stack []ssa.CallInstruction) bool {
	theirs := o.Stack()
	n := min(len(stack), len(theirs))
	return o.Call() == srv.call && slices.Equal(stack[:n], theirs[:n])
}

// covered reports whether the server is guarded by the function that gets it
// from the call at from, or else by all the callers of that function.
func (s *survey) covered(srv *server, from ssa.Instruction, stack []ssa.CallInstruction) bool {
	fn := from.Parent()
	guards, serves, mounts := s.uses(srv, stack)
	barriers := s.leadingTo(fn, guards, from)
	open := reachable(from, barriers)
	srv.problem = "is not guarded"
	for _, use := range s.leadingTo(fn, serves, from) {
		if open[use] {
			if len(barriers) > 0 {
				srv.problem = fmt.Sprintf("can serve at line %d without its guard", s.place(s.flow.Pos(use)).Line)
			}
			return false
		}
	}
	for _, use := range s.leadingTo(fn, mounts, from) {
		later := reachable(use, nil)
		if open[use] && len(barriers) > 0 && !slices.ContainsFunc(barriers, func(b ssa.Instruction) bool { return later[b] }) {
			srv.problem = "is guarded on some paths only"
			return false
		}
	}
	if len(barriers) > 0 && !s.leaks(fn, open) {
		return true
	}
	if isInit(fn) {
		return s.guardedAtStart(srv, guards)
	}

	callers := s.flow.Callers(fn)
	obj := valueflow.Object(fn)
	passedOn := s.Partial && obj != nil && obj.Exported() && obj.Pkg().Name() != "main" && s.handsOut(fn)
	if len(callers) == 0 && !passedOn || len(stack) == maxCallers {
		if len(barriers) > 0 {
			srv.problem = "is guarded on some paths only"
		}
		return false
	}
	if passedOn {
		srv.handedOut = append(srv.handedOut, obj)
	}
	for _, caller := range callers {
		if !slices.Contains(stack, caller) && !s.covered(srv, caller, append(slices.Clip(stack), caller)) {
			if len(barriers) > 0 {
				srv.problem = "is guarded on some paths only"
			} else if len(stack) == 0 && len(callers) > 1 {
				srv.problem += fmt.Sprintf(" by the caller at %s", s.place(s.start(s.flow.Pos(caller))))
			}
			return false
		}
	}
	return true
}

func isInit(fn *ssa.Function) bool {
	obj := valueflow.Object(fn)
	return fn.Synthetic == "package initializer" || obj != nil && obj.Name() == "init" && obj.Signature().Recv() == nil
}

// guardedAtStart judges a server that a package makes before main runs. An
// importing package may guard one that a single package cannot account for.
func (s *survey) guardedAtStart(srv *server, guards []ssa.Instruction) bool {
	return len(guards) > 0 || s.Partial && srv.call.Parent().Package().Pkg.Name() != "main"
}

// uses returns the calls that guard, serve and mount the server.
func (s *survey) uses(srv *server, stack []ssa.CallInstruction) (guards, serves, mounts []ssa.Instruction) {
	is := func(o *valueflow.Origin) bool { return srv.is(o, stack) }
	for _, g := range s.guards {
		if g.inPlace && slices.ContainsFunc(g.holders(), is) {
			guards = append(guards, g.instr)
			if g.registry != nil && !slices.Contains(srv.registries, g.registry) {
				srv.registries = append(srv.registries, g.registry)
			}
		}
	}
	for _, at := range s.sites {
		if at.Kind == sinks.Serve && slices.ContainsFunc(s.origins(at, at.Host), is) {
			serves = append(serves, at.instr)
		} else if at.Kind == sinks.Mount && slices.ContainsFunc(s.origins(at, at.Host), is) {
			mounts = append(mounts, at.instr)
		}
	}
	return guards, serves, mounts
}

// checkAdd judges a registration by the servers that it can land on. Where
// those are not known, it can be any of the program's.
func (s *survey) checkAdd(at *site, anyGuarded bool) {
	hosts := s.origins(at, at.Host)
	var servers []*server
	unknown, handMade := len(hosts) == 0, false
	for _, o := range hosts {
		index := slices.IndexFunc(s.servers, func(srv *server) bool { return srv.call == o.Call() })
		switch {
		case index >= 0:
			servers = append(servers, s.servers[index])
		case s.fromGenerated(o):
			at.registries = append(at.registries, s.registryOf(s.madeBy(o).Pkg()))
		case s.handedOver(o):
		case o.Unseen():
			unknown = true
		default:
			handMade = true
		}
	}
	for _, srv := range s.servers {
		if unknown && srv.framework == at.Framework {
			servers = append(servers, srv)
		}
	}

	var unguarded []*server
	for _, srv := range servers {
		at.registries = append(at.registries, srv.registries...)
		if !srv.guarded {
			unguarded = append(unguarded, srv)
		}
	}
	if unknown {
		at.registries = nil
	}
	at.guarded = len(unguarded) == 0 && !handMade && (!unknown || anyGuarded || s.Partial)
	switch {
	case at.guarded:
	case len(unguarded) == 0:
		s.report(RuleRegistration, at.pos, at.Label, nil, "%s registers a tool on a server that nothing here guards; "+
			"pass the server to the generated %s where it is constructed", at.Label, at.Framework.Guard)
	default:
		// An exemption of a server covers its tools, but not on another server.
		first := slices.IndexFunc(unguarded, func(srv *server) bool { return !s.exempt(srv.pos) })
		if first < 0 && len(unguarded) == len(servers) {
			at.causes = []token.Pos{unguarded[0].pos}
		}
		if !s.exempt(at.pos) && first >= 0 && at.Host != "" {
			s.report(RuleRegistration, at.pos, at.Label+s.subject(at), nil, "%s registers a tool on the unguarded server from %s; "+
				"pass that server to the generated %s", at.Label, s.place(unguarded[first].pos), at.Framework.Guard)
		}
	}
}
