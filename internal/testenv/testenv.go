// Package testenv finds what the tests of this module and of the nested ones need.
// Where something is missing a test skips, except under CI=true, where it fails.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the root of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Missing ends a test that lacks something, and says how to get it.
func Missing(t testing.TB, what, how string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing; %s", what, how)
	}
	t.Skipf("%s is missing; %s", what, how)
}

// Program returns the path of a program.
func Program(t testing.TB, name, how string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name, how)
	}
	return path
}

// Node returns the folder from which node finds the npm packages of the tests.
func Node(t testing.TB) string {
	t.Helper()
	Program(t, "node", "install Node.js 20 or later")
	dir := filepath.Join(Root(), "internal", "integration", "node")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		Missing(t, "internal/integration/node/node_modules", "run npm ci in internal/integration/node, or make integration")
	}
	return dir
}

// Data returns a path inside the folder of outside data that GUARDGEN_DATA names.
func Data(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(os.Getenv("GUARDGEN_DATA"), name)
	if _, err := os.Stat(path); err != nil || os.Getenv("GUARDGEN_DATA") == "" {
		Missing(t, "the data set "+name, "set GUARDGEN_DATA to the folder that holds it")
	}
	return path
}

// Command returns the output of a program that must succeed.
func Command(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}
