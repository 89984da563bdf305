package build

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// imports reads packages from export data, in the versions that the user's
// module selects.
type imports struct {
	reg    *model.Registry
	probed map[string]*types.Package // nil for one that does not load
}

func newImports(reg *model.Registry) *imports { return &imports{reg, map[string]*types.Package{}} }

// load returns those of the packages that load. They share their types.
func (im *imports) load(paths ...string) map[string]*types.Package {
	loaded := map[string]*types.Package{}
	if im.reg.ImportPath == "" {
		return loaded
	}
	config := &packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: im.reg.Dir}
	if len(im.reg.Tags) > 0 {
		config.BuildFlags = []string{"-tags=" + strings.Join(im.reg.Tags, ",")}
	}
	pkgs, _ := packages.Load(config, paths...) // what is missing is reported by name
	for _, pkg := range pkgs {
		if len(pkg.Errors) == 0 && pkg.Types != nil {
			loaded[pkg.PkgPath] = pkg.Types
		}
	}
	return loaded
}

// has implements emit.API. A package that the module does not require yet is
// taken to be of the latest version, which is what go mod tidy will fetch.
func (im *imports) has(importPath string, name ...string) bool {
	pkg, known := im.probed[importPath]
	if !known {
		pkg = im.load(importPath)[importPath]
		im.probed[importPath] = pkg
	}
	if pkg == nil {
		return true
	}
	obj := pkg.Scope().Lookup(name[0])
	if obj != nil && len(name) > 1 {
		obj, _, _ = types.LookupFieldOrMethod(obj.Type(), true, pkg, name[1])
	}
	return obj != nil
}

// A loss is a guarantee that an old version of a framework cannot give.
type loss struct {
	adapter, importPath string
	needs               []string
	lost                string
}

const mcpGo = "github.com/mark3labs/mcp-go"

var losses = []loss{
	{"mcp-go", mcpGo + "/mcp", []string{"CallToolParams", "RawArguments"}, "arguments are decoded before the guard sees them, so repeated keys are merged and integers past 2^53 are rounded"},
	{"mcp-go", mcpGo + "/server", []string{"MCPServer", "GetHooks"}, "a run resolver sees every request's headers only if MCPGoHTTPContext is given to server.WithHTTPContextFunc"},
	{"mcp-go", mcpGo + "/server", []string{"MCPServer", "passesToolFilters"}, "any tool that runs as an MCP task skips the guard, though guardgen check reports it"},
	{"mcp-go", mcpGo + "/mcp", []string{"ElicitationCapability", "Form"}, "the client's user cannot be asked for approval, since elicitation has no forms"},
}

func warnOfLosses(reg *model.Registry, deps *imports, diags *diag.List) {
	for _, l := range losses {
		i := slices.IndexFunc(reg.Adapters, func(a model.Ref) bool { return a.Name == l.adapter })
		if i >= 0 && !deps.has(l.importPath, l.needs...) {
			diags.Warnf(reg.Adapters[i].Pos, "with this version of %s, %s; upgrade it if that matters to you", l.adapter, l.lost)
		}
	}
}
