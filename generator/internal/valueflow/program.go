// Package valueflow answers one question about Go code in SSA form: where can
// this value come from?
//
// It works backwards and on demand, so its cost follows the questions asked
// and not the size of the program. Parameters lead to callers, calls lead to
// return statements, and reads of fields, elements and variables lead to the
// writes that may alias them. Calls are told apart by their call stack, and
// objects by where and under which stack they are allocated. The order of
// statements is ignored. The trail ends at an [Origin].
package valueflow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// Config says where the analysed code ends.
type Config struct {
	// Skip reports functions to treat as if they had no body.
	Skip func(*ssa.Function) bool
	// Exposed reports functions that may have callers in other code.
	Exposed func(*ssa.Function) bool
	// Sets describes a constructor that has no body: the fields of its
	// result, each with the index of the argument that it is set to.
	Sets func(*types.Func) map[string]int
}

// A Program is the indexed code and the answers found so far. It is not safe
// for concurrent use.
type Program struct {
	config Config
	ssa    *ssa.Program
	funcs  []*ssa.Function
	inside map[*ssa.Function]bool

	static   map[*ssa.Function][]ssa.CallInstruction
	invokes  map[string][]ssa.CallInstruction // by method name
	dynamic  []ssa.CallInstruction
	taken    map[*ssa.Function]ssa.Instruction // the first use as a value
	closures map[*ssa.Function][]*ssa.MakeClosure
	boxes    []*ssa.MakeInterface
	written  map[*ssa.Const]token.Pos
	library  map[*ssa.Call]*types.Func // what a call of a function value runs
	implied  map[*ssa.Const]bool       // the zeros of fields that a literal leaves out

	memory
	solver
}

// Mode is how the SSA form must be built. Each instance of a generic function
// is a function of its own, or a generic container would mix all that it holds.
const Mode = ssa.InstantiateGenerics

// New indexes the functions of packages that are already built.
func New(prog *ssa.Program, pkgs []*ssa.Package, config Config) *Program {
	p := &Program{
		config:   config,
		ssa:      prog,
		inside:   map[*ssa.Function]bool{},
		static:   map[*ssa.Function][]ssa.CallInstruction{},
		invokes:  map[string][]ssa.CallInstruction{},
		taken:    map[*ssa.Function]ssa.Instruction{},
		closures: map[*ssa.Function][]*ssa.MakeClosure{},
		written:  map[*ssa.Const]token.Pos{},
		library:  map[*ssa.Call]*types.Func{},
		implied:  map[*ssa.Const]bool{},
		memory:   newMemory(),
		solver:   newSolver(),
	}
	var generics []*ssa.Function
	declare := func(obj *types.Func) {
		if fn := prog.FuncValue(obj); fn.TypeParams().Len() > 0 {
			generics = append(generics, fn)
		} else {
			p.include(fn)
		}
	}
	for _, pkg := range pkgs {
		p.include(pkg.Func("init")) // which calls the init functions of the source
		scope := pkg.Pkg.Scope()
		for _, name := range scope.Names() {
			switch obj := scope.Lookup(name).(type) {
			case *types.Func:
				declare(obj)
			case *types.TypeName:
				if named, ok := obj.Type().(*types.Named); ok {
					for method := range named.Methods() {
						declare(method)
					}
				}
			}
		}
	}
	p.indexFrom(0)
	// Generic code stands for itself where there is no instance to stand for it.
	indexed := len(p.funcs)
	for _, fn := range generics {
		if config.Exposed(fn) || !slices.ContainsFunc(p.funcs[:indexed], func(f *ssa.Function) bool { return f.Origin() == fn }) {
			p.include(fn)
		}
	}
	p.indexFrom(indexed)
	return p
}

func (p *Program) indexFrom(first int) {
	for i := first; i < len(p.funcs); i++ { // indexing finds closures, wrappers and instances
		p.indexOverwrites(p.funcs[i])
		for instr := range Instructions(p.funcs[i]) {
			p.index(instr)
		}
	}
}

// Method returns the code of a concrete method: its instance, if there is one.
func (p *Program) Method(m *types.Func) *ssa.Function {
	if recv := m.Signature().Recv().Type(); m != m.Origin() && !parameterized(recv) {
		if fn := p.ssa.LookupMethod(recv, m.Pkg(), m.Name()); fn != nil {
			return fn
		}
	}
	return p.ssa.FuncValue(m.Origin())
}

// includeMethods adds the instances that a value in an interface brings along.
func (p *Program) includeMethods(t types.Type) {
	if named, ok := types.Unalias(deref(t)).(*types.Named); !ok || !p.own(named) {
		return
	}
	for selection := range p.ssa.MethodSets.MethodSet(t).Methods() {
		if m := selection.Obj().(*types.Func); m != m.Origin() && !types.IsInterface(m.Signature().Recv().Type()) {
			p.include(p.Method(m))
		}
	}
}

// own reports whether the analysed code declares a type.
func (p *Program) own(named *types.Named) bool {
	pkg := p.ssa.Package(named.Obj().Pkg())
	return pkg != nil && p.inside[pkg.Func("init")]
}

// Funcs returns every function that has a body, in a stable order.
func (p *Program) Funcs() []*ssa.Function { return p.funcs }

// Inside reports whether the body of fn is analysed.
func (p *Program) Inside(fn *ssa.Function) bool { return p.inside[generic(fn)] }

// Boxes returns every conversion of a concrete value to an interface.
func (p *Program) Boxes() []*ssa.MakeInterface { return p.boxes }

// Closures returns the instructions that use a function literal as a value.
func (p *Program) Closures(fn *ssa.Function) []ssa.Instruction {
	if use := p.taken[fn]; use != nil && fn.Parent() != nil {
		return []ssa.Instruction{use}
	}
	return nil
}

// Pos returns the place of an instruction in the source. One that the
// compiler made up takes the place of the code that caused it.
func (p *Program) Pos(instr ssa.Instruction) token.Pos {
	fn := instr.Parent()
	if use, ok := p.taken[fn]; ok && fn.Syntax() == nil {
		return p.Pos(use)
	}
	if instr.Pos().IsValid() {
		return instr.Pos()
	}
	passed := false
	for _, next := range instr.Block().Instrs {
		passed = passed || next == instr
		if passed && next.Pos().IsValid() {
			return next.Pos()
		}
	}
	return fn.Pos()
}

// Instructions iterates over the body of fn.
func Instructions(fn *ssa.Function) func(yield func(ssa.Instruction) bool) {
	return func(yield func(ssa.Instruction) bool) {
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}

func (p *Program) include(fn *ssa.Function) {
	if fn == nil || p.inside[fn] || len(fn.Blocks) == 0 || p.config.Skip(fn) {
		return
	}
	p.inside[fn] = true
	p.funcs = append(p.funcs, fn)
}

func (p *Program) index(instr ssa.Instruction) {
	var called *ssa.Value
	switch instr := instr.(type) {
	case ssa.CallInstruction:
		call := instr.Common()
		called = &call.Value
		switch callee := call.Value.(type) {
		case *ssa.Function:
			p.static[generic(callee)] = append(p.static[generic(callee)], instr)
		case *ssa.Builtin:
		default:
			if call.IsInvoke() {
				p.invokes[call.Method.Name()] = append(p.invokes[call.Method.Name()], instr)
			} else {
				p.dynamic = append(p.dynamic, instr)
			}
		}
	case *ssa.MakeClosure:
		fn := generic(instr.Fn.(*ssa.Function))
		p.closures[fn] = append(p.closures[fn], instr)
	case *ssa.MakeInterface:
		p.boxes = append(p.boxes, instr)
		p.includeMethods(instr.X.Type())
	}
	p.indexWrites(instr)

	var buffer [8]*ssa.Value
	for _, operand := range instr.Operands(buffer[:0]) {
		switch v := (*operand).(type) {
		case *ssa.Function:
			fn := generic(v)
			p.include(fn)
			if operand != called && p.taken[fn] == nil {
				p.taken[fn] = instr
			}
		case *ssa.Const:
			if v.Value != nil && v.Value.Kind() == constant.String && !p.written[v].IsValid() {
				p.written[v] = instr.Pos()
			}
		}
	}
}

// generic returns fn, or the generic function behind an instance that has no
// code of its own.
func generic(fn *ssa.Function) *ssa.Function {
	if origin := fn.Origin(); origin != nil && fn.Parent() == nil && (len(origin.Blocks) == 0 || strings.HasPrefix(fn.Synthetic, "instantiation wrapper")) {
		return origin
	}
	return fn
}

// Callee returns the function or method that a call names, or nil for a call
// of a function value.
func Callee(call *ssa.CallCommon) *types.Func {
	if call.IsInvoke() {
		return call.Method.Origin()
	}
	if fn, ok := call.Value.(*ssa.Function); ok {
		return Object(fn)
	}
	return nil
}

// Object returns the declaration behind fn, or nil for a function literal.
func Object(fn *ssa.Function) *types.Func {
	if obj, ok := generic(fn).Object().(*types.Func); ok {
		return obj.Origin()
	}
	return nil
}
