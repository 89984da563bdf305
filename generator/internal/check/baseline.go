package check

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/exempt"
	"github.com/guardgen/guardgen/generator/internal/program"
	"github.com/guardgen/guardgen/generator/internal/survey"
)

const baselineHeader = `# Findings that 'guardgen check' accepts for now, written by --write-baseline.
# Each line is a rule, a package, a function and a subject, and accepts one finding.
` + exempt.BaselineVersion + "\n"

// A baseline is the accepted findings of one module.
type baseline struct {
	path   string
	exists bool
	lines  []string // with comments and the version emptied
}

func readBaseline(m program.Module) (*baseline, error) {
	path := filepath.Join(m.Dir, exempt.Baseline)
	lines, exists, err := exempt.ReadBaseline(path)
	return &baseline{path, exists, lines}, err
}

// acceptable reports whether a baseline may hold a finding. Problems of the
// manifest and of generated code are fixed, not accepted.
func (r *Report) acceptable(f survey.Finding, m *program.Module) bool {
	return !f.Warning && f.Rule != ruleManifest && f.Rule != ruleStale && f.Rule != ruleBaseline && r.scope.ModuleOf(f.Pos.File) == m
}

// judged reports whether this run could have made the finding of an entry.
func (r *Report) judged(entry string, m *program.Module) bool {
	fields := strings.Fields(entry)
	if len(fields) < 2 || !r.scope.Covers(m) {
		return len(fields) == 1 || len(fields) > 1 && fields[0] != ruleUnused.ID &&
			slices.ContainsFunc(r.Program.Packages, func(pkg *packages.Package) bool { return pkg.PkgPath == fields[1] })
	}
	// The finding may be in a file for another system.
	dir := filepath.Join(m.Dir, strings.TrimPrefix(fields[1], m.Path))
	return !slices.ContainsFunc(r.Hidden, func(file program.HiddenFile) bool { return file.Framework != "" && filepath.Dir(file.Path) == dir })
}

// ApplyBaseline drops the findings that the baselines accept, and reports the
// entries that accept none.
func (r *Report) ApplyBaseline() error {
	if r.Program == nil {
		return nil
	}
	for i := range r.scope.Modules {
		m := &r.scope.Modules[i]
		b, err := readBaseline(*m)
		if err != nil {
			return err
		}
		r.Findings = slices.DeleteFunc(r.Findings, func(f survey.Finding) bool {
			line := slices.Index(b.lines, f.Identity())
			if line < 0 || !r.acceptable(f, m) {
				return false
			}
			b.lines[line] = ""
			r.Baselined++
			return true
		})
		for i, entry := range b.lines {
			if r.judged(entry, m) {
				r.Findings = append(r.Findings, survey.Finding{
					Rule: ruleBaseline, Pos: diag.Pos{File: b.path, Line: i + 1}, Subject: entry,
					Message: fmt.Sprintf("the baseline entry %q no longer applies; remove this line", entry),
				})
			}
		}
	}
	r.Findings = survey.SortFindings(r.Findings)
	return nil
}

// WriteBaseline records the findings beside each go.mod, and returns the files
// that it wrote. Entries for code outside the scope are kept.
func (r *Report) WriteBaseline() ([]string, error) {
	if r.Program == nil {
		return nil, nil
	}
	var written []string
	for i := range r.scope.Modules {
		m := &r.scope.Modules[i]
		b, err := readBaseline(*m)
		if err != nil {
			return nil, err
		}
		var entries []string
		for _, f := range r.Findings {
			if r.acceptable(f, m) {
				entries = append(entries, f.Identity())
			}
		}
		found := len(entries)
		for _, entry := range b.lines {
			if entry != "" && !r.judged(entry, m) && !slices.Contains(entries[:found], entry) {
				entries = append(entries, entry)
			}
		}
		if len(entries) == 0 && !b.exists && len(r.scope.Modules) > 1 {
			continue
		}
		slices.Sort(entries)
		text := baselineHeader + strings.Join(append(entries, ""), "\n")
		if err := os.WriteFile(b.path, []byte(text), 0o666); err != nil {
			return nil, err
		}
		written = append(written, b.path)
	}
	return written, nil
}
