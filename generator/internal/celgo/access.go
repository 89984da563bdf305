package celgo

import (
	"encoding/json"
	"go/token"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// path writes a selection as the user did, for the text of a failure.
func (c *compiler) path(e ast.Expr) string {
	switch e.Kind() {
	case ast.IdentKind:
		return e.AsIdent()
	case ast.SelectKind:
		return c.path(e.AsSelect().Operand()) + "." + e.AsSelect().FieldName()
	}
	return "(…)"
}

// builtin returns the type of run or tool if e is that variable, and else nil.
func (c *compiler) builtin(e ast.Expr) *model.Type {
	if _, shadowed := c.scope[e.AsIdent()]; shadowed {
		return nil
	}
	return map[string]*model.Type{"run": runType, "tool": toolType}[strings.TrimPrefix(e.AsIdent(), ".")]
}

// selection translates x.name and has(x.name).
func (c *compiler) selection(e ast.Expr) value {
	sel, path := e.AsSelect(), jen.Lit(c.path(e))
	name, test := sel.FieldName(), sel.IsTestOnly()
	if c.isClaims(sel.Operand()) {
		return c.claim(sel)
	}
	if c.isClaims(e) {
		return c.errorf(e, "run.claims is not a value; read one claim, as in run.claims.tenant")
	}
	if t := c.builtin(sel.Operand()); t != nil {
		if test {
			return c.errorf(e, "%s is always present; compare its value instead", c.path(e))
		}
		if known := c.knownTool()[name]; known != "" {
			return constant(known)
		}
		c.block.reads[name] = true
		f := t.Field(name)
		return value{code: jen.Id("c").Dot(f.GoName).Call(), typ: f.Type, simple: true}
	}
	from := c.operand(sel.Operand())
	absent := helper("Absent").Call(path)
	switch t := from.typ; {
	case t.Kind == model.Object && t.Field(name) != nil:
		if test {
			return c.has(from, t.Field(name))
		}
		return c.read(from, t.Field(name), absent)
	case t.Kind == model.Object && t.Extra == nil:
		c.discard(from)
		if test {
			return constant(false)
		}
		return c.try(dynType, "Missing", path)
	case t.Kind == model.Object:
		from = extra(from)
	case t.Kind != model.Map && test:
		return c.try(boolType, "Has", c.spelled(e, c.dyn(from)).code, jen.Lit(name))
	case t.Kind != model.Map:
		return c.try(dynType, "Select", c.spelled(e, c.dyn(from)).code, jen.Lit(name), path)
	}
	if from.typ.Elem.Kind == model.Any {
		from = c.spelled(e, from)
	}
	if test {
		return hasKey(from, constant(name))
	}
	from = c.once(from)
	c.require(hasKey(from, constant(name)), absent)
	return lookup(from, constant(name))
}

// spelled returns the container of an undeclared argument that e selects, and
// fails if it has that key in another case. A handler that ignores case, as
// encoding/json does, would otherwise read a value that the rule did not see.
func (c *compiler) spelled(e ast.Expr, container value) value {
	path := c.path(e)
	if root, _, _ := strings.Cut(path, "."); root != "args" && (root == "params" || c.env.Result != nil) {
		return container
	}
	container = c.once(container)
	c.require(call(boolType, helper("OneCase"), container.code, jen.Lit(e.AsSelect().FieldName())), helper("WrongCase").Call(jen.Lit(path)))
	return container
}

// extra returns the map of an open object's undeclared properties.
func extra(object value) value {
	return object.part(object.dot(object.typ.ExtraField), &model.Type{Kind: model.Map, Elem: object.typ.Extra})
}

// key converts a string to the type of a map's keys.
func key(m, k value) jen.Code {
	if m.typ.Key != nil && !k.constant {
		return gospell.Type(m.typ.Key).Call(k.code)
	}
	return k.code
}

func hasKey(m, k value) value { return call(boolType, helper("HasKey"), m.code, key(m, k)) }

func lookup(m, k value) value {
	out := m.part(m.tighter(token.UnaryPrec).Index(key(m, k)), m.typ.Elem)
	out.simple, out.rooted = m.simple && k.simple, m.rooted && k.constant
	return out
}

func (c *compiler) index(container, k value) value {
	switch t := container.typ; {
	case t.Kind == model.Array && k.typ == intType:
		return c.try(t.Elem, "At", container.code, k.code)
	case t.Kind != model.Map || k.typ != stringType:
		return c.try(dynType, "Index", c.dyn(container).code, c.dyn(k).code)
	case c.block.facts[text(hasKey(container, k).code)]:
		return lookup(container, k)
	default:
		return c.try(t.Elem, "Get", container.code, key(container, k))
	}
}

// A slot is where a struct stores a field.
type slot struct {
	value
	readable []value // the conditions, in order, without which reading fails
	given    []value // the conditions under which has() is true, a default aside
}

func fieldSlot(object value, f *model.Field) slot {
	var s slot
	for _, step := range f.Via {
		object = object.part(object.dot(step.GoName), nil)
		if step.Pointer {
			s.readable = append(s.readable, notNil(object))
		}
	}
	s.value = object.part(object.dot(f.GoName), f.Type)
	s.given = slices.Clone(s.readable)
	switch {
	case f.Optional && f.Type.Nilable():
		s.readable = append(s.readable, notNil(s.value))
		s.given = s.readable
	case f.Optional:
		s.given = append(s.given, nonZero(s.value))
	case mayBeNull(f.Type):
		s.given = append(s.given, notNil(s.value))
	}
	return s
}

var zeros = map[model.Kind]any{model.Bool: false, model.String: "", model.Int: int64(0), model.Uint: int64(0), model.Float: int64(0)}

func nonZero(v value) value {
	if zero, ok := zeros[v.typ.Kind]; ok {
		return binary(v, token.NEQ, constant(zero), boolType)
	}
	if v.typ.Kind == model.Time {
		return not(call(boolType, v.dot("IsZero")))
	}
	return not(call(boolType, helper("IsZero"), v.code))
}

func hasDefault(f *model.Field) bool {
	return f.Optional && len(f.Default) > 0 && string(f.Default) != "null"
}

func (c *compiler) has(object value, f *model.Field) value {
	given := fieldSlot(object, f).given
	if hasDefault(f) || len(given) == 0 {
		c.discard(object)
		return constant(true)
	}
	return chain(token.LAND, given...)
}

// read returns a field, or its default, or else fails with absent.
func (c *compiler) read(object value, f *model.Field, absent jen.Code) value {
	s := fieldSlot(c.once(object), f)
	stored := func() value {
		if f.Optional && f.Type.Kind == model.Pointer {
			return unary(token.MUL, s.value, f.Type.Elem)
		}
		return s.value
	}
	enum := f.Type.Deref().Enum
	if hasDefault(f) {
		out := c.choose(chain(token.LAND, s.given...),
			func() value { return c.loadNullable(stored()) },
			func() value { return c.defaultOf(f, nil) })
		if enum != nil {
			out.enum = append(slices.Clip(enum), f.Default)
		}
		return out
	}
	for _, cond := range s.readable {
		c.require(cond, absent)
	}
	if zero, ok := zeros[f.Type.Kind]; ok && f.Optional && enum != nil {
		s.enum = append(slices.Clip(enum), json.RawMessage(text(constant(zero).code)))
	}
	return stored()
}
