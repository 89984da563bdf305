package sinks

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type scannedTool struct {
	Name     string
	Args     map[string]struct{ Type string }
	Complete bool `json:"args_complete"`
}

func (t scannedTool) types() map[string]string {
	types := map[string]string{}
	for name, arg := range t.Args {
		types[name] = arg.Type
	}
	return types
}

func (m *module) scanned() []scannedTool {
	m.Helper()
	var scan struct{ Tools []scannedTool }
	if err := json.Unmarshal([]byte(m.must(guardgen, "scan", "--format", "json")), &scan); err != nil {
		m.Fatal(err)
	}
	return scan.Tools
}

// listedTypes runs the program, and returns the types of each tool's arguments
// as the frameworks themselves list them.
func (m *module) listedTypes() map[string]map[string]string {
	var listed []struct {
		Name        string
		InputSchema struct{ Properties map[string]any }
	}
	if err := json.Unmarshal([]byte(m.must("go", "run", "-mod=mod", ".")), &listed); err != nil {
		m.Fatal(err)
	}
	tools := map[string]map[string]string{}
	for _, tool := range listed {
		tools[tool.Name] = map[string]string{}
		for name, property := range tool.InputSchema.Properties {
			keywords, _ := property.(map[string]any)
			kind, _ := keywords["type"].(string)
			if kinds, nullable := keywords["type"].([]any); nullable {
				kind = slices.DeleteFunc(kinds, func(kind any) bool { return kind == "null" })[0].(string)
			}
			tools[tool.Name][name] = kind
		}
	}
	return tools
}

func TestScanReadsArguments(t *testing.T) {
	m := load(t, ".", "fit/arguments.txtar")
	listed, scanned := m.listedTypes(), m.scanned()
	if len(scanned) != len(listed) {
		t.Errorf("scan found %d tools, and the program lists %d", len(scanned), len(listed))
	}
	for _, tool := range scanned {
		want, partly := listed[tool.Name], strings.HasPrefix(tool.Name, "partly_")
		if partly {
			maps.DeleteFunc(want, func(name, _ string) bool { return name != "known" })
		}
		if !maps.Equal(tool.types(), want) || tool.Complete == partly {
			t.Errorf("%s: scan gives %v (complete: %t), want %v", tool.Name, tool.types(), tool.Complete, want)
		}
	}

	// What init drafts fits the code.
	m.must(guardgen, "init", "toolguard")
	m.must(guardgen, "generate", "toolguard")
	for _, f := range m.report("check").Findings {
		if f.Rule == "policy-mismatch" || f.Rule == "manifest" {
			t.Errorf("%s: %s", f.Rule, f.Message)
		}
	}
}

func TestScanReadsAgentArguments(t *testing.T) {
	scanned := load(t, ".", "fit/agents.txtar").scanned()
	if len(scanned) != 5 {
		t.Errorf("scan found %d tools, want 5", len(scanned))
	}
	for _, tool := range scanned {
		if !maps.Equal(tool.types(), map[string]string{"city": "string", "days": "integer"}) || !tool.Complete {
			t.Errorf("%s: scan gives %v (complete: %t)", tool.Name, tool.types(), tool.Complete)
		}
	}
}

func (m *module) read(name string) string {
	m.Helper()
	text, err := os.ReadFile(filepath.Join(m.dir, name))
	if err != nil {
		m.Fatal(err)
	}
	return string(text)
}

func TestPolicyThatDoesNotFit(t *testing.T) {
	m := load(t, ".", "fit/drift.txtar")
	m.files[0].Data = []byte(strings.ReplaceAll(string(m.files[0].Data), "# want", "// want"))
	m.expect(m.report("check"))

	t.Run("live", func(t *testing.T) {
		stdout, stderr, _ := m.run("go", "run", "./app")
		if strings.Count(stdout, "tools is nil") != 4 || strings.Count(stdout, "false <nil>") != 2 {
			t.Errorf("want an error and a refusal for each nil Tools, and two calls that pass, got:\n%s%s", stdout, stderr)
		}
		got := regexp.MustCompile(`argument ("\w+").* tool=(computed_\w)`).FindAllStringSubmatch(stderr, -1)
		var warned []string
		for _, match := range got {
			warned = append(warned, match[2]+" "+match[1])
		}
		if want := []string{`computed_a "size"`, `computed_a "colour"`, `computed_b "weight"`}; !slices.Equal(warned, want) {
			t.Errorf("the guard warns of %q, want %q:\n%s", warned, want, stderr)
		}
	})

	t.Run("sync", func(t *testing.T) {
		undo := m.replace("app/main.go", `a.AddTool(mcp.NewTool("unannotated"), nil)`, `a.AddTool(mcp.NewTool("fresh", mcp.WithBoolean("all")), nil)`)
		defer undo()
		out := m.must(guardgen, "sync")
		for _, want := range []string{"fresh: added", "renamed: added the arguments force, path", "changed the type of count from string to number", "unannotated: was not found"} {
			if !strings.Contains(out, want) {
				t.Errorf("sync does not say %q:\n%s", want, out)
			}
		}
		if want := "      all: {type: boolean, optional: true}\n"; !strings.HasSuffix(m.read("app/guardgen.yaml"), want) {
			t.Errorf("the manifest does not end in %q", want)
		}
	})

	t.Run("saved schema", func(t *testing.T) {
		m.must(guardgen, "init", "second", "--from", "saved.json")
		remote := regexp.MustCompile(`(\w+):\n.*\n    remote: true`).FindAllStringSubmatch(m.read("second/guardgen.yaml"), -1)
		if len(remote) != 1 || remote[0][1] != "elsewhere" {
			t.Errorf("want only the tool elsewhere to be remote, got %q", remote)
		}
		m.write("app/guardgen.yaml", m.read("second/guardgen.yaml"))
		m.must(guardgen, "generate", "app")
		m.fails(`the saved schema gives tool "unannotated" the argument "old", which its code lacks`, guardgen, "check", "./app")
		m.fails(`tool "nested" has the argument "spec" in its code`, guardgen, "check", "./app")
	})
}
