package sinks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	for archive, like := range map[string]string{
		"slips.txtar": ".", "accepted.txtar": ".", "forwarding.txtar": ".", "adapters.txtar": ".",
		"paths.txtar": ".", "middleware.txtar": ".", "loops.txtar": ".", "legacy/tasks.txtar": "testdata/legacy",
	} {
		t.Run(archive, func(t *testing.T) {
			m := load(t, like, archive)
			m.expect(m.report("check"))
		})
	}
}

func TestPrograms(t *testing.T) {
	m := load(t, ".", "programs.txtar", "containers.txtar", "libraries.txtar")
	found := map[string]string{}
	for _, f := range m.report("check").Findings {
		if !strings.HasPrefix(f.Rule, "flow-") && f.Rule != "ignored-error" {
			found[f.File] += f.Message + "\n"
		}
	}
	for _, file := range m.files {
		if bad := strings.HasPrefix(file.Name, "bad/"); bad != (found[file.Name] != "") {
			t.Errorf("%s: the findings are %q", file.Name, found[file.Name])
		}
	}

	// A loop that never runs a guarded tool is judged by the whole program.
	m.write("constant/main.go", `package main
import ("os"; "example.com/m/kit"; "example.com/m/tg"; "github.com/openai/openai-go/v3")
func main() {
	offered, _ := tg.OpenAIChatTools(nil, kit.Tools())
	params := openai.ChatCompletionNewParams{Tools: offered}
	os.RemoveAll("data")
	params.Messages = append(params.Messages, openai.ToolMessage("done", "1"))
}`)
	m.fails("nothing here runs one through the guard", guardgen, "check", "./constant")

	// So is a request whose tools are defined nowhere in the code.
	m.write("request/main.go", `package main
import ("encoding/json"; "os")
func main() {
	tools, _ := os.ReadFile("tools.json")
	json.NewEncoder(os.Stdout).Encode(map[string]any{"model": "m", "messages": nil, "tools": json.RawMessage(tools)})
}`)
	m.fails("this request offers a model tools", guardgen, "check", "./request")
}

func TestScan(t *testing.T) {
	r := load(t, ".", "shapes.txtar").report("scan")
	var got []string
	for _, tool := range r.Tools {
		got = append(got, fmt.Sprint(tool.Name, " ", tool.Hints))
	}
	for _, u := range r.Unresolved {
		got = append(got, u.Pattern)
	}
	want := []string{
		"erase map[destructiveHint:true]",
		"plain map[]",
		"pods_delete map[]",
		"pods_list map[readOnlyHint:true]",
		"post map[destructiveHint:false]",
		"query map[readOnlyHint:true]",
		"retitle map[destructiveHint:false]",
		"whoami map[readOnlyHint:true]",
		"*_search",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (m *module) replace(name, old, with string) (undo func()) {
	m.Helper()
	text, err := os.ReadFile(filepath.Join(m.dir, name))
	if err != nil || !strings.Contains(string(text), old) {
		m.Fatalf("%s does not hold %q: %v", name, old, err)
	}
	m.write(name, strings.Replace(string(text), old, with, 1))
	return func() { m.write(name, string(text)) }
}

func (m *module) fails(want, name string, args ...string) {
	m.Helper()
	if stdout, stderr, code := m.run(name, args...); code != 1 || !strings.Contains(stdout+stderr, want) {
		m.Errorf("%s %q: exit %d, want 1 and %q\n%s%s", name, args, code, want, stdout, stderr)
	}
}

// TestDrivers breaks a guarded program in ways that need facts from another
// package, and runs each driver on a warm cache.
func TestDrivers(t *testing.T) {
	m := load(t, ".", "accepted.txtar")
	drivers := [][]string{{"vet", "-vettool=" + guardgen, "./..."}, {"build", "-toolexec=" + guardgen, "./..."}}
	for _, driver := range drivers {
		m.must("go", driver...)
	}
	m.must("go", "test", "-toolexec="+guardgen, "-cover", "-coverpkg=./...", "-vet=off", "-run=None", "./...")
	if out := m.must("go", "run", "-toolexec="+guardgen, "./cmd/app"); out != "linked\n" {
		t.Errorf("the program printed %q", out)
	}
	for _, edit := range []struct{ file, old, with, want string }{
		{"cmd/app/main.go", "secure.Server(tools, s)\n", "", "the server from build.Server is not guarded"},
		{"cmd/app/main.go", `"jira_create"`, `"create"`, `tool "create" is not declared`},
		{"build/build.go", `"jira_search"`, `"search"`, `tool "search" of package example.com/m/build (build.go:`},
		{"cmd/app/main.go", "payer(tools)", "bank{}", `is the body of tool "pay"`},
		{"secure/secure.go", "tg.GuardMCPServer(tools, s)", "tools.Close()", "is not guarded"},
	} {
		undo := m.replace(edit.file, edit.old, edit.with)
		m.must("go", "build", "./...") // a plain build must not vouch for the code
		for _, driver := range drivers {
			m.fails(edit.want, "go", driver...)
			m.fails(edit.want, "go", driver...)
		}
		undo()
	}

	// Only the manifest changes, in a package that the tool's does not import.
	m.replace("tg/guardgen.yaml", `"jira_*"`, "jira_create")
	m.must(guardgen, "generate", "tg")
	for _, driver := range drivers {
		m.fails(`tool "jira_search"`, "go", driver...)
	}
}

// TestVetFollowsTools needs to know what another package's tools do.
func TestVetFollowsTools(t *testing.T) {
	m := load(t, ".", "forwarding.txtar")
	m.write("app/main.go", `package main
import ("example.com/m"; "github.com/cloudwego/eino/compose"; "github.com/tmc/langchaingo/agents"; "github.com/tmc/langchaingo/tools")
func main() {
	compose.WithToolList(m.Pay(nil))
	agents.NewOneShotAgent(nil, []tools.Tool{m.ByName{}})
}`)
	m.must("go", "vet", "-vettool="+guardgen, "./...")
	m.replace("agents.go", "guarded.Pay)", "func(context.Context, int) (int, error) { return 0, nil })")
	m.fails("main.go:4:2: compose.WithToolList registers a tool that comes from m.Pay", "go", "vet", "-vettool="+guardgen, "./app")
}

// TestAdoption follows docs/adoption.md on a server that knows nothing of guardgen.
func TestAdoption(t *testing.T) {
	m := load(t, ".", "shapes.txtar")
	m.fails("is not guarded", guardgen, "check")
	steps := m.must(guardgen, "init", "internal/toolguard")
	if !strings.Contains(steps, "toolguard.GuardMCPServer(tools, server)") {
		t.Errorf("init printed:\n%s", steps)
	}
	manifest, err := os.ReadFile(filepath.Join(m.dir, "internal/toolguard/guardgen.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for name, effect := range map[string]string{"whoami": "read", "retitle": "write", "erase": "destructive", "plain": "destructive", `"*_search"`: "destructive"} {
		if !strings.Contains(string(manifest), name+":\n    external: true\n    effect: "+effect) {
			t.Errorf("%s is not drafted as %s in\n%s", name, effect, manifest)
		}
	}
	m.must(guardgen, "generate", "internal/toolguard")

	// A baseline quiets vet too, before any code imports the registry.
	m.write("early/main.go", `package main
import ("github.com/mark3labs/mcp-go/mcp"; "github.com/mark3labs/mcp-go/server")
func main() {
	s := server.NewMCPServer("", "")
	s.AddTool(mcp.NewTool("plain"), nil)
	server.ServeStdio(s)
}`)
	m.must(guardgen, "check", "--write-baseline")
	m.must("go", "vet", "-vettool="+guardgen, "./early")
	m.must("rm", "-r", "early", "guardgen.baseline")

	guide, err := os.ReadFile("../../../docs/adoption.md")
	if err != nil {
		t.Fatal(err)
	}
	_, sample, _ := strings.Cut(string(guide), "```go\n")
	sample, _, _ = strings.Cut(sample, "```")
	m.write("wrapped/guarded.go", `package wrapped
import ("example.com/m/internal/toolguard"; "github.com/modelcontextprotocol/go-sdk/mcp")
`+sample)
	m.replace("wrapped/wrapped.go", "h.catalog.Register(mcp.NewServer(nil, nil))", "if s, err := newServer(nil); err == nil { h.catalog.Register(s) }")
	m.write("options/server.go", `package options
import "example.com/m/internal/toolguard"
func Serve(tools *toolguard.Tools) { Register(toolguard.NewMCPGoServer(tools, "", "")) }`)
	m.must(guardgen, "check")

	m.replace("wrapped/wrapped.go", `update("erase", true),`, `update("erase", true), update("purge", true),`)
	m.fails(`wrapped.go:26:33: tool "purge" is not declared`, guardgen, "check")
}

// TestInitDraftsNamesWithSpaces covers LangChainGo, where such names are usual.
func TestInitDraftsNamesWithSpaces(t *testing.T) {
	m := newModule(t, ".")
	m.write("m.go", `package m
import ("context"; "github.com/tmc/langchaingo/tools")
type Wiki struct{}
func (Wiki) Name() string { return "Wiki Search" }
func (Wiki) Description() string { return "" }
func (Wiki) Call(context.Context, string) (string, error) { return "", nil }
var All = []tools.Tool{Wiki{}}`)
	m.must(guardgen, "init")
	m.must(guardgen, "generate")
	m.write("agent.go", `package m
func Guarded(tools *Tools) (any, error) { return GuardLangChainTools(nil, tools, All) }`)
	m.must(guardgen, "check")
}
