package emit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/celgo"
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
	l.list("Budgets", guard("Budget"), each(e.reg.Budgets, budget))
	l.strings("URLKinds", e.urlKinds())

	decls := []jen.Code{jen.Func().Id("guardPolicy").Params().Add(guard("Policy")).Block(jen.Return(guard("Policy").Add(lines(l))))}
	keys := orderKeys(e.reg)
	for _, t := range e.tools {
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
		l.set("Enforcement", guard("Enforcement").Values(fields...))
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
	l.set("Per", guard(map[string]string{"run": "PerRun", "principal": "PerPrincipal", "global": "Global"}[b.Per]))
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

// tool prints one tool, with its fields in the order of the stages.
func (e *emitter) tool(t *policy.Tool, keys []string) jen.Code {
	e.codecs.Declare(t.Args)
	marks := &marker{emitter: e, tool: t.Tool}
	marked := marks.arguments(keys)

	var l literal
	l.set("Spec", guard("Spec").Add(lines(spec(t, marks.table))))
	l.set("Decode", e.codecs.Decoder(t.Args))
	l.set("Validate", e.codecs.Validator(t.Args))
	l.set("Encode", e.codecs.Encoder(t.Args))
	if len(marked) > 0 {
		l.set("Marked", jen.Index().Func().Params(jen.Op("*").Add(guard("Values")), jen.Op("*").Add(gospell.Type(t.Args))).Values(marked...))
	}
	argsOnly := jen.Types(gospell.Type(t.Args))
	l.list("Rules", guard("Rule").Add(argsOnly), each(t.Rules, func(r policy.Rule) jen.Code { return e.rule(t, r, "When") }))
	l.list("Checks", guard("Check").Add(argsOnly), each(t.Checks, func(c model.Check) jen.Code {
		return jen.Values(jen.Id("Name").Op(":").Add(gospell.Text(c.Name)), jen.Id("Func").Op(":").Id("h").Dot(c.Method))
	}))
	l.list("Spends", guard("Spend").Add(argsOnly), each(t.Spends, func(s policy.Named) jen.Code {
		return e.named(t, s, "Budget", map[model.Kind]string{model.Int: "Int", model.Float: "Float"}[s.Program.Returns])
	}))
	l.set("Body", body(t.Tool))
	if t.Result != nil {
		e.codecs.Declare(t.Result)
		secrets := marks.resultSecrets()
		if t.Imported || len(t.Ensures) > 0 || len(t.Vouches) > 0 || secrets != nil {
			l.set("DecodeResult", e.codecs.Decoder(t.Result))
		}
		if t.Source != model.External || secrets != nil {
			l.set("EncodeResult", e.codecs.Encoder(t.Result))
		}
		l.set("Secrets", secrets)
	}
	l.list("Ensures", guard("Ensure").Add(typeArgs(t.Tool)), each(t.Ensures, func(r policy.Rule) jen.Code { return e.rule(t, r, "Holds") }))
	l.list("Vouches", guard("Vouch").Add(typeArgs(t.Tool)), each(t.Vouches, func(v policy.Named) jen.Code { return e.named(t, v, "Kind", "Values") }))

	// Bind is called here and not in New, whose frame would otherwise hold every
	// declaration, which takes the compiler quadratic time.
	bind := guard("Bind").Call(jen.Id("r"), guard("Tool").Add(typeArgs(t.Tool)).Add(lines(l)))
	return jen.Func().Id(declarer(t.Tool)).Params(e.scope(true)...).Op("*").Add(guard("Bound")).Add(typeArgs(t.Tool)).Block(jen.Return(bind))
}

func spec(t *policy.Tool, marks []jen.Code) (l literal) {
	l.text("Name", t.Name)
	l.text("Description", t.Description)
	l.set("Effect", guard(gospell.Exported(t.Effect)))
	l.text("Schema", string(schema.JSON(t.Args)))
	l.flag("ReturnsText", t.Result != nil && t.Result.Deref().Kind == model.String)
	l.enforcement(t.Observe, t.Halt)
	l.flag("Stateful", t.Stateful)
	l.flag("ReadsClock", t.ReadsClock)
	l.strings("Roles", t.Roles)
	l.list("Marks", guard("Mark"), marks)
	l.list("After", guard("Order"), each(t.After, order))
	l.list("NotAfter", guard("Order"), each(t.NotAfter, order))
	if t.Egress != "" {
		l.flag("Sends", true)
		l.set("Egress", guard(gospell.Exported(t.Egress)))
	}
	l.number("Calls", t.Limits.Calls)
	l.number("Concurrent", t.Limits.Concurrent)
	l.number("Rate", t.Limits.Rate)
	l.duration("RateWindow", t.Limits.RateWindow)
	l.flag("Approval", t.Approval)
	l.duration("Timeout", t.Limits.Timeout)
	l.flag("Trusted", t.Trusted)
	if t.Secrecy != "" {
		l.set("Secrecy", guard(gospell.Exported(t.Secrecy)))
	}
	return l
}

func order(o model.Order) jen.Code {
	var l literal
	l.text("Tool", o.Tool.Name)
	l.text("Key", o.Key.Name)
	return jen.Values(l...)
}

func (e *emitter) rule(t *policy.Tool, r policy.Rule, key string) jen.Code {
	var l literal
	l.text("ID", r.ID)
	l.text("Reason", r.Reason)
	l.flag("Ask", r.Ask)
	l.enforcement(*cmp.Or(r.Observe, &t.Observe), *cmp.Or(r.Halt, &t.Halt))
	return lines(append(l, e.function(t, key, r.Expr, r.Program)))
}

func (e *emitter) named(t *policy.Tool, n policy.Named, nameKey, key string) jen.Code {
	var l literal
	l.text(nameKey, n.Name)
	return lines(append(l, e.function(t, key, n.Expr, n.Program)))
}

// function is the field that holds a compiled expression, under its source.
func (e *emitter) function(t *policy.Tool, key string, source model.Expr, p *celgo.Program) jen.Code {
	for _, decl := range p.Decls {
		e.decls[fmt.Sprintf("%#v", decl)] = decl
	}
	params := []jen.Code{jen.Id("c").Op("*").Add(guard("Call")), jen.Id("args").Op("*").Add(gospell.Type(t.Args))}
	if key == "Holds" || key == "Values" {
		params = append(params, jen.Id("result").Op("*").Add(resultType(t.Tool)))
	}
	returns := map[model.Kind]jen.Code{model.Bool: jen.Bool(), model.Int: jen.Int64(), model.Float: jen.Float64(), model.Array: jen.Index().String()}
	return gospell.Comment(source.Text).Id(key).Op(":").Func().Params(params...).Params(returns[p.Returns], jen.Error()).Block(p.Body...)
}

// body is the tool's handler, in the shape that the runtime calls.
func body(t *model.Tool) jen.Code {
	var handler *jen.Statement
	switch {
	case t.Handler() != "":
		handler = jen.Id("h").Dot(t.Handler())
	case t.Func != nil:
		handler = jen.Qual(t.Func.Object.Pkg().Path(), t.Func.Object.Name())
	default:
		return nil
	}
	if takesArgs(t) && t.Result != nil {
		return handler
	}
	call := handler.Clone().Call(jen.Id("ctx"))
	if takesArgs(t) {
		call = handler.Clone().Call(jen.Id("ctx"), jen.Id("args"))
	}
	if t.Result == nil {
		call = jen.List(jen.Struct().Values(), call)
	}
	return jen.Func().Params(ctxParam(), jen.Id("args").Add(gospell.Type(t.Args))).Params(resultType(t), jen.Error()).Block(jen.Return(call))
}
