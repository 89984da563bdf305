package build

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/emit"
	"github.com/guardgen/guardgen/generator/internal/goscan"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// typeCheck reports why the generated files would not compile. Mistakes in the
// user's own files do not count, since the new output may be what mends them.
func typeCheck(reg *model.Registry, files map[string][]byte, deps *imports, diags *diag.List) error {
	fset := token.NewFileSet()
	var generated []*ast.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		f, err := parser.ParseFile(fset, filepath.Join(reg.Dir, name), files[name], parser.SkipObjectResolution)
		if err != nil {
			return fmt.Errorf("the generated code does not parse, which is a bug in guardgen: %w", err)
		}
		checkDeclared(f, reg.Declared, diags)
		generated = append(generated, f)
	}
	if diags.Failed() {
		return nil
	}
	all := slices.Clone(generated)
	if slices.ContainsFunc(reg.Tools, func(t *model.Tool) bool { return t.Func != nil && t.Func.Object.Pkg().Path() == reg.ImportPath }) {
		for _, path := range reg.Files {
			if f, err := parser.ParseFile(fset, path, nil, parser.SkipObjectResolution); err == nil {
				all = append(all, withoutBodies(f))
			}
		}
	}
	loaded := deps.load(importsOf(all)...)
	if runtime := loaded[gospell.Runtime+"/decl"]; runtime != nil && runtime.Scope().Lookup(emit.RuntimeVersion) == nil {
		return errors.New("this module's guardgen runtime does not fit this generator; " + whichToUpgrade(runtime))
	}
	manifest := diag.Pos{File: cmp.Or(reg.Manifest, reg.Dir)}
	if missing := slices.DeleteFunc(importsOf(generated), func(path string) bool { return loaded[path] != nil }); len(missing) > 0 {
		// With a go.mod that needs updating nothing loads, but the standard library is not to blame.
		if foreign := slices.DeleteFunc(slices.Clone(missing), func(path string) bool { return !strings.Contains(path, ".") }); len(foreign) > 0 {
			missing = foreign
		}
		fix := "run go mod tidy"
		if module := path.Dir(gospell.Runtime); slices.Contains(missing, gospell.Runtime+"/guard") {
			fix += fmt.Sprintf(", and if go.mod lacks guardgen, first go mod edit -require=%s@v0.0.0 -replace=%[1]s=CLONE", module)
		}
		diags.Warnf(manifest, "the generated code was not type-checked, since %s does not load here; %s", missing[len(missing)-1], fix)
		return nil
	}

	var problems []string
	config := types.Config{
		FakeImportC: true,
		Importer:    importer(loaded),
		Error: func(err error) {
			if problem, ok := errors.AsType[types.Error](err); ok && files[filepath.Base(fset.File(problem.Pos).Name())] != nil {
				problems = append(problems, err.Error())
			}
		},
	}
	_, _ = config.Check(reg.ImportPath, fset, all, nil) // Error has seen each one
	if len(problems) > 0 {
		return fmt.Errorf("the generated code would not compile against this module's packages, so nothing was written:\n%s\n"+
			"Use the same version of guardgen as go.mod does, and a supported version of each adapter's framework",
			strings.Join(problems[:min(len(problems), 10)], "\n"))
	}
	return nil
}

func whichToUpgrade(runtime *types.Package) string {
	stem := strings.TrimRight(emit.RuntimeVersion, "0123456789")
	own, _ := strconv.Atoi(emit.RuntimeVersion[len(stem):]) // it ends in a number
	for _, name := range runtime.Scope().Names() {
		if version, err := strconv.Atoi(strings.TrimPrefix(name, stem)); err == nil && version > own {
			return "upgrade the guardgen command"
		}
	}
	return "upgrade github.com/guardgen/guardgen in go.mod"
}

// checkDeclared reports the user's declarations whose names a file needs.
func checkDeclared(f *ast.File, declared map[string]diag.Pos, diags *diag.List) {
	for _, name := range goscan.Declarations(f) {
		if pos, taken := declared[name.Name]; taken {
			diags.Errorf(pos, "the generated code also declares %s; rename this one, or move the manifest to a package of its own", name.Name)
		}
	}
}

func withoutBodies(f *ast.File) *ast.File {
	for _, decl := range f.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
			fn.Body.List = nil
		}
	}
	return f
}

func importsOf(files []*ast.File) []string {
	paths := map[string]bool{}
	for _, f := range files {
		for _, spec := range f.Imports {
			if path, err := strconv.Unquote(spec.Path.Value); err == nil && path != "C" {
				paths[path] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

type importer map[string]*types.Package

func (loaded importer) Import(path string) (*types.Package, error) {
	if pkg := loaded[path]; pkg != nil {
		return pkg, nil
	}
	return nil, errors.New("it does not load")
}
