package goscan

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
)

// boundName matches constants that mark a range and not a choice.
var boundName = regexp.MustCompile(`^(?i:min|max|default)([A-Z_]|$)|(Min|Max|Default)$`)

// enum returns the values of a string or integer type's constants, if they
// are a closed set of choices. A lone constant, bounds, units and bit flags
// are not.
func (c *converter) enum(t *types.Named, where place) []json.RawMessage {
	info := t.Underlying().(*types.Basic).Info()
	if info&(types.IsString|types.IsInteger) == 0 {
		return nil
	}
	constants := c.constants(t)
	var values []json.RawMessage
	for _, k := range constants {
		if k.Val().Kind() == constant.Unknown {
			c.loader.unresolved(place{c.position(k), "constant " + k.Name() + ", a value of " + where.what + ","})
			return nil
		}
		value := json.RawMessage(k.Val().ExactString())
		if info&types.IsString != 0 {
			value = quote(constant.StringVal(k.Val()))
		}
		if !slices.ContainsFunc(values, func(v json.RawMessage) bool { return slices.Equal(v, value) }) {
			values = append(values, value)
		}
	}
	if len(values) < 2 {
		return nil
	}
	if info&types.IsInteger != 0 {
		bounds := !slices.ContainsFunc(constants, func(k *types.Const) bool { return !boundName.MatchString(k.Name()) })
		if bounds || flags(constants) || slices.ContainsFunc(constants, c.computed) {
			return nil
		}
	}
	return values
}

// constants returns the constants that a type's package declares for it, in
// order. Where some are exported, the others are sentinels and are left out.
func (c *converter) constants(t *types.Named) []*types.Const {
	scope := c.loader.complete(t.Obj().Pkg()).Scope()
	var all []*types.Const
	for _, name := range scope.Names() {
		if k, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(k.Type(), t) {
			all = append(all, k)
		}
	}
	if slices.ContainsFunc(all, (*types.Const).Exported) {
		all = slices.DeleteFunc(all, func(k *types.Const) bool { return !k.Exported() })
	}
	slices.SortStableFunc(all, func(a, b *types.Const) int {
		p, q := c.at(a.Pos()), c.at(b.Pos())
		return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line))
	})
	return all
}

// flags reports whether the values are 1, 2, 4 and further single bits.
func flags(constants []*types.Const) bool {
	var union uint64
	for _, k := range constants {
		v, exact := constant.Uint64Val(k.Val())
		if !exact || v&(v-1) != 0 {
			return false
		}
		union |= v
	}
	return union&7 == 7
}

// computed reports whether a constant is written as a shift, a union, or a
// multiple of another constant, as flags and units are.
func (c *converter) computed(k *types.Const) bool {
	decl := c.declaration(k)
	if decl.node == nil {
		return false
	}
	// A constant with no value repeats the last one written before it.
	var values []ast.Expr
	for _, spec := range decl.group.Specs {
		if spec, ok := spec.(*ast.ValueSpec); ok && spec.Pos() <= decl.node.Pos() && spec.Values != nil {
			values = spec.Values
		}
	}
	named := func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return ok && id.Name != "iota"
	}
	for _, value := range values {
		for n := range ast.Preorder(value) {
			if e, ok := n.(*ast.BinaryExpr); ok && (e.Op == token.SHL || e.Op == token.OR || e.Op == token.MUL && (named(e.X) || named(e.Y))) {
				return true
			}
		}
	}
	return false
}

func quote(s string) json.RawMessage {
	text, _ := json.Marshal(s) // a string always encodes
	return text
}
