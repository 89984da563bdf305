package toolexec

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/survey"
)

// A unit is one run of the compiler.
type unit struct {
	path, archive string
	files         []string
	standard      bool
	archives      map[string]string // of the imports, by import path
}

func parseCommand(args []string) (*unit, error) {
	args, err := expand(args)
	if err != nil {
		return nil, err
	}
	flag := func(name string) string {
		if i := slices.Index(args, name); i >= 0 && i+1 < len(args) {
			return args[i+1]
		}
		return ""
	}
	// The compiler calls every command "main"; the go command knows better.
	path, _, _ := strings.Cut(os.Getenv("TOOLEXEC_IMPORTPATH"), " ")
	u := &unit{path: path, archive: flag("-o"), standard: slices.Contains(args, "-std"), archives: map[string]string{}}
	for i := len(args) - 1; i > 0 && strings.HasSuffix(args[i], ".go"); i-- {
		file, err := filepath.Abs(args[i])
		if err != nil {
			return nil, err
		}
		u.files = slices.Insert(u.files, 0, file)
	}
	config, err := os.ReadFile(flag("-importcfg"))
	if err != nil {
		return nil, fmt.Errorf("guardgen: reading the compiler's -importcfg: %w", err)
	}
	renamed := map[string]string{}
	for line := range strings.Lines(string(config)) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch from, to, _ := strings.Cut(rest, "="); verb {
		case "packagefile":
			u.archives[from] = to
		case "importmap":
			renamed[from] = to
		}
	}
	for from, to := range renamed {
		u.archives[from] = u.archives[to]
	}
	return u, nil
}

// expand reads the file in which the go command puts a long command line.
func expand(args []string) ([]string, error) {
	if len(args) != 1 || !strings.HasPrefix(args[0], "@") {
		return args, nil
	}
	text, err := os.ReadFile(args[0][1:])
	var expanded []string
	for line := range strings.Lines(string(text)) {
		expanded = append(expanded, strings.NewReplacer(`\\`, `\`, `\n`, "\n").Replace(strings.TrimRight(line, "\r\n")))
	}
	return expanded, err
}

var dependency = regexp.MustCompile(`@v[0-9]+\.[0-9]+\.[0-9][^/]*(/|$)|/vendor/`)

// analyze runs the analyzer and stores its fact. The error lists the findings.
func (u *unit) analyze(a *analysis.Analyzer) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	// A dependency matters only for the registry that it may hold.
	module := &analysis.Module{Path: u.path}
	if dependency.MatchString(filepath.ToSlash(u.sourceDir(dir)) + "/") {
		if !slices.ContainsFunc(u.files, survey.GeneratedName) {
			return nil
		}
		module.Version = "dependency"
	}
	pass, err := u.typeCheck()
	if err != nil {
		return fmt.Errorf("guardgen: cannot analyze %s: %w; install guardgen again with the Go version that builds this code", u.path, err)
	}
	var problems []error
	var exported analysis.Fact
	pass.Analyzer, pass.Module = a, module
	pass.Report = func(d analysis.Diagnostic) {
		problems = append(problems, fmt.Errorf("%s: %s", diag.At(pass.Fset.Position(d.Pos)), d.Message))
	}
	pass.ExportPackageFact = func(f analysis.Fact) { exported = f }
	pass.ImportPackageFact = func(pkg *types.Package, f analysis.Fact) bool {
		data, err := readMember(u.archives[pkg.Path()])
		if err == nil && data != nil {
			err = json.Unmarshal(data, f)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("guardgen: reading the facts of %s: %w", pkg.Path(), err))
		}
		return data != nil
	}
	if _, err := a.Run(pass); err != nil || len(problems) > 0 || exported == nil {
		return errors.Join(append(problems, err)...)
	}
	data, err := json.Marshal(exported)
	if err != nil {
		return err
	}
	return appendMember(u.archive, data)
}

// sourceDir returns the package's folder. Files that cgo or coverage rewrote
// lie in the build's own folder, and name their source in a line directive.
func (u *unit) sourceDir(fallback string) string {
	for _, name := range u.files {
		fset := token.NewFileSet()
		if file, err := parser.ParseFile(fset, name, nil, parser.PackageClauseOnly); err == nil {
			if dir := filepath.Dir(fset.Position(file.Package).Filename); dir != filepath.Dir(u.archive) {
				return dir
			}
		}
	}
	return fallback
}

func (u *unit) typeCheck() (*analysis.Pass, error) {
	pass := &analysis.Pass{
		Fset:       token.NewFileSet(),
		TypesSizes: types.SizesFor("gc", goarch()),
		TypesInfo: &types.Info{
			Types:        map[ast.Expr]types.TypeAndValue{},
			Defs:         map[*ast.Ident]types.Object{},
			Uses:         map[*ast.Ident]types.Object{},
			Implicits:    map[ast.Node]types.Object{},
			Instances:    map[*ast.Ident]types.Instance{},
			Scopes:       map[ast.Node]*types.Scope{},
			Selections:   map[*ast.SelectorExpr]*types.Selection{},
			FileVersions: map[*ast.File]string{},
		},
	}
	for _, name := range u.files {
		file, err := parser.ParseFile(pass.Fset, name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		pass.Files = append(pass.Files, file)
	}
	config := types.Config{
		Sizes:    pass.TypesSizes,
		Importer: importer.ForCompiler(pass.Fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(u.archives[path]) }),
	}
	var err error
	pass.Pkg, err = config.Check(u.path, pass.Fset, pass.Files, pass.TypesInfo)
	return pass, err
}

func goarch() string {
	if arch := os.Getenv("GOARCH"); arch != "" {
		return arch
	}
	return runtime.GOARCH
}
