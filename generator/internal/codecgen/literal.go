package codecgen

import (
	"encoding/json"
	"math"
	"math/big"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/runtime/codec"
)

// Literal returns an expression of t's Go type for a JSON value that is valid
// for t. Each evaluation gives a value that shares no memory with the last.
func (g *Gen) Literal(t *model.Type, value json.RawMessage) jen.Code {
	var items []json.RawMessage
	switch plain := t.Name == "" && t.Go == nil; {
	case string(value) == "null" && t.Nilable():
		return jen.Parens(gospell.Type(t)).Call(jen.Nil())
	case plain && (t.Kind == model.String || t.Kind == model.Bool):
		return jen.Id(constant(t, value))
	case schema.Scalar(t):
		return gospell.Type(t).Call(jen.Id(constant(t, value)))
	case plain && t.Kind == model.Pointer:
		return jen.New(g.Literal(t.Elem, value))
	case t.Kind == model.Array && schema.Scalar(t.Elem) && json.Unmarshal(value, &items) == nil:
		return gospell.Type(t).ValuesFunc(func(list *jen.Group) {
			for _, item := range items {
				list.Id(constant(t.Elem, item))
			}
		})
	}
	return rt("Must").Call(g.Decoder(t, ""), gospell.Text(string(value)))
}

// constant returns a JSON value of a scalar type as an untyped Go constant.
func constant(t *model.Type, value json.RawMessage) string {
	switch t.Kind {
	case model.String:
		return strconv.Quote(codec.Must(codec.ReadString[string], string(value)))
	case model.Float:
		f, _ := strconv.ParseFloat(string(value), t.Bits)
		if size := math.Abs(f); size < 1e-6 || size >= 1e21 {
			return strconv.FormatFloat(f+0, 'g', -1, t.Bits)
		}
		return strconv.FormatFloat(f, 'f', -1, t.Bits)
	case model.Bool:
		return string(value)
	default:
		n, _ := new(big.Rat).SetString(string(value))
		return n.Num().String()
	}
}
