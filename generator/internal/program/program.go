// Package program loads the user's code for a survey, and accounts for the Go
// files that were left out.
package program

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/survey"
)

// A Program is the packages that some patterns match, together with those that
// they import from the same modules.
type Program struct {
	Fset     *token.FileSet
	Packages []*packages.Package
	// Libraries are the packages from other modules that hold generated code.
	Libraries []*survey.Registry
	Scope     *Scope

	// followed are the packages from other modules that deal with tools.
	followed []*packages.Package
}

// A LoadError lists why code does not compile.
type LoadError struct {
	Problems []packages.Error
}

func (e *LoadError) Error() string {
	const most = 20
	lines := []string{"the code does not load, so nothing was checked:"}
	for _, problem := range e.Problems[:min(len(e.Problems), most)] {
		if problem.Pos == "" || problem.Pos == "-" {
			lines = append(lines, problem.Msg)
		} else {
			lines = append(lines, Relative(problem.Pos)+": "+problem.Msg)
		}
	}
	if len(e.Problems) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(e.Problems)-most))
	}
	return strings.Join(lines, "\n")
}

// Load type-checks the packages of a scope. Their other imports come from the
// compiler's export data. Tests are not loaded.
func Load(scope *Scope) (*Program, error) {
	config := &packages.Config{
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedCompiledGoFiles | packages.NeedImports |
			packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo | packages.NeedTypesSizes | packages.NeedModule,
		Dir:        scope.Dir,
		Fset:       token.NewFileSet(),
		BuildFlags: []string{"-buildvcs=false"},
		ParseFile: func(fset *token.FileSet, name string, text []byte) (*ast.File, error) {
			return parser.ParseFile(fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
		},
	}
	if len(scope.Tags) > 0 {
		config.BuildFlags = append(config.BuildFlags, "-tags="+strings.Join(scope.Tags, ","))
	}
	roots, err := packages.Load(config, scope.Patterns...)
	if err != nil {
		return nil, err
	}
	libraries := toolLibraries(roots)
	if more := append(ownImports(roots), libraries...); len(more) > 0 {
		roots, err = packages.Load(config, slices.Concat(scope.Patterns, more)...)
		if err != nil {
			return nil, err
		}
	}
	if problems := problems(roots); len(problems) > 0 {
		return nil, &LoadError{problems}
	}
	p := &Program{Fset: config.Fset, Scope: scope}
	for _, pkg := range roots {
		if slices.Contains(libraries, pkg.PkgPath) {
			p.followed = append(p.followed, pkg)
		} else if len(pkg.Syntax) > 0 {
			p.Packages = append(p.Packages, pkg)
		}
	}
	slices.SortFunc(p.Packages, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	if len(p.Packages) == 0 {
		// go/packages drops some failures, such as a go.mod that is not tidy.
		if _, err := goCommand(scope.Dir, slices.Concat([]string{"list", "-e"}, config.BuildFlags, scope.Patterns)...); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%w: %s", ErrNoPackages, strings.Join(scope.Patterns, " "))
	}
	if err := p.checkPatterns(roots); err != nil {
		return nil, err
	}
	return p, p.readLibraries()
}

// ErrNoPackages reports patterns that match no Go code.
var ErrNoPackages = errors.New("no Go package matches")

// checkPatterns fails if one pattern among several matches nothing, about
// which the go command only warns.
func (p *Program) checkPatterns(roots []*packages.Package) error {
	for _, pattern := range p.Scope.given {
		prefix, recursive := strings.CutSuffix(pattern, "/...")
		if recursive && !strings.Contains(prefix, "...") && !slices.ContainsFunc(roots, func(pkg *packages.Package) bool {
			return within(pkg.Dir, p.Scope.abs(prefix)) || strings.HasPrefix(pkg.PkgPath+"/", prefix+"/")
		}) {
			return fmt.Errorf("%w: %s", ErrNoPackages, pattern)
		}
	}
	return nil
}

// ownImports returns the packages of the user's modules that the roots import
// and that no pattern matched.
func ownImports(roots []*packages.Package) []string {
	var more []string
	for pkg := range packages.Postorder(roots) {
		if pkg.Module != nil && pkg.Module.Main && !slices.Contains(roots, pkg) && roots[0].ID != "command-line-arguments" {
			more = append(more, pkg.PkgPath)
		}
	}
	return more
}

// toolLibraries returns the packages of other modules that import a framework or
// a model's SDK, or speak to a model themselves, directly or through each other.
func toolLibraries(roots []*packages.Package) []string {
	var found []string
	for pkg := range packages.Postorder(roots) {
		if pkg.Module == nil || pkg.Module.Main || slices.Contains(roots, pkg) || roots[0].ID == "command-line-arguments" || sinks.Known(pkg.PkgPath) {
			continue
		}
		dealsWithTools := func(path string) bool { return sinks.Known(path) || slices.Contains(found, path) }
		if slices.ContainsFunc(slices.Collect(maps.Keys(pkg.Imports)), dealsWithTools) || speaksToModel(pkg) {
			found = append(found, pkg.PkgPath)
		}
	}
	return found
}

// wireWords occur in the source of code that sends tools to a model's HTTP API.
var wireWords = []string{`"tool_calls`, `"tool_use"`, `"functionDeclarations`, `"type":"function"`, `"type": "function"`}

func speaksToModel(pkg *packages.Package) bool {
	return pkg.Imports["net/http"] != nil && slices.ContainsFunc(pkg.GoFiles, func(name string) bool {
		text, _ := os.ReadFile(name) // the compiler has read it
		return slices.ContainsFunc(wireWords, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	})
}

func problems(roots []*packages.Package) []packages.Error {
	var all []packages.Error
	for pkg := range packages.Postorder(roots) {
		precise := slices.ContainsFunc(pkg.Errors, func(e packages.Error) bool { return e.Kind != packages.ListError })
		for _, problem := range pkg.Errors {
			// The compiler's output repeats what the type checker says.
			if repeat := precise && strings.HasPrefix(problem.Msg, "# "); !repeat && !slices.Contains(all, problem) {
				all = append(all, problem)
			}
		}
	}
	return all
}

func (p *Program) readLibraries() error {
	for pkg := range packages.Postorder(p.Packages) {
		if slices.Contains(p.Packages, pkg) {
			continue
		}
		r, err := ReadRegistry(pkg.PkgPath, pkg.GoFiles)
		if err != nil {
			return err
		}
		if r != nil {
			p.Libraries = append(p.Libraries, r)
		}
	}
	return nil
}

// ReadRegistry returns what the generated files among a package's declare, or
// nil if it has none.
func ReadRegistry(importPath string, names []string) (*survey.Registry, error) {
	fset := token.NewFileSet()
	var files []*ast.File
	for _, name := range names {
		if survey.GeneratedName(name) {
			file, err := parser.ParseFile(fset, name, nil, parser.ParseComments|parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return survey.ReadRegistry(fset, importPath, files), nil
}

// Survey finds the tools of the whole program, and if asked their hints.
func (p *Program) Survey(describe bool) *survey.Result {
	in := survey.Input{Fset: p.Fset, Describe: describe, Imported: []*survey.Facts{{Registries: p.Libraries}}}
	for _, pkg := range p.Packages {
		in.Packages = append(in.Packages, survey.Package{Types: pkg.Types, Files: pkg.Syntax, Info: pkg.TypesInfo})
	}
	for _, pkg := range p.followed {
		in.Libraries = append(in.Libraries, survey.Package{Types: pkg.Types, Files: pkg.Syntax, Info: pkg.TypesInfo})
	}
	return survey.Run(in)
}

// In returns the loaded package in a folder, or nil.
func (p *Program) In(dir string) *types.Package {
	for _, pkg := range p.Packages {
		if pkg.Dir == dir {
			return pkg.Types
		}
	}
	return nil
}

// goCommand runs the go command and returns what it prints.
func goCommand(dir string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

// Relative shortens a path that lies below the working directory.
func Relative(path string) string {
	if wd, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(wd, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return path
}

func within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
