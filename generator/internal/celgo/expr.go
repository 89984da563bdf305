package celgo

import (
	"go/token"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// place translates a node to a value in whatever Go type it is stored.
func (c *compiler) place(e ast.Expr) value {
	defer c.visit(e)()
	switch e.Kind() {
	case ast.LiteralKind:
		if e.AsLiteral() == types.NullValue {
			return constant(nil)
		}
		return constant(e.AsLiteral().Value())
	case ast.IdentKind:
		return c.ident(e)
	case ast.SelectKind:
		return c.selection(e)
	case ast.CallKind:
		return c.call(e)
	case ast.ListKind:
		return c.list(c.each(children(e), c.nullable))
	case ast.MapKind:
		return c.mapLiteral(e)
	default:
		return c.macro(e.AsComprehension())
	}
}

// operand translates a node to a value that operations can take.
func (c *compiler) operand(e ast.Expr) value {
	defer c.visit(e)()
	return c.load(c.place(e))
}

// nullable is operand for the operations that take null: it keeps a pointer.
func (c *compiler) nullable(e ast.Expr) value {
	defer c.visit(e)()
	return c.loadNullable(c.place(e))
}

func (c *compiler) condition(e ast.Expr) value {
	defer c.visit(e)()
	return c.as(c.operand(e), boolType)
}

func (c *compiler) each(exprs []ast.Expr, translate func(ast.Expr) value) []value {
	values := make([]value, len(exprs))
	for i, e := range exprs {
		values[i] = translate(e)
	}
	return values
}

func (c *compiler) loadNullable(v value) value {
	if v.typ.Kind == model.Pointer {
		return v
	}
	return c.load(v)
}

// load converts a stored value to one of the scalar types, a dyn, a slice, a
// map with string keys, or a struct.
func (c *compiler) load(v value) value {
	t := v.typ
	out := v
	switch scalar := scalarTypes[t.Kind]; {
	case t.Kind == model.Pointer:
		v = c.once(v)
		c.require(notNil(v), helper("ErrNull"))
		return c.load(unary(token.MUL, v, t.Elem))
	case t.Kind == model.Any, t.Kind == model.Raw:
		out = c.try(dynType, "Dyn", v.code)
	case t.Kind == model.Custom: // its methods may need a pointer
		out = c.try(dynType, "Dyn", jen.Op("&").Add(c.store(v).code))
	case t.Kind == model.Map && t.Key != nil && t.Key.Kind != model.String:
		return c.dyn(v)
	case t.Kind == model.Array && t.Len > 0:
		v = c.store(v)
		return v.part(jen.Add(v.code).Index(jen.Op(":")), listOf(t.Elem))
	case scalar == nil || scalar == t:
		return v
	case t.Kind == model.Float && t.Bits == 32:
		out = call(floatType, helper("Widen"), jen.Float32().Call(v.code))
	case isNamed(t) || t.Bits != scalar.Bits:
		out = v.part(gospell.Type(scalar).Call(v.code), scalar)
	default:
		out.typ = scalar
	}
	out.enum = v.enum
	if out.enum == nil {
		out.enum = t.Enum
	}
	return out
}

func (c *compiler) ident(e ast.Expr) value {
	if v, ok := c.scope[e.AsIdent()]; ok {
		c.block.reads[text(v.code)] = true
		return v
	}
	switch name := strings.TrimPrefix(e.AsIdent(), "."); name {
	case "args", "result", "params":
		c.block.reads[name] = true
		root := value{code: jen.Id(name), simple: true, rooted: true}
		return unary(token.MUL, root, c.variables()[name])
	case "now":
		c.block.reads[name] = true
		return call(timeType, jen.Id("c").Dot("Now"))
	case "run", "tool":
		return c.errorf(e, "%s is not a value; read one of its fields, such as %[1]s.%s", name, c.variables()[name].Fields[0].Name)
	default:
		if c.typeOf(e).Kind() != types.TypeKind || strings.HasPrefix(name, "google.") && !slices.Contains([]string{types.TimestampType.TypeName(), types.DurationType.TypeName()}, name) {
			return c.errorf(e, "%s is not supported; use the types of JSON, timestamps and durations", name)
		}
		return call(dynType, helper("Type"), jen.Lit(name))
	}
}

// unify gives values one Go type, which it returns: their own, or else dyn.
func (c *compiler) unify(values []value) *model.Type {
	differs := func(v value) bool { return !same(v.typ, values[0].typ) }
	if len(values) > 0 && !slices.ContainsFunc(values, differs) {
		return values[0].typ
	}
	for i, v := range values {
		values[i] = c.dyn(v)
	}
	return dynType
}

func codes(values []value) []jen.Code {
	all := make([]jen.Code, len(values))
	for i, v := range values {
		all[i] = v.code
	}
	return all
}

func allConstant(values []value) bool {
	return !slices.ContainsFunc(values, func(v value) bool { return !v.constant })
}

func (c *compiler) list(items []value) value {
	t := listOf(c.unify(items))
	return value{code: gospell.Type(t).Values(codes(items)...), typ: t, items: append([]value{}, items...)}
}

func (c *compiler) mapLiteral(e ast.Expr) value {
	var keys, values []value
	for pair := range slices.Chunk(children(e), 2) {
		key := c.operand(pair[0])
		if kind := key.typ.Kind; kind != dynKind && (!isComparable(kind) || kind == model.Float || kind == durationKind) {
			c.errorf(pair[0], "a map's key cannot have type %s; use a string, an integer or a bool", typeName(c.typeOf(pair[0])))
		}
		if key.constant && slices.ContainsFunc(keys, func(k value) bool { return k.constant && k.literal == key.literal }) {
			c.errorf(pair[0], "key %s is repeated; keep one", text(key.code))
		}
		keys = append(keys, key)
		values = append(values, c.nullable(pair[1]))
	}
	return c.mapOf(keys, values)
}

func (c *compiler) mapOf(keys, values []value) value {
	var entries []jen.Code
	if slices.ContainsFunc(keys, func(k value) bool { return k.typ != stringType }) {
		for i, key := range keys {
			entries = append(entries, c.dyn(key).code, c.dyn(values[i]).code)
		}
		return c.try(dynType, "NewMap", entries...)
	}
	t := &model.Type{Kind: model.Map, Elem: c.unify(values)}
	for i, key := range keys {
		entries = append(entries, jen.Add(key.code).Op(":").Add(values[i].code))
	}
	m := value{code: gospell.Type(t).Values(entries...), typ: t}
	if allConstant(keys) && allConstant(values) {
		return c.hoist("Map", m)
	}
	return c.store(m)
}
