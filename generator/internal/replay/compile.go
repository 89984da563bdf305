package replay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/guardgen/guardgen"
)

const mainFile = `package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"

	"github.com/guardgen/guardgen/internal/replay"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/asking"
	"github.com/guardgen/guardgen/runtime/internal/unrecorded"
)

func main() {
	internals := replay.Internals{Unrecorded: unrecorded.Result, NoteAsks: asking.WithNotes}
	err := replay.Serve(os.Stdin, os.Stdout, internals, func(params map[string]json.RawMessage, opts ...guard.Option) (guard.Tools, error) {
		var failed error
		for name, value := range params {
			opts = append(opts, replay.Param[%s](name, value, &failed))
		}
		tools, err := New(nil, opts...)
		return tools, errors.Join(failed, err)
	})
	if err != nil {
		log.Fatal(err)
	}
}
`

// The module's path lets it import the internal packages.
const modFile = `module github.com/guardgen/guardgen/runtime/policy

go 1.26

require github.com/guardgen/guardgen v0.0.0

replace github.com/guardgen/guardgen => %q
`

// shellFile stands in for package shell, whose parser is in another module.
const shellFile = `package shell

import "github.com/guardgen/guardgen/internal/replay"

var Judge = replay.Judge
`

// compile builds the generated files into a program, in a module of its own in dir.
func compile(ctx context.Context, dir, program string, files map[string][]byte, hasParams bool) error {
	runtime, err := unpackRuntime(dir)
	if err != nil {
		return err
	}
	params := "struct{}"
	if hasParams {
		params = "Params"
	}
	files["main.go"], files["go.mod"] = fmt.Appendf(nil, mainFile, params), fmt.Appendf(nil, modFile, runtime)
	if err := writeFiles(dir, files); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, ".")
	// Whatever the user builds for, this program runs here and needs no network.
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "GOWORK=off", "GOFLAGS=-mod=mod", "GOOS=", "GOARCH=", "GO111MODULE=on")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("compiling the policy, which needs Go 1.26 or later on the PATH: %w\n%s", err, out)
	}
	return nil
}

// unpackRuntime writes the runtime's source as a module, and returns its folder.
// That is in the user's cache if it can be, since Go's build cache goes by folder.
func unpackRuntime(fallback string) (string, error) {
	files := map[string][]byte{"go.mod": []byte("module github.com/guardgen/guardgen\n\ngo 1.26\n")}
	hash := sha256.New()
	files["runtime/shell/shell.go"] = []byte(shellFile)
	err := fs.WalkDir(guardgen.RuntimeSource, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, "_test.go") {
			files[name], err = guardgen.RuntimeSource.ReadFile(name)
			fmt.Fprintf(hash, "%q %q\n", name, files[name])
		}
		return err
	})
	if err != nil {
		return "", err
	}
	if cache, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(cache, "guardgen", fmt.Sprintf("runtime-%x", hash.Sum(nil)[:8])); writeFiles(dir, files) == nil {
			return dir, nil
		}
	}
	dir := filepath.Join(fallback, "runtime")
	return dir, writeFiles(dir, files)
}

// writeFiles writes each file that differs, whole or not at all, as another
// process may be building from the folder.
func writeFiles(dir string, files map[string][]byte) error {
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, text) {
			continue
		}
		staged := fmt.Sprintf("%s.%d", path, os.Getpid())
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(staged, text, 0o600); err != nil {
			return err
		}
		if err := os.Rename(staged, path); err != nil {
			return err
		}
	}
	return nil
}
