package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
)

// paramSet queues the function that builds Params from defaults and options.
func (e *emitter) paramSet() {
	params := e.reg.Params
	if params == nil {
		return
	}
	e.codecs.Declare(params)
	var set literal
	var required []string
	for _, f := range params.Fields {
		if f.Default == nil && !f.Optional {
			required = append(required, f.Name)
		}
	}
	set.strings("Required", required)
	set.set("Decode", e.codecs.Decoder(params, ""))
	set.set("Validate", e.codecs.Validator(params, ""))
	set.set("Encode", e.codecs.Encoder(params, ""))
	e.codecs.Add("Params", jen.Func().Id("guardParams").Params(jen.Id("r").Op("*").Add(guard("Registry"))).Params(jen.Op("*").Id("Params"), jen.Error()).Block(
		jen.Id("p").Op(":=").Id("guardParamDefaults").Call(),
		jen.Return(jen.Id("p"), bind("ParamSet").Types(jen.Id("Params")).Add(lines(set)).Dot("Load").Call(jen.Id("r"), jen.Id("p"))),
	))
}

// paramDefaults is the function that returns the params as the manifest sets them.
func (e *emitter) paramDefaults() jen.Code {
	var defaults literal
	for _, f := range e.reg.Params.Fields {
		if f.Default != nil && !f.Optional {
			defaults.set(f.GoName, e.codecs.Literal(f.Type, f.Default))
		}
	}
	return jen.Func().Id("guardParamDefaults").Params().Op("*").Id("Params").Block(jen.Return(jen.Op("&").Id("Params").Add(lines(defaults))))
}

// paramOptions are the typed options of New, one for each param.
func (e *emitter) paramOptions() (decls []jen.Code) {
	if e.reg.Params == nil {
		return nil
	}
	for _, f := range e.reg.Params.Fields {
		name, doc := "With"+f.GoName, " New fails without it."
		if f.Default != nil {
			doc = " Its default is " + string(f.Default) + "."
		} else if f.Optional {
			doc = ""
		}
		set := jen.Func().Params(jen.Id("p").Op("*").Id("Params")).Block(jen.Id("p").Dot(f.GoName).Op("=").Id("v"))
		decls = append(decls, gospell.Comment(name+" sets the param "+f.Name+"."+doc+"\n\n"+f.Doc).
			Func().Id(name).Params(jen.Id("v").Add(gospell.Type(f.Type))).Add(guard("Option")).
			Block(jen.Return(bind("Param").Call(gospell.Text(f.Name), set))))
	}
	return decls
}
