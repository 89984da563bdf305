package survey

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/proof"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// checkHeld judges a site that puts unguarded tools in a configuration or an
// agent which some guard may get. It reports whether one surely does, before
// the framework.
func (s *survey) checkHeld(at *site) bool {
	guarded := true
	for _, instr := range s.entrances(at) {
		v := s.proof().Prove(proof.Subject{At: instr, Early: at.Kind == sinks.Bypass})[0]
		if v.Failure != nil {
			guarded = false
			s.reportHeld(at, v.Failure)
		}
	}
	return guarded
}

// entrances returns the instructions that store or yield the tools of a site.
func (s *survey) entrances(at *site) []ssa.Instruction {
	switch at.instr.(type) {
	case *ssa.Store:
		return []ssa.Instruction{at.instr}
	case *ssa.Call:
		if at.Wraps || at.Kind == sinks.Builtin {
			return []ssa.Instruction{at.instr}
		}
	}
	var boxes []ssa.Instruction
	for _, box := range s.flow.Boxes() {
		if at.owner != nil && namedOf(box.X.Type()) == at.owner && namedOf(box.Type()) != nil && s.isFrameworks(namedOf(box.Type()).Obj()) {
			boxes = append(boxes, box)
		}
	}
	return boxes
}

func (s *survey) isFrameworks(obj types.Object) bool {
	if obj.Pkg() == nil {
		return false
	}
	framework, _ := sinks.Of(obj.Pkg().Path())
	return framework != nil
}

func (s *survey) reportHeld(at *site, failure *proof.Failure) {
	causes := []token.Pos{at.pos}
	call, isCall := failure.At.(ssa.CallInstruction)
	switch {
	case failure.Copy != nil && s.flow.Inside(failure.Copy.Parent()):
		s.report(RuleRegistration, s.start(s.flow.Pos(failure.Copy)), "copy", causes,
			"this copies a configuration before it is guarded, so the copy stays unguarded; guard it first, or guard the copy")
	case failure.Cause == proof.Served && isCall && valueflow.Callee(call.Common()) != nil:
		pos, name := s.start(s.flow.Pos(call)), shortName(valueflow.Callee(call.Common()))
		s.report(RuleRegistration, pos, name, causes, "%s can get the tools of %s%s before they are guarded; guard them first, on every path",
			name, at.Label, s.lineOf(at.instr, pos))
	default:
		s.report(RuleRegistration, at.pos, at.Label, nil, "cannot show that the tools of %s are guarded before the framework gets them; "+
			"guard them, or what holds them, where it is constructed", at.Label)
	}
}

// replacedByGuarded reports whether the tools that a site stores are always
// replaced by guarded copies before the framework gets them.
func (s *survey) replacedByGuarded(at *site) bool {
	_, isStore := at.instr.(*ssa.Store)
	return isStore && !at.Holder && s.makesCopies() && s.alwaysReplaced(at.instr)
}

// inGuardedWrapper reports whether a site runs a tool from within another, which
// a framework gets only under the guard.
func (s *survey) inGuardedWrapper(at *site) bool {
	if at.Kind != sinks.Dispatch || len(s.guards) == 0 {
		return false
	}
	run := at.instr.Parent()
	index := slices.IndexFunc(s.toolTypes, func(t *toolType) bool { return s.body(t.named, t.Runs) == run })
	calledByName := func(call ssa.CallInstruction) bool { return !call.Common().IsInvoke() && call.Parent().Synthetic == "" }
	if index < 0 || slices.ContainsFunc(s.flow.Callers(run), calledByName) {
		return false
	}
	boxes := slices.DeleteFunc(slices.Clone(s.flow.Boxes()), func(box *ssa.MakeInterface) bool {
		return namedOf(box.X.Type()) != s.toolTypes[index].named
	})
	return len(boxes) > 0 && !slices.ContainsFunc(boxes, func(box *ssa.MakeInterface) bool { return !s.alwaysReplaced(box) })
}

// onlyCopiesArrive reports whether a tool that seems to reach a site is always
// replaced by a guarded copy on its way, as in b.tools, err = Guard(b.tools).
func (s *survey) onlyCopiesArrive(at *site, tool *valueflow.Origin) bool {
	from := s.source(tool)
	if from == nil || at.instr == nil || at.Holder || at.Kind != sinks.Register || at.Framework == ownFramework || !s.makesCopies() {
		return false
	}
	var births []ssa.Instruction
	if call := tool.Call(); call != nil {
		births = append(births, call)
	}
	for _, box := range s.flow.Boxes() {
		if from.Kind == sinks.Implement && namedOf(box.X.Type()) == namedOf(tool.Type) {
			births = append(births, box)
		}
	}
	return len(births) > 0 && !slices.ContainsFunc(births, func(birth ssa.Instruction) bool { return !s.alwaysReplaced(birth) })
}

func (s *survey) makesCopies() bool {
	return slices.ContainsFunc(s.guards, func(g *guardCall) bool { return !g.inPlace })
}

// alwaysReplaced reports whether no framework gets the tools that an instruction
// makes or stores, and some guard does.
func (s *survey) alwaysReplaced(at ssa.Instruction) bool {
	verdicts := s.proof().Prove(proof.Subject{At: at})
	return len(verdicts) == 1 && verdicts[0].Failure == nil && len(verdicts[0].Guards) > 0 && len(verdicts[0].HandedOut) == 0
}

// takesTools makes a sink of a library's function that takes a framework's
// tools and gives none back, since it may give them to an agent.
func (s *survey) takesTools(fn *types.Func) (sinks.Match, bool) {
	signature := fn.Signature()
	for i := range signature.Params().Len() {
		framework, field := s.toolsIn(signature.Params().At(i).Type())
		if framework == nil {
			continue
		}
		if s.isFrameworks(fn) || s.isUsers(fn.Pkg()) || s.isGeneratedObject(fn) || strings.HasPrefix(fn.Pkg().Path(), runtimePackages) {
			break
		}
		if signature.Results().Len() > 0 && s.toolKind(signature.Results().At(0).Type()) != nil {
			break
		}
		sink := &sinks.Sink{Kind: sinks.Register, Tools: sinks.Path(strconv.Itoa(i) + field)}
		return sinks.Match{Sink: sink, Framework: framework, Label: shortName(fn)}, true
	}
	return sinks.Match{}, false
}

// toolsIn returns the framework whose tools a parameter takes. If they are in a
// library's struct of options, it also returns the field, after a dot.
func (s *survey) toolsIn(t types.Type) (*sinks.Framework, string) {
	named := namedOf(t)
	if named == nil || s.isFrameworks(named.Obj()) {
		return s.toolKind(t), ""
	}
	if options, ok := named.Underlying().(*types.Struct); ok && !s.isUsers(named.Obj().Pkg()) {
		for field := range options.Fields() {
			if framework := s.toolKind(field.Type()); framework != nil && field.Exported() {
				return framework, "." + field.Name()
			}
		}
	}
	return s.toolKind(t), ""
}

// toolKind returns the framework whose tool, or list of tools, a t is.
func (s *survey) toolKind(t types.Type) *sinks.Framework {
	if list, ok := t.Underlying().(*types.Slice); ok {
		t = list.Elem()
	}
	named := namedOf(t)
	if named == nil || !types.IsInterface(named) || named.Obj().Pkg() == nil {
		return nil
	}
	framework, _ := sinks.Of(named.Obj().Pkg().Path())
	if name := named.Obj().Name(); framework == nil || framework.HasServer() || !strings.HasSuffix(name, "Tool") && name != "ToolRef" {
		return nil
	}
	return framework
}
