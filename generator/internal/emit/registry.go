package emit

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// registry is the API of the generated package.
func (e *emitter) registry(hash string) []jen.Code {
	decls := []jen.Code{
		e.untypedDirectives(),
		jen.Const().Id("_").Op("=").Add(decl(RuntimeVersion)).Comment("// undefined if the runtime is older than this code"),
		gospell.Comment("guardHash identifies this policy and its schemas in an audit log.").Const().Id("guardHash").Op("=").Lit(hash),
		gospell.Comment("Handlers is what the program implements. The build fails while a method is missing.").
			Type().Id("Handlers").Interface(e.handlers()...),
		gospell.Comment("Tools is the registry of guarded tools. It is made by New, and is safe for\nconcurrent use. The zero Tools refuses every call.").
			Type().Id("Tools").StructFunc(e.fields),
		jen.Type().Id("guardHandle").Op("=").Add(bind("Handle")),
		e.constructor(),
	}
	engine := guard("RegistryOf").Call(jen.Id("t"))
	decls = append(decls,
		gospell.Comment("Begin starts a run, or joins the one in ctx, and returns the context that carries it.").
			Add(method("Begin")).Params(ctxParam(), jen.Id("info").Add(guard("RunInfo"))).Params(jen.Qual("context", "Context"), jen.Op("*").Add(guard("Run"))).
			Block(jen.Return(engine.Clone().Dot("Begin").Call(jen.Id("ctx"), jen.Id("info")))),
		gospell.Comment("Call runs a tool by name. Its arguments and its result are JSON.").
			Add(method("Call")).Params(ctxParam(), jen.Id("name").String(), jen.Id("args").Index().Byte()).Params(jen.Index().Byte(), jen.Error()).
			Block(jen.Return(engine.Clone().Dot("Call").Call(jen.Id("ctx"), jen.Id("name"), jen.Id("args")))),
		gospell.Comment("Close refuses every later call.").
			Add(method("Close")).Params().Error().Block(jen.Return(engine.Clone().Dot("Close").Call())),
	)
	for _, t := range e.reg.Tools {
		if t.Typed() {
			decls = append(decls, wrapper(t))
		}
	}
	return decls
}

func method(name string) *jen.Statement {
	return jen.Func().Params(jen.Id("t").Op("*").Id("Tools")).Id(name)
}

func ctxParam() *jen.Statement { return jen.Id("ctx").Qual("context", "Context") }

// directive tells the analyzer that a tool is declared, where it sees only Go files.
func directive(t *model.Tool) *jen.Statement {
	source, body := "external", ""
	switch {
	case t.Func != nil:
		source, body = "code", " "+t.Func.Object.FullName()
	case t.Source == model.ManifestFirst:
		source, body = "manifest", " Handlers."+t.GoName
	case t.Remote:
		source = "remote"
	}
	return jen.Comment(fmt.Sprintf("//guardgen:declares %s %s%s", source, strconv.Quote(t.Name), body)).Line()
}

// untypedDirectives are those of the registrars, and of the tools that have no
// field in Tools.
func (e *emitter) untypedDirectives() jen.Code {
	s := jen.Null()
	for _, t := range e.reg.Tools {
		if !t.Typed() {
			s.Add(directive(t))
		}
	}
	for _, r := range e.reg.Registrars {
		s.Comment(fmt.Sprintf("//guardgen:registrar %s %d", r.Func.Name, r.NameArg)).Line()
	}
	return s
}

func (e *emitter) handlers() (methods []jen.Code) {
	var checks []string
	for _, t := range e.reg.Tools {
		if name := t.Handler(); name != "" {
			methods = append(methods, describe(name+" is the body of "+t.Name+".", t).Id(name).Add(signature(t)))
		}
		for _, check := range t.Checks {
			if !slices.Contains(checks, check.Method) {
				checks = append(checks, check.Method)
				methods = append(methods, gospell.Comment(check.Method+" is the check "+check.Name+". An error refuses the call, and the model reads its text.").
					Id(check.Method).Params(ctxParam(), jen.Id("args").Add(gospell.Type(t.Args))).Error())
			}
		}
	}
	return methods
}

func describe(first string, t *model.Tool) *jen.Statement {
	return gospell.Comment(first + "\n" + t.Description)
}

func takesArgs(t *model.Tool) bool { return t.Func == nil || t.Func.TakesArgs }

// signature is that of the tool's body, and of its wrapper.
func signature(t *model.Tool) *jen.Statement {
	params := []jen.Code{ctxParam()}
	if takesArgs(t) {
		params = append(params, jen.Id("args").Add(gospell.Type(t.Args)))
	}
	if t.Result == nil {
		return jen.Params(params...).Error()
	}
	return jen.Params(params...).Params(gospell.Type(t.Result), jen.Error())
}

func resultType(t *model.Tool) *jen.Statement {
	if t.Result == nil {
		return jen.Struct()
	}
	return gospell.Type(t.Result)
}

// resultAliases give each result the name ToolResult, where that is not already
// its type's name or some other name in the package.
func (e *emitter) resultAliases() (decls []jen.Code) {
	for _, t := range e.reg.Tools {
		name := t.GoName + "Result"
		if _, taken := e.reg.Declared[name]; !taken && !e.reg.Generated[name] && t.Typed() && t.Func == nil {
			decls = append(decls, gospell.Documented(jen.Type().Id(name).Op("=").Add(gospell.Type(t.Result)), "What "+t.Name+" returns."))
		}
	}
	return decls
}

func typeArgs(t *model.Tool) *jen.Statement { return jen.Types(gospell.Type(t.Args), resultType(t)) }

func field(t *model.Tool) string { return "tool" + t.GoName }

func (e *emitter) fields(g *jen.Group) {
	g.Id("guardHandle")
	for _, t := range e.reg.Tools {
		if t.Typed() {
			// A comment between fields also keeps gofmt from aligning them with each other.
			g.Add(directive(t)).Id(field(t)).Op("*").Add(bind("Tool")).Add(typeArgs(t))
		}
	}
}

func (e *emitter) constructor() jen.Code {
	failed := jen.Return(jen.Nil(), jen.Err())
	return gospell.Comment("New returns the guarded tools. It fails if an option is invalid.").
		Func().Id("New").Params(jen.Id("h").Id("Handlers"), jen.Id("opts").Op("...").Add(guard("Option"))).Params(jen.Op("*").Id("Tools"), jen.Error()).
		BlockFunc(func(g *jen.Group) {
			if len(e.handlers()) > 0 {
				g.If(jen.Id("h").Op("==").Nil()).Block(jen.Return(jen.Nil(),
					jen.Qual("errors", "New").Call(jen.Lit(e.reg.Package+".New: handlers is nil; pass a value that implements Handlers"))))
			}
			g.Id("r").Op(":=").Add(bind("New")).Call(jen.Id("guardPolicy").Call(), jen.Id("opts").Op("..."))
			if e.reg.Params != nil {
				g.List(jen.Id("params"), jen.Err()).Op(":=").Id("guardParams").Call(jen.Id("r"))
				g.If(jen.Err().Op("!=").Nil()).Block(failed)
			}
			g.Id("t").Op(":=").Op("&").Id("Tools").Values()
			for _, t := range e.reg.Tools {
				add := jen.Id(declarer(t)).Call(e.scope(false)...)
				if t.Typed() {
					add = jen.Id("t").Dot(field(t)).Op("=").Add(add)
				}
				g.Add(add)
			}
			if e.reg.Params != nil && len(e.reg.Tools) == 0 {
				g.Id("_").Op("=").Id("params")
			}
			g.List(jen.Id("handle"), jen.Err()).Op(":=").Add(bind("Open")).Call(jen.Id("r"))
			g.If(jen.Err().Op("!=").Nil()).Block(failed)
			g.Id("t").Dot("guardHandle").Op("=").Id("handle")
			g.Return(jen.Id("t"), jen.Nil())
		})
}

// scope is what a tool's declaration is given: as parameters, or as arguments.
func (e *emitter) scope(typed bool) []jen.Code {
	r, h, params := jen.Id("r"), jen.Id("h"), jen.Id("params")
	if typed {
		r.Op("*").Add(guard("Registry"))
		h.Id("Handlers")
		params.Op("*").Id("Params")
	}
	if e.reg.Params == nil {
		return []jen.Code{r, h}
	}
	return []jen.Code{r, h, params}
}

func wrapper(t *model.Tool) jen.Code {
	args := jen.Op("&").Id("args")
	if !takesArgs(t) {
		args = jen.Op("&").Struct().Values()
	}
	call := jen.Id("t").Dot(field(t)).Dot("Call").Call(jen.Id("ctx"), gospell.Text(t.Name), args)
	body := []jen.Code{jen.Return(call)}
	if t.Result == nil {
		body = []jen.Code{jen.List(jen.Id("_"), jen.Err()).Op(":=").Add(call), jen.Return(jen.Err())}
	}
	return describe(t.GoName+" calls "+t.Name+" through the guard.", t).Add(method(t.GoName)).Add(signature(t)).Block(body...)
}
