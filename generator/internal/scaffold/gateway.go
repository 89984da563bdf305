package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"text/template"

	"github.com/guardgen/guardgen/generator/internal/build"
	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/program"
	"github.com/guardgen/guardgen/templates"
)

// GatewayOptions name the one server that a new gateway stands in front of.
type GatewayOptions struct {
	Dir string

	Command, Env  []string
	URL, TokenEnv string
}

const (
	ownModule = "github.com/guardgen/guardgen"
	// mcpSDK is the version that the gateway's glue is written for.
	mcpSDK       = "github.com/modelcontextprotocol/go-sdk"
	mcpSDKAt     = mcpSDK + "@v1.8.0"
	snapshotName = "tools.json"
)

var gatewayTexts = template.Must(template.Must(texts.Clone()).ParseFS(templates.Gateway, "gateway/*.tmpl"))

// A gatewayPlan is what the gateway's templates read.
type gatewayPlan struct {
	*plan
	GatewayOptions
	WorkDir string // of the command, if it names a file by a relative path

	goMod []byte
	log   io.Writer
	undo  []func() error
}

// InitGateway writes a gateway, then builds and runs it to take its snapshot. If
// any step fails, it leaves the folder and the module as they were.
func InitGateway(ctx context.Context, options GatewayOptions, out, log io.Writer) (err error) {
	g := &gatewayPlan{plan: &plan{Clone: clone()}, GatewayOptions: options, log: log}
	if err := g.survey(); err != nil {
		return err
	}
	defer func() {
		for i := len(g.undo) - 1; err != nil && i >= 0; i-- {
			if failed := g.undo[i](); !errors.Is(failed, os.ErrNotExist) {
				err = errors.Join(err, failed)
			}
		}
	}()
	for _, step := range []func(context.Context) error{g.draft, g.require, g.snapshot, g.declare} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return gatewayTexts.ExecuteTemplate(out, "gateway.txt.tmpl", g)
}

func (g *gatewayPlan) survey() (err error) {
	if err := g.moveTo(cmp.Or(g.Dir, ".")); err != nil {
		return err
	}
	if sources, _ := filepath.Glob(filepath.Join(g.dir, "*.go")); len(sources) > 0 || exists(filepath.Join(g.dir, snapshotName)) {
		return fmt.Errorf("%s already holds Go code or a %s, and init overwrites nothing; give the gateway a folder of its own, as in 'guardgen init --gateway gateway ...'", g.Target, snapshotName)
	}
	if slices.ContainsFunc(g.Command, func(word string) bool { return word != "" && !filepath.IsAbs(word) && exists(word) }) {
		g.WorkDir, err = os.Getwd()
		if err != nil {
			return err
		}
	}
	// It joins a module that is in its folder or uses guardgen, and else starts one.
	for dir := g.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			g.Required = bytes.Contains(text, []byte(ownModule+" v"))
			if g.Required || dir == g.dir {
				g.module, g.goMod = &program.Module{Dir: dir}, text
			}
			break
		}
	}
	if g.module == nil {
		g.module = &program.Module{Dir: g.dir}
		g.NewModule = "example.com/" + packageName(g.dir)
	}
	if !g.Required && !exists(g.Clone) {
		return fmt.Errorf("the clone that guardgen was built from is gone; in %s, run 'go mod init' and 'go mod edit -require=%[2]s@v0.0.0 -replace=%[2]s=PATH' first", g.Target, ownModule)
	}
	return nil
}

// draft writes a gateway that has no tools yet.
func (g *gatewayPlan) draft(context.Context) error {
	var missing []string
	for dir := g.dir; !exists(dir); dir = filepath.Dir(dir) {
		missing = append(missing, dir)
	}
	for _, dir := range slices.Backward(missing) {
		if err := os.Mkdir(dir, 0o777); err != nil {
			return err
		}
		g.undo = append(g.undo, func() error { return os.Remove(dir) })
	}
	g.protect(filepath.Join(g.module.Dir, "go.mod"))
	g.protect(filepath.Join(g.module.Dir, "go.sum"))
	g.undo = append(g.undo, func() error {
		generated, err := build.Existing(g.dir)
		for name := range generated {
			err = errors.Join(err, os.Remove(filepath.Join(g.dir, name)))
		}
		return err
	})
	files := [][2]string{{manifest.Name, "gateway.yaml.tmpl"}, {"main.go", "gateway.go.tmpl"}, {snapshotName, "gateway.json.tmpl"}}
	if g.NewModule != "" {
		files = append(files, [2]string{"go.mod", "go.mod.tmpl"})
	}
	for _, file := range files {
		path := filepath.Join(g.dir, file[0])
		g.protect(path)
		g.Written = append(g.Written, program.Relative(path))
		if err := g.fill(file[0], file[1]); err != nil {
			return err
		}
	}
	return nil
}

// protect notes how to put a file back as it is now.
func (g *gatewayPlan) protect(path string) {
	if text, err := os.ReadFile(path); err == nil {
		g.undo = append(g.undo, func() error { return os.WriteFile(path, text, 0o666) })
	} else if !exists(path) {
		g.undo = append(g.undo, func() error { return os.Remove(path) })
	}
}

func (g *gatewayPlan) fill(name, tmpl string) error {
	var text bytes.Buffer
	if err := gatewayTexts.ExecuteTemplate(&text, tmpl, g); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(g.dir, name), text.Bytes(), 0o666)
}

// require generates the glue, and has the module require what it imports.
func (g *gatewayPlan) require(ctx context.Context) error {
	fmt.Fprintln(g.log, "Building the gateway, to ask the server for its tools.")
	edit := []string{"mod", "edit", "-tool=" + ownModule + "/cmd/guardgen"}
	if !g.Required {
		edit = append(edit, "-require="+ownModule+"@v0.0.0", "-replace="+ownModule+"="+g.Clone)
	}
	if !bytes.Contains(g.goMod, []byte(mcpSDK+" v")) {
		edit = append(edit, "-require="+mcpSDKAt)
	}
	// The generator needs a tidy module, and tidying needs the generated imports.
	// Until they exist, this file keeps the SDK in the module.
	stand := filepath.Join(g.dir, "imports.go")
	g.protect(stand)
	if err := os.WriteFile(stand, fmt.Appendf(nil, "package main\n\nimport _ %q\n", mcpSDK+"/mcp"), 0o666); err != nil {
		return err
	}
	for _, args := range [][]string{edit, {"mod", "tidy"}} {
		if err := g.run(ctx, "go", args...); err != nil {
			return fmt.Errorf("go %s %s failed: %w", args[0], args[1], err)
		}
	}
	if err := os.Remove(stand); err != nil {
		return err
	}
	return g.generate(io.Discard)
}

func (g *gatewayPlan) run(ctx context.Context, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = g.dir, g.log, g.log
	return cmd.Run()
}

func (g *gatewayPlan) generate(warnings io.Writer) error {
	diags, err := build.Generate(g.dir, nil)
	if err != nil {
		return err
	}
	if err := diags.Err(); err != nil {
		return err
	}
	for _, d := range diags.All() {
		fmt.Fprintln(warnings, d)
	}
	return nil
}

func (g *gatewayPlan) snapshot(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "guardgen-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "gateway.exe") // Windows needs the suffix
	if err := g.run(ctx, "go", "build", "-o", binary, "."); err != nil {
		return fmt.Errorf("the gateway does not build: %w", err)
	}
	if err := g.run(ctx, binary, "-snapshot", snapshotName); err != nil {
		return fmt.Errorf("the server did not list its tools (%w), so nothing is kept; check that it runs and speaks MCP, and name the variables that it needs with --env or --token-env", err)
	}
	return nil
}

// declare gives each tool of the snapshot its entry.
func (g *gatewayPlan) declare(context.Context) error {
	if err := g.collect(filepath.Join(g.dir, snapshotName)); err != nil {
		return err
	}
	if err := g.fill(manifest.Name, "gateway.yaml.tmpl"); err != nil {
		return err
	}
	return g.generate(g.log)
}
