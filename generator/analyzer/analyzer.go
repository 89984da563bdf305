// Package analyzer reports LLM-agent tools that reach a framework without a
// guardgen guard. It is for go vet, golangci-lint and other drivers of
// golang.org/x/tools/go/analysis.
//
// It sees one package at a time, and facts about that package's imports.
// 'guardgen check' runs the same analysis on the whole program and finds more.
package analyzer

import (
	"encoding/json"
	"go/build"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/guardgen/guardgen/generator/internal/survey"
)

// Analyzer reports unguarded servers and tools, undeclared tool names, direct
// uses of tool bodies and registries built by hand.
var Analyzer = &analysis.Analyzer{
	Name: "guardgen",
	Doc: `report agent tools that are undeclared or unguarded

A tool must be declared in guardgen.yaml and reach its framework through
generated code. A comment "//guardgen:allow <reason>" on or above a line
exempts it, and guardgen.baseline beside go.mod accepts known findings.`,
	Run:       run,
	FactTypes: []analysis.Fact{new(fact)},
}

// A fact holds survey.Facts as JSON, which unlike gob encodes maps in a stable
// order, as the build cache needs.
type fact struct{ JSON []byte }

func (*fact) AFact()         {}
func (*fact) String() string { return "guardgen" }

func run(pass *analysis.Pass) (any, error) {
	if len(pass.Files) == 0 {
		return nil, nil
	}
	in := survey.Input{
		Fset:     pass.Fset,
		Packages: []survey.Package{{Types: pass.Pkg, Files: pass.Files, Info: pass.TypesInfo}},
		Partial:  true,
	}
	for _, imported := range pass.Pkg.Imports() {
		if f := new(fact); pass.ImportPackageFact(imported, f) {
			facts := new(survey.Facts)
			if err := json.Unmarshal(f.JSON, facts); err != nil {
				return nil, err
			}
			in.Imported = append(in.Imported, facts)
		}
	}

	var facts *survey.Facts
	if isLibrary(pass) {
		facts = survey.LibraryFacts(in)
	} else {
		result := survey.Run(in)
		failing, err := failures(pass.Pkg, result)
		if err != nil {
			return nil, err
		}
		for _, f := range failing {
			pass.Report(analysis.Diagnostic{Pos: f.At, Category: f.Rule.ID, Message: f.Message})
		}
		facts = result.Facts
	}
	if facts == nil {
		return nil, nil
	}
	encoded, err := json.Marshal(facts)
	if err == nil {
		pass.ExportPackageFact(&fact{encoded})
	}
	return nil, err
}

// isLibrary reports whether a package is someone else's code.
func isLibrary(pass *analysis.Pass) bool {
	if pass.Module != nil && pass.Module.Path != "" {
		return pass.Module.Version != ""
	}
	file := filepath.ToSlash(pass.Fset.Position(pass.Files[0].Package).Filename)
	first, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	standard := !strings.Contains(first, ".") && strings.Contains(file, "/src/"+pass.Pkg.Path()+"/") ||
		strings.HasPrefix(file, filepath.ToSlash(build.Default.GOROOT)+"/src/")
	return standard || slices.Contains(strings.Split(file, "/"), "vendor")
}
