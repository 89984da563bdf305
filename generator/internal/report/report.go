// Package report describes a registry for people: its tools and their gates,
// the paths between them, its exemptions, and what an audit log says of it.
package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/exempt"
	"github.com/guardgen/guardgen/generator/internal/flowcheck"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// A Report is what both formats print.
type Report struct {
	Package    string
	Tools      []Tool
	Params     [][]string // name, default and notes
	Edges      []Edge
	Ungated    []string
	Exemptions [][]string // file and text
	Audit      *Audit     // nil without a log
}

// Both formats explain these terms in the same words.
const (
	ungatedMeans = "A path is ungated when text that an attacker may have written, such as a tool's result, can steer a tool that has effects " +
		"or that sends private data out, with nothing in the way. Approval stands in the way, as does a check of where an argument " +
		"came from or points to. Roles, limits and budgets do not."
	observedMeans = "This tool is in observe mode. A gate that would stop a call is only recorded: nobody is asked, and the call goes on."
	paramsMean    = "Gates read these values. The program may set others when it starts."
)

// A Tool is one entry of the registry.
type Tool struct {
	Name, Description, Effect string
	Observed, Ungated         bool
	Schema                    string
	Gates                     []Row
}

// New describes a registry. It returns nil if diags has failed, before or since
// the expressions were compiled.
func New(reg *model.Registry, diags *diag.List) (*Report, error) {
	tools := policy.Compile(reg, diags)
	if diags.Failed() {
		return nil, nil
	}
	paths := flowcheck.Paths(reg)
	r := &Report{Package: reg.Name, Params: params(reg), Edges: edges(reg, paths)}
	for _, path := range paths {
		r.Ungated = append(r.Ungated, path.Message)
	}
	for _, u := range reg.Upstreams {
		for _, feature := range u.Allow {
			r.Exemptions = append(r.Exemptions, []string{filepath.Base(reg.Manifest), "the upstream " + u.Name + " is allowed " + feature + ", which no policy covers"})
		}
	}
	for _, t := range tools {
		var indented bytes.Buffer
		if err := json.Indent(&indented, schema.JSON(t.ShownArgs()), "", "  "); err != nil {
			return nil, err
		}
		r.Tools = append(r.Tools, Tool{
			Name: t.Name, Description: t.Description, Effect: t.Effect, Observed: t.Observe, Schema: indented.String(), Gates: rows(reg, t),
			Ungated: slices.ContainsFunc(paths, func(p flowcheck.Path) bool { return p.Tool == t.Tool }),
		})
	}
	return r, r.findExemptions(cmp.Or(moduleRoot(reg.Dir), reg.Dir))
}

func isModule(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil
}

func moduleRoot(dir string) string {
	for ; !isModule(dir); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

// findExemptions reads the module's own files, as the go command picks them.
func (r *Report) findExemptions(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		if name := entry.Name(); entry.IsDir() {
			if strings.ContainsAny(name[:1], "._") || slices.Contains([]string{"vendor", "testdata", "node_modules"}, name) || isModule(path) {
				return fs.SkipDir
			}
			return nil
		}
		found, err := exempt.Read(path)
		for _, e := range found {
			r.Exemptions = append(r.Exemptions, []string{filepath.ToSlash(path[len(root)+1:]), e.Text})
		}
		return err
	})
}
