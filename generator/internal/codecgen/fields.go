package codecgen

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// Fields returns a func(*codec.Fields, *T) that lists the arguments of an external
// tool, a line for each. It stands for their decoder, validator and encoder, and
// is nil if they need more than such a list can say.
func (g *Gen) Fields(t *model.Type) jen.Code {
	if !listable(t) {
		return nil
	}
	hint := hintFor(t, "")
	return g.once("Fields", t, hint, func(name string) jen.Code {
		var lines []jen.Code
		for _, f := range t.Fields {
			lines = append(lines, g.fieldLine(t, f, hint+f.GoName))
		}
		if t.Extra != nil {
			lines = append(lines, rt("Others").Call(jen.Id("f"), param.dot(t.ExtraField).addr()))
		}
		return jen.Func().Id(name).Params(jen.Id("f").Op("*").Add(rt("Fields")), pointerTo(t)).Block(lines...)
	})
}

func listable(t *model.Type) bool {
	unusualField := func(f *model.Field) bool {
		if f.Optional {
			return !f.Type.Nilable() || f.KeepsNull
		}
		return allowsNull(f.Type)
	}
	unusualPart := func(part *model.Type) bool { return part.Secret || schema.Recursive(part) }
	return t.External && t.Kind == model.Object && t.Go == nil && schema.Residue(t) == "" &&
		(t.Extra == nil || untyped(t.Extra)) && !slices.ContainsFunc(t.Fields, unusualField) &&
		!holds(t, unusualPart) && !needsDefaults(t)
}

func (g *Gen) fieldLine(owner *model.Type, f *model.Field, place string) jen.Code {
	field, held := param.dot(f.GoName), f.Type.Deref()
	key := jen.Id("f").Dot("Key").Call(jen.Lit(f.Name))
	if keepsNull(owner, f) {
		key.Dot("KeepNull").Call(param.dot(nullField).dot(f.GoName).addr())
	}
	if f.Optional && skipsBlank(held) {
		key.Dot("SkipBlank").Call()
	} else if f.Optional && refusesBlankText(held) {
		key.Dot("NotBlank").Call()
	}
	form, constraints := shortForm(held)
	if form == nil {
		form = g.form(held, place)
	}
	key.Add(constraints...)
	switch {
	case !f.Optional:
		return rt("Required").Call(key, field.addr(), form)
	case f.Type.Kind == model.Pointer:
		return rt("Optional").Call(key, field.addr(), form)
	}
	return rt("Nilable").Call(key, field.addr(), notNil(field)[0], form)
}

// form returns the form of any type, made of its own functions.
func (g *Gen) form(t *model.Type, place string) jen.Code {
	var check jen.Code = jen.Nil()
	if needsCheck(t) {
		check = g.checker(t, place)
	}
	return rt("Form").Call(g.Decoder(t, place), check, g.Encoder(t, place))
}

// shortForm returns the form that package codec has for t, with the calls that
// state t's constraints. The form is nil if that would leave a constraint out.
func shortForm(t *model.Type) (form jen.Code, constraints []jen.Code) {
	switch {
	case t.Go != nil || t.Also != nil || t.MultipleOf+t.ExclusiveMinimum+t.ExclusiveMaximum != "":
	case t.Kind == model.String && t.MinLength == nil && t.MaxLength == nil && t.Pattern == "" && formatChecks[t.Format] == "":
		return rt("Text"), oneOf(t)
	case t.Enum != nil:
	case t.Kind == model.Bool:
		return rt("Boolean"), nil
	case t.Kind == model.Array && t.Elem.Kind == model.String && t.Len == 0 && t.MinItems == nil && t.MaxItems == nil && !t.UniqueItems:
		if item, choices := shortForm(t.Elem); item != nil {
			return rt("Texts"), choices
		}
	case t.Kind == model.Int && wholeBounds(t):
		return rt("Integer"), bounds(t)
	case t.Kind == model.Float && t.External && t.Bits == 64 && wholeBounds(t):
		return rt("Number"), bounds(t)
	}
	return nil, nil
}

func oneOf(t *model.Type) []jen.Code {
	if t.Enum == nil {
		return nil
	}
	return stmts(jen.Dot("OneOf").CallFunc(func(choices *jen.Group) {
		for _, value := range t.Enum {
			choices.Id(constant(t, value))
		}
	}))
}

// wholeBounds reports whether t's minimum and maximum are integers that a float64
// tells from their neighbours.
func wholeBounds(t *model.Type) bool {
	return !slices.ContainsFunc([]json.Number{t.Minimum, t.Maximum}, func(bound json.Number) bool {
		n, err := strconv.ParseInt(string(bound), 10, 64)
		return bound != "" && (err != nil || math.Abs(float64(n)) >= 1<<53)
	})
}

func bounds(t *model.Type) (calls []jen.Code) {
	if t.Minimum != "" {
		calls = append(calls, jen.Dot("AtLeast").Call(jen.Id(string(t.Minimum))))
	}
	if t.Maximum != "" {
		calls = append(calls, jen.Dot("AtMost").Call(jen.Id(string(t.Maximum))))
	}
	return calls
}
