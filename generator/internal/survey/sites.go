package survey

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// A site is one use of a sink.
type site struct {
	sinks.Match
	pos   token.Pos
	instr ssa.Instruction // nil for a use that is not an instruction
	recv  ssa.Value       // the receiver of a method, or the struct of a field
	args  []valueflow.Set
	owner *types.Named // the type that implements the sink

	// Set once the site is judged.
	guarded    bool
	causes     []token.Pos // where an exemption covers the site too
	registries []*Registry // those that guard its servers
	said       []said
}

func (s *survey) findSites() {
	for _, fn := range s.flow.Funcs() {
		for instr := range valueflow.Instructions(fn) {
			switch instr := instr.(type) {
			case ssa.CallInstruction:
				if callee := valueflow.Callee(instr.Common()); callee != nil {
					s.call(instr, callee)
				}
			case *ssa.Store:
				if !s.flow.Overwritten(instr) {
					s.store(instr, instr.Addr, instr.Val)
				}
			case *ssa.MapUpdate:
				s.store(instr, instr.Map, instr.Map)
			}
			s.functionValues(instr)
		}
	}
	s.findLiterals()
	s.findImplementations()
}

func (s *survey) addSite(match sinks.Match, instr ssa.Instruction, recv ssa.Value, args ...ssa.Value) {
	at := &site{Match: match, pos: s.start(s.flow.Pos(instr)), instr: instr, recv: recv}
	for _, arg := range args {
		at.args = append(at.args, s.flow.Of(arg))
	}
	if s.applies(at) {
		s.sites = append(s.sites, at)
		s.siteAt[instr] = at
	}
}

// applies evaluates the conditions of a sink.
func (s *survey) applies(at *site) bool {
	if at.FixedBy != "" && s.lookupFunc(at.Framework.Module+"/"+at.FixedBy) != nil {
		return false
	}
	for _, path := range at.Unless {
		if slices.ContainsFunc(s.selected(at, path), func(set valueflow.Set) bool { return len(set.Origins()) > 0 }) {
			return false
		}
	}
	for _, set := range s.selected(at, at.If) {
		return slices.ContainsFunc(set.Texts(), func(text valueflow.Text) bool {
			known, _, open := strings.Cut(text.Value, "*")
			return slices.ContainsFunc(at.Prefixes, func(prefix string) bool {
				return strings.HasPrefix(known, prefix) || open && strings.HasPrefix(prefix, known)
			})
		})
	}
	return true
}

func (s *survey) call(instr ssa.CallInstruction, callee *types.Func) {
	call := instr.Common()
	recv, args := ssa.Value(nil), call.Args
	if call.IsInvoke() {
		recv = call.Value
	} else if callee.Signature().Recv() != nil && len(args) > callee.Signature().Params().Len() {
		recv, args = args[0], args[1:]
	}
	if match, ok := s.sinkCalled(call, callee); ok {
		s.addSite(match, instr, recv, args...)
	} else if match, ok := s.takesTools(callee); ok {
		s.addSite(match, instr, recv, args...)
	}
	for _, param := range s.known.NameParams[callee.FullName()] {
		if !call.IsInvoke() {
			s.nameFromFact(instr, param)
		}
	}
	s.noteGuard(instr, callee)
}

// sinkCalled returns the sink that a call reaches: by name, through an
// interface of the program's own, or as a library's method that implements it.
func (s *survey) sinkCalled(call *ssa.CallCommon, callee *types.Func) (sinks.Match, bool) {
	if match, ok := s.sinks[callee]; ok {
		return match, !match.Implemented
	}
	recv := callee.Signature().Recv()
	if recv == nil || !call.IsInvoke() && (s.given(callee.Pkg()) || s.known.Packages[callee.Pkg().Path()]) {
		return sinks.Match{}, false
	}
	var best sinks.Match
	for obj, match := range s.sinks {
		sink, ok := obj.(*types.Func)
		if !ok || sink.Name() != callee.Name() || match.Implemented || sink.Signature().Recv() == nil ||
			!types.Identical(sink.Signature(), callee.Signature()) || best.Sink != nil && best.Label < match.Label {
			continue
		}
		owner := sink.Signature().Recv().Type()
		if implements(recv.Type(), owner) || call.IsInvoke() && implements(owner, call.Value.Type()) && s.mayBeLibrary(call.Value) {
			best = match
		}
	}
	return best, best.Sink != nil
}

// mayBeLibrary reports whether an interface value can hold anything other than
// the program's own types, whose methods are looked at by themselves.
func (s *survey) mayBeLibrary(v ssa.Value) bool {
	return slices.ContainsFunc(s.flow.Of(v).Origins(), func(o *valueflow.Origin) bool {
		named := namedOf(o.Type)
		return named == nil || types.IsInterface(named) || !s.given(named.Obj().Pkg())
	})
}

// implements reports whether t or a pointer to it has the methods of iface.
// Unlike types.Implements, it accepts a generic type.
func implements(t, iface types.Type) bool {
	methods, ok := iface.Underlying().(*types.Interface)
	if !ok || methods.NumMethods() == 0 {
		return false
	}
	for want := range methods.Methods() {
		if have := method(t, want.Pkg(), want.Name()); have == nil || !types.Identical(have.Signature(), want.Signature()) {
			return false
		}
	}
	return true
}

func method(t types.Type, pkg *types.Package, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(t, true, pkg, name)
	fn, _ := obj.(*types.Func)
	return fn
}

// store looks at a write to a field, or to an element of one.
func (s *survey) store(instr ssa.Instruction, addr, value ssa.Value) {
	if index, ok := addr.(*ssa.IndexAddr); ok {
		addr, value = index.X, index.X
	}
	if load, ok := addr.(*ssa.UnOp); ok && addr == value {
		addr = load.X
	}
	field, ok := addr.(*ssa.FieldAddr)
	if c, isConst := value.(*ssa.Const); !ok || isConst && c.Value == nil {
		return
	}
	if match, ok := s.sinks[valueflow.FieldOf(field).Origin()]; ok {
		s.addSite(match, instr, field.X, value)
	}
}

// functionValues looks at sinks that are used as values and called elsewhere.
// A method value needs no such care, as SSA wraps it in a function.
func (s *survey) functionValues(instr ssa.Instruction) {
	var buffer [8]*ssa.Value
	for _, operand := range instr.Operands(buffer[:0]) {
		fn, ok := (*operand).(*ssa.Function)
		if call, isCall := instr.(ssa.CallInstruction); !ok || isCall && operand == &call.Common().Value {
			continue
		}
		obj := valueflow.Object(fn)
		match, isSink := s.sinks[obj]
		if obj == nil || obj.Signature().Recv() != nil || !isSink && !s.isGuard(obj) {
			continue
		}
		callers := s.flow.Callers(fn)
		for _, caller := range callers {
			if valueflow.Callee(caller.Common()) == nil && s.siteAt[caller] == nil {
				s.call(caller, obj)
			}
		}
		if isSink && !slices.ContainsFunc(callers, func(c ssa.CallInstruction) bool { return valueflow.Callee(c.Common()) == nil }) {
			s.addSite(match, instr, nil)
		}
	}
}

// findLiterals looks for values of types that are sinks by themselves.
func (s *survey) findLiterals() {
	if !slices.ContainsFunc(sortedObjects(s.sinks), func(obj types.Object) bool { return s.isLiteralSink(obj.Type()) }) {
		return
	}
	for src := range s.sources {
		ast.Inspect(src.file, func(n ast.Node) bool {
			var t types.Type
			switch n := n.(type) {
			case *ast.CompositeLit:
				t = src.Info.TypeOf(n)
			case *ast.BasicLit:
				t = src.Info.TypeOf(n)
			case *ast.CallExpr:
				if src.Info.Types[n.Fun].IsType() {
					t = src.Info.TypeOf(n)
				}
			}
			if !s.isLiteralSink(t) {
				return true
			}
			s.sites = append(s.sites, &site{Match: s.sinks[namedOf(t).Obj()], pos: n.Pos()})
			return false
		})
	}
}

func (s *survey) isLiteralSink(t types.Type) bool {
	named := namedOf(t)
	if named == nil {
		return false
	}
	match, ok := s.sinks[named.Obj()]
	return ok && (match.Kind == sinks.Bypass || match.Kind == sinks.Remote)
}

// A toolType is a type of the program's own that a framework takes as a tool.
type toolType struct {
	*site
	named *types.Named
}

// findImplementations looks for the program's types that implement a sink.
func (s *survey) findImplementations() {
	var wanted []types.Object
	for _, obj := range sortedObjects(s.sinks) {
		if s.sinks[obj].Kind == sinks.Implement || s.sinks[obj].Implemented {
			wanted = append(wanted, obj)
		}
	}
	if len(wanted) == 0 {
		return
	}
	for _, named := range s.ownTypes() {
		for _, obj := range wanted {
			if fn, ok := obj.(*types.Func); !ok {
				if implements(named, obj.Type()) {
					s.toolTypes = append(s.toolTypes, &toolType{&site{Match: s.sinks[obj], pos: named.Obj().Pos()}, named})
				}
			} else if implements(named, fn.Signature().Recv().Type()) {
				if body := s.body(named, fn.Name()); body != nil {
					s.sites = append(s.sites, &site{Match: s.sinks[obj], pos: body.Pos(), owner: named, args: []valueflow.Set{s.flow.Returns(body, 0)}})
				}
			}
		}
	}
}

// ownTypes returns the concrete types that the user's files declare.
func (s *survey) ownTypes() []*types.Named {
	var found []*types.Named
	for src := range s.sources {
		for n := range ast.Preorder(src.file) {
			if spec, ok := n.(*ast.TypeSpec); ok && src.Info.Defs[spec.Name] != nil {
				if named, ok := src.Info.Defs[spec.Name].Type().(*types.Named); ok && !spec.Assign.IsValid() && !types.IsInterface(named) {
					found = append(found, named)
				}
			}
		}
	}
	return found
}

// body returns the code of a method, or nil if it is not in sight.
func (s *survey) body(t types.Type, name string) *ssa.Function {
	if m := method(t, nil, name); m != nil {
		return s.codeOf()[m.Origin()]
	}
	return nil
}

// codeOf maps declarations to their code, which for a generic one is an instance.
func (s *survey) codeOf() map[*types.Func]*ssa.Function {
	if s.code == nil {
		s.code = map[*types.Func]*ssa.Function{}
		for _, fn := range s.flow.Funcs() {
			if obj := valueflow.Object(fn); obj != nil && fn.Syntax() != nil {
				s.code[obj] = fn
			}
		}
	}
	return s.code
}

func sortedObjects(m map[types.Object]sinks.Match) []types.Object {
	var objects []types.Object
	for obj := range m {
		objects = append(objects, obj)
	}
	slices.SortFunc(objects, func(a, b types.Object) int { return strings.Compare(m[a].Label, m[b].Label) })
	return objects
}

// selected returns the values that a path selects at a site. It is empty if
// the path is, or if the arguments are out of sight.
func (s *survey) selected(at *site, path sinks.Path) []valueflow.Set {
	first, rest, _ := strings.Cut(string(path), ".")
	if first == "recv" && at.recv != nil {
		return s.follow(s.flow.Of(at.recv), rest)
	}
	if index, err := strconv.Atoi(first); err == nil && index < len(at.args) {
		return s.follow(at.args[index], rest)
	}
	return nil
}

func (s *survey) follow(set valueflow.Set, path string) []valueflow.Set {
	step, rest, _ := strings.Cut(path, ".")
	switch step {
	case "":
		return []valueflow.Set{set}
	case "[]":
		return s.follow(set.Elements(), rest)
	case "*":
		return s.follow(set.Deref(), rest)
	case "keys":
		keys, _ := set.Entries()
		return s.follow(keys, rest)
	case "()":
		var sets []valueflow.Set
		for _, o := range set.Origins() {
			if fn := o.Func(); fn != nil && s.flow.Inside(fn) {
				sets = append(sets, s.follow(s.flow.Returns(fn, 0), rest)...)
			} else {
				sets = append(sets, s.flow.At(o))
			}
		}
		return sets
	}
	return s.follow(set.Field(step), rest)
}

// origins returns where the values that a path selects come from.
func (s *survey) origins(at *site, path sinks.Path) []*valueflow.Origin {
	var found []*valueflow.Origin
	for _, set := range s.selected(at, path) {
		found = append(found, set.Origins()...)
	}
	return found
}
