package mcp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

// project makes a user's module, outside the checkout, and generates its code.
func project(t *testing.T, files map[string]string, requires ...string) (dir, warnings string) {
	dir = t.TempDir()
	files["go.mod"] = fmt.Sprintf("module example.com/user\n\ngo 1.26.0\n\nrequire github.com/guardgen/guardgen v0.0.0\n\nreplace github.com/guardgen/guardgen => %q\n", testenv.Root())
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if len(requires) > 0 {
		testenv.Command(t, dir, "go", append([]string{"get"}, requires...)...)
	}
	warnings = testenv.Command(t, testenv.Root(), "go", "run", "./cmd/guardgen", "generate", dir)
	testenv.Command(t, dir, "go", "vet", ".")
	return dir, warnings
}

func TestSchemasOfRealServers(t *testing.T) {
	node := testenv.Node(t)
	for server, c := range map[string]struct{ arg, use string }{
		"filesystem": {t.TempDir(), `_, _ = t.EditFile(nil, EditFileArgs{Path: "a", DryRun: new(true)})`},
		"memory":     {"", `_, _ = t.DeleteEntities(nil, DeleteEntitiesArgs{EntityNames: []string{"a"}})`},
		"everything": {"stdio", `_, _ = t.GetSum(nil, GetSumArgs{A: 1.5, B: 2})`},
	} {
		t.Run(server, func(t *testing.T) {
			list := testenv.Command(t, node, "node", "client.js", "[]", "node", "node_modules/@modelcontextprotocol/server-"+server+"/dist/index.js", c.arg)
			var listed struct{ Tools []struct{ Name string } }
			if err := json.Unmarshal([]byte(list), &listed); err != nil || len(listed.Tools) < 5 {
				t.Fatalf("%v in %s", err, list)
			}
			manifest := "version: 1\nschemas: [tools.json]\ntools:\n"
			for _, tool := range listed.Tools {
				manifest += "  " + tool.Name + ": {effect: write}\n"
			}
			_, warnings := project(t, map[string]string{"tools.json": list, "guardgen.yaml": manifest, "use.go": "package user\n\nfunc _(t *Tools) { " + c.use + " }\n"})
			if warnings != "" {
				t.Error(warnings)
			}
		})
	}
}

func TestOldVersionsOfMCPGo(t *testing.T) {
	program, err := os.ReadFile("testdata/old.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, version := range []string{"v0.32.0", "v0.44.0"} {
		t.Run(version, func(t *testing.T) {
			dir, warnings := project(t, map[string]string{"main.go": string(program), "guardgen.yaml": `
version: 1
adapters: [mcp-go]
tools:
  own: {effect: read}
  once: {external: true, effect: write, limits: {calls: 1}, args: {n: {type: integer}}}
`}, "github.com/mark3labs/mcp-go/server@"+version)
			if !strings.Contains(warnings, "repeated keys are merged") {
				t.Errorf("generate does not say what this version loses: %q", warnings)
			}
			rest := testenv.Command(t, dir, "go", "run", ".")
			if strings.Count(rest, `"name"`) != 2 {
				t.Errorf("the list should hold once and own:\n%s", rest)
			}
			for _, want := range []string{`"text":"mine"`, `"text":"n=5"`, "(limit: calls)", "(unknown_tool)", "tools/list_changed", "listed: 1"} {
				var found bool
				_, rest, found = strings.Cut(rest, want)
				if !found {
					t.Fatalf("%q is missing", want)
				}
			}
		})
	}
}
