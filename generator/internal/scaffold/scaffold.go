// Package scaffold drafts a manifest for existing tools, or starts a project.
package scaffold

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/template"

	"github.com/guardgen/guardgen/generator/internal/check"
	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/program"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/templates"
)

// Options say what to draft and where.
type Options struct {
	// Dir receives the manifest. If it is empty, the working directory does,
	// or else a new package where generated names would collide there.
	Dir string
	// From is a saved tools/list result to draft from.
	From string
	Tags []string
}

// ownPackage is where the manifest goes if the working directory will not do.
const ownPackage = "internal/toolguard"

// A plan is what the templates read.
type plan struct {
	Package    string
	NewPackage bool
	NewModule  string // the path of a module to create
	Starter    bool
	Tags       []string

	Adapters   []string
	Agents     []*sinks.Framework // those whose tools are guarded as lists
	Schemas    string
	Tools      []*entry
	Unresolved []string
	Servers    []serverStep

	Written   []string
	Target    string // the folder, as a relative package pattern
	Moved     string // the name that collides in the working directory
	Elsewhere bool   // the new module is not the working directory
	Required  bool   // the module already requires guardgen
	Clone     string

	dir    string
	module *program.Module
	report *check.Report // nil where there is no code

	entries   map[string]*entry
	readAList bool
}

// Init writes the files and prints the next steps. It overwrites nothing.
func Init(options Options, out io.Writer) error {
	p := &plan{Tags: options.Tags, Clone: clone()}
	if err := p.moveTo(cmp.Or(options.Dir, ".")); err != nil {
		return err
	}
	if err := p.scan(); err != nil {
		return err
	}
	if err := p.collect(options.From); err != nil {
		return err
	}
	if name := p.collision(); name != "" {
		if options.Dir != "" {
			return fmt.Errorf("the package in %s already declares %s, as generated code does; give the manifest a package of its own, as in 'guardgen init %s'",
				options.Dir, name, ownPackage)
		}
		p.Moved = name
		if err := p.moveTo(filepath.FromSlash(ownPackage)); err != nil {
			return err
		}
	}
	files, err := p.files(options.From)
	if err != nil {
		return err
	}
	if err := p.write(files); err != nil {
		return err
	}
	return texts.ExecuteTemplate(out, "steps.txt.tmpl", p)
}

func (p *plan) moveTo(dir string) (err error) {
	p.dir, err = filepath.Abs(dir)
	if err != nil {
		return err
	}
	p.Target = filepath.ToSlash(program.Relative(p.dir))
	if p.Target != "." && !filepath.IsAbs(p.Target) {
		p.Target = "./" + p.Target
	}
	diags := new(diag.List)
	found, err := manifest.Find(p.dir, diags)
	if found != "" {
		diags.Errorf(diag.Pos{File: found}, "this manifest already exists, and init overwrites nothing; edit it, or bring it up to date with 'guardgen sync'")
	}
	return cmp.Or(err, diags.Err())
}

// scan surveys the whole module around the folder, if there is one.
func (p *plan) scan() error {
	existing := p.dir
	for !exists(existing) {
		existing = filepath.Dir(existing)
	}
	scope, err := program.NewScope(existing, []string{"."}, p.Tags)
	if err == nil {
		p.module = scope.ModuleOf(p.dir)
	}
	if err != nil && !errors.Is(err, program.ErrNoModule) {
		return err
	}
	if p.module == nil {
		if sources, _ := filepath.Glob(filepath.Join(p.dir, "*.go")); len(sources) > 0 {
			return fmt.Errorf("%s holds Go code but is in no module; run 'go mod init' first", program.Relative(p.dir))
		}
		p.NewModule = "example.com/" + packageName(p.dir)
		p.Elsewhere = p.Target != "."
		return nil
	}
	goMod, err := os.ReadFile(filepath.Join(p.module.Dir, "go.mod"))
	if err != nil {
		return err
	}
	p.Required = bytes.Contains(goMod, []byte("github.com/guardgen/guardgen/cmd/guardgen"))
	scope, err = program.NewScope(p.module.Dir, nil, p.Tags)
	if err != nil {
		return err
	}
	p.report, err = check.Scan(scope)
	if errors.Is(err, program.ErrNoPackages) {
		return nil
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// files returns the template of each file to write, by its name.
func (p *plan) files(from string) (map[string]string, error) {
	files := map[string]string{}
	if p.NewModule != "" {
		files["go.mod"] = "go.mod.tmpl"
	}
	sources, _ := filepath.Glob(filepath.Join(p.dir, "*.go"))
	p.Starter = from == "" && len(sources) == 0 && (p.report == nil || p.dir != p.module.Dir && p.foundNothing())
	if p.Starter {
		files[manifest.Name], files["main.go"] = "starter.yaml.tmpl", "main.go.tmpl"
		return files, nil
	}

	files[manifest.Name] = "draft.yaml.tmpl"
	if from != "" {
		abs, err := filepath.Abs(from)
		if err != nil {
			return nil, err
		}
		rel, err := filepath.Rel(p.dir, abs)
		if err != nil {
			return nil, err
		}
		p.Schemas = filepath.ToSlash(rel)
	}
	p.Package, p.NewPackage = packageName(p.dir), true
	if pkg := p.host(); pkg != nil {
		p.Package, p.NewPackage = pkg.Name(), false
	}
	p.planSteps()
	if slices.ContainsFunc(sources, hasDirective) {
		return files, nil
	}
	name := "generate.go"
	for i := 2; exists(filepath.Join(p.dir, name)); i++ {
		name = fmt.Sprintf("generate%d.go", i)
	}
	files[name] = "directive.go.tmpl"
	return files, nil
}

func hasDirective(file string) bool {
	text, err := os.ReadFile(file)
	return err == nil && check.GenerateDirective.Match(text)
}

func (p *plan) write(files map[string]string) error {
	if err := os.MkdirAll(p.dir, 0o777); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(p.dir, name)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		if err := errors.Join(texts.ExecuteTemplate(file, files[name], p), file.Close()); err != nil {
			return err
		}
		p.Written = append(p.Written, program.Relative(path))
	}
	return nil
}

// clone returns the folder that this program was built from, if it is still there.
func clone() string {
	_, file, _, _ := runtime.Caller(0)
	root, ok := strings.CutSuffix(file, "/generator/internal/scaffold/scaffold.go")
	if ok && filepath.IsAbs(root) && exists(filepath.Join(root, "go.mod")) {
		return root
	}
	return "/path/to/guardgen"
}

var (
	plainYAML  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_./-]*$`)
	yamlWords  = []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
	plainShell = regexp.MustCompile(`^[A-Za-z0-9_./:-]+$`)
)

// quote writes text as a YAML string.
func quote(text string) string {
	if plainYAML.MatchString(text) && !slices.Contains(yamlWords, strings.ToLower(text)) {
		return text
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

var texts = template.Must(template.New("").Funcs(template.FuncMap{
	"join":   strings.Join,
	"quote":  quote,
	"indent": indent,
	"shell": func(text string) string {
		if plainShell.MatchString(text) {
			return text
		}
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	},
}).ParseFS(templates.Init, "init/*.tmpl"))
