package proof

import (
	_ "embed"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"
)

//go:embed models.txt
var modelSource string

// models holds the code that a run follows in place of some generic functions
// of the standard library, which it has no source for.
var models = sync.OnceValue(func() *ssa.Package {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "models.txt", modelSource, parser.SkipObjectResolution)
	if err != nil {
		panic(err)
	}
	pkg, _, err := ssautil.BuildPackage(&types.Config{}, fset, types.NewPackage("models", "models"), []*ast.File{file}, 0)
	if err != nil {
		panic(err)
	}
	return pkg
})

func isModel(fn *ssa.Function) bool { return fn != nil && fn.Pkg == models() }

// isElement reports whether t is the type that stands for any in the models.
func isElement(t types.Type) bool { return t == models().Type("T").Type() }

// callModel runs the model of a standard function, if it has one and the call
// may concern the subject. It reports whether it did.
func (r *run) callModel(s *state, c call, fn *types.Func, result ssa.Value) bool {
	if fn.Pkg() == nil || fn.Signature().Recv() != nil {
		return false
	}
	model := models().Func(fn.Pkg().Path() + fn.Name())
	concerns := func(arg value) bool {
		return s.reaches(arg) || arg.kind == function && (isModel(arg.fn) || r.needed[arg.fn])
	}
	if model == nil || !r.Mentions(c.site.Common().Signature()) && !slices.ContainsFunc(c.args, concerns) {
		return false
	}
	c.callee = value{kind: function, fn: model}
	r.push(s, c, result)
	r.work = append(r.work, s)
	return true
}

// sorts lists the functions that put their first argument in another order.
var sorts = []string{
	"sort.Strings", "sort.Ints", "sort.Slice", "sort.SliceStable",
	"slices.Sort", "slices.SortFunc", "slices.SortStableFunc", "slices.Reverse",
}

// sort forgets the order of a list, and reports whether the list is followed.
func (r *run) sort(s *state, c call) bool {
	list := c.args[0]
	if list.kind == box {
		list = list.parts[0]
	}
	o, ok := s.list(list)
	if !ok || list.kind != pointer {
		return false
	}
	s.heap[list.id] = r.opened(s, o)
	r.handOver(s, Keeps, tuple(c.args[1:]...))
	return true
}
