package codecgen

import (
	"go/types"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// Encoder returns a func(*codec.Writer, *T) that writes t as canonical JSON.
func (g *Gen) Encoder(t *model.Type, place string) jen.Code {
	if leafNames[t.Kind] != "" && !redacts(t) {
		return instantiated(rt("Write"+leafNames[t.Kind]), t)
	}
	return g.encoder(t, place)
}

// redacts reports whether a redacted copy hides all of t. It hides an untyped
// value that has a secret anywhere in it, and so too a map with marked entries.
func redacts(t *model.Type) bool {
	whole := leafNames[t.Kind] != "" || t.Kind == model.Map && t.Fields != nil
	return t.Secret || whole && holds(t, func(t *model.Type) bool { return t.Secret })
}

func (g *Gen) encoder(t *model.Type, place string) *jen.Statement {
	if leafNames[t.Kind] != "" && !redacts(t) {
		return rt("Write" + leafNames[t.Kind])
	}
	hint := hintFor(t, place)
	return g.once("Encode", t, hint, func(name string) jen.Code {
		var body []jen.Code
		if t.Kind == model.Object {
			body = g.encodeObject(t, hint)
		} else {
			body = g.encodeOrNull(t, param, "w", hint, allowsNull(t), false)
		}
		return jen.Func().Id(name).Params(jen.Id("w").Op("*").Add(rt("Writer")), pointerTo(t)).Block(body...)
	})
}

// encodeOrNull is encode for a value that, if nullable, may be nil.
func (g *Gen) encodeOrNull(t *model.Type, l loc, writer, place string, nullable, quoted bool) []jen.Code {
	body := g.encode(t, l, writer, place, quoted)
	if !nullable {
		return body
	}
	return stmts(jen.If(l.value().Op("==").Nil()).Block(jen.Id(writer + ".Null()")).Else().Block(body...))
}

// encode returns statements that write a value. They evaluate the expression
// for the writer, which may write a key, exactly once.
func (g *Gen) encode(t *model.Type, l loc, writer, place string, quoted bool) []jen.Code {
	hint := hintFor(t, place)
	var conditions []jen.Code
	if redacts(t) && t.Kind != model.Object {
		conditions = stmts(jen.Id("!" + writer + ".Redacted()"))
		writer = "w"
	}
	var call jen.Code
	switch w, leaf := jen.Id(writer), leafNames[t.Kind]; {
	case t.Kind == model.Pointer:
		return when(conditions, g.encodeOrNull(t.Elem, l.deref(), writer, place, allowsNull(t.Elem), quoted))
	case quoted:
		call = rt("WriteQuoted").Call(w, l.addr(), rt("Write"+leaf))
	case leaf != "":
		call = rt("Write"+leaf).Call(w, l.addr())
	case t.Kind == model.Object:
		call = g.encoder(t, place).Call(w, l.addr())
	case t.Kind == model.Map:
		call = rt("WriteMap").Call(w, l.value(), keySpeller(t), g.encoder(t.Elem, hint+"Value"))
	case t.Len > 0:
		call = rt("WriteSlice").Call(w, l.index(":").value(), g.encoder(t.Elem, hint+"Item"))
	default:
		call = rt("WriteSlice").Call(w, l.value(), g.encoder(t.Elem, hint+"Item"))
	}
	return when(conditions, stmts(call))
}

func (g *Gen) encodeObject(t *model.Type, hint string) []jen.Code {
	stop := "!w.Object()"
	if t.Secret {
		stop = "w.Redacted() || " + stop
	}
	body := stmts(jen.If(jen.Id(stop)).Block(jen.Return()))
	for _, f := range t.Fields {
		body = append(body, g.encodeField(t, f, hint+f.GoName)...)
	}
	if t.Extra != nil {
		body = append(body, rt("WriteExtra").Call(jen.Id("w"), param.dot(t.ExtraField).value(), g.encoder(t.Extra, hint+"Extra")))
	}
	return append(body, jen.Id("w.End()"))
}

func (g *Gen) encodeField(owner *model.Type, f *model.Field, place string) []jen.Code {
	field, pointers := param.field(f)
	writer := "w.Key(" + strconv.Quote(f.Name) + ")"
	if schema.WritesNull(owner, f) || !f.Optional {
		return when(notNil(pointers...), g.encodeOrNull(f.Type, field, writer, place, allowsNull(f.Type), f.Quoted))
	}
	conditions := append(notNil(pointers...), written(f, field)...)
	write := g.encode(f.Type, field, writer, place, f.Quoted)
	if keepsNull(owner, f) {
		return stmts(jen.If(join("&&", conditions)).Block(write...).
			Else().If(param.dot(nullField).dot(f.GoName).value()).Block(jen.Id(writer + ".Null()")))
	}
	return when(conditions, write)
}

// written returns the conditions under which an optional field is written,
// which for the user's own structs follow encoding/json.
func written(f *model.Field, l loc) []jen.Code {
	t := f.Type
	collection := t.Kind == model.Custom && isCollection(t.Go) || t.Nilable() && t.Kind != model.Pointer && t.Kind != model.Any
	switch {
	case f.Default != nil && !t.Nilable():
		return nil // left out, it would read as the default
	case f.OmitEmpty && collection && f.Default == nil:
		return stmts(jen.Len(l.value()).Op(">").Lit(0))
	case f.OmitZero && t.Kind != model.Pointer && hasIsZero(t.Go):
		return stmts(jen.Op("!").Add(l.dot("IsZero").value()).Call())
	case t.Nilable(), f.OmitZero, f.OmitEmpty && (schema.Scalar(t) || t.Kind == model.Custom && isBasic(t.Go)):
		return nonZero(t, l)
	}
	return nil
}

func isBasic(t types.Type) bool {
	_, basic := t.Underlying().(*types.Basic)
	return basic
}

func hasIsZero(t types.Type) bool {
	if t == nil || types.IsInterface(t) {
		return false
	}
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, "IsZero")
	method, ok := obj.(*types.Func)
	return ok && method.Signature().Params().Len() == 0 && method.Signature().Results().Len() == 1 &&
		types.Identical(method.Signature().Results().At(0).Type(), types.Typ[types.Bool])
}
