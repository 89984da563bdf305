package emit

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// policy is the manifest as Go: what holds for all tools, then each tool.
func (e *emitter) policy() []jen.Code {
	var l literal
	l.text("Name", e.reg.Package)
	l.set("Hash", jen.Id("guardHash"))
	l.enforcement(e.reg.Observe, e.reg.Halt)
	l.number("Calls", e.reg.Limits.Calls)
	l.number("Repeats", e.reg.Limits.Repeats)
	l.number("Denials", e.reg.Limits.Denials)
	l.duration("Timeout", e.reg.Limits.Timeout)
	l.list("Budgets", decl("Budget"), each(e.reg.Budgets, budget))
	l.strings("URLKinds", e.urlKinds())

	decls := []jen.Code{jen.Func().Id("guardPolicy").Params().Add(decl("Policy")).Block(jen.Return(decl("Policy").Add(lines(l))))}
	keys := orderKeys(e.reg)
	for _, t := range e.tools {
		if t.Func != nil && t.Handler() == "" {
			// A call alone would still compile after some changes, as of a type to any.
			decls = append(decls, jen.Var().Id("_").Func().Add(signature(t.Tool)).Op("=").Add(plainFunction(t.Tool)))
		}
		decls = append(decls, e.tool(t, keys[t.Name]))
	}
	for _, text := range slices.Sorted(maps.Keys(e.decls)) {
		decls = append(decls, e.decls[text])
	}
	return decls
}

func each[T any](items []T, code func(T) jen.Code) (all []jen.Code) {
	for _, item := range items {
		all = append(all, code(item))
	}
	return all
}

func (l *literal) enforcement(observe, halt bool) {
	var fields literal
	fields.flag("Observe", observe)
	fields.flag("Halt", halt)
	if len(fields) > 0 {
		l.set("Enforcement", decl("Enforcement").Values(fields...))
	}
}

func (l *literal) duration(name string, d time.Duration) {
	units := []time.Duration{time.Hour, time.Minute, time.Second, time.Millisecond, time.Nanosecond}
	for i, unit := range []string{"Hour", "Minute", "Second", "Millisecond", "Nanosecond"} {
		if d != 0 && d%units[i] == 0 {
			l.set(name, jen.Op(fmt.Sprint(int64(d/units[i]))).Op("*").Qual("time", unit))
			return
		}
	}
}

func budget(b *model.Budget) jen.Code {
	var l literal
	l.text("Name", b.Name)
	l.text("Max", b.Max)
	l.text("MaxShare", b.MaxShare)
	l.text("Per", b.Per)
	l.duration("Window", b.Window)
	return jen.Values(l...)
}

func (e *emitter) urlKinds() []string {
	kinds := map[string]bool{}
	for _, t := range e.reg.Tools {
		for part := range t.Args.Parts() {
			if part.Links != "" {
				kinds[part.Links] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(kinds))
}

// declarer names the function that declares a tool. The prefixes keep a tool
// with a method apart from one without.
func declarer(t *model.Tool) string {
	if t.Typed() {
		return "guardTool" + t.GoName
	}
	return "guardExternal" + t.GoName
}

// tool prints one tool: its data, then its code.
func (e *emitter) tool(t *policy.Tool, keys []string) jen.Code {
	e.codecs.Declare(t.Args)
	marks := &marker{emitter: e, tool: t.Tool}
	stages := jen.Func().
		Params(jen.Id("c").Op("*").Add(guard("Call")), jen.Id("args").Op("*").Add(gospell.Type(t.Args)), jen.Id("result").Op("*").Add(resultType(t.Tool))).
		Add(decl("Stages")).Block(jen.Return(decl("Stages").Add(lines(e.stages(t, marks, keys)))))

	// Bind is called here and not in New, whose frame would otherwise hold every
	// declaration, which takes the compiler quadratic time.
	bind := guard("Bind").Call(jen.Id("r"), decl("Tool").Add(lines(spec(t, marks.table))), stages)
	return jen.Func().Id(declarer(t.Tool)).Params(e.scope(true)...).Op("*").Add(guard("Bound")).Add(typeArgs(t.Tool)).Block(jen.Return(bind))
}

func spec(t *policy.Tool, marks []jen.Code) (l literal) {
	l.text("Name", t.Name)
	l.text("Description", t.Description)
	l.text("Effect", t.Effect)
	l.text("Schema", string(schema.JSON(t.Args)))
	l.flag("ReturnsText", t.Result != nil && t.Result.Deref().Kind == model.String)
	l.enforcement(t.Observe, t.Halt)
	l.flag("Stateful", t.Stateful)
	l.flag("ReadsClock", t.ReadsClock)
	l.flag("SharesArgs", sharesArgs(t))
	l.strings("Roles", t.Roles)
	l.list("Marks", decl("Mark"), marks)
	l.list("After", decl("Order"), each(t.After, order))
	l.list("NotAfter", decl("Order"), each(t.NotAfter, order))
	l.text("Egress", t.Egress)
	l.number("Calls", t.Limits.Calls)
	l.number("Concurrent", t.Limits.Concurrent)
	l.number("Rate", t.Limits.Rate)
	l.duration("RateWindow", t.Limits.RateWindow)
	l.flag("Approval", t.Approval)
	l.duration("Timeout", t.Limits.Timeout)
	l.flag("Trusted", t.Trusted)
	l.text("Secrecy", t.Secrecy)
	return l
}

// sharesArgs reports whether the tool has a body, whose arguments hold more
// than plain values.
func sharesArgs(t *policy.Tool) bool {
	for part := range t.Args.Parts() {
		byValue := schema.Scalar(part) || part.Kind == model.Time || part.Kind == model.Object && part.Extra == nil &&
			!slices.ContainsFunc(part.Fields, func(f *model.Field) bool { return len(f.Via) > 0 })
		if !byValue {
			return t.Func != nil || t.Handler() != ""
		}
	}
	return false
}

func order(o model.Order) jen.Code {
	var l literal
	l.text("Tool", o.Tool.Name)
	l.text("Key", o.Key.Name)
	return jen.Values(l...)
}
