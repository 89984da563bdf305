package goscan

import (
	"go/types"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
)

const wanted = "write func(context.Context[, Args]) ([Result,] error)"

// tool builds the tool of one directive, or reports why not and returns nil.
func (s *scanner) tool(pkgPath string, d directive) *model.Tool {
	fn, ok := s.loader.info.Defs[d.decl.Name].(*types.Func)
	if !s.loader.sound(d.decl.Type) {
		return nil
	}
	if !ok {
		s.loader.unresolved(place{d.pos, d.decl.Name.Name})
		return nil
	}
	if !s.signature(pkgPath, fn) {
		return nil
	}
	params := fn.Signature().Params()
	results := fn.Signature().Results()
	tool := &model.Tool{
		Name: d.name, GoName: d.goName, Pos: d.pos, Effect: d.effect, Source: model.CodeFirst,
		Description: strings.TrimSpace(d.decl.Doc.Text()),
		Args:        &model.Type{Kind: model.Object, Pos: d.pos},
		Func:        &model.Func{Object: fn, TakesArgs: params.Len() == 2},
	}
	if results.Len() == 2 {
		tool.Result = s.convert(results.At(0).Type(), place{s.at(d.decl.Type.Results.List[0].Type.Pos()), "the result of " + fn.Name()})
	}
	if !tool.Func.TakesArgs {
		return tool
	}
	args, list := params.At(1).Type(), d.decl.Type.Params.List
	where := place{s.at(list[len(list)-1].Type.Pos()), "the arguments of " + fn.Name()}
	object := args
	if pointer, ok := args.Underlying().(*types.Pointer); ok {
		object = pointer.Elem()
	}
	tool.Args = s.convert(args, where)
	if _, ok := object.Underlying().(*types.Struct); !ok {
		s.diags.Errorf(where.pos, "%s are a %s, and a tool takes a JSON object; use a struct with one field for each argument", where.what, s.spell(args))
		return nil
	}
	if kind := tool.Args.Deref().Kind; kind == model.Custom || kind == model.Time {
		s.diags.Errorf(where.pos, "%s have JSON or text methods of their own, which hide their fields from the schema and from policy; use a plain struct, and keep such methods on the types of its fields", where.what)
		return nil
	}
	return tool
}

// signature reports whether generated code can call fn as a tool.
func (s *scanner) signature(pkgPath string, fn *types.Func) bool {
	sig, pos, ok := fn.Signature(), s.at(fn.Pos()), true
	fail := func(problem string) {
		s.diags.Errorf(pos, "tool function %s %s", fn.Name(), problem)
		ok = false
	}
	params, results := sig.Params(), sig.Results()
	for v := range params.Variables() {
		if isInvalid(v.Type()) {
			s.loader.unresolved(place{s.at(v.Pos()), "a parameter of " + fn.Name()})
			return false
		}
	}
	switch {
	case sig.TypeParams().Len() > 0 || sig.RecvTypeParams().Len() > 0:
		fail("is generic; put the directive on a function that calls it with concrete types")
	case fn.Name() == "_":
		fail("cannot be called; give it a name")
	case pkgPath != s.importPath && !fn.Exported():
		fail("is in another package than the generated code; export it")
	}
	switch {
	case params.Len() == 0 || !isNamed(params.At(0).Type(), "context", "Context"):
		fail("does not take a context.Context first; " + wanted)
	case params.Len() > 2 || sig.Variadic():
		fail("takes more than a context and one struct of arguments; " + wanted)
	}
	if n := results.Len(); n == 0 || n > 2 || !types.Identical(results.At(n-1).Type(), types.Universe.Lookup("error").Type()) {
		fail("does not return an error, or a result and an error; " + wanted)
	}
	return ok
}

func isNamed(t types.Type, pkg, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == pkg
}

func isInvalid(t types.Type) bool { return t.Underlying() == types.Typ[types.Invalid] }

// spell writes a type for a message.
func (s *scanner) spell(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg.Path() == s.importPath {
			return ""
		}
		return pkg.Name()
	})
}
