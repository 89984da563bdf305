package valueflow

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// An Origin is the end of a trail: a constant, a function, an allocation, a
// computation, or something out of sight such as the result of a library.
//
// A struct or array value is represented by the memory that holds it, just
// like a pointer to it.
type Origin struct {
	// Value is the root of the origin.
	Value ssa.Value
	// Type is the type of the value, without its outermost pointer. It is nil
	// where generic code hides it.
	Type types.Type

	id     int32
	frame  *frame
	parent *Origin
	step   string
	path   string // the steps from the root
	depth  int
}

// Steps lead from an origin to a part of it. A field is "." and its name, and
// a known element is its index in brackets.
const (
	anyElement = "[]"
	mapKey     = ".key"
	mapValue   = ".value"
	pointee    = "*" // whatever memory that is out of sight holds
)

// Limits that keep recursive types and deep call chains finite.
const (
	maxSteps = 10
	maxStack = 8
	// maxNodes is the size from which calls are no longer told apart.
	maxNodes = 400_000
)

type originKey struct {
	value  ssa.Value
	frame  *frame
	parent *Origin
	step   string
}

func (p *Program) root(v ssa.Value, f *frame) *Origin {
	key := originKey{value: v, frame: f}
	if p.origins[key] == nil {
		p.origins[key] = &Origin{Value: v, Type: deref(v.Type()), id: p.nextID(), frame: f}
	}
	return p.origins[key]
}

func (p *Program) part(o *Origin, step string) *Origin {
	if o.depth == maxSteps {
		return o
	}
	key := originKey{parent: o, step: step}
	if p.origins[key] == nil {
		p.origins[key] = &Origin{
			Value: o.Value, Type: typeAt(o.Type, step), id: p.nextID(),
			frame: o.frame, parent: o, step: step, path: o.path + step, depth: o.depth + 1,
		}
	}
	return p.origins[key]
}

// Whole reports whether o is all of its Value and not a part of it.
func (o *Origin) Whole() bool { return o.parent == nil }

// Within reports whether o is outer or a part of it.
func (o *Origin) Within(outer *Origin) bool {
	for ; o != nil; o = o.parent {
		if o.Value == outer.Value && o.path == outer.path {
			return o.frame.overlaps(outer.frame)
		}
	}
	return false
}

// Call returns the call whose result o is, or is a part of.
func (o *Origin) Call() *ssa.Call {
	v := o.Value
	if extract, ok := v.(*ssa.Extract); ok {
		v = extract.Tuple
	}
	call, _ := v.(*ssa.Call)
	return call
}

// Unseen reports whether code that is not analysed made the value.
func (o *Origin) Unseen() bool {
	switch v := o.Value.(type) {
	case *ssa.Const, *ssa.Function, *ssa.MakeClosure, *ssa.MakeInterface, *ssa.BinOp,
		*ssa.Alloc, *ssa.MakeMap, *ssa.MakeSlice, *ssa.MakeChan:
		return false
	case *ssa.Global:
		init := v.Pkg.Func("init")
		return init == nil || len(init.Blocks) == 0
	}
	return true
}

// Stack returns the calls through which the value was returned, innermost
// first.
func (o *Origin) Stack() []ssa.CallInstruction {
	var stack []ssa.CallInstruction
	for f := o.frame; f != nil; f = f.parent {
		stack = append(stack, f.site)
	}
	return stack
}

// Func returns the function that o is, or nil.
func (o *Origin) Func() *ssa.Function {
	switch v := o.Value.(type) {
	case *ssa.Function:
		return generic(v)
	case *ssa.MakeClosure:
		return generic(v.Fn.(*ssa.Function))
	}
	return nil
}

// A frame is a call that a trail has entered. The nil frame stands for all
// the callers of a function.
type frame struct {
	parent *frame
	site   ssa.CallInstruction
	target
}

func (p *Program) enter(parent *frame, site ssa.CallInstruction, t target) *frame {
	depth := 0
	for f := parent; f != nil; f = f.parent {
		if depth++; f.site == site || depth == maxStack {
			parent = nil
		}
	}
	if len(p.nodes) > maxNodes {
		parent = nil
	}
	key := frame{parent, site, t}
	if p.frames[key] == nil {
		p.frames[key] = &key
	}
	return p.frames[key]
}

// overlaps reports whether two stacks can describe the same call.
func (f *frame) overlaps(g *frame) bool {
	for ; f != nil && g != nil; f, g = f.parent, g.parent {
		if f.site != g.site {
			return false
		}
	}
	return true
}

func deref(t types.Type) types.Type {
	if t != nil {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			return pointer.Elem()
		}
	}
	return t
}

func typeAt(t types.Type, step string) types.Type {
	if t == nil || step == pointee {
		return deref(t)
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for field := range u.Fields() {
			if field.Name() == strings.TrimPrefix(step, ".") {
				return field.Type()
			}
		}
	case *types.Map: // an entry has the type of its map
		switch step {
		case mapKey:
			return u.Key()
		case mapValue:
			return u.Elem()
		}
		return t
	case interface{ Elem() types.Type }:
		return u.Elem()
	}
	return nil
}

// inline reports whether the parts of a t lie in the memory that holds it.
func inline(t types.Type) bool {
	if t == nil {
		return false
	}
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return true
	}
	return false
}

// mayEqual reports whether two types are identical, or could be once their
// type parameters are known.
func mayEqual(a, b types.Type) bool {
	return a == nil || b == nil || types.Identical(a.Underlying(), b.Underlying()) || parameterized(a) || parameterized(b)
}

func parameterized(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), parameterized)
	case *types.Map:
		return parameterized(t.Key()) || parameterized(t.Elem())
	case *types.Signature:
		return parameterized(t.Params()) || parameterized(t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			if parameterized(v.Type()) {
				return true
			}
		}
	case interface{ Elem() types.Type }:
		return parameterized(t.Elem())
	}
	return false
}
