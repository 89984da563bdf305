package emit

import (
	"cmp"
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/celgo"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
)

// stages prints a tool's code in the order of the stages, as functions over the
// variables c, args and result.
func (e *emitter) stages(t *policy.Tool, marks *marker, keys []string) (l literal) {
	l.set("Decode", reading(e.codecs.Decoder(t.Args), "args"))
	if validate := e.codecs.Validator(t.Args); validate != nil {
		l.set("Validate", jen.Func().Params(jen.Id("decoded").Bool()).Error().Add(oneLine(jen.Return(jen.Add(validate).Call(jen.Id("args"), jen.Id("decoded"))))))
	}
	l.set("Encode", writing(e.codecs.Encoder(t.Args), "args"))
	l.set("Collect", collecting(marks.arguments(keys)))
	l.list("Rules", decl("Rule"), each(t.Rules, func(r policy.Rule) jen.Code { return e.rule(t, r, "When") }))
	l.list("Checks", decl("Check"), each(t.Checks, check))
	l.list("Spends", decl("Spend"), each(t.Spends, func(s policy.Named) jen.Code {
		return e.named(s, "Budget", map[model.Kind]string{model.Int: "Int", model.Float: "Float"}[s.Program.Returns])
	}))
	l.set("Body", body(t.Tool))
	var secrets []jen.Code
	if t.Result != nil {
		e.codecs.Declare(t.Result)
		secrets = marks.resultSecrets()
		if t.Imported || len(t.Ensures) > 0 || len(t.Vouches) > 0 || secrets != nil {
			l.set("DecodeResult", reading(e.codecs.Decoder(t.Result), "result"))
		}
		if t.Source != model.External || secrets != nil {
			l.set("EncodeResult", writing(e.codecs.Encoder(t.Result), "result"))
		}
	}
	l.list("Ensures", decl("Ensure"), each(t.Ensures, func(r policy.Rule) jen.Code { return e.rule(t, r, "Holds") }))
	l.set("Secrets", collecting(secrets))
	l.list("Vouches", decl("Vouch"), each(t.Vouches, func(v policy.Named) jen.Code { return e.named(v, "Kind", "Values") }))
	return l
}

// oneLine prints a function's body on the line of its signature.
func oneLine(statement jen.Code) *jen.Statement { return jen.Op("{").Add(statement).Op("}") }

func reading(decoder jen.Code, variable string) jen.Code {
	return jen.Func().Params(jen.Id("r").Op("*").Qual(codecPkg, "Reader")).Add(oneLine(jen.Add(decoder).Call(jen.Id("r"), jen.Id(variable))))
}

func writing(encoder jen.Code, variable string) jen.Code {
	return jen.Func().Params(jen.Id("w").Op("*").Qual(codecPkg, "Writer")).Add(oneLine(jen.Add(encoder).Call(jen.Id("w"), jen.Id(variable))))
}

// collecting prints a function of statements that add to vs, or nil for none.
func collecting(statements []jen.Code) jen.Code {
	signature := jen.Func().Params(valuesParam())
	switch len(statements) {
	case 0:
		return nil
	case 1:
		return signature.Add(oneLine(statements[0]))
	}
	return signature.Block(statements...)
}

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
	for _, d := range p.Decls {
		e.decls[fmt.Sprintf("%#v", d)] = d
	}
	returns := map[model.Kind]jen.Code{model.Bool: jen.Bool(), model.Int: jen.Int64(), model.Float: jen.Float64(), model.Array: jen.Index().String()}
	return gospell.Comment(source.Text).Id(key).Op(":").Func().Params().Params(returns[p.Returns], jen.Error()).Block(p.Body...)
}

func plainFunction(t *model.Tool) *jen.Statement {
	return jen.Qual(t.Func.Object.Pkg().Path(), t.Func.Object.Name())
}

// body calls the tool's handler. It is nil for an external tool.
func body(t *model.Tool) jen.Code {
	var call *jen.Statement
	switch {
	case t.Handler() != "":
		call = jen.Id("h").Dot(t.Handler())
	case t.Func != nil:
		call = plainFunction(t)
	default:
		return nil
	}
	if takesArgs(t) {
		call.Call(jen.Id("ctx"), jen.Id("*args"))
	} else {
		call.Call(jen.Id("ctx"))
	}
	if t.Result == nil {
		return jen.Func().Params(ctxParam()).Error().Add(oneLine(jen.Return(call)))
	}
	return jen.Func().Params(ctxParam()).Params(jen.Err().Error()).Block(jen.List(jen.Id("*result"), jen.Err()).Op("=").Add(call), jen.Return(jen.Err()))
}
