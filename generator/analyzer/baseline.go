package analyzer

import (
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/exempt"
	"github.com/guardgen/guardgen/generator/internal/survey"
)

// failures returns the findings of one package that fail it: those that are no
// warning, which a driver cannot report without failing, and that the module's
// baseline does not accept.
func failures(pkg *types.Package, result *survey.Result) ([]survey.Finding, error) {
	findings := slices.DeleteFunc(result.Findings, func(f survey.Finding) bool { return f.Warning })
	if len(findings) == 0 {
		return nil, nil
	}
	path := exempt.BaselineFor(filepath.Dir(findings[0].Pos.File))
	if path == "" {
		return findings, nil
	}
	entries, _, err := exempt.ReadBaseline(path)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(findings, func(f survey.Finding) bool {
		// Code that is not guarded yet imports no registry, so only check can tell what is declared.
		if f.Rule == survey.RuleUndeclared && len(result.Facts.Registries) == 0 {
			return true
		}
		i := slices.Index(entries, f.Identity())
		if i >= 0 {
			entries[i] = "" // an entry accepts one finding
			return true
		}
		return slices.ContainsFunc(entries, func(entry string) bool { return acceptsElsewhere(entry, f, pkg) })
	}), nil
}

// acceptsElsewhere reports whether an entry is for a finding that check reports
// in an imported package, and a driver only in pkg, where it can first tell: an
// undeclared name, or a server or tool that a function hands out unguarded.
func acceptsElsewhere(entry string, f survey.Finding, pkg *types.Package) bool {
	fields := strings.SplitN(entry, " ", 4)
	if len(fields) < 4 {
		return false
	}
	rule, importPath, function, subject := fields[0], fields[1], fields[2], fields[3]
	if rule != f.Rule.ID || importPath == pkg.Path() {
		return false
	}
	if f.Rule == survey.RuleUndeclared {
		return subject == f.Subject && strings.Contains(f.Message, " "+importPath+" ")
	}
	return slices.ContainsFunc(pkg.Imports(), func(imported *types.Package) bool {
		return imported.Path() == importPath && f.Subject == imported.Name()+"."+function
	})
}
