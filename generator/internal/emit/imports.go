package emit

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// locals are the variables in whose scope generated code names a user's package.
var locals = []string{"args", "c", "ctx", "decoded", "err", "f", "h", "o", "opts", "p", "params", "r", "result", "t", "v", "vs", "w"}

// userPackages returns the names of the packages that code-first tools use.
func userPackages(reg *model.Registry) map[string]string {
	names := map[string]string{}
	note := func(pkg *types.Package) string {
		names[pkg.Path()] = pkg.Name()
		return ""
	}
	for _, t := range reg.Tools {
		if t.Func == nil {
			continue
		}
		note(t.Func.Object.Pkg())
		for _, root := range []*model.Type{t.Args, t.Result} {
			for part := range root.Parts() {
				if part.Go != nil {
					types.TypeString(part.Go, note)
				}
			}
		}
	}
	return names
}

func (e *emitter) nameImports(f *jen.File) {
	for _, name := range []string{"guard", "bind", "decl", "codec", "celrt", "confine", "shell"} {
		f.ImportName(gospell.Runtime+"/"+name, name)
	}
	for importPath, name := range e.imports {
		switch {
		case slices.Contains(locals, name):
			f.ImportAlias(importPath, name+"pkg")
		case name == path.Base(importPath):
			f.ImportName(importPath, name)
		default:
			f.ImportAlias(importPath, name)
		}
	}
}

// groupImports sets the standard library's imports apart, as goimports does.
func groupImports(text []byte) ([]byte, error) {
	head, rest, found := bytes.Cut(text, []byte("\nimport (\n"))
	if !found {
		return text, nil
	}
	block, tail, _ := bytes.Cut(rest, []byte(")\n"))
	var standard, others []byte
	for line := range bytes.Lines(block) {
		_, importPath, _ := strings.Cut(string(line), `"`)
		if first, _, _ := strings.Cut(importPath, "/"); strings.Contains(first, ".") {
			others = append(others, line...)
		} else {
			standard = append(standard, line...)
		}
	}
	if len(standard) > 0 && len(others) > 0 {
		standard = append(standard, '\n')
	}
	return slices.Concat(head, []byte("\nimport (\n"), standard, others, []byte(")\n"), tail), nil
}

// avoidNames renames each import whose name the user has declared in the package.
func avoidNames(text []byte, declared map[string]diag.Pos) ([]byte, error) {
	clashes := func(f *ast.File) map[string]*ast.ImportSpec {
		found := map[string]*ast.ImportSpec{}
		for _, spec := range f.Imports {
			importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			name := path.Base(importPath)
			if spec.Name != nil {
				name = spec.Name.Name
			}
			if _, taken := declared[name]; taken {
				found[name] = spec
			}
		}
		return found
	}
	fset := token.NewFileSet()
	f, err := parser.ParseFile(fset, "", text, parser.ImportsOnly)
	if err != nil || len(clashes(f)) == 0 {
		return text, err
	}
	f, err = parser.ParseFile(fset, "", text, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	const suffix = "pkg"
	renamed := clashes(f)
	for name, spec := range renamed {
		spec.Name = &ast.Ident{NamePos: spec.Path.Pos(), Name: name + suffix}
	}
	for n := range ast.Preorder(f) {
		if sel, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := sel.X.(*ast.Ident); ok && id.Obj == nil && renamed[id.Name] != nil {
				id.Name += suffix
			}
		}
	}
	var out bytes.Buffer
	err = format.Node(&out, fset, f)
	return out.Bytes(), err
}
