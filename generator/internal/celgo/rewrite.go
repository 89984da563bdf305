package celgo

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"

	"github.com/guardgen/guardgen/generator/internal/logic"
)

// adaptFunction marks an integer literal that takes the type of an untyped
// operand at run time. No expression can spell its name.
const adaptFunction = logic.Adapted

// rewrite turns what guardgen accepts beyond CEL into CEL, wherever the last
// check found enough types to tell. It reports whether anything changed.
func (c *compiler) rewrite() bool {
	changed := false
	c.walk(func(e ast.Expr) {
		switch e.Kind() {
		case ast.CallKind:
			changed = c.rewriteCall(e) || changed
		case ast.ComprehensionKind:
			changed = c.asMap(e.AsComprehension().IterRange()) || changed
		}
	})
	return changed
}

func (c *compiler) rewriteCall(e ast.Expr) bool {
	args := arguments(e.AsCall())
	either := func(a, b ast.Expr, rewrite func(e ast.Expr, other *types.Type) bool) bool {
		return rewrite(a, c.typeOf(b)) || rewrite(b, c.typeOf(a))
	}
	switch e.AsCall().FunctionName() {
	case operators.Equals, operators.NotEquals:
		return either(args[0], args[1], c.adapt) || either(args[0], args[1], c.adaptNull)
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo:
		return either(args[0], args[1], c.adapt) || either(args[0], args[1], c.adaptLater)
	case operators.Conditional:
		return either(args[1], args[2], c.adapt)
	case operators.In:
		return c.rewriteKey(e, args[1], args[0], factory.NewPresenceTest) || c.adapt(args[1], types.NewListType(c.typeOf(args[0])))
	case operators.Index:
		return c.rewriteKey(e, args[0], args[1], factory.NewSelect)
	case overloads.Size:
		return len(args) == 1 && c.asMap(args[0])
	}
	return false
}

// rewriteKey treats a constant key of an object as the name of a field, and
// adapts a literal that is looked up in a list or a map.
func (c *compiler) rewriteKey(e, container, key ast.Expr, selection func(int64, ast.Expr, string) ast.Expr) bool {
	t := c.typeOf(container)
	if name, ok := key.AsLiteral().(types.String); ok && t.Kind() == types.StructKind {
		c.replace(e, selection(key.ID(), container, string(name)))
		c.indexed[e.ID()] = true
		return true
	}
	if t.Kind() == types.MapKind || t.Kind() == types.ListKind && e.AsCall().FunctionName() == operators.In {
		return c.adapt(key, t.Parameters()[0])
	}
	return c.asMap(container)
}

// asMap lets an object be used as the map that it is in JSON.
func (c *compiler) asMap(e ast.Expr) bool {
	return c.typeOf(e).Kind() == types.StructKind && c.wrap(e, overloads.TypeConvertDyn)
}

// adaptNull lets null be compared with any type. The translation rejects the
// comparison where the other side is never null.
func (c *compiler) adaptNull(e ast.Expr, other *types.Type) bool {
	settled := []types.Kind{types.DynKind, types.NullTypeKind, types.ErrorKind}
	return e.AsLiteral() == types.NullValue && !slices.Contains(settled, other.Kind()) && c.wrap(e, overloads.TypeConvertDyn)
}

func (c *compiler) adaptLater(e ast.Expr, other *types.Type) bool {
	return other.Kind() == types.DynKind && literals(e) != nil && c.wrap(e, adaptFunction)
}

// adapt turns the integer literals that make up e into the double or uint, or
// the list of them, that the other operand is.
func (c *compiler) adapt(e ast.Expr, other *types.Type) bool {
	changed := false
	switch other.Kind() {
	case types.ListKind:
		for _, item := range e.AsList().Elements() {
			changed = c.adapt(item, other.Parameters()[0]) || changed
		}
	case types.DoubleKind, types.UintKind:
		all := literals(e)
		negative := func(k ast.Expr) bool { return k.AsLiteral().(types.Int) < 0 }
		if other.Kind() == types.UintKind && slices.ContainsFunc(all, negative) {
			return false
		}
		for _, k := range all {
			k.SetKindCase(factory.NewLiteral(0, k.AsLiteral().ConvertToType(other)))
			changed = true
		}
	}
	return changed
}

// literals returns the integer literals of an expression whose value is made
// of nothing else, such as 10 * 1024. A quotient is left out, since its value
// depends on its type.
func literals(e ast.Expr) []ast.Expr {
	if _, ok := e.AsLiteral().(types.Int); ok {
		return []ast.Expr{e}
	}
	args := e.AsCall().Args()
	switch e.AsCall().FunctionName() {
	case operators.Conditional, operators.Add, operators.Subtract, operators.Multiply:
		if a, b := literals(args[len(args)-2]), literals(args[len(args)-1]); a != nil && b != nil {
			return append(a, b...)
		}
	}
	return nil
}

// wrap makes e a call of a function on what it was, and returns true.
func (c *compiler) wrap(e ast.Expr, function string) bool {
	c.lastID++
	inner := factory.NewUnspecifiedExpr(c.lastID)
	c.replace(inner, e)
	c.indexed[inner.ID()] = c.indexed[e.ID()]
	e.SetKindCase(factory.NewCall(0, function, inner))
	c.tree.SetType(e.ID(), types.DynType)
	return true
}
