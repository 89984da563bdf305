package valueflow

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

type valueKey struct {
	value ssa.Value
	frame *frame
}

// value returns the origins of v when its function runs in the frame.
func (p *Program) value(v ssa.Value, f *frame) *node {
	if v.Parent() == nil || f != nil && f.fn != v.Parent() {
		f = nil
	}
	return p.node(valueKey{v, f}, func(n *node) {
		if same := p.define(n, v, f); same != nil {
			p.flow(same, n, nil)
		}
	})
}

// define connects the node of a value to its sources, or returns the one node
// that it equals.
func (p *Program) define(n *node, v ssa.Value, f *frame) *node {
	switch v := v.(type) {
	case *ssa.Const:
		if v.IsNil() {
			return nil
		}
	case *ssa.Parameter:
		p.parameter(n, v, f)
		return nil
	case *ssa.FreeVar:
		p.captured(n, v, f)
		return nil
	case *ssa.Call:
		p.result(n, v, 0, p.root(v, f))
		return nil
	case *ssa.Extract:
		return p.extract(n, v, f)
	case *ssa.Phi:
		point := p.number([2]any{v.Block(), f})
		for i := range v.Edges {
			p.flow(p.edge(v, i, f), n, Cond{{point, int32(i)}})
		}
		return nil
	case *ssa.ChangeType:
		return p.value(v.X, f)
	case *ssa.ChangeInterface:
		return p.value(v.X, f)
	case *ssa.SliceToArrayPointer:
		return p.value(v.X, f)
	case *ssa.MultiConvert:
		return p.value(v.X, f)
	case *ssa.Convert:
		if isString(v.Type()) == isString(v.X.Type()) {
			return p.value(v.X, f)
		}
	case *ssa.Slice:
		if !isString(v.Type()) {
			return p.value(v.X, f)
		}
	case *ssa.TypeAssert:
		return p.asserted(p.value(v.X, f), v.AssertedType)
	case *ssa.FieldAddr:
		return p.parts(p.value(v.X, f), "."+FieldOf(v).Name())
	case *ssa.Field:
		return p.field(p.value(v.X, f), "."+fieldAt(v.X.Type(), v.Field).Name())
	case *ssa.IndexAddr:
		if step := arrayIndex(v); step != anyElement {
			p.flow(p.parts(p.value(v.X, f), anyElement), n, nil)
			return p.parts(p.value(v.X, f), step)
		}
		return p.elements(p.value(v.X, f), v.Index)
	case *ssa.Index:
		if !isString(v.X.Type()) {
			return p.read(p.elements(p.value(v.X, f), v.Index))
		}
	case *ssa.Lookup:
		return p.field(p.elements(p.value(v.X, f), v.Index), mapValue)
	case *ssa.UnOp:
		switch v.Op {
		case token.MUL:
			for _, store := range p.interim[v] {
				p.flow(p.valueIn(store.Val, store.Block(), f), n, nil)
			}
			return p.read(p.value(v.X, f))
		case token.ARROW:
			return p.field(p.value(v.X, f), anyElement)
		}
	}
	return p.only(p.root(v, f))
}

func (p *Program) extract(n *node, v *ssa.Extract, f *frame) *node {
	switch tuple := v.Tuple.(type) {
	case *ssa.Call:
		p.result(n, tuple, v.Index, p.root(v, f))
		return nil
	case *ssa.Next:
		if !tuple.IsString && v.Index > 0 {
			entries := p.elements(p.value(tuple.Iter.(*ssa.Range).X, f), tuple)
			return p.field(entries, []string{1: mapKey, 2: mapValue}[v.Index])
		}
	case *ssa.TypeAssert, *ssa.Lookup, *ssa.UnOp: // the comma-ok forms
		if v.Index == 0 {
			return p.value(tuple, f)
		}
	}
	return p.only(p.root(v, f))
}

type assertedKey struct {
	of *node
	to types.Type
}

// asserted returns the values of type to inside interfaces; with a nil type,
// all of them.
func (p *Program) asserted(of *node, to types.Type) *node {
	if to != nil && types.IsInterface(to) && !parameterized(to) {
		return of
	}
	return p.node(assertedKey{of, to}, func(n *node) {
		of.watch(func(o *Origin, when Cond) {
			if box, ok := o.Value.(*ssa.MakeInterface); !ok {
				p.add(n, o, when)
			} else if t := box.X.Type(); to == nil || types.Identical(t, to) || parameterized(t) || parameterized(to) {
				p.flow(p.valueIn(box.X, box.Block(), o.frame), n, when)
			}
		})
	})
}

func isString(t types.Type) bool {
	basic, ok := core(t).(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}
