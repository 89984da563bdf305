package valueflow

import (
	"cmp"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// libraryResult follows a value through a generic function that has no body
// here. Such a function cannot make a T out of nothing, so a result of that
// type is one of its arguments or lies inside one. This covers slices.Clone,
// slices.Concat, cmp.Or and the Must, Filter and Deref of any library.
func (p *Program) libraryResult(n *node, call *ssa.Call, index int, f *frame) bool {
	fn := Callee(&call.Call)
	if fn == nil || fn.Signature().TypeParams().Len() == 0 {
		return false
	}
	switch fn.FullName() {
	case "slices.Values", "slices.Collect", "slices.Sorted", "slices.SortedFunc", "slices.SortedStableFunc":
		p.flow(p.value(call.Call.Args[0], f), n, nil) // an iterator counts as a container
		return true
	}
	want := fn.Signature().Results().At(index).Type()
	if !parameterized(want) {
		return false
	}
	var sources []*node
	for i, arg := range call.Call.Args {
		switch param := fn.Signature().Params().At(i).Type(); {
		case types.Identical(param, want):
			if c, ok := arg.(*ssa.Const); !ok || len(sources) == 0 || c.String() != ssa.NewConst(nil, c.Type()).String() {
				sources = append(sources, p.value(arg, f)) // a default of zero says no more than that it is absent
			}
		case types.Identical(param, types.NewPointer(want)):
			sources = append(sources, p.read(p.value(arg, f)))
		case types.Identical(core(param), types.NewSlice(want)):
			sources = append(sources, p.read(p.elements(p.value(arg, f), nil)))
		case types.Identical(core(param), core(want)) && !types.IsInterface(core(want)):
			sources = append(sources, p.value(arg, f))
		default:
			if callback, ok := core(param).(*types.Signature); ok && parameterized(callback.Results()) {
				return false // the callback can make one
			}
		}
	}
	for _, source := range sources {
		p.flow(source, n, nil)
	}
	return len(sources) > 0
}

// libraryContents returns what a function with no body here put at a location
// in its result, or nil if that is unknown.
func (p *Program) libraryContents(at *Origin) *node {
	call := at.Call()
	if call == nil || call.Call.IsInvoke() {
		return nil
	}
	fn, args := cmp.Or(Callee(&call.Call), p.library[call]), call.Call.Args
	if fn == nil {
		return nil
	}
	for field, index := range p.config.Sets(fn) {
		if at.path == "."+field && index < len(args) {
			return p.value(args[index], at.frame)
		}
	}
	if len(args) != 1 {
		return nil
	}
	switch arg := args[0]; {
	case at.Whole() && types.Identical(at.Value.Type(), types.NewPointer(arg.Type())): // Ptr(x)
		return p.value(arg, at.frame)
	case at.path == anyElement && fn.FullName() == "maps.Keys":
		return p.field(p.elements(p.value(arg, at.frame), nil), mapKey)
	case at.path == anyElement && fn.FullName() == "maps.Values":
		return p.field(p.elements(p.value(arg, at.frame), nil), mapValue)
	}
	return nil
}

// loopVariable returns the values of a loop over an iterator that a library
// made, if fn is the body of such a loop.
func (p *Program) loopVariable(fn *ssa.Function, index int) *node {
	if fn.Synthetic != "range-over-func yield" || index > 0 || len(fn.Params) > 1 || len(p.closures[fn]) == 0 {
		return nil
	}
	for _, use := range *p.closures[fn][0].Referrers() {
		loop, ok := use.(*ssa.Call)
		if !ok {
			continue
		}
		if made, ok := loop.Call.Value.(*ssa.Call); ok && made.Call.StaticCallee() != nil && !p.Inside(made.Call.StaticCallee()) {
			return p.read(p.elements(p.value(made, nil), nil))
		}
	}
	return nil
}
