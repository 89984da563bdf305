package codecgen

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/runtime/codec"
)

// Decoder returns a func(*codec.Reader, *T) that reads t's shape. It leaves
// the constraints to the validator. Place names it, if t has no name.
func (g *Gen) Decoder(t *model.Type, place string) jen.Code {
	if f := leafDecoder(t); f != nil && !conceals(t) {
		return instantiated(f, t)
	}
	return g.decoder(t, place)
}

// leafDecoder returns the function of package codec that reads t, or nil.
func leafDecoder(t *model.Type) *jen.Statement {
	switch {
	case leafNames[t.Kind] == "", t.Kind == model.Any && t.Go == nil && schema.Residue(t) != "":
		return nil
	case t.Duration:
		return rt("ReadDuration")
	case t.Kind == model.Float && t.External:
		return rt("ReadExactFloat")
	}
	return rt("Read" + leafNames[t.Kind])
}

// conceals reports whether an error inside t could give away a secret, by
// naming a key or by repeating what a custom type's method said.
func conceals(t *model.Type) bool {
	return redacts(t) && !schema.Scalar(t)
}

func (g *Gen) decoder(t *model.Type, place string) *jen.Statement {
	if f := leafDecoder(t); f != nil && !conceals(t) {
		return f
	}
	hint := hintFor(t, place)
	return g.once("Decode", t, hint, func(name string) jen.Code {
		var body []jen.Code
		switch {
		case t.Kind == model.Object:
			body = g.decodeObject(t, hint)
		case t.Len > 0:
			body = stmts(rt("ReadArray").Call(jen.Id("r"), jen.Id("v[:]"), g.decoder(t.Elem, hint+"Item")))
		default:
			body = unlessNull(allowsNull(t), g.decode(t, param.addr(), hint))
		}
		if conceals(t) && (t.Kind == model.Object || t.Len > 0) {
			body = append(body, jen.Id("r.Conceal()"))
		}
		return jen.Func().Id(name).Params(jen.Id("r").Op("*").Add(rt("Reader")), pointerTo(t)).Block(body...)
	})
}

func unlessNull(nullable bool, body []jen.Code) []jen.Code {
	if !nullable {
		return body
	}
	return when(stmts(jen.Id("!r.Null()")), body)
}

// decode returns statements that read a value other than null through target.
func (g *Gen) decode(t *model.Type, target jen.Code, place string) []jen.Code {
	hint, r := hintFor(t, place), jen.Id("r")
	var call jen.Code
	switch leaf := leafDecoder(t); {
	case leaf != nil:
		call = leaf.Call(r, target)
	case t.Kind == model.Pointer && ofPlainStrings(t):
		call = rt("ReadOptionalString").Call(r, target)
	case t.Kind == model.Array && ofPlainStrings(t):
		call = rt("ReadStrings").Call(r, target)
	case t.Kind == model.Pointer:
		return g.decode(t.Elem, rt("New").Call(target), place)
	case t.Kind == model.Object || t.Len > 0:
		return stmts(g.decoder(t, place).Call(r, target))
	case t.Kind == model.Array:
		call = rt("ReadSlice").Call(r, target, g.decoder(t.Elem, hint+"Item"))
	case t.Kind == model.Map:
		call = rt("ReadMap").Call(r, target, keyParser(t), g.decoder(t.Elem, hint+"Value"))
	default:
		method, residue := "Read", schema.Residue(t)
		if !t.External && strings.Contains(residue, `"default":`) {
			method = "ReadFilled"
		}
		call = g.schemaOf(residue, hint).Dot(method).Call(r, target)
	}
	if conceals(t) {
		return stmts(call, jen.Id("r.Conceal()"))
	}
	return stmts(call)
}

// ofPlainStrings reports whether t's Go type is *string or []string.
func ofPlainStrings(t *model.Type) bool {
	if t.Go != nil {
		return t.Go.String() == "*string" || t.Go.String() == "[]string"
	}
	e := t.Elem
	return t.Name == "" && t.Len == 0 && e.Kind == model.String && (e.Go == nil && e.Name == "" || e.Go != nil && e.Go.String() == "string")
}

func (g *Gen) decodeObject(t *model.Type, hint string) []jen.Code {
	body := stmts(jen.Id("*v").Op("=").Add(gospell.Type(t)).Values())
	var cases []jen.Code
	for _, f := range t.Fields {
		cases = append(cases, jen.Case(jen.Lit(f.Name)).Block(g.decodeField(t, f, hint+f.GoName)...))
		// Once it is read, such a field cannot show that it was absent.
		if field, pointers := param.field(f); inserts(t, f) && !f.Type.Nilable() {
			body = append(append(body, allocate(pointers)...), field.value().Op("=").Add(g.Literal(f.Type, f.Default)))
		}
	}
	var other jen.Code = jen.Id("o.Unknown()")
	if t.Extra != nil {
		other = rt("ReadExtra").Call(jen.Id("&o"), param.dot(t.ExtraField).addr(), g.decoder(t.Extra, hint+"Extra"))
	}
	if cases != nil {
		other = jen.Switch(jen.Id("o.Key")).Block(append(cases, jen.Default().Block(other))...)
	}
	return append(body,
		jen.Id("o").Op(":=").Id("r.Object").Call(jen.Op("&").Add(g.keysOf(t, hint))),
		jen.For(jen.Id("o.Next()")).Block(other),
	)
}

// allocate returns statements that make embedded pointers point somewhere.
func allocate(pointers []loc) (body []jen.Code) {
	for _, p := range pointers {
		body = append(body, jen.If(p.value().Op("==").Nil()).Block(rt("New").Call(p.addr())))
	}
	return body
}

func (g *Gen) decodeField(owner *model.Type, f *model.Field, place string) []jen.Code {
	field, pointers := param.field(f)
	read := allocate(pointers)
	if f.Quoted && f.Type.Deref().Kind == model.String {
		target := field.addr()
		if f.Type.Kind == model.Pointer {
			target = rt("New").Call(target)
		}
		read = append(read, rt("ReadQuoted").Call(jen.Id("r"), target))
	} else if f.KeepsNull {
		read = append(read, rt("New").Call(field.addr()))
		read = append(read, unlessNull(true, g.decode(f.Type.Elem, field.deref().addr(), place))...)
	} else {
		read = append(read, g.decode(f.Type, field.addr(), place)...)
	}
	// The validator takes a zero value for an absent one, so here is the last
	// place where a zero that was written out can be refused.
	if f.Optional && (schema.Scalar(f.Type) && !acceptsZero(f.Type) || f.Type.Kind == model.Object && needsCheck(f.Type)) {
		if set := nonZero(f.Type, field); set != nil {
			zero := jen.Op("!").Add(set[0])
			if f.Type.Kind != model.Object {
				zero = rt("IsZero").Call(field.value())
			}
			read = append(read, jen.If(zero).Block(jen.Id("r.Refuse").Call(g.callCheck(f.Type, field, place, false, "true"))))
		}
	}
	switch given := notBlank(f.Type.Deref()); {
	case !f.Optional:
		return unlessNull(f.Type.Nullable && allowsNull(f.Type), read)
	case f.KeepsNull:
		return when(given, read)
	case keepsNull(owner, f):
		keep := jen.If(jen.Id("r.Null()")).Block(param.dot(nullField).dot(f.GoName).value().Op("=").True()).Else()
		if given != nil {
			keep.If(given...)
		}
		return stmts(keep.Block(read...))
	default:
		return when(append(stmts(jen.Id("!r.Null()")), given...), read)
	}
}

// notBlank returns the condition that passes over "" for an optional t, unless
// that is a value of t.
func notBlank(t *model.Type) []jen.Code {
	switch {
	case skipsBlank(t):
		return stmts(jen.Id("!r.Blank()"))
	case refusesBlankText(t):
		return stmts(jen.Id("!r.BlankText()"))
	}
	return nil
}

// refusesBlankText reports whether t takes strings, but not the empty one.
func refusesBlankText(t *model.Type) bool {
	switch t.Kind {
	case model.String, model.Time, model.Any:
		return schema.Check(t, json.RawMessage(`""`)) != nil
	case model.Custom: // only a well-known type says its type in a note
		return slices.ContainsFunc(t.Notes, func(k model.Keyword) bool { return k.Name == "type" })
	default:
		return false
	}
}

// skipsBlank reports whether "" stands for an absent t.
func skipsBlank(t *model.Type) bool {
	switch t.Kind {
	case model.Bool, model.Int, model.Uint, model.Float:
		return true
	case model.String:
		return t.Enum != nil && !slices.ContainsFunc(t.Enum, func(v json.RawMessage) bool { return string(v) == `""` })
	case model.Any:
		residue := schema.Residue(t)
		return residue != "" && codec.NewSchema(residue).SkipsBlank()
	case model.Custom:
		return t.Go.String() == "encoding/json.Number"
	default:
		return false
	}
}

// acceptsZero reports whether the zero value of a scalar type is valid.
func acceptsZero(t *model.Type) bool {
	zero := "0"
	switch t.Kind {
	case model.String:
		zero = `""`
	case model.Bool:
		zero = "false"
	}
	return schema.Check(t, json.RawMessage(zero)) == nil
}
