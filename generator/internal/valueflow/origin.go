package valueflow

import (
	"fmt"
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
	lost   bool
	// outside marks a package variable that the analysed code does not declare.
	outside bool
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
	// maxCalls is the number of stacks under which one function is analysed
	// before only its direct callers are told apart.
	maxCalls = 256
	// maxWidenings is how often a condition widens before it is dropped, and
	// maxChoices how long it may get.
	maxWidenings = 64
	maxChoices   = 1024
	// After this many steps only direct callers are told apart, and after the
	// second number neither calls nor the rows of tables.
	shallowEffort = 1_000_000
	coarseEffort  = 4_000_000
	// After lastEffort steps a set of more than fewOrigins gets no others, but
	// one that says so. The analysis thus always ends, and admits what it lost.
	lastEffort = 10_000_000
	fewOrigins = 8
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
		if global, ok := v.(*ssa.Global); ok {
			p.origins[key].outside = !p.inside[global.Pkg.Func("init")]
		}
	}
	return p.origins[key]
}

func (p *Program) part(o *Origin, step string) *Origin {
	if o.depth == maxSteps || o.lost {
		return o
	}
	key := originKey{parent: o, step: step}
	if step == pointee { // one origin for each type, or a recursive type would never end
		key = originKey{value: o.Value, frame: o.frame, step: step + fmt.Sprint(o.Type)}
	}
	if p.origins[key] == nil {
		p.origins[key] = &Origin{
			Value: o.Value, Type: typeAt(o.Type, step), id: p.nextID(),
			frame: o.frame, parent: o, step: step, path: o.path + step, depth: o.depth + 1, outside: o.outside,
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

// Lost reports whether o stands for origins that were too many to follow.
func (o *Origin) Lost() bool { return o.lost }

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
	if o.lost {
		return true
	}
	switch o.Value.(type) {
	case *ssa.Const, *ssa.Function, *ssa.MakeClosure, *ssa.MakeInterface, *ssa.BinOp,
		*ssa.Alloc, *ssa.MakeMap, *ssa.MakeSlice, *ssa.MakeChan:
		return false
	case *ssa.Global:
		return o.outside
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

// enter returns the frame of a call. Stacks are cut short where they would
// multiply, which merges calls and so can only add origins.
func (p *Program) enter(parent *frame, site ssa.CallInstruction, t target) *frame {
	key := frame{parent, site, t}
	if f := p.frames[key]; f != nil {
		return f
	}
	depth := 0
	for f := parent; f != nil; f = f.parent {
		p.recursive[t.fn] = p.recursive[t.fn] || f.fn == t.fn
		depth++
	}
	if p.recursive[t.fn] || site.Parent() == t.fn || p.effort > coarseEffort {
		return nil
	}
	if depth == maxStack || p.entered[t.fn] > maxCalls || p.effort > shallowEffort {
		key.parent = nil
	}
	if p.frames[key] == nil {
		p.entered[t.fn]++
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
		return t.TypeArgs().Len() > 0 && slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), parameterized)
	case *types.Map:
		return parameterized(t.Key()) || parameterized(t.Elem())
	case *types.Signature:
		return parameterized(t.Params()) || parameterized(t.Results())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return parameterized(field.Type()) })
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
