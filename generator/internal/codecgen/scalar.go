package codecgen

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/runtime/codec"
)

var formatChecks = map[string]string{"date-time": "IsDateTime", "date": "IsDate", "email": "IsEmail", "uri": "IsURI", "uuid": "IsUUID"}

func not(name string, args ...jen.Code) jen.Code { return jen.Op("!").Add(rt(name)).Call(args...) }

func (g *Gen) checkScalar(t *model.Type, l loc, s scope) (body []jen.Code) {
	if t.Enum != nil && schema.Scalar(t) {
		body = append(body, checkEnum(t, l, s.invalid(enumProblem(t))))
	}
	switch t.Kind {
	case model.String:
		body = append(body, g.checkString(t, l, s)...)
	case model.Int, model.Uint:
		body = append(body, checkInteger(t, l, s)...)
	case model.Float:
		body = append(body, checkFloat(t, l, s)...)
	case model.Time:
		body = append(body, s.refuse(not("ValidTime", l.value()), "must be a time in the years 0 to 9999"))
	}
	if t.MultipleOf != "" {
		body = append(body, s.refuse(not("Multiple", l.value(), jen.Lit(string(t.MultipleOf))), codec.Problem("multipleOf", string(t.MultipleOf))))
	}
	return body
}

func checkEnum(t *model.Type, l loc, otherwise jen.Code) jen.Code {
	names := map[string]string{}
	for _, c := range slices.Backward(t.Constants) {
		names[string(c.Value)] = c.Name
	}
	seen := map[string]bool{}
	var cases []jen.Code
	for _, v := range t.Enum {
		if text := constant(t, v); !seen[text] {
			seen[text] = true
			cases = append(cases, jen.Id(cmp.Or(names[string(v)], text)))
		}
	}
	return jen.Switch(l.value()).Block(jen.Case(cases...), jen.Default().Block(otherwise))
}

func enumProblem(t *model.Type) string {
	var listed []string
	for _, v := range t.Enum {
		listed = append(listed, string(v))
	}
	switch {
	case t.Secret:
		return "must be one of the allowed values"
	case len(listed) == 1:
		return codec.Problem("const", listed[0])
	}
	return codec.Problem("enum", strings.Join(listed, ", "))
}

// checkCount checks a keyword such as minItems, if it is given.
func (s scope) checkCount(keyword string, limit *int, beyond func(limit jen.Code) *jen.Statement) []jen.Code {
	if limit == nil || *limit == 0 && strings.HasPrefix(keyword, "min") {
		return nil
	}
	return stmts(s.refuse(beyond(jen.Lit(*limit)), codec.Problem(keyword, strconv.Itoa(*limit))))
}

func (g *Gen) checkString(t *model.Type, l loc, s scope) (body []jen.Code) {
	format := formatChecks[t.Format]
	if t.Enum == nil && format == "" && (t.Pattern == "" || !codec.NewPattern(t.Pattern).ASCII()) {
		body = append(body, s.refuse(jen.Op("!").Id(decoded).Op("&&").Add(not("ValidText", l.value())), "must be valid UTF-8 text"))
	}
	body = slices.Concat(body,
		s.checkCount("minLength", t.MinLength, func(n jen.Code) *jen.Statement { return rt("Shorter").Call(l.value(), n) }),
		s.checkCount("maxLength", t.MaxLength, func(n jen.Code) *jen.Statement { return rt("Longer").Call(l.value(), n) }),
	)
	if t.Pattern != "" {
		pattern := g.once("Pattern", t.Pattern, hintFor(t, s.place), func(name string) jen.Code {
			return jen.Var().Id(name).Op("=").Add(rt("NewPattern")).Call(gospell.Text(t.Pattern))
		})
		body = append(body, s.refuse(jen.Op("!").Add(pattern).Dot("Match").Call(converted(t, l)), codec.Problem("pattern", t.Pattern)))
	}
	if format != "" {
		body = append(body, s.refuse(not(format, l.value()), codec.FormatProblem(t.Format)))
	}
	return body
}

// converted returns a scalar as a string, an int64, a uint64 or a float64.
func converted(t *model.Type, l loc) *jen.Statement {
	widest := &model.Type{Kind: t.Kind, Bits: 64}
	if t.Name == "" && t.Go == nil && (t.Kind == model.String || t.Bits == 64) {
		return l.value()
	}
	return gospell.Type(widest).Call(l.value())
}

func checkInteger(t *model.Type, l loc, s scope) (body []jen.Code) {
	floor, ceiling, least, most := schema.Range(t)
	if least.Cmp(most) > 0 {
		return stmts(s.refuse(jen.True(), "is not allowed, as no integer meets its bounds"))
	}
	compare := func(op string, limit *big.Int) jen.Code {
		v := l.value()
		if t.Bits == 0 && limit.BitLen() > 31 { // an int may have 32 bits
			v = converted(t, l)
		}
		return v.Op(op).Id(limit.String())
	}
	if least.Cmp(floor) > 0 {
		body = append(body, s.refuse(compare("<", least), codec.Problem("minimum", least.String())))
	}
	if most.Cmp(ceiling) < 0 {
		body = append(body, s.refuse(compare(">", most), codec.Problem("maximum", most.String())))
	}
	return body
}

func checkFloat(t *model.Type, l loc, s scope) []jen.Code {
	body := stmts(s.refuse(not("Finite", l.value()), "must be a finite number"))
	for _, bound := range []struct {
		keyword, op string
		limit       json.Number
	}{
		{"minimum", "<", t.Minimum}, {"exclusiveMinimum", "<=", t.ExclusiveMinimum},
		{"maximum", ">", t.Maximum}, {"exclusiveMaximum", ">=", t.ExclusiveMaximum},
	} {
		problem := codec.Problem(bound.keyword, string(bound.limit))
		switch limit, _ := strconv.ParseFloat(string(bound.limit), t.Bits); {
		case bound.limit == "":
		case !math.IsInf(limit, 0):
			body = append(body, s.refuse(l.value().Op(bound.op).Id(constant(t, []byte(bound.limit))), problem))
		case limit > 0 == (bound.op[0] == '<'): // beyond every value of the type
			body = append(body, s.refuse(jen.True(), problem))
		}
	}
	return body
}
