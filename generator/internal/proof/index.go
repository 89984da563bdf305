package proof

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// An index says which code refers to which. A function runs only if one that
// refers to it did: by calling it, by using it as a value, or by putting its
// receiver in an interface.
type index struct {
	funcs     []*ssa.Function // the user's, and the followed ones that those refer to
	own       map[*ssa.Function]bool
	known     map[*ssa.Function]bool
	refers    map[*ssa.Function][]*ssa.Function
	referrers map[*ssa.Function][]*ssa.Function
	runs      map[*ssa.Function]bool // what some main refers to, at any remove
	invoked   map[string]bool        // the names of methods that are called through interfaces
	calls     map[*types.Func][]ssa.CallInstruction

	users   map[*ssa.Global][]*ssa.Function
	initial map[*ssa.Global]ssa.Value
	changes map[*ssa.Global]bool // it may be written after its initializer
}

func newIndex(config Config) *index {
	x := &index{
		own:       map[*ssa.Function]bool{},
		known:     map[*ssa.Function]bool{},
		refers:    map[*ssa.Function][]*ssa.Function{},
		referrers: map[*ssa.Function][]*ssa.Function{},
		invoked:   map[string]bool{},
		calls:     map[*types.Func][]ssa.CallInstruction{},
		users:     map[*ssa.Global][]*ssa.Function{},
		initial:   map[*ssa.Global]ssa.Value{},
		changes:   map[*ssa.Global]bool{},
	}
	for _, fn := range config.Funcs {
		x.own[fn] = fn.Syntax() != nil || isInitializer(fn)
		x.known[fn] = true
	}
	x.funcs = slices.Clone(config.Funcs)
	for done := 0; done < len(x.funcs); {
		var boxes []*ssa.MakeInterface
		for ; done < len(x.funcs); done++ {
			boxes = append(boxes, x.read(x.funcs[done], config)...)
		}
		for _, box := range boxes {
			for _, method := range x.methods(box.Parent().Prog, box.X.Type(), box.Type()) {
				x.refer(box.Parent(), method, config)
			}
		}
	}
	var mains []*ssa.Function
	for _, fn := range config.Funcs {
		if isMain(fn) {
			mains = append(mains, fn)
			x.refer(fn, fn.Pkg.Func("init"), config)
		}
	}
	x.runs = closure(mains, x.refers)
	return x
}

func (x *index) read(fn *ssa.Function, config Config) (boxes []*ssa.MakeInterface) {
	var buffer [8]*ssa.Value
	for instr := range valueflow.Instructions(fn) {
		switch instr := instr.(type) {
		case *ssa.MakeInterface:
			boxes = append(boxes, instr)
		case ssa.CallInstruction:
			if call := instr.Common(); call.IsInvoke() {
				x.invoked[call.Method.Name()] = true
			} else if callee := valueflow.Callee(call); callee != nil && !x.own[fn] {
				x.calls[callee] = append(x.calls[callee], instr)
			}
		}
		for _, operand := range instr.Operands(buffer[:0]) {
			switch v := (*operand).(type) {
			case *ssa.Function:
				x.refer(fn, v, config)
			case *ssa.Global:
				x.use(instr, v)
			}
		}
	}
	return boxes
}

func (x *index) refer(from, to *ssa.Function, config Config) {
	if !x.known[to] {
		if !config.Followed(to) {
			return
		}
		x.known[to] = true
		x.funcs = append(x.funcs, to)
	}
	if from != to && !slices.Contains(x.refers[from], to) {
		x.refers[from] = append(x.refers[from], to)
		x.referrers[to] = append(x.referrers[to], from)
	}
}

func (x *index) use(instr ssa.Instruction, global *ssa.Global) {
	x.users[global] = append(x.users[global], instr.Parent())
	if load, ok := instr.(*ssa.UnOp); ok && load.Op == token.MUL {
		return
	}
	store, ok := instr.(*ssa.Store)
	if ok && store.Addr == global && isInitializer(instr.Parent()) && global.Object() != nil {
		x.initial[global] = store.Val
		return
	}
	x.changes[global] = true
}

// methods returns the methods of t that can be called once it is in an interface.
func (x *index) methods(prog *ssa.Program, t, iface types.Type) []*ssa.Function {
	var found []*ssa.Function
	for selection := range prog.MethodSets.MethodSet(t).Methods() {
		m := selection.Obj()
		if pkg := prog.Package(m.Pkg()); pkg == nil || pkg.Func("init") == nil || len(pkg.Func("init").Blocks) == 0 {
			continue
		}
		if x.invoked[m.Name()] || prog.MethodSets.MethodSet(iface).Lookup(m.Pkg(), m.Name()) != nil {
			if fn := prog.MethodValue(selection); fn != nil {
				found = append(found, fn)
			}
		}
	}
	return found
}

// LibraryCalls returns the calls of a function in the libraries that are
// followed, as far as the user's code refers to them.
func (p *Prover) LibraryCalls(callee *types.Func) []ssa.CallInstruction { return p.calls[callee] }

// above returns the functions whose runs cover every call of fn. There are
// none if fn is where the code in sight starts.
func (x *index) above(fn *ssa.Function) []*ssa.Function {
	if isMain(fn) {
		return nil
	}
	// Functions that refer only to each other start somewhere out of sight.
	below := closure([]*ssa.Function{fn}, x.refers)
	for outer := range closure([]*ssa.Function{fn}, x.referrers) {
		if !below[outer] {
			return x.referrers[fn]
		}
	}
	return nil
}

// closure returns the functions that edges lead to from some, with those.
func closure(from []*ssa.Function, edges map[*ssa.Function][]*ssa.Function) map[*ssa.Function]bool {
	found := map[*ssa.Function]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if !found[queue[0]] {
			found[queue[0]] = true
			queue = append(queue, edges[queue[0]]...)
		}
	}
	return found
}

func isInitializer(fn *ssa.Function) bool { return fn.Synthetic == "package initializer" }

func isMain(fn *ssa.Function) bool {
	return fn.Pkg != nil && fn.Pkg.Pkg.Name() == "main" && fn.Pkg.Func("main") == fn
}

// Mentions reports whether a t is, holds, takes or returns something that a
// guard takes in place.
func (p *Prover) Mentions(t types.Type) bool {
	found, ok := p.mentioned[t]
	if !ok {
		found = p.mentions(t, map[types.Type]bool{})
		p.mentioned[t] = found
	}
	return found
}

func (p *Prover) mentions(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	if isElement(t) || p.Guardable(t) {
		return true
	}
	var inner []types.Type
	if named, ok := types.Unalias(t).(*types.Named); ok {
		inner = slices.Collect(named.TypeArgs().Types())
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for field := range u.Fields() {
			// What a library hides deeper than this is of no use to the program.
			if field.Exported() || p.Guardable(field.Type()) || p.follows(field.Pkg()) {
				inner = append(inner, field.Type())
			}
		}
	case *types.Signature:
		inner = append(inner, u.Params(), u.Results())
	case *types.Tuple:
		for v := range u.Variables() {
			inner = append(inner, v.Type())
		}
	case *types.Interface:
		for method := range u.Methods() {
			inner = append(inner, method.Type())
		}
	case interface{ Elem() types.Type }:
		inner = append(inner, u.Elem())
	}
	return slices.ContainsFunc(inner, func(t types.Type) bool { return p.mentions(t, seen) })
}

// follows reports whether the code of a package is in sight.
func (p *Prover) follows(pkg *types.Package) bool {
	built := p.funcs[0].Prog.Package(pkg)
	return built != nil && p.known[built.Func("init")]
}

// liveness holds, for each block, the values that are used in it or after it
// and are defined before it or by its φ-nodes.
type liveness []map[ssa.Value]bool

func (p *Prover) liveIn(fn *ssa.Function) liveness {
	if p.live[fn] != nil {
		return p.live[fn]
	}
	live := make(liveness, len(fn.Blocks))
	for i := range live {
		live[i] = map[ssa.Value]bool{}
	}
	var use func(v ssa.Value, b *ssa.BasicBlock)
	use = func(v ssa.Value, b *ssa.BasicBlock) {
		if live[b.Index][v] {
			return
		}
		if def, ok := v.(ssa.Instruction); ok && def.Block() == b {
			_, live[b.Index][v] = v.(*ssa.Phi)
			return
		}
		live[b.Index][v] = true
		for _, pred := range b.Preds {
			use(v, pred)
		}
	}
	var buffer [8]*ssa.Value
	for instr := range valueflow.Instructions(fn) {
		for i, operand := range instr.Operands(buffer[:0]) {
			if *operand == nil || (*operand).Parent() != fn {
				continue
			}
			if _, ok := instr.(*ssa.Phi); ok {
				use(*operand, instr.Block().Preds[i])
			} else {
				use(*operand, instr.Block())
			}
		}
	}
	if fn.Recover != nil { // a panic can lead there from anywhere
		for v := range live[fn.Recover.Index] {
			for _, inBlock := range live {
				inBlock[v] = true
			}
		}
	}
	p.live[fn] = live
	return live
}
