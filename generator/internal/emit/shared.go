package emit

import (
	"cmp"
	"go/scanner"
	"go/token"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/celgo"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
)

// sharedRules holds, for each tool's compiled form of a top-level rule, the call
// of the function that stands for it. A form that is not here is printed in place.
type sharedRules map[*celgo.Program]jen.Code

// A variant is a top-level rule as it compiles for one or more tools. They differ
// where the arguments that the rule reads have other Go types, or are missing.
type variant struct {
	name  string
	code  jen.Code // the function, after its name
	call  jen.Code // its arguments
	users []*celgo.Program
}

// shareRules prints each variant of each top-level rule once.
func (e *emitter) shareRules() (decls []jen.Code) {
	e.shared = sharedRules{}
	taken := map[string]bool{}
	for _, rule := range e.reg.Rules {
		for _, v := range e.variants(rule) {
			name := gospell.Take(v.name, taken)
			decls = append(decls, jen.Func().Id(name).Add(v.code))
			for _, program := range v.users {
				e.shared[program] = jen.Id(name).Add(v.call)
			}
		}
	}
	return decls
}

// variants returns a rule's variants by name. Of two that want one name, the one
// with more tools comes first, and so keeps it when a tool is added.
func (e *emitter) variants(rule *model.Rule) (all []*variant) {
	byCode := map[string]*variant{}
	for _, t := range e.tools {
		i := slices.IndexFunc(t.Rules, func(r policy.Rule) bool { return r.Rule == rule })
		if i < 0 {
			continue
		}
		v := e.variant(t, t.Rules[i])
		if v == nil {
			continue
		}
		code := printed(jen.Func().Id(v.name).Add(v.code))
		if byCode[code] == nil {
			byCode[code] = v
			all = append(all, v)
		}
		byCode[code].users = append(byCode[code].users, t.Rules[i].Program)
	}
	slices.SortStableFunc(all, func(a, b *variant) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(len(b.users), len(a.users)))
	})
	return all
}

// variant returns a rule as a function that is given the arguments that it reads,
// or nil if it needs a type that is this tool's alone.
func (e *emitter) variant(t *policy.Tool, r policy.Rule) *variant {
	fields, ok := fieldsRead(t.Args, r.Program)
	if !ok {
		return nil
	}
	v := &variant{name: "guardRule" + gospell.Exported(r.ID)}
	params := []jen.Code{callParam()}
	passed := []jen.Code{jen.Id("c")}
	if r.Program.Uses.Params {
		params = append(params, jen.Id("params").Op("*").Id("Params"))
		passed = append(passed, jen.Id("params"))
	}
	var members, values []jen.Code
	for _, f := range fields {
		v.name += variantWord(f)
		params = append(params, jen.Id("arg"+f.GoName).Op("*").Add(gospell.Type(f.Type)))
		passed = append(passed, jen.Op("&").Id("args").Dot(f.GoName))
		members = append(members, jen.Id(f.GoName).Add(gospell.Type(f.Type)))
		values = append(values, jen.Op("*").Id("arg"+f.GoName))
	}
	if len(fields) > 0 {
		withArgs := *r.Program
		withArgs.Body = append([]jen.Code{jen.Id("args").Op(":=").Struct(members...).Values(values...)}, withArgs.Body...)
		r.Program = &withArgs
	}
	if r.Observe == nil && t.Observe != e.reg.Observe || r.Halt == nil && t.Halt != e.reg.Halt {
		v.name += "InOtherMode"
	}
	v.code = jen.Params(params...).Add(decl("Rule")).Block(jen.Return(decl("Rule").Add(e.rule(t, r, "When"))))
	v.call = jen.Call(passed...)
	return v
}

func variantWord(f *model.Field) string {
	if f.Optional {
		return "OnOptional" + f.GoName
	}
	return "On" + f.GoName
}

// fieldsRead returns the fields of args that a program's code names, the map of
// undeclared properties among them. It fails if the code takes args as a whole, or
// a field of a type that has a name.
func fieldsRead(args *model.Type, p *celgo.Program) (fields []*model.Field, ok bool) {
	candidates := slices.Clone(args.Fields)
	if args.Extra != nil {
		candidates = append(candidates, &model.Field{GoName: args.ExtraField, Type: &model.Type{Kind: model.Map, Elem: args.Extra}})
	}
	words := tokens(printed(jen.Func().Id("_").Params().Block(p.Body...)))
	for i, word := range words {
		if word != "args" {
			continue
		}
		at := slices.IndexFunc(candidates, func(f *model.Field) bool { return words[i+1] == "." && words[i+2] == f.GoName })
		if at < 0 || len(candidates[at].Via) > 0 || hasNamedPart(candidates[at].Type) {
			return nil, false
		}
		if !slices.Contains(fields, candidates[at]) {
			fields = append(fields, candidates[at])
		}
	}
	return fields, true
}

func hasNamedPart(t *model.Type) bool {
	for part := range t.Parts() {
		if part.Name != "" || part.Kind == model.Object {
			return true
		}
	}
	return false
}

// tokens splits Go source into its tokens.
func tokens(source string) (words []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	for _, tok, text := s.Scan(); tok != token.EOF; _, tok, text = s.Scan() {
		words = append(words, cmp.Or(text, tok.String()))
	}
	return words
}
