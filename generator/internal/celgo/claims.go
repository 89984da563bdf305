package celgo

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// claimsType returns run.claims as expressions see it, given the declared claims
// or nil. A claim that is no boolean, number, string or time is a dyn.
func claimsType(declared *model.Type) *model.Type {
	seen := &model.Type{Kind: model.Object}
	if declared == nil {
		return seen
	}
	scalars := map[model.Kind]*model.Type{model.Bool: boolType, model.Int: intType, model.Float: floatType, model.String: stringType, model.Time: timeType}
	for _, f := range declared.Fields {
		t := scalars[f.Type.Deref().Kind]
		if t == nil {
			t = dynType
		}
		seen.Fields = append(seen.Fields, &model.Field{Name: f.Name, Type: t})
	}
	return seen
}

// isClaims reports whether e is run.claims.
func (c *compiler) isClaims(e ast.Expr) bool {
	return e.Kind() == ast.SelectKind && e.AsSelect().FieldName() == "claims" && c.builtin(e.AsSelect().Operand()) == runType
}

// claim translates run.claims.name and has(run.claims.name).
func (c *compiler) claim(sel ast.SelectExpr) value {
	name := sel.FieldName()
	claims := jen.Id("c").Dot("Claims").Call()
	c.uses.Claims = append(c.uses.Claims, name)
	if sel.IsTestOnly() {
		return c.try(boolType, "HasClaim", claims, jen.Lit(name))
	}
	v := c.try(dynType, "Claim", claims, jen.Lit(name))
	t := c.provider.claims.Field(name).Type
	if t == floatType { // a whole one is held as an int
		return c.try(floatType, "Number", v.code)
	}
	if t == timeType { // it is held as text
		return c.try(timeType, "Timestamp", v.code)
	}
	v = c.as(v, t)
	v.enum = c.env.Claims.Field(name).Type.Deref().Enum
	return v
}

// checkFits reports an expression whose value can never be one of env.Into.
func (c *compiler) checkFits() bool {
	numbers := map[types.Kind]bool{types.IntKind: true, types.UintKind: true, types.DoubleKind: true}
	got := c.typeOf(c.tree.Expr())
	want := c.provider.celType(c.env.Into, "the argument", nil)
	fits := got.Kind() == want.Kind() || got.Kind() == types.DynKind || want.Kind() == types.DynKind ||
		numbers[got.Kind()] && numbers[want.Kind()] ||
		got.Kind() == types.MapKind && want.Kind() == types.StructKind ||
		got.Kind() == types.StringKind && (want.Kind() == types.TimestampKind || want.Kind() == types.BytesKind)
	if !fits {
		c.errorAt(0, "the expression has type %s, and its argument has type %s; convert it, as with string() or int(), or change the argument's type", typeName(got), typeName(want))
	}
	return fits
}
