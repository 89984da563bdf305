package check

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/packages"

	"github.com/guardgen/guardgen/generator/internal/build"
	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/survey"
)

// freshness is the outcome of generating one registry in memory.
type freshness struct {
	registry *model.Registry // nil if the manifest is invalid
	tools    []*policy.Tool  // its tools, compiled
	findings []survey.Finding
	err      error
}

func holdsRegistry(dir string) bool {
	if found, err := manifest.Find(dir, new(diag.List)); found != "" || err != nil {
		return true
	}
	existing, err := build.Existing(dir)
	return err != nil || len(existing) > 0
}

// GenerateDirective matches the line that generates the registry of its own
// package. Its one group is the build tags that it gives.
var GenerateDirective = regexp.MustCompile(`(?m)^//go:generate .*\bguardgen(?:@\S+)? generate(?: --tags[= ](\S+))?(?: \.)?\s*$`)

// generateTags returns the tags that a folder is generated with: those of its
// directive, or else the ones given.
func generateTags(dir string, given []string) []string {
	entries, _ := os.ReadDir(dir) // loading reports a folder that cannot be read
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".go" {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		if m := GenerateDirective.FindSubmatch(text); m != nil && len(m[1]) > 0 {
			return strings.Split(string(m[1]), ",")
		}
	}
	return given
}

func asksToGenerate(pkg *packages.Package) bool {
	for _, file := range pkg.Syntax {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if GenerateDirective.MatchString(comment.Text) {
					return true
				}
			}
		}
	}
	return false
}

func compareAll(dirs, tags []string) []freshness {
	all := make([]freshness, len(dirs))
	var group errgroup.Group
	group.SetLimit(4)
	for i, dir := range dirs {
		group.Go(func() error {
			all[i].err = all[i].compare(dir, tags)
			return nil
		})
	}
	_ = group.Wait() // each error stays with its folder
	return all
}

func (c *freshness) compare(dir string, tags []string) error {
	reg, diags, err := build.Load(dir, generateTags(dir, tags))
	if err != nil {
		return err
	}
	var want map[string][]byte
	if !diags.Failed() {
		want, err = build.Render(reg, diags)
		if err != nil && !diags.Failed() {
			return err
		}
	}
	importPath := ""
	if reg != nil {
		importPath = reg.ImportPath
	}
	for _, d := range diags.All() {
		c.findings = append(c.findings, fromManifest(d, importPath))
	}
	if diags.Failed() {
		return nil
	}
	c.registry, c.tools = reg, policy.Compile(reg, new(diag.List))
	have, err := build.Existing(dir)
	if err != nil {
		return err
	}
	stale := func(name string, line int, message string) {
		c.findings = append(c.findings, survey.Finding{Rule: ruleStale, Pos: diag.Pos{File: filepath.Join(dir, name), Line: line}, Message: message})
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if text, ok := have[name]; !ok {
			stale(name, 1, "this generated file is missing, or has lost its header; run 'guardgen generate' and commit the result")
		} else if !bytes.Equal(text, want[name]) {
			stale(name, firstDifference(text, want[name]), "generated code is stale or was edited; run 'guardgen generate' and commit the result")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(have)) {
		if want[name] == nil {
			stale(name, 1, "this generated file is stale: the manifest no longer gives rise to it; run 'guardgen generate', which removes it")
		}
	}
	return nil
}

// firstDifference returns the number of the first line that differs.
func firstDifference(a, b []byte) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return 1 + bytes.Count(a[:n], []byte("\n"))
}
