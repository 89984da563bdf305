// Package build runs the generator's stages in order: read, resolve, compile,
// emit, type-check, and only then write.
package build

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/emit"
	"github.com/guardgen/guardgen/generator/internal/goscan"
	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/policyfit"
	"github.com/guardgen/guardgen/generator/internal/resolve"
)

// Load returns the model of the registry in dir, and what is wrong with its
// declarations. The model is nil if the manifest cannot be parsed at all. The
// error is for a folder or Go code that does not load.
func Load(dir string, tags []string) (*model.Registry, *diag.List, error) {
	diags := new(diag.List)
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, diags, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, diags, fmt.Errorf("%s is not a folder; give the folder that holds %s", dir, manifest.Name)
	}
	file, err := manifest.Read(dir, diags)
	if file == nil {
		return nil, diags, err
	}
	code, err := goscan.Scan(dir, file.Scan, tags, diags)
	if err != nil {
		return nil, diags, err
	}
	if file.Registry.Manifest == "" && len(code.Tools) == 0 && !diags.Failed() {
		return nil, diags, fmt.Errorf("%s has no %s and no //guardgen:tool directive; run guardgen init, or give the right folder", dir, manifest.Name)
	}
	// The entry of a tool whose Go declaration is wrong would only add false errors.
	file.Tools = slices.DeleteFunc(file.Tools, func(e *manifest.Entry) bool { return slices.Contains(code.Rejected, e.Tool.Name) })
	reg := resolve.Resolve(file, code, diags)
	reg.Tags = tags
	return reg, diags, nil
}

// Render returns the generated files by base name, or nil if diags has failed,
// before or since the expressions were compiled. It writes nothing.
func Render(reg *model.Registry, diags *diag.List) (map[string][]byte, error) {
	return render(reg, policy.Compile(reg, diags), newImports(reg), diags)
}

func render(reg *model.Registry, tools []*policy.Tool, deps *imports, diags *diag.List) (map[string][]byte, error) {
	if diags.Failed() {
		return nil, nil
	}
	return emit.Files(reg, tools, deps.has)
}

// PolicyHash returns the hash that the code of a valid registry writes to an audit log.
func PolicyHash(reg *model.Registry) (string, error) {
	return emit.Hash(reg, policy.Compile(reg, new(diag.List)))
}

// Generate brings the generated files in dir up to date. It changes nothing
// unless it succeeds, that is, unless the error is nil and the list has not failed.
func Generate(dir string, tags []string) (*diag.List, error) {
	reg, diags, err := Load(dir, tags)
	if reg == nil {
		return diags, err
	}
	deps := newImports(reg)
	tools := policy.Compile(reg, diags)
	files, err := render(reg, tools, deps, diags)
	if files == nil {
		return diags, err
	}
	for _, problem := range policyfit.Review(reg, tools, nil) {
		diags.Add(problem.Diagnostic)
	}
	old, err := Existing(reg.Dir)
	if err != nil {
		return diags, err
	}
	checkForeign(reg.Dir, files, old, diags)
	if err := typeCheck(reg, files, deps, diags); err != nil || diags.Failed() {
		return diags, err
	}
	warnOfLosses(reg, deps, diags)
	warnOfProviderLimits(reg, diags)
	return diags, write(reg.Dir, files, old)
}
