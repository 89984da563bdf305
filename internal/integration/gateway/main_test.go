// Package gateway tests built gateways against real clients, and against
// upstreams that behave well and badly.
package gateway

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

var (
	commandDir = filepath.Join(testenv.Root(), "cmd", "guardgen")
	exampleDir = filepath.Join(testenv.Root(), "examples", "gateway")
)

// scratch holds what several tests share.
var scratch string

// TestMain also lets the test binary be a mock upstream.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "as-upstream" {
		mock{os.Args[2], os.Getenv("MOCK_DIR")}.serveStdio()
		return
	}
	scratch = must(os.MkdirTemp("", "gateway-test-"))
	defer os.RemoveAll(scratch)
	m.Run()
}

var builds sync.Map // from a package's folder to the function that builds it once

// built returns the program in a folder.
func built(t *testing.T, dir string, flags ...string) string {
	t.Helper()
	build, _ := builds.LoadOrStore(dir, sync.OnceValues(func() (string, []byte) {
		program := filepath.Join(must(os.MkdirTemp(scratch, "")), filepath.Base(dir))
		cmd := exec.Command("go", append([]string{"build", "-o", program}, flags...)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", out
		}
		return program, nil
	}))
	program, out := build.(func() (string, []byte))()
	if program == "" {
		t.Fatalf("%s does not build:\n%s", dir, out)
	}
	return program
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func encode(value any) string { return string(must(json.Marshal(value))) }

// nodePath returns PATH with the programs of the npm packages.
func nodePath(node string) string {
	return filepath.Join(node, "node_modules", ".bin") + string(os.PathListSeparator) + os.Getenv("PATH")
}
