package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/testenv"
)

// A project is a gateway that init made and a user then extended. Its upstream
// server is over stdio, and wiki is another copy of it over HTTP.
type project struct{ dir, guardgen, upstream, gateway string }

func TestScaffoldedGateway(t *testing.T) {
	t.Setenv("WIKI_TOKEN", "gateway-secret")
	t.Setenv("SHARED_SETTING", "shared")
	root := t.TempDir()
	p := project{filepath.Join(root, "gw"), built(t, commandDir), filepath.Join(root, "upstream"), filepath.Join(root, "gateway")}
	testenv.Command(t, ".", "go", "build", "-o", root, "./testdata/upstream")
	wiki, _ := serve(t, p.upstream, "-http")

	if out := testenv.Command(t, root, p.guardgen, "init", "--gateway", "gw", "--env", "SHARED_SETTING", "--", "./upstream"); !strings.Contains(out, "pins 15 tools") {
		t.Fatalf("init printed:\n%s", out)
	}
	if got, want := must(os.ReadFile(filepath.Join(p.dir, "main.go"))), must(os.ReadFile(filepath.Join(exampleDir, "main.go"))); !slices.Equal(got, want) {
		t.Error("the example's main.go is not what init writes")
	}
	p.edit(t, "    allow: []", "    allow: [resources, logging, sampling, elicitation]\n  wiki: {url: '"+wiki+"', token_env: WIKI_TOKEN}")
	p.build(t)
	testenv.Command(t, p.dir, p.gateway, "-snapshot", "tools.json")
	if out, err := exec.Command(p.guardgen, "generate", p.dir).CombinedOutput(); err == nil || !strings.Contains(string(out), `"wiki_inspect" has no entry`) {
		t.Fatalf("a new tool needs no decision: %s", out)
	}
	p.edit(t, "\ntools:\n", "\ntools:\n  wiki_*: {external: true, effect: read, roles: [staff], limits: {calls: 2}}\n")
	p.build(t)

	for name, test := range map[string]func(*testing.T){
		"check": p.check, "conformance": p.conformance, "content": p.content, "cancellation": p.cancellation,
		"pins": p.pins, "restart": p.restart, "tokens": p.tokens, "failed init": p.failedInit,
	} {
		t.Run(name, test)
	}
}

func (p project) edit(t *testing.T, old, replacement string) {
	path := filepath.Join(p.dir, "guardgen.yaml")
	write(t, path, strings.Replace(string(must(os.ReadFile(path))), old, replacement, 1))
}

func (p project) build(t *testing.T) {
	testenv.Command(t, p.dir, p.guardgen, "generate")
	testenv.Command(t, p.dir, "go", "build", "-o", p.gateway)
}

func (p project) stdio(t *testing.T, args ...string) (client, *record) {
	cmd, log := exec.Command(p.gateway, args...), new(record)
	cmd.Stderr = log
	return connect(t, &mcp.CommandTransport{Command: cmd}), log
}

func (p project) check(t *testing.T) { testenv.Command(t, p.dir, p.guardgen, "check", "./...") }

func (p project) conformance(t *testing.T) {
	node := testenv.Node(t)
	url, _ := serve(t, p.gateway, "-http", ":0")
	for _, scenario := range strings.Fields(`server-initialize ping logging-set-level tools-list tools-call-simple-text
		tools-call-image tools-call-audio tools-call-embedded-resource tools-call-mixed-content tools-call-error
		tools-call-with-logging tools-call-with-progress tools-call-sampling tools-call-elicitation
		json-schema-2020-12 server-sse-multiple-streams dns-rebinding-protection`) {
		out := testenv.Command(t, t.TempDir(), "node", filepath.Join(node, "node_modules/@modelcontextprotocol/conformance/dist/index.js"), "server", "--url", url, "--scenario", scenario)
		if !strings.Contains(out, ", 0 failed") || strings.Contains(out, "Passed: 0/") {
			t.Errorf("%s:\n%s", scenario, out)
		}
	}
}

func (p project) content(t *testing.T) {
	c, _ := p.stdio(t, "-page-size", "7")
	if first := must(c.ListTools(t.Context(), nil)); first.NextCursor == "" || len(c.names()) != 15 {
		t.Errorf("the first page has %d tools, and all have %q", len(first.Tools), c.names())
	}
	mixed := must(c.CallTool(t.Context(), &mcp.CallToolParams{Name: "test_multiple_content_types"}))
	if image := mixed.Content[1].(*mcp.ImageContent); string(image.Data) != "\x89PNG" || fmt.Sprint(mixed.StructuredContent) != "map[parts:3]" {
		t.Errorf("got %+v", mixed)
	}
	if env := c.want("inspect", "SHARED_SETTING=shared"); strings.Contains(env, "-secret") {
		t.Errorf("a secret reached the upstream: %s", env)
	}
	if note := must(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "test://note"})); note.Contents[0].Text != "A note." {
		t.Errorf("the resource is %+v", note.Contents[0])
	}
	if prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "greeting"}); err == nil {
		t.Errorf("prompts are not allowed, but got %+v", prompt)
	}
}

func (p project) cancellation(t *testing.T) {
	c, _ := p.stdio(t)
	process := strings.Fields(c.want("inspect", "pid="))[0]
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-c.progress
		cancel()
	}()
	if _, err := c.CallTool(ctx, &mcp.CallToolParams{Name: "wait", Meta: mcp.Meta{"progressToken": 7}}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	eventually(t, "the same upstream has stopped waiting", func() bool { return strings.Contains(c.want("inspect", process), "waiting=0") })
}

func (p project) pins(t *testing.T) {
	c, log := p.stdio(t)
	c.want("test_simple_text", "Some text.")
	c.want("mutate", "done")
	eventually(t, "the change is announced", func() bool { return strings.Contains(log.String(), "tool=test_simple_text difference=changed") })
	c.want("test_simple_text", "snapshot is updated")
	c.want("newcomer", "unknown_tool")
	if names := c.names(); len(names) != 14 || slices.Contains(names, "test_simple_text") {
		t.Errorf("the tools are %q", names)
	}
}

func (p project) restart(t *testing.T) {
	c, log := p.stdio(t)
	before := strings.Fields(c.want("inspect", "pid="))[0]
	c.want("die", "has stopped or failed, and is restarted. The call may have taken effect, and was not sent again")
	if after := strings.Fields(c.want("inspect", "pid="))[0]; after == before || strings.Count(log.String(), "dying") != 1 {
		t.Errorf("the upstream went from %s to %s, and logged:\n%s", before, after, log)
	}
}

func (p project) tokens(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens.json")
	token := func(args ...string) string {
		return "Bearer " + strings.TrimSpace(testenv.Command(t, p.dir, p.gateway, append(args, "-add-token", "-tokens", file)...))
	}
	ann, bob := token("-principal", "ann", "-roles", "staff"), token("-principal", "bob")
	url, _ := serve(t, p.gateway, "-http", ":0", "-tokens", file)

	guest := connect(t, overHTTP(url, headers{"Authorization": bob}))
	guest.want("wiki_inspect", "(role")
	if len(guest.names()) != 15 {
		t.Errorf("bob is shown %q", guest.names())
	}
	staff := connect(t, overHTTP(url, headers{"Authorization": ann, "Cookie": "client-secret"}))
	if seen := staff.want("wiki_inspect", "Bearer gateway-secret"); strings.Contains(seen, ann) || strings.Contains(seen, "client-secret") {
		t.Errorf("the client's credentials reached the upstream: %s", seen)
	}
	staff.want("wiki_test_simple_text", "Some text.")
	connect(t, overHTTP(url, headers{"Authorization": ann})).want("wiki_inspect", "(limit")
	connect(t, overHTTP(url, headers{"Authorization": ann, "Guardgen-Run": "second"})).want("wiki_inspect", "pid=")

	for status, h := range map[int]headers{
		http.StatusUnauthorized: {"Authorization": "Bearer guess"},
		http.StatusForbidden:    {"Authorization": bob, "Mcp-Session-Id": staff.ID()},
	} {
		resp, err := (&http.Client{Transport: h}).Do(must(http.NewRequestWithContext(t.Context(), http.MethodDelete, url, nil)))
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if resp.StatusCode != status {
			t.Errorf("%v: got %s", h, resp.Status)
		}
	}
}

func (p project) failedInit(t *testing.T) {
	dir, goMod := filepath.Join(p.dir, "another", "gateway"), must(os.ReadFile(filepath.Join(p.dir, "go.mod")))
	for flag, want := range map[string]string{"-no-such-flag": "did not list its tools", "-endless": "over 1,000 pages"} {
		out, err := exec.Command(p.guardgen, "init", "--gateway", dir, "--", p.upstream, flag).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("with %s, got %v:\n%s", flag, err, out)
		}
	}
	if _, err := os.Stat(filepath.Dir(dir)); err == nil || !slices.Equal(goMod, must(os.ReadFile(filepath.Join(p.dir, "go.mod")))) {
		t.Error("init left files behind, or changed go.mod")
	}
}
