package survey

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/proof"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// A server is a place where the user's code gets an MCP server that generated
// code did not make.
type server struct {
	*proof.Verdict
	pos       token.Pos
	framework *sinks.Framework
	label     string

	guarded    bool
	registries []*Registry
}

func (s *survey) checkServers() {
	generated := map[*sinks.Framework]bool{}
	for _, fn := range s.flow.Funcs() {
		for instr := range valueflow.Instructions(fn) {
			if call, ok := instr.(*ssa.Call); ok {
				s.noteServer(call, generated)
			}
		}
	}
	s.noteLibraryServers()
	for _, srv := range s.servers {
		generated[srv.framework] = generated[srv.framework] || srv.guarded
		s.result.Servers = append(s.result.Servers, Server{srv.framework, s.place(srv.pos), srv.guarded})
		if !srv.guarded {
			s.report(RuleServer, srv.pos, srv.label, nil, "%s", s.serverProblem(srv))
		}
		if len(srv.HandedOut)+len(srv.ServedBy) > 0 && !s.exempt(srv.pos) {
			s.publish(srv)
		}
	}
	for _, at := range s.sites {
		if at.Kind == sinks.Add {
			s.checkAdd(at, generated[at.Framework])
		}
	}
}

// publish tells importers about the functions that yield an unguarded server.
func (s *survey) publish(srv *server) {
	for _, fn := range srv.HandedOut {
		// A fault that is reported here need not be reported at each caller.
		if obj := valueflow.Object(fn); obj != nil && (srv.guarded || s.someoneElses) && s.proof().Mentions(fn.Signature.Results()) {
			s.result.Facts.Unguarded[obj.FullName()] = srv.framework.Name
		}
	}
	for _, fn := range srv.ServedBy {
		if obj := valueflow.Object(fn); obj != nil && s.someoneElses {
			s.result.Facts.ServesOwn[obj.FullName()] = srv.framework.Name
		}
	}
}

// serverProblem words the finding for a server that is not guarded.
func (s *survey) serverProblem(srv *server) string {
	name := "the server from " + srv.label
	fix := fmt.Sprintf("pass it to the generated %s where it is constructed", srv.framework.Guard)
	if s.siteAt[srv.At] == nil {
		fix = fmt.Sprintf("pass it to the generated %s as soon as you get it, or if it is never handed out, "+
			"construct one yourself", srv.framework.Guard)
	}
	where := s.lineOf(srv.Failure.At, srv.pos)
	switch cause := srv.Failure.Cause; {
	case cause == proof.TooLong && !s.proof().Guardless:
		return fmt.Sprintf("cannot show that %s is guarded: the code has too many paths to follow; %s", name, fix)
	case cause == proof.Lost && (len(s.guards) > 0 || s.siteAt[srv.At] == nil && !s.Partial):
		return fmt.Sprintf("cannot show that %s is guarded: code that cannot be followed may serve it%s; %s", name, where, fix)
	case len(srv.Guards) == 0 && cause == proof.Served:
		return fmt.Sprintf("%s is not guarded when it serves%s; %s", name, where, fix)
	case len(srv.Guards) == 0:
		return fmt.Sprintf("%s is not guarded; %s", name, fix)
	case cause == proof.Served:
		return fmt.Sprintf("%s is not guarded on every path: it can serve%s without its guard; %s", name, where, fix)
	}
	return fmt.Sprintf("%s is not guarded on every path; %s", name, fix)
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

func frameworkNamed(name string) *sinks.Framework {
	for _, f := range sinks.Frameworks {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// noteServer judges a call if it is where a server first comes into sight.
func (s *survey) noteServer(call *ssa.Call, generated map[*sinks.Framework]bool) {
	prove := func(framework *sinks.Framework, label string) {
		s.addServer(s.proof().Prove(proof.Subject{At: call, Server: true})[0], framework, label)
	}
	if at := s.siteAt[call]; at != nil && at.Kind == sinks.NewServer {
		prove(at.Framework, at.Label)
		return
	}
	callee := valueflow.Callee(&call.Call)
	if callee == nil || callee.Pkg() == nil {
		return
	}
	var returned *sinks.Framework
	if results := callee.Signature().Results(); results.Len() > 0 {
		returned = s.serverKind(results.At(0).Type())
	}
	owner, _ := sinks.Of(callee.Pkg().Path())
	switch name := callee.FullName(); {
	case s.known.ServesOwn[name] != "":
		served := &proof.Verdict{At: call, Failure: &proof.Failure{Cause: proof.Served}}
		if s.isOpen(call.Parent()) {
			served.ServedBy = append(served.ServedBy, call.Parent())
		}
		s.addServer(served, frameworkNamed(s.known.ServesOwn[name]), shortName(callee))
	case s.known.Unguarded[name] != "":
		prove(frameworkNamed(s.known.Unguarded[name]), shortName(callee))
	case returned == nil:
	case s.isGeneratedObject(callee):
		generated[returned] = true
	case owner != returned && !s.isUsers(callee.Pkg()) && !s.known.Followed[callee.Pkg().Path()] && !s.library[s.Fset.File(callee.Pos())]:
		prove(returned, shortName(callee)) // a library that is not followed made it
	}
}

// noteLibraryServers judges the servers that libraries construct for the user's code.
func (s *survey) noteLibraryServers() {
	if len(s.Libraries) == 0 {
		return
	}
	for _, obj := range sortedObjects(s.sinks) {
		match := s.sinks[obj]
		if match.Kind != sinks.NewServer {
			continue
		}
		for _, call := range s.proof().LibraryCalls(obj.(*types.Func)) {
			for _, v := range s.proof().Prove(proof.Subject{At: call, Server: true}) {
				if v.Failure == nil || v.Failure.Cause != proof.Dropped {
					s.addLibraryServer(v, match.Framework, call.Parent())
				}
			}
		}
	}
}

func (s *survey) addLibraryServer(v *proof.Verdict, framework *sinks.Framework, maker *ssa.Function) {
	pkg := cmp.Or(maker.Origin(), maker).Pkg.Pkg
	label := "package " + pkg.Name()
	if call, ok := v.At.(ssa.CallInstruction); ok && valueflow.Callee(call.Common()) != nil {
		label = shortName(valueflow.Callee(call.Common()))
	}
	srv := s.addServer(v, framework, label)
	if _, ok := s.files[s.Fset.File(srv.pos)]; !ok {
		srv.pos = s.importOf(pkg.Path())
	}
}

func (s *survey) addServer(v *proof.Verdict, framework *sinks.Framework, label string) *server {
	srv := &server{Verdict: v, framework: framework, label: label, guarded: v.Failure == nil}
	if v.At != nil {
		srv.pos = s.start(s.flow.Pos(v.At))
	}
	for _, g := range s.guards {
		if g.registry != nil && slices.Contains(v.Guards, ssa.Instruction(g.instr)) && !slices.Contains(srv.registries, g.registry) {
			srv.registries = append(srv.registries, g.registry)
		}
	}
	s.servers = append(s.servers, srv)
	return srv
}

// checkAdd judges a registration by the servers that it can land on. Where
// those are not known, it can be any of the program's.
func (s *survey) checkAdd(at *site, anyGuarded bool) {
	hosts := s.origins(at, at.Host)
	var servers []*server
	unknown, handMade := len(hosts) == 0, false
	for _, o := range hosts {
		index := slices.IndexFunc(s.servers, func(srv *server) bool { return o.Call() != nil && srv.At == o.Call() })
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
