// Package goscan finds the tools that Go code declares with //guardgen:tool
// and describes their arguments and results as encoding/json sees them.
//
// It runs before the generated code exists, or over output that is stale or
// broken. So it hides that output and tolerates type errors, except in a
// tool's signature and in the types that the signature reaches.
package goscan

import (
	"cmp"
	"fmt"
	"go/token"
	"path/filepath"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// Result is what the Go code around a manifest declares.
type Result struct {
	// Package is the name of the folder's package, or empty if the folder has
	// no hand-written Go files.
	Package string
	// ImportPath is the folder's import path, or empty outside a module.
	ImportPath string
	// Tools are in order of name. One whose directive or signature is wrong is
	// left out, and named in Rejected.
	Tools    []*model.Tool
	Rejected []string
	// Files are the hand-written files of the folder's package.
	Files []string
	// Declared holds the package-level names of the hand-written files.
	Declared map[string]diag.Pos
}

// A scanner holds the state of one call of Scan.
type scanner struct {
	dir, importPath string
	tags            []string
	diags           *diag.List
	// broken holds the problems that mean the code does not load.
	broken diag.List

	fset    *token.FileSet
	files   map[string]parsed // by path
	overlay map[string][]byte // hides the old output from the go command
	loader  *loader
}

// Scan reads the package in dir, which receives the generated code, and the
// packages that patterns match. Patterns are relative to dir, and none means
// dir itself. Mistakes in declarations go to diags; the error is for code that
// does not load.
func Scan(dir string, patterns []model.Ref, tags []string, diags *diag.List) (*Result, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &scanner{
		dir: dir, importPath: importPath(dir), tags: tags, diags: diags,
		fset: token.NewFileSet(), files: map[string]parsed{}, overlay: map[string][]byte{},
	}
	own, err := s.ownFiles()
	if err != nil {
		return nil, err
	}
	result := &Result{ImportPath: s.importPath, Files: own}
	result.Package, result.Declared = s.declarations(own)
	found, err := s.search(own, patterns)
	if err != nil {
		return nil, err
	}
	if len(found) > 0 && !s.broken.Failed() {
		if err := s.load(found); err != nil {
			return nil, err
		}
		s.collect(found, result)
	}
	if s.broken.Failed() {
		// Not wrapped: a *diag.List would read as findings in code that loaded.
		return nil, fmt.Errorf("the Go code does not load:\n%s", s.broken.Error())
	}
	return result, nil
}

// collect turns the directives into tools.
func (s *scanner) collect(found []toolPackage, result *Result) {
	first := map[string]diag.Pos{}
	for _, pkg := range found {
		importable := s.importable(pkg)
		for _, d := range pkg.directives {
			if at, repeated := first[d.name]; repeated {
				s.diags.Errorf(d.pos, "tool %q is already declared at %s; give one of them another name=", d.name, at)
				continue
			}
			first[d.name] = d.pos
			if tool := s.tool(pkg.path, d); tool != nil && importable && !d.wrong {
				result.Tools = append(result.Tools, tool)
			} else {
				result.Rejected = append(result.Rejected, d.name)
			}
		}
	}
	slices.SortFunc(result.Tools, func(a, b *model.Tool) int { return cmp.Compare(a.Name, b.Name) })
}

func (s *scanner) at(pos token.Pos) diag.Pos { return diag.At(s.fset.Position(pos)) }
