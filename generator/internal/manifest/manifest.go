// Package manifest reads guardgen.yaml. It checks each key by itself; what
// depends on schemas, Go code or other keys is left to package resolve.
package manifest

import (
	"errors"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// Name is the manifest's file name. It may also end in .yml.
const Name = "guardgen.yaml"

// Adapters are the valid entries of the adapters key.
var Adapters = []string{"mcp", "mcp-go", "eino", "genkit", "fantasy", "langchaingo", "openai", "anthropic", "genai", "go-openai", "bedrock", "ollama", "otel", "oidc"}

// A File is a manifest as it was written.
type File struct {
	// Registry holds the keys that need no resolving. It has no tools yet.
	Registry model.Registry
	Policy
	// Bases are all that it extends, each before the files that extend it.
	Bases []*Policy

	Package       model.Ref
	Scan, Schemas []model.Ref
	Omit          []model.Ref
	Tools         []*Entry
}

// An Entry is one key of tools.
type Entry struct {
	// Tool has neither types nor a source yet, and its mode is not set.
	Tool model.Tool

	Args, Result, Lift      *yamldoc.Node
	External, Observe, Halt *bool
	// Keys says where each of the entry's keys stands.
	Keys map[string]diag.Pos
}

// Find returns the path of the manifest in dir, or "" if there is none.
func Find(dir string, diags *diag.List) (string, error) {
	var found string
	for _, name := range []string{Name, "guardgen.yml"} {
		path := filepath.Join(dir, name)
		switch _, err := os.Lstat(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return "", err
		case found != "":
			diags.Errorf(diag.Pos{File: path}, "this folder has both %s and %s; merge them into one", Name, name)
		default:
			found = path
		}
	}
	return found, nil
}

// Read reads the manifest in dir. With none, it returns an empty File. It
// returns nil if diags says why the text cannot be parsed at all.
func Read(dir string, diags *diag.List) (*File, error) {
	path, err := Find(dir, diags)
	if err != nil {
		return nil, err
	}
	f := &File{Registry: model.Registry{Dir: dir, Manifest: path}}
	if path == "" {
		return f, nil
	}
	root, err := yamldoc.Read(path, diags)
	if root == nil {
		return nil, err
	}
	reader{yamldoc.Reader{List: diags}}.file(f, root)
	return f, nil
}

func (r reader) file(f *File, root *yamldoc.Node) {
	reg := &f.Registry
	if root.Kind == yamldoc.Null {
		r.Errorf(root.Pos, "the manifest is empty; start it with version: 1")
		return
	}
	known := r.policyKeys(&f.Policy, "")
	maps.Copy(known, keys{
		"name":       func(n *yamldoc.Node) { reg.Name = r.registryName(n) },
		"package":    func(n *yamldoc.Node) { f.Package = r.packageName(n) },
		"adapters":   func(n *yamldoc.Node) { reg.Adapters = r.adapters(n, root) },
		"scan":       func(n *yamldoc.Node) { f.Scan = r.names(n, "scan") },
		"schemas":    func(n *yamldoc.Node) { f.Schemas = r.names(n, "schemas") },
		"omit":       func(n *yamldoc.Node) { f.Omit = r.names(n, "omit") },
		"mode":       func(n *yamldoc.Node) { reg.Observe = *r.mode(n) },
		"on_refusal": func(n *yamldoc.Node) { reg.Halt = *r.onRefusal(n) },
		"flow":       func(n *yamldoc.Node) { reg.StrictFlow = r.Choice(n, "flow", "warn", "strict") == "strict" },
		"registrars": func(n *yamldoc.Node) { reg.Registrars = r.registrars(n) },
		"gateway":    func(n *yamldoc.Node) { reg.Upstreams = r.gateway(n, root) },
		"tools": func(n *yamldoc.Node) {
			for _, p := range r.Pairs(n, "tools") {
				f.Tools = append(f.Tools, r.entry(p.Key, p.Value))
			}
		},
	})
	r.Object(root, "the manifest", known, "version")
	f.Bases = r.readBases(reg.Manifest, f.Extends)
}

func (r reader) packageName(n *yamldoc.Node) model.Ref {
	name := r.Text(n, "package")
	if n.Kind == yamldoc.String && (!token.IsIdentifier(name) || name == "_") {
		r.Errorf(n.Pos, "%q is not a Go package name; use letters, digits and underscores, and no keyword", name)
		return model.Ref{}
	}
	return model.Ref{Name: name, Pos: n.Pos}
}

var validName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)

func (r reader) registryName(n *yamldoc.Node) string {
	name := r.Text(n, "name")
	if n.Kind == yamldoc.String && !validName.MatchString(name) {
		r.Errorf(n.Pos, "%q cannot name the registry in a store; use up to 64 of A-Z, a-z, 0-9, _, . and -", name)
	}
	return name
}

func (r reader) adapters(n, root *yamldoc.Node) []model.Ref {
	return slices.DeleteFunc(r.names(n, "adapters"), func(a model.Ref) bool {
		known := slices.Contains(Adapters, a.Name)
		if !known {
			r.Errorf(a.Pos, "unknown adapter %q; %s", a.Name, diag.Suggest(a.Name, Adapters))
		}
		if a.Name == "oidc" && root.Get("gateway") == nil {
			r.Errorf(a.Pos, "the adapter oidc is for a gateway; in a server of your own, verify tokens in a guard.RunResolver")
		}
		return !known
	})
}

// schemas returns a map of schemas, which package schema reads later.
func (r reader) schemas(n *yamldoc.Node, what string) *yamldoc.Node {
	r.Pairs(n, what)
	if n.Kind != yamldoc.Map {
		return nil
	}
	return n
}

func (r reader) registrars(n *yamldoc.Node) (list []model.Registrar) {
	for _, item := range r.Items(n, "registrars") {
		reg := model.Registrar{NameArg: -1}
		r.Object(item, "a registrar", keys{
			"func":     func(n *yamldoc.Node) { reg.Func = r.funcName(n) },
			"name_arg": func(n *yamldoc.Node) { reg.NameArg = r.integer(n, "name_arg", 0) },
		}, "func")
		list = append(list, reg)
	}
	return list
}
