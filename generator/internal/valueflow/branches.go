package valueflow

import (
	"go/constant"
	"go/token"

	"golang.org/x/tools/go/ssa"
)

type nonEmptyKey struct{ of *node }

// valueIn is value for a use in a block. Where a branch has ruled out the
// empty string, so does it: an optional prefix or an override that is not set
// yields no name.
func (p *Program) valueIn(v ssa.Value, block *ssa.BasicBlock, f *frame) *node {
	if !isString(v.Type()) {
		return p.value(v, f)
	}
	for b := block; b != nil; b = b.Idom() {
		if len(b.Preds) == 1 && provesNonEmpty(b.Preds[0], b, v) {
			return p.nonEmpty(p.value(v, f))
		}
	}
	return p.value(v, f)
}

// edge returns the value that a phi takes from one predecessor.
func (p *Program) edge(phi *ssa.Phi, i int, f *frame) *node {
	from := phi.Block().Preds[i]
	if provesNonEmpty(from, phi.Block(), phi.Edges[i]) {
		return p.nonEmpty(p.value(phi.Edges[i], f))
	}
	return p.valueIn(phi.Edges[i], from, f)
}

func (p *Program) nonEmpty(of *node) *node {
	return p.node(nonEmptyKey{of}, func(n *node) {
		of.watch(func(o *Origin, when Cond) {
			if !o.Whole() || !isEmpty(o.Value) {
				p.add(n, o, when)
			}
		})
	})
}

func isEmpty(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value != nil && c.Value.Kind() == constant.String && constant.StringVal(c.Value) == ""
}

// provesNonEmpty reports whether control passes between two blocks only if v != "".
func provesNonEmpty(from, to *ssa.BasicBlock, v ssa.Value) bool {
	branch, ok := from.Instrs[len(from.Instrs)-1].(*ssa.If)
	if !ok {
		return false
	}
	test, ok := branch.Cond.(*ssa.BinOp)
	return ok && isEmpty(test.Y) && sameExpression(test.X, v) &&
		(test.Op == token.NEQ && from.Succs[0] == to || test.Op == token.EQL && from.Succs[1] == to)
}

// sameExpression reports whether two values read the same variable or field.
func sameExpression(a, b ssa.Value) bool {
	switch x := a.(type) {
	case *ssa.UnOp:
		y, ok := b.(*ssa.UnOp)
		return a == b || ok && x.Op == token.MUL && y.Op == token.MUL && sameExpression(x.X, y.X)
	case *ssa.FieldAddr:
		y, ok := b.(*ssa.FieldAddr)
		return ok && x.Field == y.Field && sameExpression(x.X, y.X)
	case *ssa.Field:
		y, ok := b.(*ssa.Field)
		return ok && x.Field == y.Field && sameExpression(x.X, y.X)
	}
	return a == b
}
