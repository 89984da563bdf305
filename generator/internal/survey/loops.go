package survey

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// A trail follows the name or the arguments of a model's tool call forwards,
// to whatever the program does with them.
type trail struct {
	*survey
	kind   sinks.Kind // Asked or Arguments
	marked map[ssa.Value]bool
	// chosen marks what was looked up by the tool's name.
	chosen map[ssa.Value]bool
	fields map[*types.Var][]ssa.Value // the reads of each field
	// whole says that the trail follows a call as a whole, which may only be recorded.
	whole bool
	// wire says that the program posts calls back to the model by itself.
	wire bool
}

func (s *survey) newTrail(kind sinks.Kind, fields map[*types.Var][]ssa.Value) *trail {
	return &trail{survey: s, kind: kind, marked: map[ssa.Value]bool{}, chosen: map[ssa.Value]bool{}, fields: fields}
}

// checkLoops reports a hand-written loop that gives a model's tool call to
// anything but the generated Tools or a tool that is judged by itself.
func (s *survey) checkLoops() {
	// Where the framework runs the tools, the program reads calls only to show them.
	loops := map[*sinks.Framework]bool{}
	for _, at := range s.sites {
		loops[at.Framework] = loops[at.Framework] || at.Kind == sinks.Declare || at.OwnLoop()
	}
	if !slices.Contains(slices.Collect(maps.Values(loops)), true) {
		return
	}
	fields := s.fieldReads()
	for _, obj := range sortedObjects(s.sinks) {
		match := s.sinks[obj]
		if match.Kind != sinks.Asked && match.Kind != sinks.Arguments || !loops[match.Framework] {
			continue
		}
		t := s.newTrail(match.Kind, fields)
		for _, read := range fields[obj.(*types.Var)] {
			t.mark(read)
		}
		if match.Kind == sinks.Arguments {
			s.followWholeCalls(obj, fields)
		}
	}
	s.checkUnusedTools()
}

// followWholeCalls follows the calls that are encoded with their arguments, as
// for a worker.
func (s *survey) followWholeCalls(arguments types.Object, fields map[*types.Var][]ssa.Value) {
	t := s.newTrail(sinks.Arguments, fields)
	t.whole = true
	for _, box := range s.flow.Boxes() {
		if named := namedOf(box.X.Type()); named != nil && s.isFrameworks(named.Obj()) && hasField(named, arguments) {
			t.mark(box)
		}
	}
}

// hasField reports whether a struct has a field, in itself or in a struct inside it.
func hasField(t types.Type, field types.Object) bool {
	outer, ok := t.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(outer.Fields()), func(f *types.Var) bool { return f == field || hasField(f.Type(), field) })
}

// checkUnusedTools reports the answers of a loop that offers the model the
// generated tools, in a program that never runs one.
func (s *survey) checkUnusedTools() {
	if s.Partial || s.runsTools() {
		return
	}
	for _, at := range s.sites {
		offersGuarded := func(offer *site) bool {
			return offer.Kind == sinks.Declare && offer.Framework == at.Framework && offer.guarded
		}
		if at.OwnLoop() && slices.ContainsFunc(s.sites, offersGuarded) && len(s.registries()) > 0 {
			s.report(RuleBypass, at.pos, "answer "+at.Label, nil, "%s answers a model's tool call, and nothing here runs one through the guard; "+
				"run it with the generated adapter or Tools.Call, or accept it with %s <reason>", at.Label, allowDirective)
		}
	}
}

// runsTools reports whether the program has code that runs a guarded tool.
func (s *survey) runsTools() bool {
	for _, fn := range s.flow.Funcs() {
		for instr := range valueflow.Instructions(fn) {
			call, ok := instr.(ssa.CallInstruction)
			if !ok {
				continue
			}
			if at := s.siteAt[call]; at != nil && (at.Kind == sinks.Dispatch || at.Kind == sinks.Client) {
				return true
			}
			callees := []*types.Func{valueflow.Callee(call.Common())}
			if call.Common().StaticCallee() == nil {
				for _, callee := range s.flow.Callees(call) {
					callees = append(callees, valueflow.Object(callee))
				}
			}
			if slices.ContainsFunc(callees, s.runsTool) {
				return true
			}
		}
	}
	return false
}

func (s *survey) runsTool(fn *types.Func) bool {
	switch {
	case fn == nil:
		return false
	case !s.isGeneratedObject(fn):
		return strings.HasPrefix(fn.FullName(), "(*"+guardPackage+".Registry).Call")
	case fn.Signature().Recv() != nil:
		return fn.Name() != "Begin" && fn.Name() != "Close"
	}
	return strings.HasSuffix(fn.Name(), "Results")
}

func (s *survey) fieldReads() map[*types.Var][]ssa.Value {
	reads := map[*types.Var][]ssa.Value{}
	for _, fn := range s.flow.Funcs() {
		for instr := range valueflow.Instructions(fn) {
			switch instr := instr.(type) {
			case *ssa.FieldAddr:
				field := valueflow.FieldOf(instr).Origin()
				reads[field] = append(reads[field], instr)
			case *ssa.Field:
				if fields, ok := instr.X.Type().Underlying().(*types.Struct); ok {
					field := fields.Field(instr.Field).Origin()
					reads[field] = append(reads[field], instr)
				}
			}
		}
	}
	return reads
}

// call follows a marked value into a call.
func (t *trail) call(call ssa.CallInstruction, v ssa.Value) {
	common := call.Common()
	if builtin, ok := common.Value.(*ssa.Builtin); ok {
		if builtin.Name() == "append" {
			t.markResult(call, 0)
		}
		return
	}
	if at := t.siteAt[call]; at != nil {
		if at.OwnLoop() && t.kind == sinks.Arguments && !t.whole && t.isComputed(v) {
			t.dispatches(call, "a result that the program works out itself")
		}
		return
	}
	outside := []*types.Func{valueflow.Callee(common)}
	if callees := t.flow.Callees(call); len(callees) > 0 {
		outside = nil
		for _, callee := range callees {
			if !t.flow.Inside(callee) {
				outside = append(outside, valueflow.Object(callee))
				continue
			}
			for i, arg := range common.Args {
				if index := i + len(callee.Params) - len(common.Args); arg == v && index >= 0 {
					t.mark(callee.Params[index])
				}
			}
		}
	}
	for _, fn := range outside {
		t.callOutside(call, fn)
	}
}

func (t *trail) callOutside(call ssa.CallInstruction, fn *types.Func) {
	reaches, harmless := t.harmless(fn)
	switch {
	case reaches || harmless && fn.Pkg() != nil && strings.HasPrefix(fn.Pkg().Path(), runtimePackages):
	case harmless || onlyShows(fn):
		t.markResult(call, 0)
		if name := fn.FullName(); strings.HasPrefix(name, "(*strings.Builder).Write") || strings.HasPrefix(name, "(*bytes.Buffer).Write") {
			t.markBuffer(call.Common().Args[0])
		}
		for _, arg := range call.Common().Args {
			if box, ok := arg.(*ssa.MakeInterface); ok && strings.HasPrefix(fn.Name(), "Unmarshal") || ok && fn.Name() == "Decode" {
				t.markTarget(box)
			}
		}
	case t.kind == sinks.Asked && !reachesOut(fn), fn != nil && t.Partial && t.known.Packages[fn.Pkg().Path()]:
	case t.whole && !sendsOut(fn), t.wire && fn != nil && fn.Pkg().Path() == "net/http":
	case fn != nil && t.isForeign(call.Parent()) && !reachesOut(fn) && fn.Pkg().Path() != "os": // it may only translate the call
	case fn == nil:
		t.dispatches(call, "a function value")
	default:
		t.dispatches(call, shortName(fn))
	}
}

// isComputed reports whether a value is the result of a call of the user's code.
func (t *trail) isComputed(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Extract:
		return t.isComputed(v.Tuple)
	case *ssa.Call:
		return slices.ContainsFunc(t.flow.Callees(v), func(fn *ssa.Function) bool {
			return t.flow.Inside(fn) && !t.leadsToTools(fn, map[*ssa.Function]bool{})
		})
	}
	return false
}

// showing lists the packages, beside glue, that a loop may use to print or
// reshape a call.
var showing = []string{
	"bufio", "bytes", "cmp", "io", "maps", "math", "regexp", "slices", "sort", "sync", "unicode", "unicode/utf8",
	"github.com/aws/aws-sdk-go-v2/aws", "github.com/aws/smithy-go/document",
}

func onlyShows(fn *types.Func) bool {
	if fn == nil || fn.Pkg() == nil {
		return false
	}
	path := fn.Pkg().Path()
	return slices.Contains(showing, path) || isLogger(path) || strings.HasPrefix(path, "go.opentelemetry.io/")
}

// compare looks at the code that runs only for a tool of one name.
func (t *trail) compare(test *ssa.BinOp) {
	if test.Op == token.ADD {
		t.mark(test)
	}
	if t.kind != sinks.Asked || test.Op != token.EQL && test.Op != token.NEQ {
		return
	}
	if c, ok := test.Y.(*ssa.Const); ok && (c.Value == nil || c.Value.ExactString() == `""`) {
		return
	}
	side := 0
	if test.Op == token.NEQ {
		side = 1
	}
	for _, use := range *test.Referrers() {
		switch use := use.(type) {
		case *ssa.If:
			t.checkBranch(use, side)
		case *ssa.Return:
			t.chooseByPredicate(use.Parent())
		}
	}
}

// checkBranch looks at the side of an if that a tool's name selects.
func (t *trail) checkBranch(branch *ssa.If, side int) {
	if named := caseAt(branch, side); named != nil {
		t.checkCase(named)
	}
}

// caseAt returns the block on one side of an if. It returns nil where other
// paths join, as the code is then not for that side alone.
func caseAt(branch *ssa.If, side int) *ssa.BasicBlock {
	start := branch.Block().Succs[side]
	if start.Dominates(branch.Block()) || slices.ContainsFunc(start.Preds, func(b *ssa.BasicBlock) bool { return len(b.Succs) == 1 }) {
		return nil
	}
	return start
}

// chooseByPredicate follows the element that a search such as slices.IndexFunc
// finds for the tool's name.
func (t *trail) chooseByPredicate(predicate *ssa.Function) {
	for _, made := range t.flow.Closures(predicate) {
		closure, ok := made.(*ssa.MakeClosure)
		if !ok {
			continue
		}
		for _, use := range *closure.Referrers() {
			search, ok := use.(*ssa.Call)
			if !ok {
				continue
			}
			for _, use := range *search.Referrers() {
				if element, ok := use.(*ssa.IndexAddr); ok {
					t.choose(element)
				}
			}
		}
	}
}

// checkCase reports what a case for one name runs, unless the call gets to the
// Tools there, or the case does no more than print before it does.
func (t *trail) checkCase(start *ssa.BasicBlock) {
	var own []ssa.CallInstruction
	var guarded []*ssa.BasicBlock // those of the case that call the Tools
	later := false
	seen := map[*ssa.BasicBlock]bool{}
	for queue := []*ssa.BasicBlock{start}; len(queue) > 0; queue = queue[1:] {
		block := queue[0]
		if seen[block] || block != start && block.Dominates(start) { // the next turn of the loop
			continue
		}
		seen[block] = true
		queue = append(queue, block.Succs...)
		for _, instr := range block.Instrs {
			call, ok := instr.(ssa.CallInstruction)
			switch {
			case !ok:
			case !t.callLeadsToTools(call, map[*ssa.Function]bool{}):
				if start.Dominates(block) {
					own = append(own, call)
				}
			case start.Dominates(block):
				guarded = append(guarded, block)
			default:
				later = true
			}
		}
	}
	for _, call := range own {
		runsTool := t.acts(call, t.mayAct) || !later && slices.ContainsFunc(t.flow.Callees(call), t.flow.Inside)
		if len(guarded) > 0 {
			withGuard := func(b *ssa.BasicBlock) bool { return leads(start, b, call.Block()) || leads(start, call.Block(), b) }
			runsTool = !slices.ContainsFunc(guarded, withGuard) && t.acts(call, reachesOut)
		}
		if runsTool {
			t.dispatches(call, calleeLabel(call))
			return
		}
	}
}

// leads reports whether one block of a case leads to another, without leaving the case.
func leads(start, from, to *ssa.BasicBlock) bool {
	seen := map[*ssa.BasicBlock]bool{}
	for queue := []*ssa.BasicBlock{from}; len(queue) > 0; queue = queue[1:] {
		if block := queue[0]; !seen[block] && start.Dominates(block) {
			seen[block] = true
			queue = append(queue, block.Succs...)
		}
	}
	return seen[to]
}

// choose follows what a table holds for the tool's name, to where it is called.
func (t *trail) choose(v ssa.Value) {
	if _, basic := v.Type().Underlying().(*types.Basic); basic || t.chosen[v] {
		return
	}
	t.chosen[v] = true
	for _, use := range *v.Referrers() {
		switch use := use.(type) {
		case *ssa.Store:
			if isVariable(use.Addr) {
				t.choose(use.Addr)
			}
		case ssa.CallInstruction:
			called := use.Common().Value == v && len(use.Common().Args) > 0 || use.Common().Value == v && !use.Common().IsInvoke()
			if called && t.siteAt[use] == nil && !t.allLeadToTools(use) {
				t.dispatches(use, calleeLabel(use))
			}
		case ssa.Value:
			t.choose(use)
		}
	}
}

func (t *trail) allLeadToTools(call ssa.CallInstruction) bool {
	callees := t.flow.Callees(call)
	for _, o := range t.flow.UnseenCallees(call) {
		if o == nil || !t.fromGenerated(o) && !t.elsewhere(o) {
			return false
		}
	}
	return !slices.ContainsFunc(callees, func(fn *ssa.Function) bool { return !t.leadsToTools(fn, map[*ssa.Function]bool{}) })
}

func (s *survey) leadsToTools(fn *ssa.Function, seen map[*ssa.Function]bool) bool {
	if !s.flow.Inside(fn) {
		reaches, _ := s.harmless(valueflow.Object(fn))
		return reaches
	}
	if seen[fn] {
		return false
	}
	seen[fn] = true
	for instr := range valueflow.Instructions(fn) {
		if call, ok := instr.(ssa.CallInstruction); ok && s.callLeadsToTools(call, seen) {
			return true
		}
	}
	return false
}

func (s *survey) callLeadsToTools(call ssa.CallInstruction, seen map[*ssa.Function]bool) bool {
	if at := s.siteAt[call]; at != nil {
		return at.Kind == sinks.Dispatch || at.Kind == sinks.Client // each is judged by itself
	}
	callee := valueflow.Callee(call.Common())
	if reaches, _ := s.harmless(callee); reaches || s.Partial && callee != nil && callee.Pkg() != nil && s.known.Packages[callee.Pkg().Path()] {
		return true
	}
	if callee != nil && strings.HasPrefix(callee.FullName(), "(*"+guardPackage+".Registry).") {
		return true
	}
	return slices.ContainsFunc(s.flow.Callees(call), func(fn *ssa.Function) bool { return s.leadsToTools(fn, seen) })
}

func calleeLabel(call ssa.CallInstruction) string {
	if callee := valueflow.Callee(call.Common()); callee != nil {
		return shortName(callee)
	}
	return "a function value"
}

func (t *trail) dispatches(call ssa.CallInstruction, to string) {
	t.report(RuleBypass, t.start(t.flow.Pos(call)), "dispatch "+to, nil, "a model's tool call gets to %s without the guard; "+
		"run it with the generated adapter or Tools.Call, or accept it with %s <reason>", to, allowDirective)
}
