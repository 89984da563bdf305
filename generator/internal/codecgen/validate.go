package codecgen

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// Validator returns a func(v *T, decoded bool) error that fills in t's defaults
// and then checks its constraints, or nil if there is nothing to do. Decoded says
// that v is from t's decoder, which has checked that its strings are UTF-8.
//
// The function writes to *v itself, but never through a pointer, slice or map
// that it finds there. A nil pointer to a struct becomes an empty one, as null
// for the arguments does.
func (g *Gen) Validator(t *model.Type, place string) jen.Code {
	fills, checks := needsDefaults(t), needsCheck(t)
	allocates := t.Kind == model.Pointer && !t.Nullable && t.Elem.Kind == model.Object
	switch {
	case !fills && !checks && !allocates:
		return nil
	case !fills && !allocates && !schema.Recursive(t):
		return g.checker(t, place)
	}
	return g.once("Prepare", t, hintFor(t, place), func(name string) jen.Code {
		var body []jen.Code
		if allocates {
			body = allocate([]loc{param})
		}
		if fills {
			body = append(body, callWithDepth(g.filler(t, place), t, false, param.addr()))
		}
		result := jen.Nil()
		if checks {
			result = g.callCheck(t, param, place, false, decoded)
		}
		return jen.Func().Id(name).Params(pointerTo(t), jen.Id(decoded).Bool()).Error().Block(append(body, jen.Return(result))...)
	})
}

// decoded is the name of a validator's second parameter.
const decoded = "decoded"

// needsCheck reports whether some value of t's Go type is not valid.
func needsCheck(t *model.Type) bool {
	return holds(t, func(t *model.Type) bool {
		switch t.Kind {
		case model.Any, model.Raw, model.Float, model.String, model.Time, model.Map:
			return true
		case model.Object:
			if t.Extra != nil || slices.ContainsFunc(t.Fields, mustNotBeNil) || schema.Recursive(t) {
				return true
			}
		}
		c := t.Constraints
		return c.Enum != nil || c.Minimum+c.Maximum+c.ExclusiveMinimum+c.ExclusiveMaximum+c.MultipleOf != "" ||
			c.MinItems != nil || c.MaxItems != nil || c.UniqueItems || schema.Residue(t) != ""
	})
}

func mustNotBeNil(f *model.Field) bool {
	return !f.Optional && (f.Type.Kind == model.Pointer && !f.Type.Nullable ||
		slices.ContainsFunc(f.Via, func(e model.Embedded) bool { return e.Pointer }))
}

// ownFunction reports whether code that walks a value calls a function for t,
// rather than going into it on the spot.
func ownFunction(t *model.Type) bool {
	return t.Kind == model.Object || (t.Name != "" || t.Go != nil) && leafNames[t.Kind] == "" && schema.Recursive(t)
}

// A function over a recursive type counts its depth, since a Go value can
// contain itself and running out of stack would end the process.
func withDepth(t *model.Type, params []jen.Code, tooDeep jen.Code, body []jen.Code) ([]jen.Code, []jen.Code) {
	if !schema.Recursive(t) {
		return params, body
	}
	return append(params, jen.Id("depth").Int()), append(stmts(jen.If(jen.Id("depth").Op(">").Add(rt("Deepest"))).Block(tooDeep)), body...)
}

func callWithDepth(f *jen.Statement, t *model.Type, counting bool, args ...jen.Code) *jen.Statement {
	switch {
	case !schema.Recursive(t):
	case counting:
		args = append(args, jen.Id("depth+1"))
	default:
		args = append(args, jen.Lit(0))
	}
	return f.Call(args...)
}

// A scope is a position in the function that is being written.
type scope struct {
	place    string     // for the names of further declarations
	path     []jen.Code // from the function's parameter, for errors
	loops    int
	counting bool // the function has a depth
}

func (s scope) into(suffix string, step ...jen.Code) scope {
	s.place, s.path = s.place+suffix, slices.Concat(s.path, step)
	return s
}

// loop enters a loop, and returns a name for a variable of it.
func (s scope) loop() (scope, func(base string) string) {
	s.loops++
	return s, func(base string) string {
		if s.loops > 1 {
			return fmt.Sprint(base, s.loops)
		}
		return base
	}
}

func (s scope) invalid(problem string) jen.Code {
	return jen.Return(rt("Invalid").Call(append(stmts(gospell.Text(problem)), s.path...)...))
}

func (s scope) refuse(condition jen.Code, problem string) jen.Code {
	return jen.If(condition).Block(s.invalid(problem))
}

// try returns a statement that passes on the error of a call.
func (s scope) try(call jen.Code, secret bool) jen.Code {
	err := jen.Err()
	if secret {
		err = rt("Conceal").Call(err)
	}
	if s.path != nil {
		err = rt("Under").Call(append(stmts(err), s.path...)...)
	}
	return jen.If(jen.Err().Op(":=").Add(call), jen.Err().Op("!=").Nil()).Block(jen.Return(err))
}

func (g *Gen) callCheck(t *model.Type, l loc, place string, counting bool, isDecoded string) *jen.Statement {
	return callWithDepth(g.checker(t, place), t, counting, l.addr(), jen.Id(isDecoded))
}

func (g *Gen) checker(t *model.Type, place string) *jen.Statement {
	hint := hintFor(t, place)
	return g.once("Validate", t, hint, func(name string) jen.Code {
		checks := g.checkHere(t, param, scope{place: hint, counting: schema.Recursive(t)})
		params, body := withDepth(t, stmts(pointerTo(t), jen.Id(decoded).Bool()), jen.Return(rt("TooDeep").Call()), checks)
		return jen.Func().Id(name).Params(params...).Error().Block(append(body, jen.Return(jen.Nil()))...)
	})
}

// check returns statements that return an error for an invalid value.
func (g *Gen) check(t *model.Type, l loc, s scope) []jen.Code {
	switch {
	case !needsCheck(t):
		return nil
	case ownFunction(t) || t.Secret && leafNames[t.Kind] == "":
		return stmts(s.try(g.callCheck(t, l, s.place, s.counting, decoded), t.Secret))
	}
	return g.checkHere(t, l, s)
}

func (g *Gen) checkHere(t *model.Type, l loc, s scope) (body []jen.Code) {
	residue := schema.Residue(t)
	switch t.Kind {
	case model.Pointer:
		return when(notNil(l), g.check(t.Elem, l.deref(), s))
	case model.Any, model.Raw:
		check := rt("CheckAny")
		if residue != "" {
			check = g.schemaOf(residue, s.place).Dot("Check")
		}
		return stmts(s.try(check.Call(l.value()), redacts(t)))
	case model.Array:
		body = g.checkArray(t, l, s)
	case model.Map:
		body = g.checkMap(t.Key, t.Elem, l, s, nil)
	case model.Object:
		body = g.checkObject(t, l, s)
	default:
		body = g.checkScalar(t, l, s)
	}
	if residue != "" {
		call := rt("CheckAs").Call(g.schemaOf(residue, s.place), l.value(), g.encoder(t, s.place))
		body = append(body, s.try(call, holds(t, conceals)))
	}
	if t.Nullable && (t.MinItems != nil || residue != "") {
		return when(notNil(l), body)
	}
	return body
}

func (g *Gen) checkArray(t *model.Type, l loc, s scope) []jen.Code {
	body := slices.Concat(
		s.checkCount("minItems", t.MinItems, func(n jen.Code) *jen.Statement { return jen.Len(l.value()).Op("<").Add(n) }),
		s.checkCount("maxItems", t.MaxItems, func(n jen.Code) *jen.Statement { return jen.Len(l.value()).Op(">").Add(n) }),
	)
	inner, name := s.loop()
	if items := g.check(t.Elem, l.index(name("i")), inner.into("Item", jen.Id(name("i")))); items != nil {
		body = append(body, jen.For(jen.Id(name("i")).Op(":=").Range().Add(l.value())).Block(items...))
	}
	if t.UniqueItems && t.Len == 0 && schema.Scalar(t.Elem) {
		body = append(body, s.refuse(jen.Op("!").Add(rt("Unique")).Call(l.value()), "must not hold the same item twice"))
	}
	return body
}

// checkMap checks a map, or with the keys of its object, an Extra field.
func (g *Gen) checkMap(key, elem *model.Type, l loc, s scope, declared *jen.Statement) []jen.Code {
	inner, name := s.loop()
	k, item := loc{expr: name("key")}, loc{expr: name("item")}
	var body []jen.Code
	switch {
	case declared != nil:
		body = stmts(s.try(declared.Dot("CheckExtra").Call(k.value()), false))
	case key == nil || key.Kind == model.String && key.Enum == nil:
		body = stmts(s.refuse(jen.Op("!").Add(rt("ValidText")).Call(k.value()), "has a key that is not valid UTF-8 text"))
	case key.Enum != nil:
		body = stmts(checkEnum(key, k, s.invalid("has a key that "+enumProblem(key))))
	}
	step := k.value()
	if key != nil && key.Kind == model.String {
		step = jen.String().Call(step)
	}
	variables := k.expr
	if items := g.check(elem, item, inner.into("Value", step)); items != nil {
		body = append(body, items...)
		variables = variables + ", " + item.expr
	}
	if body == nil {
		return nil
	}
	return stmts(jen.For(jen.Id(variables).Op(":=").Range().Add(l.value())).Block(body...))
}

func (g *Gen) checkObject(t *model.Type, l loc, s scope) (body []jen.Code) {
	for _, f := range t.Fields {
		field, pointers := l.field(f)
		inner, held := s.into(f.GoName, jen.Lit(f.Name)), f.Type
		conditions := present(l, f)
		if held.Kind == model.Pointer && !ownFunction(held) && !held.Secret && (f.Optional || !held.Nullable) {
			pointers = append(pointers, field)
			field = field.deref()
			held = held.Elem
		}
		if (held.Kind == model.Map || held.Kind == model.Array) && held == f.Type && held.Nilable() && held.MinItems == nil && held.Also == nil {
			conditions = notNil(pointers...) // nil passes as an empty one does
		}
		if mustNotBeNil(f) {
			for _, p := range pointers {
				body = append(body, inner.refuse(p.value().Op("==").Nil(), "is required; set it"))
			}
			conditions = nil
		}
		body = append(body, when(conditions, g.check(held, field, inner))...)
	}
	switch {
	case t.Extra != nil && untyped(t.Extra):
		body = append(body, s.try(g.keysOf(t, s.place).Dot("CheckOthers").Call(l.dot(t.ExtraField).value()), false))
	case t.Extra != nil:
		body = append(body, g.checkMap(nil, t.Extra, l.dot(t.ExtraField), s, g.keysOf(t, s.place))...)
	}
	return body
}

// untyped reports whether t is a plain any, with no constraint and no secret.
func untyped(t *model.Type) bool {
	return t.Kind == model.Any && t.Go == nil && t.Name == "" && schema.Residue(t) == "" && !redacts(t)
}
