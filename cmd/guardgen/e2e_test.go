package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/guardgen/guardgen/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scenarios")

func TestMain(m *testing.M) {
	// hog shows that a cap on memory holds.
	hog := func() {
		held := make([][]byte, 40)
		for i := range held {
			held[i] = make([]byte, 16<<20)
		}
		runtime.KeepAlive(held)
	}
	testscript.Main(m, map[string]func(){"guardgen": main, "hog": hog})
}

// TestScenarios runs testdata/*.txtar. Beside testscript's own commands they have:
//
//	module [path]        make the current folder a module that requires this checkout
//	exits CODE args...   run guardgen, and require that exit code
//	save FORM file       rewrite a file in another encoding
//	resaved file args... run guardgen with a file in each readable form, and require equal output
func TestScenarios(t *testing.T) {
	root := testenv.Root()
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GONOSUMDB", "GOSUMDB", "GOFLAGS", "GOTOOLCHAIN"}
	values := strings.Split(testenv.Command(t, root, "go", append([]string{"env"}, names...)...), "\n")
	cache, _ := os.UserCacheDir() // without one, replay is only slower
	testscript.Run(t, testscript.Params{
		Dir:           filepath.Join(root, "testdata"),
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			for i, name := range names {
				env.Setenv(name, values[i])
			}
			env.Setenv("XDG_CACHE_HOME", cache)
			env.Setenv("ROOT", root)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"module": module, "exits": exits, "save": save, "resaved": resaved},
	})
}

func module(ts *testscript.TestScript, _ bool, args []string) {
	root := ts.Getenv("ROOT")
	const self = "github.com/guardgen/guardgen"
	mod := strings.Replace(ts.ReadFile(filepath.Join(root, "go.mod")), "module "+self, "module "+append(args, "example.com/m")[0], 1)
	mod += fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", self, root)
	ts.Check(os.WriteFile(ts.MkAbs("go.mod"), []byte(mod), 0o666))
	ts.Check(os.WriteFile(ts.MkAbs("go.sum"), []byte(ts.ReadFile(filepath.Join(root, "go.sum"))), 0o666))
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec("guardgen", args[1:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("got %s, want exit status %s", got, args[0])
	}
}
