package valueflow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A target is a function that a call may run.
type target struct {
	fn       *ssa.Function // nil if it is out of sight
	closure  *Origin       // what was called, for a function value
	receiver *node         // for a call through an interface
}

// targets calls visit for everything that a call may run.
func (p *Program) targets(site ssa.CallInstruction, f *frame, visit func(target, Cond)) {
	call := site.Common()
	if fn, ok := call.Value.(*ssa.Function); ok {
		visit(target{fn: generic(fn)}, nil)
	} else if call.IsInvoke() {
		p.dispatch(p.value(call.Value, f), call.Method, map[*node]bool{}, visit)
	} else {
		p.value(call.Value, f).choose(func(o *Origin, when Cond) { visit(target{fn: o.Func(), closure: o}, when) })
	}
}

func (p *Program) dispatch(receivers *node, method *types.Func, seen map[*node]bool, visit func(target, Cond)) {
	if seen[receivers] {
		return
	}
	seen[receivers] = true
	receivers.choose(func(o *Origin, when Cond) {
		t, receiver := o.Type, p.only(o)
		if box, ok := o.Value.(*ssa.MakeInterface); ok {
			t, receiver = box.X.Type(), p.value(box.X, o.frame)
		}
		if t == nil || types.IsInterface(t) {
			if o.Unseen() {
				visit(target{}, when)
				p.dispatch(p.implementations(t), method, seen, visit)
			} else {
				p.dispatch(receiver, method, seen, visit)
			}
			return
		}
		obj, path, _ := types.LookupFieldOrMethod(t, true, method.Pkg(), method.Name())
		found, ok := obj.(*types.Func)
		if !ok {
			return
		}
		for _, index := range path[:len(path)-1] {
			embedded := fieldAt(t, index)
			t, receiver = embedded.Type(), p.field(receiver, "."+embedded.Name())
		}
		if types.IsInterface(t) {
			p.dispatch(receiver, method, seen, visit)
		} else {
			visit(target{fn: p.Method(found), receiver: receiver}, when)
		}
	})
}

type implementationsKey struct{ of types.Type }

// implementations returns every value that is converted to one of the
// program's own interfaces. They stand in for a value that comes back from a
// library, such as a container for dependency injection.
func (p *Program) implementations(of types.Type) *node {
	return p.node(implementationsKey{of}, func(n *node) {
		if named, ok := types.Unalias(of).(*types.Named); !ok || !p.own(named) {
			return
		}
		for _, box := range p.boxes {
			if types.Identical(box.Type(), of) {
				p.add(n, p.root(box, nil), nil)
			}
		}
	})
}

// callers calls visit for every call that may run fn, perhaps repeatedly.
func (p *Program) callers(fn *ssa.Function, visit func(ssa.CallInstruction, target)) {
	for _, site := range p.static[fn] {
		visit(site, target{fn: fn})
	}
	var candidates []ssa.CallInstruction
	if fn.Signature.Recv() != nil {
		candidates = append(candidates, p.invokes[Object(fn).Name()]...)
	}
	if p.taken[fn] != nil {
		candidates = append(candidates, p.dynamic...)
	}
	for _, site := range candidates {
		called := site.Common().Signature()
		if called.Params().Len() != fn.Signature.Params().Len() || !mayEqual(called.Params(), fn.Signature.Params()) {
			continue
		}
		p.targets(site, nil, func(t target, _ Cond) {
			if t.fn == fn {
				visit(site, t)
			}
		})
	}
}

func (p *Program) parameter(n *node, v *ssa.Parameter, f *frame) {
	fn := v.Parent()
	index := slices.Index(fn.Params, v)
	if f != nil {
		p.flow(p.argument(f, index), n, nil)
		return
	}
	called := false
	p.callers(fn, func(site ssa.CallInstruction, t target) {
		called = called || site.Parent() != fn
		p.flow(p.argument(&frame{site: site, target: t}, index), n, Cond{{p.number(fn), p.number(site)}})
	})
	if loop := p.loopVariable(fn, index); loop != nil {
		p.flow(loop, n, nil)
		return
	}
	p.guesses = append(p.guesses, func() {
		if called || index > 0 || fn.Signature.Recv() == nil {
			return
		}
		// A library calls the method, on a value that it got as an interface.
		for _, box := range p.boxes {
			if types.Identical(deref(box.X.Type()), deref(v.Type())) {
				called = true
				p.flow(p.value(box.X, nil), n, nil)
			}
		}
	})
	p.deadEnds = append(p.deadEnds, func() {
		if !called || p.config.Exposed(fn) {
			p.add(n, p.root(v, nil), nil)
		}
	})
}

func (p *Program) argument(f *frame, index int) *node {
	call := f.site.Common()
	if call.IsInvoke() {
		index--
		if index < 0 {
			return f.receiver
		}
	}
	if index >= len(call.Args) { // merged trails can pair a call with a function of another type
		return p.only(p.root(call.Value, nil))
	}
	return p.valueIn(call.Args[index], f.site.Block(), f.parent)
}

func (p *Program) captured(n *node, v *ssa.FreeVar, f *frame) {
	index := slices.Index(v.Parent().FreeVars, v)
	if f != nil && f.closure != nil {
		p.flow(p.value(f.closure.Value.(*ssa.MakeClosure).Bindings[index], f.closure.frame), n, nil)
		return
	}
	for _, closure := range p.closures[v.Parent()] {
		p.flow(p.value(closure.Bindings[index], nil), n, nil)
	}
}

// result connects n to one result of a call. The origin self stands for that
// result where the callee is out of sight.
func (p *Program) result(n *node, call *ssa.Call, index int, self *Origin) {
	f := self.frame
	if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
		if builtin.Name() != "append" && builtin.Name() != "ssa:wrapnilchk" {
			p.add(n, self, nil)
			return
		}
		for _, arg := range call.Call.Args { // a slice is the set of arrays that went into it
			if !isString(arg.Type()) {
				p.flow(p.value(arg, f), n, nil)
			}
		}
		return
	}
	p.targets(call, f, func(t target, when Cond) {
		if !p.inside[t.fn] {
			if t.fn != nil && t.closure != nil {
				p.library[call] = Object(t.fn)
			}
			if !p.libraryResult(n, call, index, f) {
				p.add(n, self, when)
			}
			return
		}
		callee := p.enter(f, call, t)
		for _, block := range t.fn.Blocks {
			if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok && index < len(ret.Results) {
				taken := Cond{{p.number([2]any{call, f}), p.number(ret)}}
				p.flow(p.valueIn(ret.Results[index], block, callee), n, taken.and(when))
			}
		}
	})
}
