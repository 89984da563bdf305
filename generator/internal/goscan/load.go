package goscan

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

// A loader type-checks the packages that hold tools from source, and reads
// their imports from export data. It is not left to go/packages, which reads
// every dependency from source as soon as there is an overlay.
type loader struct {
	*scanner
	listed   map[string]*packages.Package // by import path
	source   map[string]bool              // packages that need checking from source
	packages map[string]*types.Package
	info     *types.Info
	errors   []types.Error
}

func (s *scanner) load(found []toolPackage) error {
	l := &loader{
		scanner: s, listed: map[string]*packages.Package{}, source: map[string]bool{},
		packages: map[string]*types.Package{"unsafe": types.Unsafe},
		info:     &types.Info{Defs: map[*ast.Ident]types.Object{}},
	}
	s.loader = l
	for _, pkg := range found {
		l.source[pkg.path] = true
	}
	const mode = packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedExportFile | packages.NeedModule
	roots, err := s.list(mode, slices.Sorted(maps.Keys(l.source))...)
	if err != nil {
		return err
	}
	for pkg := range packages.Postorder(roots) {
		l.listed[pkg.PkgPath] = pkg
		// Export data would hold a second copy of a type checked from source.
		for _, imported := range pkg.Imports {
			l.source[pkg.PkgPath] = l.source[pkg.PkgPath] || l.source[imported.PkgPath]
		}
	}
	for _, pkg := range found {
		listed := l.listed[pkg.path]
		if listed == nil {
			return fmt.Errorf("the go command does not list package %s; check that go build works there", pkg.path)
		}
		if _, err := l.importPackage(listed); err != nil {
			return fmt.Errorf("loading %s: %w", pkg.path, err)
		}
	}
	return nil
}

type importer func(path string) (*types.Package, error)

func (f importer) Import(path string) (*types.Package, error) { return f(path) }

func (l *loader) importPackage(pkg *packages.Package) (*types.Package, error) {
	if done := l.packages[pkg.PkgPath]; done != nil && done.Complete() {
		return done, nil
	}
	if !l.source[pkg.PkgPath] && pkg.ExportFile != "" {
		// Export data from a newer toolchain may be unreadable; source is not.
		if read, err := l.readExport(pkg); err == nil {
			return read, nil
		}
	}
	if len(pkg.GoFiles) == 0 {
		if len(pkg.Errors) > 0 {
			return nil, errors.New(pkg.Errors[0].Msg)
		}
		return nil, errors.New("it has no Go files")
	}
	config := types.Config{
		IgnoreFuncBodies: true,
		FakeImportC:      true,
		Importer: importer(func(path string) (*types.Package, error) {
			// go/packages leaves out the import that would close a cycle.
			if imported := pkg.Imports[path]; imported != nil {
				return l.importPackage(imported)
			}
			return nil, errors.New("it is missing, or part of an import cycle")
		}),
		Error: func(err error) {
			if problem, ok := errors.AsType[types.Error](err); ok {
				l.errors = append(l.errors, problem)
			}
		},
	}
	checked, _ := config.Check(pkg.PkgPath, l.fset, l.parseAll(pkg.GoFiles), l.info) // errors are collected above
	checked.MarkComplete()
	l.packages[pkg.PkgPath], l.source[pkg.PkgPath] = checked, true
	return checked, nil
}

func (l *loader) readExport(pkg *packages.Package) (*types.Package, error) {
	data, err := os.ReadFile(pkg.ExportFile)
	if err != nil {
		return nil, err
	}
	r, err := gcexportdata.NewReader(bytes.NewReader(data)) //nolint:staticcheck // before Go 1.28 the file is an archive
	if err != nil {
		r = bytes.NewReader(data)
	}
	return gcexportdata.Read(r, l.fset, l.packages, pkg.PkgPath)
}

// complete returns a package with all of its exported names. Export data
// holds only part of a package that is imported indirectly.
func (l *loader) complete(pkg *types.Package) *types.Package {
	if listed := l.listed[pkg.Path()]; listed != nil {
		if whole, err := l.importPackage(listed); err == nil {
			return whole
		}
	}
	return pkg
}

// sound reports whether a declaration is free of type errors, and records the
// code as broken if it is not.
func (l *loader) sound(decl ast.Node) bool {
	sound := true
	for _, problem := range l.errors {
		if decl.Pos() <= problem.Pos && problem.Pos < decl.End() {
			hint := ""
			if strings.HasPrefix(problem.Msg, "undefined: ") {
				hint = "; declare it in a hand-written file, as a tool's types cannot come from the generated code"
			}
			l.broken.Errorf(l.at(problem.Pos), "%s%s", problem.Msg, hint)
			sound = false
		}
	}
	return sound
}

// unresolved records that a tool uses a type that the checker could not
// resolve, along with the failed imports that may be the cause.
func (l *loader) unresolved(where place) {
	l.broken.Errorf(where.pos, "the type of %s cannot be resolved; fix its declaration, which may not use generated names", where.what)
	for _, problem := range l.errors {
		if strings.HasPrefix(problem.Msg, "could not import") {
			l.broken.Errorf(l.at(problem.Pos), "%s", problem.Msg)
		}
	}
}

// importable reports whether the generated code can import a package that
// holds tools, and says why if it cannot.
func (s *scanner) importable(pkg toolPackage) bool {
	if pkg.path == s.importPath {
		return true
	}
	listed, first := s.loader.listed[pkg.path], pkg.directives[0]
	if listed.Name == "main" || !s.visible(pkg.path) {
		s.diags.Errorf(first.pos, "%s cannot import %s, which holds tool %q; move the tool to a package that it can import", s.importPath, pkg.path, first.name)
		return false
	}
	ok, seen := true, map[string]bool{}
	for _, file := range s.parseAll(listed.GoFiles) {
		for _, spec := range file.Imports {
			path := strings.Trim(spec.Path.Value, "\"`")
			if !s.reachesOutput(path, seen) {
				continue
			}
			how := "imports the generated package " + s.importPath
			if path != s.importPath {
				how += " through " + path
			}
			s.diags.Errorf(s.at(spec.Path.Pos()), "%s holds tool %q and %s, which must import it in turn; move the tool into that package, or drop this import", pkg.path, first.name, how)
			ok = false
		}
	}
	return ok
}

// reachesOutput reports whether importing path imports the generated package.
// It reads import declarations, since go/packages breaks cycles.
func (s *scanner) reachesOutput(path string, seen map[string]bool) bool {
	if path == s.importPath {
		return true
	}
	pkg := s.loader.listed[path]
	if seen[path] || pkg == nil || pkg.Module == nil || !pkg.Module.Main {
		return false
	}
	seen[path] = true
	for _, file := range s.parseAll(pkg.GoFiles) {
		for _, spec := range file.Imports {
			if s.reachesOutput(strings.Trim(spec.Path.Value, "\"`"), seen) {
				return true
			}
		}
	}
	return false
}

// visible applies Go's rule for internal packages to the generated package.
func (s *scanner) visible(path string) bool {
	i := strings.LastIndex("/"+path+"/", "/internal/")
	return i < 0 || i > 0 && strings.HasPrefix(s.importPath+"/", path[:i])
}
