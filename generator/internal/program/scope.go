package program

import (
	"encoding/json"
	"errors"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/guardgen/guardgen/generator/internal/sinks"
)

// A Scope is what the user asked to look at. It is known without loading code.
type Scope struct {
	Dir          string // absolute
	Patterns     []string
	Tags         []string
	GOOS, GOARCH string
	// Modules are the user's own: one, or those of the workspace.
	Modules []Module
	// Dirs are the folders that the patterns name, with or without Go files.
	Dirs []string
	// Nested are the folders of other modules below those, which are left out.
	Nested []string

	given []string
	trees []string // the folders of patterns that end in /...
}

// A Module is a folder with a go.mod.
type Module struct{ Path, Dir string }

// ErrNoModule reports a folder outside any module or workspace.
var ErrNoModule = errors.New("there is no go.mod here or above; run this inside a Go module")

// NewScope resolves patterns as the go command would in dir. With none, it
// takes everything below dir.
func NewScope(dir string, patterns, tags []string) (*Scope, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	s := &Scope{Dir: dir, Tags: tags, given: patterns}
	if err := s.readModules(); err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		if err := s.add(pattern); err != nil {
			return nil, err
		}
	}
	slices.Sort(s.Dirs)
	s.Dirs = slices.Compact(s.Dirs)
	return s, nil
}

func (s *Scope) readModules() error {
	out, err := goCommand(s.Dir, "env", "-json", "GOOS", "GOARCH", "GOMOD", "GOWORK")
	if err != nil {
		return err
	}
	var env struct{ GOOS, GOARCH, GOMOD, GOWORK string }
	if err := json.Unmarshal(out, &env); err != nil {
		return err
	}
	s.GOOS, s.GOARCH = env.GOOS, env.GOARCH
	dirs := []string{filepath.Dir(env.GOMOD)}
	if env.GOWORK != "" && env.GOWORK != "off" {
		dirs, err = workspace(env.GOWORK)
		if err != nil {
			return err
		}
	} else if env.GOMOD == "" || env.GOMOD == os.DevNull {
		return ErrNoModule
	}
	for _, dir := range dirs {
		text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if err != nil {
			return err
		}
		s.Modules = append(s.Modules, Module{modfile.ModulePath(text), dir})
	}
	return nil
}

func workspace(file string) ([]string, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	work, err := modfile.ParseWork(file, text, nil)
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, use := range work.Use {
		if dir := filepath.FromSlash(use.Path); filepath.IsAbs(dir) {
			dirs = append(dirs, filepath.Clean(dir))
		} else {
			dirs = append(dirs, filepath.Join(filepath.Dir(file), dir))
		}
	}
	return dirs, nil
}

// abs returns the folder of a relative path, or of an import path in one of
// the user's modules. It is empty for any other.
func (s *Scope) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if build.IsLocalImport(filepath.ToSlash(path)) {
		return filepath.Join(s.Dir, path)
	}
	found, longest := "", 0
	for _, m := range s.Modules {
		if rest, ok := strings.CutPrefix(path+"/", m.Path+"/"); ok && len(m.Path) > longest {
			found, longest = filepath.Join(m.Dir, rest), len(m.Path)
		}
	}
	return found
}

func (s *Scope) add(pattern string) error {
	prefix, recursive := strings.CutSuffix(pattern, "/...")
	root := s.abs(prefix)
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		s.Patterns = append(s.Patterns, pattern) // for the go command to judge
		return nil
	}
	if !recursive {
		s.Patterns = append(s.Patterns, pattern)
		s.Dirs = append(s.Dirs, root)
		return nil
	}
	// The go command stops at the edge of a module, even in a workspace.
	before := len(s.Patterns)
	for _, m := range s.Modules {
		if m.Dir != root && within(m.Dir, root) {
			s.Patterns = append(s.Patterns, filepath.Join(m.Dir, "..."))
		}
	}
	if s.ModuleOf(root) != nil || len(s.Patterns) == before {
		s.Patterns = append(s.Patterns, pattern)
	}
	s.trees = append(s.trees, root)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if name := entry.Name(); path != root && (name == "vendor" || name == "testdata" || name == "node_modules" || name[0] == '.' || name[0] == '_') {
			return filepath.SkipDir
		}
		if _, err := os.Stat(filepath.Join(path, "go.mod")); err == nil && !slices.ContainsFunc(s.Modules, func(m Module) bool { return m.Dir == path }) {
			s.Nested = append(s.Nested, path)
			return filepath.SkipDir
		}
		s.Dirs = append(s.Dirs, path)
		return nil
	})
}

// ModuleOf returns the user's module that holds a path, or nil.
func (s *Scope) ModuleOf(path string) *Module {
	var found *Module
	for i, m := range s.Modules {
		if within(path, m.Dir) && (found == nil || len(m.Dir) > len(found.Dir)) {
			found = &s.Modules[i]
		}
	}
	return found
}

// Covers reports whether the patterns take in all of a module.
func (s *Scope) Covers(m *Module) bool {
	return m != nil && slices.ContainsFunc(s.trees, func(tree string) bool { return within(m.Dir, tree) })
}

// A HiddenFile is Go code that build constraints left out.
type HiddenFile struct {
	Path string
	// Framework is the name of an agent framework that the file imports.
	Framework string
}

// Hidden returns the files in the scope that were not loaded, other than tests.
func (p *Program) Hidden() ([]HiddenFile, error) {
	loaded := map[string]bool{}
	for _, pkg := range p.Packages {
		for _, name := range pkg.GoFiles {
			loaded[name] = true
		}
	}
	var hidden []HiddenFile
	for _, dir := range p.Scope.Dirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := entry.Name()
			path := filepath.Join(dir, name)
			if !entry.IsDir() && filepath.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") && name[0] != '.' && name[0] != '_' && !loaded[path] {
				hidden = append(hidden, HiddenFile{path, importedFramework(path)})
			}
		}
	}
	return hidden, nil
}

func importedFramework(path string) string {
	// What is hidden need not parse; its imports are taken as far as they do.
	file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
	if file == nil {
		return ""
	}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if framework, _ := sinks.Of(importPath); framework != nil {
			return framework.Name
		}
	}
	return ""
}
