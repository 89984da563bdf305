package survey

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

const fixAllow = "remove it, or accept it with " + allowDirective + " <reason>"

// fix says how to guard the tools at a site.
func (at *site) fix() string {
	switch {
	case at.Fix != "":
		return at.Fix
	case at.Kind == sinks.Declare:
		return sinks.FromRegistry
	case at.Framework.Guard == "":
		return "declare it in the manifest and have it only forward to the generated Tools"
	}
	return "declare it in the manifest and pass it through the generated " + at.Framework.Guard
}

// checkTools judges the frameworks that take tools one by one, and every sink
// that no server's guard covers.
func (s *survey) checkTools() {
	for _, g := range s.guards {
		for _, arg := range g.args {
			for _, o := range s.leaves(arg, 0) {
				s.account(o, true, nil)
			}
		}
	}
	for _, at := range s.sites {
		switch at.Kind {
		case sinks.Register, sinks.Dispatch, sinks.Declare:
			s.checkUse(at)
		case sinks.Bypass:
			if _, isField := at.instr.(*ssa.Store); isField && s.inGuardedHolder(at) { // the Guard function deals with it
				s.checkHeld(at)
				continue
			}
			s.report(RuleBypass, at.pos, at.Label+s.subject(at), nil, "%s gets past the guard: %s; %s", at.Label, at.What, fixAllow)
		case sinks.Remote:
			s.report(RuleRemote, at.pos, at.Label, nil, "%s offers a tool that runs at the provider or the peer, where no guard can be; %s", at.Label, fixAllow)
		case sinks.Client:
			s.checkClient(at)
		case sinks.Lookup:
			s.checkLookup(at)
		case sinks.Uncovered:
			s.result.Uncovered = append(s.result.Uncovered, Note{s.place(at.pos), at.What + " (" + at.Label + ")"})
		}
	}
	s.checkUnregistered()
}

// leaves returns the origins of tools, looking inside slices and maps.
func (s *survey) leaves(set valueflow.Set, depth int) []*valueflow.Origin {
	var found []*valueflow.Origin
	for _, o := range set.Origins() {
		var inner valueflow.Set
		switch underlying(o.Type).(type) {
		case *types.Slice, *types.Array:
			inner = s.flow.At(o).Elements()
		case *types.Map:
			_, inner = s.flow.At(o).Entries()
		case *types.Signature:
			if fn := s.madeBy(o); fn == nil || fn.FullName() != "maps.Values" {
				found = append(found, o)
				continue
			}
			inner = s.flow.At(o).Elements()
		default:
			found = append(found, o)
			continue
		}
		if depth < 3 {
			found = append(found, s.leaves(inner, depth+1)...)
		}
	}
	return found
}

func underlying(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	return t.Underlying()
}

func (s *survey) toolsAt(at *site) []*valueflow.Origin {
	var found []*valueflow.Origin
	for _, set := range s.selected(at, at.Tools) {
		found = append(found, s.leaves(set, 0)...)
	}
	return found
}

// source returns the constructor call or the type that made a tool, or nil.
func (s *survey) source(o *valueflow.Origin) *site {
	if call := o.Call(); call != nil {
		return s.siteAt[call]
	}
	for _, t := range s.toolTypes {
		if t.named == namedOf(o.Type) {
			return t.site
		}
	}
	return nil
}

// account records that the source of a tool is dealt with at a registration,
// along with the tools that it wraps.
func (s *survey) account(o *valueflow.Origin, guarded bool, causes []token.Pos) {
	from := s.source(o)
	if from == nil || from.Kind == sinks.Register {
		return
	}
	seen := s.accounted[from]
	s.accounted[from] = true
	from.guarded = guarded && (!seen || from.guarded)
	from.causes = append(from.causes, causes...)
	if !seen {
		for _, wrapped := range s.toolsAt(from) {
			s.account(wrapped, guarded, causes)
		}
	}
}

// inGuardedHolder reports whether a site fills, takes or makes something that
// is guarded in place.
func (s *survey) inGuardedHolder(at *site) bool {
	all := func(set valueflow.Set) bool {
		origins := set.Origins()
		return len(origins) > 0 && !slices.ContainsFunc(origins, func(o *valueflow.Origin) bool { return !s.handedOver(o) })
	}
	if call, ok := at.instr.(*ssa.Call); ok {
		return at.Kind == sinks.Builtin && slices.ContainsFunc(at.args, all) || slices.ContainsFunc(s.guards, func(g *guardCall) bool {
			return g.inPlace && slices.ContainsFunc(s.held(g), func(o *valueflow.Origin) bool { return o.Call() == call })
		})
	}
	if at.owner != nil {
		return slices.ContainsFunc(s.guards, func(g *guardCall) bool {
			return g.inPlace && slices.ContainsFunc(s.held(g), func(o *valueflow.Origin) bool { return namedOf(o.Type) == at.owner })
		})
	}
	return at.recv != nil && all(s.flow.Of(at.recv))
}

// checkUse reports each unguarded tool that reaches a site.
func (s *survey) checkUse(at *site) {
	verb := map[sinks.Kind]string{sinks.Register: "registers", sinks.Dispatch: "runs", sinks.Declare: "offers the model"}[at.Kind]
	if s.selected(at, at.Tools) == nil {
		s.report(RuleRegistration, at.pos, at.Label+s.subject(at), nil, "%s %s a tool that is not guarded; %s", at.Label, verb, at.fix())
		return
	}
	at.guarded = true
	held := s.inGuardedHolder(at)
	if slices.ContainsFunc(s.toolsAt(at), func(o *valueflow.Origin) bool { return !s.safe(o, at.Holder, 0) }) {
		if held {
			at.guarded = s.checkHeld(at)
		} else {
			held = s.replacedByGuarded(at) || s.inGuardedWrapper(at)
		}
	}
	for _, o := range s.toolsAt(at) {
		if held || s.safe(o, at.Holder, 0) || s.onlyCopiesArrive(at, o) {
			s.account(o, at.guarded || !held, nil)
			continue
		}
		at.guarded = false
		s.account(o, false, []token.Pos{at.pos})
		what, subject := "a tool that is not guarded", s.subject(at)
		var causes []token.Pos
		if from := s.source(o); from != nil {
			causes = []token.Pos{from.pos}
			what = "the unguarded tool from " + from.Label + " at " + s.place(from.pos).String()
			subject = " " + from.Label + s.subject(from)
		} else if o.Unseen() {
			what = "a tool that " + s.reason(o) + ", unguarded"
		}
		if subject == "" && namedOf(o.Type) != nil {
			subject = " " + namedOf(o.Type).Obj().Name()
		}
		s.report(RuleRegistration, at.pos, at.Label+subject, causes, "%s %s %s; %s", at.Label, verb, what, at.fix())
		if at.Kind == sinks.Register && at.Name == "" && !at.Holder && s.source(o) == nil {
			s.unresolvedTool(at, o)
		}
	}
}

// maxWrappers bounds the chain of tools that wrap each other.
const maxWrappers = 8

// safe reports whether a tool, or the code of one, can only run through the guard.
func (s *survey) safe(o *valueflow.Origin, holder bool, depth int) bool {
	if fn := o.Func(); fn != nil {
		return s.forwards(fn)
	}
	if named := namedOf(o.Type); s.fromGenerated(o) || s.handedOver(o) && holder || named != nil && s.known.Forwards[named.String()] {
		return true
	}
	if from := s.source(o); from != nil {
		switch from.Kind {
		case sinks.Register: // judged by itself
			return true
		case sinks.Construct, sinks.Implement:
			return depth < maxWrappers && s.safeSource(from, depth+1)
		case sinks.Builtin, sinks.Bypass, sinks.Remote:
			return from.Kind != sinks.Builtin // the others are findings where they stand
		}
	}
	if !holder {
		return s.elsewhere(o) || s.describesSafe(o, depth)
	}
	if fn := s.madeBy(o); fn != nil && fn.Pkg() != nil && !s.elsewhere(o) {
		owner, _ := sinks.Of(fn.Pkg().Path())
		return owner != nil
	}
	return true
}

// describesSafe reports whether o is what a guarded tool says about itself, as
// in t.Info(ctx).
func (s *survey) describesSafe(o *valueflow.Origin, depth int) bool {
	call := o.Call()
	if call == nil || !call.Call.IsInvoke() || depth == maxWrappers {
		return false
	}
	tools := s.flow.Of(call.Call.Value).Origins()
	return len(tools) > 0 && !slices.ContainsFunc(tools, func(t *valueflow.Origin) bool { return !s.safe(t, false, depth+1) })
}

func (s *survey) safeSource(from *site, depth int) bool {
	for _, t := range s.toolTypes {
		if t.site == from {
			return !slices.ContainsFunc(s.toolTypes, func(shape *toolType) bool {
				run := s.body(shape.named, shape.Runs)
				return shape.named == t.named && (run == nil || !s.forwards(run))
			})
		}
	}
	code := s.toolsAt(from)
	return len(code) > 0 && !slices.ContainsFunc(code, func(o *valueflow.Origin) bool { return !s.safe(o, false, depth) })
}

// glue lists the packages that a function may use while it only forwards a call.
var glue = []string{"context", "encoding/json", "errors", "fmt", "log", "log/slog", "strconv", "strings", "sync/atomic", "time", guardPackage}

// forwards reports whether fn does nothing but pass a call on to the generated
// Tools, or to another tool, which is then judged by itself.
func (s *survey) forwards(fn *ssa.Function) bool {
	reaches, clean := s.forwarding(fn, map[*ssa.Function]bool{})
	return reaches && clean
}

func (s *survey) forwarding(fn *ssa.Function, seen map[*ssa.Function]bool) (reaches, clean bool) {
	if !s.flow.Inside(fn) {
		return s.harmless(valueflow.Object(fn))
	}
	clean = true
	if seen[fn] {
		return false, true
	}
	seen[fn] = true
	add := func(r, c bool) { reaches, clean = reaches || r, clean && c }
	for instr := range valueflow.Instructions(fn) {
		call, ok := instr.(ssa.CallInstruction)
		if !ok || !clean {
			continue
		}
		if _, builtin := call.Common().Value.(*ssa.Builtin); builtin {
			continue
		}
		if at := s.siteAt[instr]; at != nil && at.Kind == sinks.Dispatch {
			add(true, true)
		} else if callees := s.flow.Callees(call); len(callees) == 0 {
			add(s.harmless(valueflow.Callee(call.Common())))
		} else {
			for _, callee := range callees {
				add(s.forwarding(callee, seen))
			}
		}
	}
	return reaches, clean
}

// harmless judges a call of code that is out of sight.
func (s *survey) harmless(fn *types.Func) (reaches, clean bool) {
	switch {
	case fn == nil:
		return false, false
	case s.isGeneratedObject(fn):
		return !s.isHandlersMethod(fn), !s.isHandlersMethod(fn)
	case s.known.Forwards[fn.FullName()]:
		return true, true
	case fn.Pkg() == nil: // error.Error
		return false, true
	}
	owner, _ := sinks.Of(fn.Pkg().Path())
	return false, owner != nil || slices.Contains(glue, fn.Pkg().Path())
}

// checkUnregistered reports the tools that no registration in sight accounts for.
func (s *survey) checkUnregistered() {
	for _, t := range s.toolTypes {
		first := s.toolTypes[slices.IndexFunc(s.toolTypes, func(other *toolType) bool { return other.named == t.named })]
		if t != first || s.accounted[t.site] {
			t.guarded, t.causes = first.guarded, first.causes
			continue
		}
		// A type that only embeds a tool, or that an importer may guard, is
		// judged where it is registered.
		t.guarded = s.safeSource(t.site, 0)
		if !t.guarded && s.body(t.named, t.Runs) != nil && !s.importerMayGuard(t.pos) {
			s.report(RuleTool, t.pos, t.named.Obj().Name(), nil, "%s implements %s and is not guarded; %s", t.named.Obj().Name(), t.Label, t.fix())
		}
	}
	for _, at := range s.sites {
		if at.Kind != sinks.Construct && at.Kind != sinks.Builtin || s.accounted[at] {
			continue
		}
		if s.inGuardedHolder(at) {
			at.guarded = at.Kind == sinks.Construct || s.checkHeld(at)
			continue
		}
		at.guarded = at.Kind == sinks.Construct && s.safeSource(at, 0)
		if at.guarded || s.importerMayGuard(at.pos) {
			continue
		}
		if at.Kind == sinks.Builtin {
			s.report(RuleTool, at.pos, at.Label, nil, "%s supplies tools that are not guarded; pass them, or the configuration that they go into, "+
				"to a generated Guard function, or accept them with %s <reason>", at.Label, allowDirective)
		} else {
			s.report(RuleTool, at.pos, at.Label+s.subject(at), nil, "%s makes a tool that is not guarded; %s", at.Label, at.fix())
		}
	}
}

func (s *survey) importerMayGuard(pos token.Pos) bool {
	src, ok := s.files[s.Fset.File(pos)]
	return s.Partial && ok && src.Types.Name() != "main"
}
