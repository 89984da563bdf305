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
)

// policy is the manifest as Go: what holds for all tools, then each tool.
func (e *emitter) policy() []jen.Code {
	var l literal
	l.text("Name", e.reg.Name)
	l.set("Hash", jen.Id("guardHash"))
	l.enforcement(e.reg.Observe, e.reg.Halt)
	l.number("Calls", e.reg.Limits.Calls)
	l.number("Repeats", e.reg.Limits.Repeats)
	l.number("Denials", e.reg.Limits.Denials)
	l.duration("Timeout", e.reg.Limits.Timeout)
	l.list("Budgets", decl("Budget"), each(e.reg.Budgets, budget))
	l.list("Claims", decl("Claim"), e.claims())
	if m := e.reg.DenialsMode; m != nil {
		l.set("DenialsMode", jen.Op("&").Add(decl("Enforcement")).Add(mode(*m)))
	}
	l.stateful(e.tools)
	l.strings("URLKinds", e.urlKinds())

	decls := []jen.Code{jen.Func().Id("guardPolicy").Params().Add(decl("Policy")).Block(jen.Return(decl("Policy").Add(lines(l))))}
	if e.reg.Params != nil {
		decls = append(decls, e.paramDefaults())
	}
	decls = append(decls, e.shareRules()...)
	keys := orderKeys(e.reg)
	for _, t := range e.tools {
		decls = append(decls, e.tool(t, keys[t.Name]))
	}
	for _, name := range slices.Sorted(maps.Keys(e.decls)) {
		decls = append(decls, e.decls[name])
	}
	return decls
}

// stateful lists the tools that need a run. One tool's policy can put the others
// there, so this is no part of their own declarations.
func (l *literal) stateful(tools []*policy.Tool) {
	var names []jen.Code
	for _, t := range tools {
		if t.Stateful {
			names = append(names, gospell.Text(t.Name))
		}
	}
	if len(names) == len(tools) {
		l.flag("AllStateful", len(tools) > 0)
	} else {
		l.list("Stateful", jen.String(), names)
	}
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

// declarer names the function that holds a tool's policy. The prefixes keep a
// tool with a method apart from one without.
func declarer(t *model.Tool) string {
	if t.Typed() {
		return "guardTool" + t.GoName
	}
	return "guardExternal" + t.GoName
}

// tool prints one tool's policy: its data, then its code.
func (e *emitter) tool(t *policy.Tool, keys []string) jen.Code {
	marks := &marker{emitter: e, tool: t.Tool}
	shape := e.shape(t, marks, keys)
	var gates jen.Code = jen.Nil()
	if l := e.gates(t); len(l) > 0 {
		params := append([]jen.Code{callParam()}, variables(t.Tool)...)
		gates = jen.Func().Params(params...).Add(decl("Gates")).Block(jen.Return(decl("Gates").Add(lines(l))))
	}
	// Add is called here and not in New, whose frame would otherwise hold every
	// declaration, which takes the compiler quadratic time.
	add := bind("Add").Call(jen.Id("r"), jen.Id("h"), shape, decl("Tool").Add(spec(t, marks.table).compact()), gates)
	return jen.Func().Id(declarer(t.Tool)).Params(e.scope(true)...).Op("*").Add(bind("Tool")).Add(typeArgs(t.Tool)).Block(jen.Return(add))
}

func spec(t *policy.Tool, marks []jen.Code) (l literal) {
	l.text("Name", t.Name)
	l.text("Effect", t.Effect)
	l.strings("Tags", t.Tags)
	l.enforcement(t.Observe, t.Halt)
	l.flag("ReadsClock", t.ReadsClock)
	l.strings("Roles", t.Roles)
	l.list("Marks", decl("Mark"), marks)
	l.list("After", decl("Order"), each(t.After, order))
	l.list("NotAfter", decl("Order"), each(t.NotAfter, order))
	l.text("Egress", t.Egress)
	l.number("Calls", t.Limits.Calls)
	l.number("Concurrent", t.Limits.Concurrent)
	l.number("Rate", t.Limits.Rate)
	l.duration("RateWindow", t.Limits.RateWindow)
	l.flag("Approval", t.AlwaysAsks())
	l.remember(t.Remember)
	l.duration("Timeout", t.Limits.Timeout)
	l.flag("Trusted", t.Trusted)
	l.text("Secrecy", t.Secrecy)
	l.layers(t.Tool)
	l.redact(t.Redact)
	l.number("ResultSize", t.Limits.Result)
	return l
}

func order(o model.Order) jen.Code {
	var l literal
	l.text("Tool", o.Tool.Name)
	l.strings("Or", o.Tools()[1:])
	l.text("Key", o.Key.Name)
	return jen.Values(l...)
}
