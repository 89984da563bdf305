package celgo

import (
	"go/token"
	"regexp"
	"slices"
	"time"

	"cel.dev/cel-go/common/ast"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/celrt"
	"github.com/guardgen/guardgen/runtime/celrt/zone"
)

const celrtPath = gospell.Runtime + "/celrt"

// textFunctions take strings and cannot fail. One that has a limited form
// takes a count after its strings.
var textFunctions = map[string]struct {
	pkg, name, limited string
	strings            int
	result             *model.Type
}{
	"contains":   {"strings", "Contains", "", 2, boolType},
	"startsWith": {"strings", "HasPrefix", "", 2, boolType},
	"endsWith":   {"strings", "HasSuffix", "", 2, boolType},
	"trim":       {"strings", "TrimSpace", "", 1, stringType},
	"split":      {"strings", "Split", "SplitN", 2, listOf(stringType)},
	"replace":    {"strings", "ReplaceAll", "Replace", 3, stringType},
	"lowerAscii": {celrtPath, "LowerASCII", "", 1, stringType},
	"upperAscii": {celrtPath, "UpperASCII", "", 1, stringType},
	"urls":       {celrtPath, "URLs", "", 1, listOf(stringType)},
}

var conversions = map[string]*model.Type{
	"bool": boolType, "int": intType, "uint": uintType, "double": floatType,
	"string": stringType, "bytes": bytesType, "timestamp": timeType, "duration": durationType,
}

// timeParts maps each accessor to a method of time.Time. One with a unit
// applies to durations too.
var timeParts = map[string]struct {
	method, unit string
	fromZero     bool // CEL counts from 0 where Go counts from 1
}{
	"getFullYear": {method: "Year"}, "getDate": {method: "Day"}, "getDayOfWeek": {method: "Weekday"},
	"getMonth": {method: "Month", fromZero: true}, "getDayOfMonth": {method: "Day", fromZero: true},
	"getDayOfYear": {method: "YearDay", fromZero: true},
	"getHours":     {method: "Hour", unit: "Hour"}, "getMinutes": {method: "Minute", unit: "Minute"},
	"getSeconds": {method: "Second", unit: "Second"}, "getMilliseconds": {method: "Nanosecond", unit: "Millisecond"},
}

// function translates a call by name. Its receiver, if any, is first in args.
func (c *compiler) function(e ast.Expr, name string, args []ast.Expr) value {
	if t, ok := conversions[name]; ok {
		return c.convert(args[0], name, t)
	}
	if _, ok := timeParts[name]; ok {
		return c.timePart(name, args)
	}
	if _, ok := textFunctions[name]; ok {
		return c.textFunction(name, args)
	}
	switch name {
	case "dyn":
		return c.dyn(c.place(args[0]))
	case "type":
		return call(dynType, helper("TypeOf"), c.dyn(c.place(args[0])).code)
	case "size":
		return c.size(c.operand(args[0]))
	case "matches":
		return c.matches(args)
	case "count":
		return c.count(args)
	case "given":
		c.block.reads["prompt"] = true
		return call(boolType, jen.Id("c").Dot("Given"), c.traced(args[0]).code)
	case "vouched":
		return c.vouched(args)
	}
	return c.errorf(e, "function %s() is not supported; write a Go check instead", name)
}

func (c *compiler) stringOperand(e ast.Expr) value { return c.as(c.operand(e), stringType) }

func (c *compiler) textFunction(name string, args []ast.Expr) value {
	fn := textFunctions[name]
	operands := codes(c.each(args[:fn.strings], c.stringOperand))
	if len(args) == fn.strings {
		return call(fn.result, jen.Qual(fn.pkg, fn.name), operands...)
	}
	limit := helper("Count").Call(c.as(c.operand(args[fn.strings]), intType).code)
	return call(fn.result, jen.Qual(fn.pkg, fn.limited), append(operands, limit)...)
}

func (c *compiler) size(v value) value {
	switch v.typ.Kind {
	case model.String:
		return call(intType, jen.Int64(), jen.Qual("unicode/utf8", "RuneCountInString").Call(v.code))
	case model.Bytes, model.Array, model.Map:
		return call(intType, jen.Int64(), jen.Len(v.code))
	}
	return c.try(intType, "Size", c.dyn(v).code)
}

func (c *compiler) matches(args []ast.Expr) value {
	subject := c.stringOperand(args[0])
	pattern, ok := c.operand(args[1]).literal.(string)
	if !ok {
		return c.errorf(args[1], "the pattern of matches() must be a constant; write it as a string literal, or use contains(), startsWith() or endsWith()")
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return c.errorf(args[1], "%v; use RE2 syntax", err)
	}
	compiled := c.hoist("Regexp", call(nil, jen.Qual("regexp", "MustCompile"), gospell.Text(pattern)))
	return call(boolType, compiled.dot("MatchString"), subject.code)
}

func (c *compiler) count(args []ast.Expr) value {
	if c.builtin(args[0]) != runType {
		return c.errorf(args[0], "only run has count(); write run.count('tool_name'), or size() for a list")
	}
	tool := c.stringOperand(args[1])
	if name, ok := tool.literal.(string); ok {
		c.checkTool(args[1], name)
		c.block.reads[countOf+name] = true
	} else {
		c.block.reads["count"] = true
	}
	return call(intType, jen.Id("c").Dot("Count"), tool.code)
}

// traced translates the value of given() or vouched() to its strings.
func (c *compiler) traced(e ast.Expr) value {
	if !yieldsStrings(c.typeOf(e)) {
		return c.errorf(e, "this has type %s, and must be a string, a number or a list of them; select a field, with map() for a list", typeName(c.typeOf(e)))
	}
	return c.strings(c.operand(e))
}

func (c *compiler) vouched(args []ast.Expr) value {
	kind, ok := c.operand(args[1]).literal.(string)
	switch {
	case !ok:
		return c.errorf(args[1], "the kind of vouched() must be a constant; write it as a string literal")
	case kind == "user":
		return c.errorf(args[1], "nothing vouches for the kind user; write given(value)")
	case !c.env.InBase && !slices.Contains(c.env.Kinds, kind):
		return c.errorf(args[1], "no tool vouches for the kind %q or asks about it; %s", kind, diag.Suggest(kind, c.env.Kinds))
	}
	c.block.reads["vouched"] = true
	return call(boolType, jen.Id("c").Dot("Vouched"), c.traced(args[0]).code, jen.Lit(kind))
}

func toDouble(v value) value {
	if f, err := celrt.Number(v.literal); err == nil {
		return constant(f)
	}
	return call(floatType, jen.Float64(), v.code)
}

func (c *compiler) convert(arg ast.Expr, name string, t *model.Type) value {
	v := c.operand(arg)
	_, isText := v.literal.(string)
	switch {
	case v.typ == t:
		return v
	case t == floatType && (v.typ == intType || v.typ == uintType):
		return toDouble(v)
	case t == stringType && v.typ == intType:
		return call(t, jen.Qual("strconv", "FormatInt"), v.code, jen.Lit(10))
	case t == durationType && isText:
		d, err := celrt.Duration(v.literal)
		if err != nil {
			return c.errorf(arg, "%s is not a duration; write one such as '90s' or '1h30m', in units up to hours", text(v.code))
		}
		return constant(d)
	case t == timeType && isText:
		when, err := celrt.Timestamp(v.literal)
		if err != nil {
			return c.errorf(arg, "%s is not a timestamp; write one such as '2030-01-31T09:00:00Z'", text(v.code))
		}
		return c.timestamp(when)
	}
	return c.try(t, gospell.Exported(name), c.dyn(v).code)
}

func (c *compiler) timePart(name string, args []ast.Expr) value {
	part, v := timeParts[name], c.operand(args[0])
	if v.typ != timeType && part.unit != "" && len(args) == 1 {
		return c.try(intType, "Clock", c.dyn(v).code, jen.Qual("time", part.unit))
	}
	v = c.as(v, timeType)
	if len(args) == 1 {
		v = call(timeType, v.dot("UTC"))
	} else {
		place := c.stringOperand(args[1])
		if name, ok := place.literal.(string); ok {
			if _, err := zone.In(time.Time{}, name); err != nil {
				return c.errorf(args[1], "unknown time zone %q; write a name such as 'Europe/Berlin' or an offset such as '-08:00'", name)
			}
		}
		v = c.attempt(timeType, jen.Qual(celrtPath+"/zone", "In").Call(v.code, place.code))
	}
	out := call(intType, jen.Int64(), v.dot(part.method).Call())
	switch {
	case part.fromZero:
		return binary(out, token.SUB, constant(int64(1)), intType)
	case part.unit == "Millisecond":
		return binary(out, token.QUO, constant(int64(time.Millisecond)), intType)
	}
	return out
}
