package survey

import (
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/proof"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// runtimePackages is the start of the import path of each package of the runtime.
const runtimePackages = "github.com/guardgen/guardgen/runtime/"

// proof returns the prover, which knows the frameworks by their tables.
func (s *survey) proof() *proof.Prover {
	if s.prover != nil {
		return s.prover
	}
	guardable, mounts := s.guardableTypes(), s.mountTypes()
	config := proof.Config{
		Funcs:     s.flow.Funcs(),
		Followed:  s.followed,
		Guardless: !s.Partial && len(s.guards)+len(s.Libraries) == 0,
		IsTools:   func(t types.Type) bool { return namedOf(t) != nil && s.isRegistryType(namedOf(t)) },
		Callees:   s.possibleCallees,
		Guardable: func(t types.Type) bool { return guardable[namedOf(t)] || s.toolKind(t) != nil },
		Effect: func(fn *types.Func, subject proof.Subject) proof.Effect {
			return s.effect(fn, subject, mounts)
		},
	}
	if s.Partial {
		config.Open = func(fn *ssa.Function) bool {
			return s.isOpen(fn) || fn.Pkg != nil && fn == fn.Pkg.Func("init") && fn.Pkg.Pkg.Name() != "main"
		}
	}
	s.prover = proof.New(config)
	return s.prover
}

// isOpen reports whether packages that are not given may call fn.
func (s *survey) isOpen(fn *ssa.Function) bool {
	obj := valueflow.Object(fn)
	return s.Partial && obj != nil && obj.Exported() && obj.Pkg().Name() != "main" && fn.Origin() == nil && fn.Synthetic == ""
}

// isUsers reports whether a package is the user's, here or in another survey.
func (s *survey) isUsers(pkg *types.Package) bool {
	return s.given(pkg) || s.known.Packages[pkg.Path()]
}

func (s *survey) inLibrary(fn *ssa.Function) bool {
	if len(s.Libraries) == 0 {
		return false
	}
	if fn.Syntax() != nil {
		return s.library[s.Fset.File(fn.Syntax().Pos())]
	}
	return fn.Pkg != nil && slices.ContainsFunc(s.Libraries, func(pkg Package) bool { return pkg.Types == fn.Pkg.Pkg })
}

func (s *survey) followed(fn *ssa.Function) bool {
	if fn.Origin() != nil && len(fn.Origin().Blocks) == 0 {
		return false
	}
	return len(fn.Blocks) > 0 && (fn.Syntax() == nil || !s.ignored(fn.Pos()))
}

// guardableTypes returns the servers, and what else a Guard function takes in place.
func (s *survey) guardableTypes() map[*types.Named]bool {
	found := map[*types.Named]bool{}
	for obj, match := range s.sinks {
		if match.Kind == sinks.Server {
			found[namedOf(obj.Type())] = true
		}
	}
	for _, g := range s.guards {
		for param := range g.instr.Common().Signature().Params().Variables() {
			if named := namedOf(param.Type()); g.inPlace && named != nil && named.Obj().Pkg() != nil && sinks.Known(named.Obj().Pkg().Path()) {
				found[named] = true
			}
		}
	}
	return found
}

// mountTypes returns the types that a framework wraps a server in, to serve it.
func (s *survey) mountTypes() map[*types.Named]bool {
	found := map[*types.Named]bool{}
	for obj, match := range s.sinks {
		if fn, ok := obj.(*types.Func); ok && (match.Kind == sinks.Mount || match.Kind == sinks.Loopback) {
			found[namedOf(fn.Signature().Results().At(0).Type())] = true
		}
	}
	return found
}

// possibleCallees leaves out the options that a framework makes, which only
// configure a server.
func (s *survey) possibleCallees(call ssa.CallInstruction) (callees []*ssa.Function, complete bool) {
	callees, unseen := s.flow.Callees(call), s.flow.UnseenCallees(call)
	for _, o := range unseen {
		if o == nil || s.madeBy(o) == nil || s.madeBy(o).Pkg() == nil {
			return nil, false
		}
		if owner, _ := sinks.Of(s.madeBy(o).Pkg().Path()); owner == nil {
			return nil, false
		}
	}
	return callees, len(callees)+len(unseen) > 0
}

// effect describes a function, other than the standard library's, whose code
// the proof does not follow.
func (s *survey) effect(fn *types.Func, subject proof.Subject, mounts map[*types.Named]bool) proof.Effect {
	path := fn.Pkg().Path()
	framework, _ := sinks.Of(path)
	switch {
	case s.isGeneratedObject(fn):
		return s.generatedEffect(fn, subject)
	case strings.HasPrefix(path, runtimePackages):
		return proof.Keeps
	case framework != nil && subject.Server:
		return s.effectOnServer(fn, mounts)
	case framework != nil:
		return s.effectOnTools(fn)
	case s.known.Packages[path] || s.known.Followed[path]:
		return s.importedEffect(fn, subject)
	}
	return libraryEffect(fn)
}

func (s *survey) generatedEffect(fn *types.Func, subject proof.Subject) proof.Effect {
	takesServer := slices.ContainsFunc(slices.Collect(fn.Signature().Params().Variables()), func(v *types.Var) bool {
		return s.serverKind(v.Type()) != nil
	})
	switch {
	case fn.Name() == "New" && fn.Signature().Recv() == nil:
		return proof.Makes
	case !s.isGuard(fn) || takesServer != subject.Server:
		return proof.Keeps
	case guardsInPlace(fn):
		return proof.Guards
	}
	return proof.Copies
}

func (s *survey) effectOnServer(fn *types.Func, mounts map[*types.Named]bool) proof.Effect {
	match, listed := s.sinks[fn]
	recv := fn.Signature().Recv()
	switch {
	case listed && match.Kind == sinks.Serve:
		return proof.Serves
	case listed && match.Kind == sinks.NewServer:
		return proof.Keeps
	case listed && match.Kind == sinks.Mount:
		return proof.Wraps
	case recv != nil && s.serverKind(recv.Type()) != nil:
		return proof.Configures
	case recv != nil && mounts[namedOf(recv.Type())] && strings.HasPrefix(fn.Name(), "Set"):
		return proof.Configures
	case recv != nil && mounts[namedOf(recv.Type())]:
		return proof.Serves
	case recv != nil:
		return proof.Keeps
	case listed && match.Host == "0" || fn.Signature().Results().Len() == 0:
		return proof.Configures
	}
	return proof.Wraps
}

func (s *survey) effectOnTools(fn *types.Func) proof.Effect {
	match, listed := s.sinks[fn]
	recv := fn.Signature().Recv()
	switch {
	case listed && match.Wraps:
		return proof.Wraps
	case recv != nil && !listed && fn.Signature().Params().Len() == 0, recv != nil && fn.Name() == "Info": // it only describes
		return proof.Reads
	}
	return proof.Serves
}

// importedEffect goes by the facts of a package that another survey has seen.
// Where they say nothing, only check can tell.
func (s *survey) importedEffect(fn *types.Func, subject proof.Subject) proof.Effect {
	effect, known := s.known.Effects[fn.FullName()]
	results := fn.Signature().Results()
	switch {
	case !subject.Server && s.known.Guards[fn.FullName()]:
		return proof.Guards
	case subject.Server && known:
		return effect
	case s.proof().Mentions(results) || results.Len() > 0 && results.At(0).Type().String() == "net/http.Handler":
		return proof.Wraps
	}
	return proof.Reads
}

// lineOf says where a step of a path is, for a finding at another place. It is
// empty if that adds nothing.
func (s *survey) lineOf(step ssa.Instruction, finding token.Pos) string {
	if step == nil || !s.flow.Pos(step).IsValid() {
		return ""
	}
	at, from := s.place(s.flow.Pos(step)), s.place(finding)
	switch {
	case at.File != from.File:
		return " at " + s.fileAndLine(s.flow.Pos(step))
	case at.Line != from.Line:
		return fmt.Sprintf(" at line %d", at.Line)
	}
	return ""
}

func (s *survey) fileAndLine(pos token.Pos) string {
	at := s.place(pos)
	return fmt.Sprintf("%s:%d", filepath.Base(at.File), at.Line)
}
