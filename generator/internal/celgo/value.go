package celgo

import (
	"encoding/json"
	"fmt"
	"go/token"
	"go/types"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// The kinds that CEL has and the model has not.
const (
	dynKind      model.Kind = -1 // an any that is ready for celrt, which a model.Any is not
	durationKind model.Kind = -2
)

// The Go types in which CEL's scalars are computed.
var (
	boolType     = &model.Type{Kind: model.Bool}
	intType      = &model.Type{Kind: model.Int, Bits: 64}
	uintType     = &model.Type{Kind: model.Uint, Bits: 64}
	floatType    = &model.Type{Kind: model.Float, Bits: 64}
	stringType   = &model.Type{Kind: model.String}
	bytesType    = &model.Type{Kind: model.Bytes}
	timeType     = &model.Type{Kind: model.Time}
	dynType      = &model.Type{Kind: dynKind}
	durationType = &model.Type{Kind: durationKind, Go: types.NewNamed(
		types.NewTypeName(token.NoPos, types.NewPackage("time", "time"), "Duration", nil), types.Typ[types.Int64], nil)}

	scalarTypes = map[model.Kind]*model.Type{
		model.Bool: boolType, model.Int: intType, model.Uint: uintType, model.Float: floatType,
		model.String: stringType, model.Bytes: bytesType, model.Time: timeType, durationKind: durationType,
	}
)

func listOf(elem *model.Type) *model.Type { return &model.Type{Kind: model.Array, Elem: elem} }

func isNamed(t *model.Type) bool { return t.Name != "" || t.Go != nil }

// isComparable reports whether Go's == is CEL's for the kind.
func isComparable(kind model.Kind) bool {
	return scalarTypes[kind] != nil && kind != model.Bytes && kind != model.Time
}

func sameName(a, b *model.Type) bool {
	if a.Go != nil && b.Go != nil {
		return types.Identical(a.Go, b.Go)
	}
	return a.Go == b.Go && a.Name == b.Name
}

// same reports whether one Go variable can hold values of both types, with
// nothing lost of what the model says about them.
func same(a, b *model.Type) bool {
	switch {
	case a == b:
		return true
	case a == nil || b == nil || isNamed(a) || isNamed(b) || a.Kind == model.Object || a.Enum != nil || b.Enum != nil:
		return false
	}
	return a.Kind == b.Kind && a.Bits == b.Bits && a.Len == b.Len && same(a.Key, b.Key) && same(a.Elem, b.Elem)
}

// A value is a Go expression that has no effects and cannot fail.
type value struct {
	code jen.Code
	typ  *model.Type

	// op is the expression's outermost operator, and terms are its operands.
	// A unary one has one term, and a chain of && or || may have many.
	op    token.Token
	terms []value

	constant bool // the expression is a Go constant, or nil, whose dyn is literal
	literal  any
	items    []value // of a list literal; not nil even if there are none

	simple bool // cheap to evaluate more than once
	rooted bool // a path from one of the function's parameters
	enum   []json.RawMessage
}

func (v value) is(b bool) bool { return v.constant && v.literal == b }

// part returns a value that lies inside v.
func (v value) part(code jen.Code, t *model.Type) value {
	return value{code: code, typ: t, simple: v.simple, rooted: v.rooted}
}

func (v value) precedence() int {
	switch len(v.terms) {
	case 0:
		return token.HighestPrec
	case 1:
		return token.UnaryPrec
	}
	return v.op.Precedence()
}

// tighter returns v's code, in parentheses unless it binds tighter than prec.
func (v value) tighter(prec int) *jen.Statement {
	if v.precedence() > prec {
		return jen.Add(v.code)
	}
	return jen.Parens(v.code)
}

// dot selects a field or method, leaving one indirection to Go.
func (v value) dot(name string) *jen.Statement {
	if len(v.terms) == 1 && v.op == token.MUL {
		v = v.terms[0]
	}
	return v.tighter(token.UnaryPrec).Dot(name)
}

// typed returns v's code in a form that keeps its type where Go would infer one.
func (v value) typed() jen.Code {
	if v.constant && (v.literal == nil || v.typ == intType || v.typ == uintType) {
		return gospell.Type(v.typ).Call(v.code)
	}
	return v.code
}

func unary(op token.Token, v value, t *model.Type) value {
	operand := v.tighter(token.UnaryPrec - 1)
	if op == token.SUB {
		operand = v.tighter(token.UnaryPrec)
	}
	out := v.part(jen.Op(op.String()).Add(operand), t)
	out.op, out.terms = op, []value{v}
	return out
}

func binary(a value, op token.Token, b value, t *model.Type) value {
	left := op.Precedence() - 1
	if op.Precedence() == token.EQL.Precedence() {
		left++ // a == b == c is legal, but hard to read
	}
	return value{code: a.tighter(left).Op(op.String()).Add(b.tighter(op.Precedence())), typ: t, op: op, terms: []value{a, b}}
}

func not(v value) value {
	switch {
	case v.constant:
		return constant(v.is(false))
	case v.op == token.NOT:
		return v.terms[0]
	case v.op == token.EQL:
		return binary(v.terms[0], token.NEQ, v.terms[1], boolType)
	case v.op == token.NEQ:
		return binary(v.terms[0], token.EQL, v.terms[1], boolType)
	}
	return unary(token.NOT, v, boolType)
}

func notNil(v value) value { return binary(v, token.NEQ, value{code: jen.Nil()}, boolType) }

// call returns the call of a function that cannot fail.
func call(t *model.Type, function *jen.Statement, args ...jen.Code) value {
	return value{code: function.Call(args...), typ: t}
}

// helper names something in package celrt.
func helper(name string) *jen.Statement { return jen.Qual(celrtPath, name) }

// constant returns the value of a scalar dyn.
func constant(literal any) value {
	v := value{constant: true, literal: literal, simple: true}
	switch k := literal.(type) {
	case bool:
		v.code, v.typ = jen.Lit(k), boolType
	case int64:
		v.code, v.typ = jen.Op(strconv.FormatInt(k, 10)), intType
	case uint64:
		v.code, v.typ = jen.Op(strconv.FormatUint(k, 10)), uintType
	case string:
		v.code, v.typ = gospell.Text(k), stringType
	case float64:
		return floatConstant(k)
	case time.Duration:
		v.code, v.typ = durationCode(k), durationType
	case []byte:
		return call(bytesType, jen.Index().Byte(), jen.Lit(string(k)))
	default:
		v.code, v.typ = jen.Nil(), dynType
	}
	return v
}

// floatConstant also spells the doubles for which Go has no constant.
func floatConstant(f float64) value {
	switch {
	case math.IsNaN(f):
		return call(floatType, jen.Qual("math", "NaN"))
	case math.IsInf(f, 0):
		return call(floatType, jen.Qual("math", "Inf"), jen.Lit(int(math.Copysign(1, f))))
	case f == 0 && math.Signbit(f):
		return call(floatType, jen.Qual("math", "Copysign"), jen.Lit(0), jen.Lit(-1))
	}
	digits := strconv.FormatFloat(f, 'g', -1, 64)
	if !strings.ContainsAny(digits, ".e") {
		digits += ".0"
	}
	return value{code: jen.Op(digits), typ: floatType, constant: true, literal: f, simple: true}
}

// durationCode needs no parentheses, as durations are only passed and compared.
func durationCode(d time.Duration) jen.Code {
	unit, name := time.Nanosecond, "Nanosecond"
	for larger, largerName := range map[time.Duration]string{time.Hour: "Hour", time.Minute: "Minute", time.Second: "Second", time.Millisecond: "Millisecond"} {
		if d%larger == 0 && larger > unit {
			unit, name = larger, largerName
		}
	}
	return jen.Op(fmt.Sprint(int64(d/unit))).Op("*").Qual("time", name)
}

// text renders an expression, to compare it with others or to show it.
func text(code jen.Code) string {
	return strings.TrimPrefix(jen.Id("_").Op("=").Add(code).GoString(), "_ = ")
}
