package emit

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// shape queues the function that says what a tool is, whatever its policy, and
// returns its name. The function's code is over the variables args and result.
func (e *emitter) shape(t *policy.Tool, marks *marker, keys []string) jen.Code {
	var l literal
	l.text("Description", t.Description)
	l.text("Schema", string(schema.JSON(t.ShownArgs())))
	l.flag("ReturnsText", t.Result != nil && t.Result.Deref().Kind == model.String)
	l.flag("SharesArgs", sharesArgs(t))
	l = append(l, e.argumentCodec(t.Tool)...)
	l.set("Collect", collecting(marks.arguments(keys)))
	l.set("Body", body(t.Tool))
	if t.Result != nil {
		l = append(l, e.resultCodec(t, marks.resultSecrets())...)
	}

	name := "guardShapeOf" + strings.TrimPrefix(declarer(t.Tool), "guard")
	params := append([]jen.Code{jen.Id("h").Id("Handlers")}, variables(t.Tool)...)
	e.codecs.Add(t.GoName, jen.Func().Id(name).Params(params...).Add(decl("Shape")).Block(jen.Return(decl("Shape").Add(lines(l)))))
	if t.Func != nil && t.Handler() == "" {
		// A call alone would still compile after some changes, as of a type to any.
		e.codecs.Add(t.GoName, jen.Var().Id("_").Func().Add(signature(t.Tool)).Op("=").Add(plainFunction(t.Tool)))
	}
	return jen.Id(name)
}

// variables are the parameters args and result.
func variables(t *model.Tool) []jen.Code {
	return []jen.Code{jen.Id("args").Op("*").Add(gospell.Type(t.Args)), jen.Id("result").Op("*").Add(resultType(t))}
}

func (e *emitter) argumentCodec(t *model.Tool) (l literal) {
	e.codecs.Declare(t.Args)
	if fields := e.codecs.Fields(t.Args); fields != nil {
		l.set("Fields", jen.Func().Params(jen.Id("f").Op("*").Qual(codecPkg, "Fields")).Add(oneLine(jen.Add(fields).Call(jen.Id("f"), jen.Id("args")))))
		return l
	}
	place := t.GoName + "Args"
	l.set("Decode", reading(e.codecs.Decoder(t.Args, place), "args"))
	if validate := e.codecs.Validator(t.Args, place); validate != nil {
		l.set("Validate", jen.Func().Params(jen.Id("decoded").Bool()).Error().Add(oneLine(jen.Return(jen.Add(validate).Call(jen.Id("args"), jen.Id("decoded"))))))
	}
	l.set("Encode", writing(e.codecs.Encoder(t.Args, place), "args"))
	return l
}

func (e *emitter) resultCodec(t *policy.Tool, secrets []jen.Code) (l literal) {
	e.codecs.Declare(t.Result)
	place := t.GoName + "Result"
	editsTyped := t.Typed() && (len(t.Redact) > 0 || t.Limits.Result > 0)
	if t.Imported || editsTyped || len(t.Ensures) > 0 || len(t.Vouches) > 0 || secrets != nil {
		l.set("DecodeResult", reading(e.codecs.Decoder(t.Result, place), "result"))
	}
	if t.Source != model.External || secrets != nil {
		l.set("EncodeResult", writing(e.codecs.Encoder(t.Result, place), "result"))
	}
	l.set("Secrets", collecting(secrets))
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
