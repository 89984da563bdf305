package valueflow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A Set is the values that an expression can have. Its methods look through
// interfaces and pointers.
type Set struct {
	p *Program
	n *node
}

// Of returns the values of v, over all calls of its function.
func (p *Program) Of(v ssa.Value) Set { return Set{p, p.value(v, nil)} }

// At returns the set that holds only o.
func (p *Program) At(o *Origin) Set { return Set{p, p.only(o)} }

// Arg returns an argument of the call that made o.
func (p *Program) Arg(o *Origin, index int) Set {
	return Set{p, p.value(o.Call().Call.Args[index], o.frame)}
}

// Returns returns one result of fn, over all its calls.
func (p *Program) Returns(fn *ssa.Function, index int) Set {
	type returnsKey struct {
		fn    *ssa.Function
		index int
	}
	return Set{p, p.node(returnsKey{fn, index}, func(n *node) {
		for instr := range Instructions(fn) {
			if ret, ok := instr.(*ssa.Return); ok {
				p.flow(p.value(ret.Results[index], nil), n, nil)
			}
		}
	})}
}

// Callers returns the calls that may run fn, be it by name, through an
// interface or as a function value.
func (p *Program) Callers(fn *ssa.Function) []ssa.CallInstruction {
	var sites []ssa.CallInstruction
	p.callers(generic(fn), func(site ssa.CallInstruction, _ target) {
		if !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	})
	p.solve()
	return slices.Clone(sites)
}

// Callees returns the functions that a call may run, as far as they are known.
func (p *Program) Callees(site ssa.CallInstruction) []*ssa.Function {
	var fns []*ssa.Function
	p.targets(site, nil, func(t target, _ Cond) {
		if t.fn != nil && !slices.Contains(fns, t.fn) {
			fns = append(fns, t.fn)
		}
	})
	p.solve()
	return slices.Clone(fns)
}

// UnseenCallees returns the function values out of sight that a call may run.
// A method of a value out of sight gives a nil.
func (p *Program) UnseenCallees(site ssa.CallInstruction) []*Origin {
	var unseen []*Origin
	p.targets(site, nil, func(t target, _ Cond) {
		if t.fn == nil && !slices.Contains(unseen, t.closure) {
			unseen = append(unseen, t.closure)
		}
	})
	p.solve()
	return slices.Clone(unseen)
}

func (s Set) concrete() *node { return s.p.asserted(s.n, nil) }

// Field returns the values of a field, or of a chain of fields.
func (s Set) Field(names ...string) Set {
	for _, name := range names {
		s.n = s.p.field(s.concrete(), "."+name)
	}
	return s
}

// Deref returns the values that pointers point to.
func (s Set) Deref() Set { return Set{s.p, s.p.read(s.concrete())} }

// Elements returns the elements of slices or arrays.
func (s Set) Elements() Set { return Set{s.p, s.p.read(s.p.elements(s.concrete(), nil))} }

// Entries returns the keys and the values of maps.
func (s Set) Entries() (keys, values Set) {
	entries := s.p.elements(s.concrete(), nil)
	return Set{s.p, s.p.field(entries, mapKey)}, Set{s.p, s.p.field(entries, mapValue)}
}

// Origins returns where the values come from. A struct counts as made where
// its fields are set, however often it is copied afterwards.
func (s Set) Origins() []*Origin {
	var found []*Origin
	for _, o := range s.Holders() {
		if !inline(o.Type) || o.Unseen() || s.p.filled[place{o.Value, o.path}] || o.Whole() && len(s.p.contents(o).origins) == 0 {
			found = append(found, o)
		}
	}
	return found
}

// Holders is Origins together with each variable that a struct passes through.
func (s Set) Holders() []*Origin {
	n := s.holders()
	s.p.solve()
	return slices.Clone(n.origins)
}

type holdersKey struct{ of *node }

func (s Set) holders() *node {
	return s.p.node(holdersKey{s.n}, func(n *node) {
		s.p.flow(s.concrete(), n, nil)
		n.watch(func(o *Origin, when Cond) {
			if inline(o.Type) {
				s.p.flow(s.p.contents(o), n, when)
			}
		})
	})
}

// When returns the condition under which o is among the Origins.
func (s Set) When(o *Origin) Cond { return s.holders().when[o] }

// Types returns the dynamic types of interface values, as far as they are known.
func (s Set) Types() []types.Type {
	s.p.solve()
	var found []types.Type
	for _, o := range s.n.origins {
		if box, ok := o.Value.(*ssa.MakeInterface); ok {
			found = append(found, box.X.Type())
		}
	}
	return found
}
