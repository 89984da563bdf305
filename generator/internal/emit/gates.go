package emit

import (
	"cmp"
	"maps"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/celgo"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
)

// gates prints a tool's expressions and checks, in the order of their stages, as
// functions over the variables c, args and result.
func (e *emitter) gates(t *policy.Tool) (l literal) {
	l.list("Sets", decl("Set"), each(t.Sets, e.setArgument))
	l.list("Rules", decl("Rule"), each(t.Rules, func(r policy.Rule) jen.Code {
		if call := e.shared[r.Program]; call != nil {
			return call
		}
		return e.rule(t, r, "When")
	}))
	l.list("Checks", decl("Check"), each(t.Checks, check))
	l.list("Spends", decl("Spend"), each(t.Spends, func(s policy.Named) jen.Code {
		return e.named(s, "Budget", map[model.Kind]string{model.Int: "Int", model.Float: "Float"}[s.Program.Returns])
	}))
	l.list("Ensures", decl("Ensure"), each(t.Ensures, func(r policy.Rule) jen.Code { return e.rule(t, r, "Holds") }))
	l.list("Vouches", decl("Vouch"), each(t.Vouches, func(v policy.Named) jen.Code { return e.named(v, "Kind", "Values") }))
	return l
}

func callParam() jen.Code { return jen.Id("c").Op("*").Add(bind("Call")) }

func check(c model.Check) jen.Code {
	var l literal
	l.text("Name", c.Name)
	l.set("Func", jen.Func().Params(ctxParam()).Error().Add(oneLine(jen.Return(jen.Id("h").Dot(c.Method).Call(jen.Id("ctx"), jen.Id("*args"))))))
	return jen.Values(l...)
}

func (e *emitter) rule(t *policy.Tool, r policy.Rule, key string) jen.Code {
	var l literal
	l.text("ID", r.ID)
	l.text("Reason", r.Reason)
	l.flag("Ask", r.Ask)
	l.remember(r.Remember)
	l.enforcement(*cmp.Or(r.Observe, &t.Observe), *cmp.Or(r.Halt, &t.Halt))
	return lines(append(l, e.function(key, r.Expr, r.Program)))
}

func (e *emitter) named(n policy.Named, nameKey, key string) jen.Code {
	var l literal
	l.text(nameKey, n.Name)
	return lines(append(l, e.function(key, n.Expr, n.Program)))
}

// function is the field that holds a compiled expression, under its source.
func (e *emitter) function(key string, source model.Expr, p *celgo.Program) jen.Code {
	maps.Copy(e.decls, p.Decls)
	returns := map[model.Kind]jen.Code{model.Bool: jen.Bool(), model.Int: jen.Int64(), model.Float: jen.Float64(), model.Array: jen.Index().String(), model.Any: jen.Any()}
	return gospell.Comment(source.Text).Id(key).Op(":").Func().Params().Params(returns[p.Returns], jen.Error()).Block(p.Body...)
}

func (l *literal) remember(r *model.Remember) {
	if r != nil {
		var fields literal
		fields.strings("Arguments", r.Names())
		l.set("Remember", jen.Op("&").Add(decl("Remember")).Values(fields...))
	}
}
