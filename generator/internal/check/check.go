// Package check is the CI gate. It joins a survey of the whole program with
// what only the manifests and the baseline can tell, and prints the outcome.
package check

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/program"
	"github.com/guardgen/guardgen/generator/internal/survey"
	"github.com/guardgen/guardgen/runtime/spell"
)

// The rules that need more than Go code.
var (
	ruleManifest = survey.Rule{ID: "manifest", Summary: "The manifest has a problem."}
	ruleStale    = survey.Rule{ID: "stale-code", Summary: "Generated code is missing, edited or out of date."}
	ruleUnused   = survey.Rule{ID: "unused-external", Summary: "The manifest declares an external tool that nothing registers."}
	ruleBaseline = survey.Rule{ID: "stale-baseline", Summary: "An entry of the baseline no longer applies."}
	ruleHidden   = survey.Rule{ID: "hidden-file", Summary: "Build constraints hide a file that uses an agent framework."}
)

// A Report is the outcome of a scan or a check.
type Report struct {
	survey.Result
	Program *program.Program // nil if stale generated code keeps it from loading
	Hidden  []program.HiddenFile
	// Baselined counts the findings that the baseline accepts.
	Baselined int
	// Verbose makes the text format print every warning in full.
	Verbose bool

	scope     *program.Scope
	described bool // hints and arguments are part of the output
}

// Scan surveys the code and reads no manifest.
func Scan(scope *program.Scope) (*Report, error) { return scan(scope, true) }

func scan(scope *program.Scope, describe bool) (*Report, error) {
	p, err := program.Load(scope)
	if err != nil {
		return nil, err
	}
	r := &Report{Result: *p.Survey(describe), Program: p, scope: scope, described: describe}
	r.Hidden, err = p.Hidden()
	return r, err
}

// Run checks the code and its generated files. The baseline is not applied.
func Run(scope *program.Scope) (*Report, error) {
	dirs := slices.DeleteFunc(slices.Clone(scope.Dirs), func(dir string) bool { return !holdsRegistry(dir) })
	done := make(chan []freshness, 1)
	go func() { done <- compareAll(dirs, scope.Tags) }()
	r, err := scan(scope, false)
	compared := <-done
	if err != nil {
		return explain(scope, err, compared)
	}

	var imported []string // registries that the patterns reach only through imports
	for _, pkg := range r.Program.Packages {
		if !slices.Contains(dirs, pkg.Dir) && (holdsRegistry(pkg.Dir) || asksToGenerate(pkg)) {
			imported = append(imported, pkg.Dir)
		}
	}
	for _, c := range append(compared, compareAll(imported, scope.Tags)...) {
		if c.err != nil {
			return nil, c.err
		}
		r.Findings = append(r.Findings, c.findings...)
		if c.registry != nil {
			r.reviewExternals(c.registry)
			r.reviewRegistrars(c.registry)
			r.reviewFit(c.registry, c.tools)
			r.reviewFlow(c.registry, c.tools)
		}
	}
	for _, file := range r.Hidden {
		if file.Framework != "" {
			r.Findings = append(r.Findings, survey.Finding{
				Rule: ruleHidden, Pos: diag.Pos{File: file.Path}, Warning: true,
				Message: fmt.Sprintf("build constraints hide this file, which uses %s; check it too, with --tags or with GOOS and GOARCH set", file.Framework),
			})
		}
	}
	r.Findings = survey.SortFindings(r.Findings)
	return r, nil
}

// explain turns a failure to load into findings, where generated code that is
// missing or stale accounts for it.
func explain(scope *program.Scope, err error, compared []freshness) (*Report, error) {
	var failure *program.LoadError
	if !errors.As(err, &failure) || slices.ContainsFunc(failure.Problems, func(e packages.Error) bool {
		return e.Kind == packages.ParseError && !strings.Contains(e.Pos, "guardgen_")
	}) {
		return nil, err
	}
	r := &Report{scope: scope}
	for _, c := range compared {
		if c.err != nil {
			return nil, err
		}
		r.Findings = append(r.Findings, c.findings...)
	}
	if !slices.ContainsFunc(r.Findings, func(f survey.Finding) bool { return !f.Warning && (f.Rule == ruleStale || f.Rule == ruleManifest) }) {
		return nil, err
	}
	r.Findings = survey.SortFindings(r.Findings)
	return r, nil
}

// Failed reports whether the report holds a finding that is not a warning.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f survey.Finding) bool { return !f.Warning })
}

// reviewRegistrars moves findings about registrars from generated code to the
// manifest. A registrar in a package outside the scope is not a finding.
func (r *Report) reviewRegistrars(reg *model.Registry) {
	for _, registrar := range reg.Registrars {
		i := slices.IndexFunc(r.Findings, func(f survey.Finding) bool {
			return f.Rule == survey.RuleRegistrar && f.Subject == registrar.Func.Name && filepath.Dir(f.Pos.File) == reg.Dir
		})
		if i >= 0 && r.scope.Covers(r.scope.ModuleOf(reg.Dir)) {
			r.Findings[i].Pos = registrar.Func.Pos
		} else if i >= 0 {
			r.Findings = slices.Delete(r.Findings, i, i+1)
		}
	}
}

// reviewExternals reports external tools that no code registers any more.
func (r *Report) reviewExternals(reg *model.Registry) {
	module := r.scope.ModuleOf(reg.Dir)
	inModule := func(pos diag.Pos) bool { return r.scope.ModuleOf(pos.File) == module }
	registers := slices.ContainsFunc(r.Servers, func(s survey.Server) bool { return inModule(s.Pos) }) ||
		slices.ContainsFunc(r.Tools, func(t *survey.Tool) bool { return inModule(t.Definitions[0].Pos) })
	// An agent framework and its libraries bring tools of their own, whose names
	// are nowhere in the module.
	borrows := slices.ContainsFunc(reg.Adapters, func(a model.Ref) bool { return !slices.Contains([]string{"mcp", "mcp-go", "otel", "oidc"}, a.Name) })
	if !registers || borrows || !r.scope.Covers(module) {
		return
	}
	for _, tool := range reg.Tools {
		if tool.Source != model.External || tool.Remote || strings.Contains(tool.Name, "*") || r.mentions(tool.Name) {
			continue
		}
		f := survey.Finding{
			Rule: ruleUnused, Pos: tool.Pos, Package: reg.ImportPath, Subject: tool.Name,
			Message: fmt.Sprintf("no code registers the external tool %q; remove its entry, or mark it 'remote: true' if another server provides it", tool.Name),
		}
		if i := slices.IndexFunc(r.Unresolved, func(u survey.Unresolved) bool { return spell.Matches(u.Pattern, tool.Name) }); i >= 0 {
			if r.Unresolved[i].Pattern != "*" {
				continue
			}
			f.Warning = true
			f.Message += fmt.Sprintf(" (unless it is the unresolved name at %s)", r.Unresolved[i].Pos)
		}
		r.Findings = append(r.Findings, f)
	}
}

// mentions reports whether the code defines a tool, or may in a hidden file.
func (r *Report) mentions(name string) bool {
	return slices.ContainsFunc(r.Tools, func(t *survey.Tool) bool { return t.Name == name }) ||
		slices.ContainsFunc(r.Hidden, func(file program.HiddenFile) bool {
			text, err := os.ReadFile(file.Path)
			return err == nil && !survey.GeneratedName(filepath.Base(file.Path)) && strings.Contains(string(text), strconv.Quote(name))
		})
}
