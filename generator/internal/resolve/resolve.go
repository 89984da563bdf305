// Package resolve joins the manifest, its imported schemas and the tools found
// in Go code into one model, and rejects what contradicts itself.
package resolve

import (
	"cmp"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/goscan"
	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

type resolver struct {
	*diag.List
	file    *manifest.File
	reg     *model.Registry
	schemas *schema.Builder
	code    map[string]*model.Tool
	listed  map[string]schema.Listed
	hidden  map[string]bool // the Go names taken by tools with no exported API

	policies     []*manifest.Policy        // the bases, and then the manifest
	budgetLayers map[string][]*model.Layer // those that declare each budget
}

// Resolve builds the model. If diags has failed afterwards, the model is whole
// enough for its expressions to be checked, but not to be emitted.
func Resolve(file *manifest.File, code *goscan.Result, diags *diag.List) *model.Registry {
	reg := file.Registry
	r := &resolver{
		List: diags, file: file, reg: &reg, schemas: schema.NewBuilder(diags),
		code: map[string]*model.Tool{}, listed: map[string]schema.Listed{}, hidden: map[string]bool{},
		budgetLayers: map[string][]*model.Layer{},
	}
	reg.Package = r.packageName(code.Package)
	reg.ImportPath = code.ImportPath
	reg.Name = cmp.Or(reg.Name, reg.Package)
	reg.Files, reg.Declared = code.Files, code.Declared
	r.joinBases()
	reg.Types = r.schemas.Define(r.joinSchemas("type", func(p *manifest.Policy) *yamldoc.Node { return p.Types }))
	r.params()
	r.claims()
	r.importSchemas()
	for _, t := range code.Tools {
		r.code[t.Name] = t
	}

	entries := map[string]*manifest.Entry{}
	for name, t := range r.code {
		entries[name] = &manifest.Entry{Tool: model.Tool{Name: name, Pos: t.Pos}}
	}
	for _, e := range file.Tools {
		entries[e.Tool.Name] = e
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		reg.Tools = append(reg.Tools, r.declare(entries[name]))
	}
	groups := r.matchGroups()
	for _, t := range reg.Tools {
		g := r.gather(t, groups[t], entries[t.Name].Keys)
		r.describe(t, entries[t.Name]) // which asks whether the tool has checks
		for _, group := range groups[t] {
			g.addMarks(group)
		}
		r.checkSets(t)
	}

	r.pins()
	r.checkListed()
	r.checkPolicy()
	r.checkNames()
	return &reg
}

func (r *resolver) packageName(inCode string) string {
	stated := r.file.Package
	if stated.Name != "" && inCode != "" && stated.Name != inCode {
		r.Errorf(stated.Pos, "package is %q, but the Go files in this folder are package %s; remove the key, or make them agree", stated.Name, inCode)
	}
	folder := strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' {
			return c
		}
		return -1
	}, strings.ToLower(filepath.Base(r.reg.Dir)))
	if !token.IsIdentifier(folder) {
		folder = "tools"
	}
	return cmp.Or(inCode, stated.Name, folder)
}

// params builds the Params struct. A param with a default always has a value,
// so its field is no pointer.
func (r *resolver) params() {
	declared := r.joinSchemas("param", func(p *manifest.Policy) *yamldoc.Node { return p.Params })
	if declared == nil || len(declared.Pairs) == 0 {
		return
	}
	r.reg.Params = r.schemas.Args("Params", declared, false)
	for _, f := range r.reg.Params.Fields {
		if f.Default != nil && string(f.Default) != "null" {
			f.Optional, f.Type = false, f.Type.Deref()
		}
	}
	for _, f := range r.reg.Params.Fields {
		if f.Type.Name == "" && f.Type.Marked(model.Marks.Gates) {
			r.Errorf(f.Pos, "origin, links, words, within and hosts hold only on arguments, and %s is a param; remove the key", f.Name)
		}
	}
}

func (r *resolver) importSchemas() {
	for _, ref := range r.file.Schemas {
		path := filepath.FromSlash(ref.Name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.reg.Dir, path)
		}
		listed, err := schema.ReadToolList(path, r.List)
		if err != nil {
			r.Errorf(ref.Pos, "cannot read %s: %v; save a server's tools/list result there, beside the manifest", ref.Name, err)
		}
		for _, l := range listed {
			if first, twice := r.listed[l.Name]; twice {
				r.Errorf(l.Pos, "tool %q is already listed at %s; keep one of them", l.Name, first.Pos)
			} else {
				r.listed[l.Name] = l
			}
		}
	}
}

// pins keeps a gateway's definitions whole, as it shows them to the model.
func (r *resolver) pins() {
	r.reg.Pins = map[string]model.Pin{}
	for name, listed := range r.listed {
		if len(r.reg.Upstreams) == 0 || r.reg.Lookup(name) == nil {
			continue
		}
		r.reg.Pins[name] = model.Pin{}
		for _, p := range listed.Definition.Pairs {
			r.reg.Pins[name][p.Key.Text] = string(p.Value.JSON())
		}
	}
}

// checkListed requires a decision on each imported tool, so that one that a
// server gained shows up in review.
func (r *resolver) checkListed() {
	names := slices.Sorted(maps.Keys(r.listed))
	omitted := map[string]bool{}
	for _, ref := range r.file.Omit {
		omitted[ref.Name] = true
		if _, ok := r.listed[ref.Name]; !ok {
			r.Errorf(ref.Pos, "omit names %q, which no file under schemas lists; %s", ref.Name, diag.Suggest(ref.Name, names))
		} else if t := r.reg.Lookup(ref.Name); t != nil {
			r.Errorf(ref.Pos, "%q is omitted, but tool %s declares it; remove one of the two", ref.Name, t.Name)
		}
	}
	for _, name := range names {
		if !omitted[name] && r.reg.Lookup(name) == nil {
			r.Errorf(r.listed[name].Pos, "tool %q has no entry in the manifest; add one with its effect under tools, or list it under omit to keep it from the agent", name)
		}
	}
}
