package gateway

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/internal/testenv"
)

// The hung upstream's timeout is a minute, and its tools stay listed only until
// then. So a listing that holds them has not waited for it.
func TestAHungOrMalformedUpstreamDelaysNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.set("pipe.start", "hang")
	r.set("moody.tools", `"no list"`)
	c := r.stdio()
	holds(t, c.do("web_do", nil), "ok: done")
	holds(t, c.do("moody_do", nil), "was not called", "list of tools that is malformed")
	if names := c.names(); !slices.Contains(names, "pipe_do") || !slices.Contains(names, "web_do") || slices.Contains(names, "moody_do") {
		t.Errorf("the tools are %q", names)
	}

	for _, trouble := range []string{"HTTP 429", "hang"} {
		r.set("web.list", trouble)
		holds(t, strings.Join(c.names(), " "), "web_do")
		holds(t, c.do("web_do", nil), "ok: done")
	}
	if r.starts("web") != 1 {
		t.Error("a listing that failed cost the upstream its session")
	}
}

func TestPinsCompareMeaning(t *testing.T) {
	const (
		do     = `{"name":"moody_do","inputSchema":{"type":"object","properties":[],"required":null},"execution":{"taskSupport":"optional"}}`
		report = `{"name":"report","title":null,"annotations":{"readOnlyHint":true,"destructiveHint":true},"inputSchema":{"required":["unit","from"],"type":"object",` +
			`"additionalProperties":true,"properties":{"unit":{"enum":["week","day"]},"from":{"type":["string"]}}}}`
	)
	r := newRig(t)
	c := r.stdio("-roles", "staff")
	for _, step := range []struct {
		tools string
		shown bool
	}{
		{report, true},
		{strings.Replace(report, `"week"`, `"year"`, 1), false},
		{"null, 7, {}, " + report, true},
		{strings.Replace(report, `"title":null`, `"execution":{"taskSupport":"required"}`, 1), false},
	} {
		r.set("moody.tools", "["+do+","+step.tools+"]")
		eventually(t, "the listing fits "+step.tools, func() bool {
			names := c.names()
			return slices.Contains(names, "moody_do") && !slices.Contains(names, "sloppy") && slices.Contains(names, "report") == step.shown
		})
	}
	holds(t, c.do("report", object{"from": "a", "unit": "day"}), "only as a task")

	must(0, r.command("-snapshot", "new.json").Run())
	if snapshot := r.file("new.json"); strings.Contains(snapshot, `"report"`) || !strings.Contains(snapshot, "moody_do") {
		t.Errorf("the snapshot is %s", snapshot)
	}
}

func TestTheTypeScriptClientListsASloppyUpstream(t *testing.T) {
	node, r := testenv.Node(t), newRig(t)
	url, _ := r.http()
	out := testenv.Command(t, node, "node", "client.js", `[{"name":"sloppy","arguments":{"anything":1}}]`, url, "none")
	holds(t, out, `"name":"pipe_do"`, `"name":"sloppy"`, `"text":"done "`)
	holds(t, r.log.String(), "mended", "tool=sloppy")
}

func TestOnlyARealChangeIsAnnounced(t *testing.T) {
	t.Parallel()
	const announcement = "notifications/tools/list_changed"
	r := newRig(t)
	r.set("moody.tools", "[]")
	w := r.wire().greet()
	for _, tool := range []string{"pipe_do", "web_do", "moody_do"} { // so that each has started
		w.ask("tools/call", call(tool, "", ""))
	}
	w.ask("tools/list", nil)
	time.Sleep(200 * time.Millisecond) // the SDK gathers changes for 10
	if strings.Contains(w.out.String(), announcement) {
		t.Errorf("the start was announced as a change:\n%s", w.out)
	}
	r.set("web.tools", "[]")
	w.ask("tools/list", nil)
	eventually(t, "the change is announced", func() bool { return strings.Contains(w.out.String(), announcement) })
}

func TestResultsAreValidInEachRevision(t *testing.T) {
	r := newRig(t)
	modern := object{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": object{}}
	old, current := r.wire().greet(), r.wire("-page-size", "2")
	for _, method := range []string{"resources/list", "resources/templates/list", "resources/read", "prompts/list"} {
		holds(t, old.ask(method, object{"uri": "test://a"}), `"cacheScope":"private"`)
		holds(t, current.ask(method, object{"uri": "test://a", "_meta": modern}), `"cacheScope":"private"`, `"resultType":"complete"`)
	}
	// This page has lost no tool to a role, but a later one has.
	holds(t, current.ask("tools/list", object{"_meta": modern}), `"cacheScope":"private"`, "nextCursor")

	holds(t, old.ask("tools/call", call("pipe_do", "", "long number")), `"n":9007199254740993`)
	holds(t, old.ask("tools/call", call("pipe_do", "", "error -32042")), `"code":-32042`, `"url":"https://id.example/start?flow=1`)
}

func TestAnUpstreamGetsItsRoots(t *testing.T) {
	r := newRig(t)
	c := r.stdio()
	holds(t, c.do("pipe_do", object{"fault": "roots"}), `"uri":"file://`+r.dir+`/my%20notes"`, `"uri":"file:///srv/shared"`)
	holds(t, c.do("moody_do", object{"fault": "roots"}), `{"roots":[]}`)
	if with, without := r.file("pipe.starts"), r.file("moody.starts"); !strings.Contains(with, "roots") || strings.Contains(without, "roots") {
		t.Errorf("the upstreams were offered %s and %s", with, without)
	}
}

// The first release generated an MCP client of its own, which testdata/released keeps.
func TestReleasedGlueStillWorks(t *testing.T) {
	node, dir := testenv.Node(t), t.TempDir()
	replace := object{}
	for _, name := range []string{"gateway", "mcp"} {
		replace[filepath.Join(exampleDir, "guardgen_"+name+".go")] = must(filepath.Abs("testdata/released/" + name + ".go.txt"))
	}
	overlay, program := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "gateway")
	write(t, overlay, encode(object{"Replace": replace}))
	write(t, filepath.Join(dir, "note"), "A note.")
	testenv.Command(t, exampleDir, "go", "build", "-overlay", overlay, "-o", program)

	t.Setenv("PATH", nodePath(node))
	holds(t, testenv.Command(t, dir, "node", filepath.Join(node, "client.js"), `[{"name":"read_text_file","arguments":{"path":"note"}}]`, program), "A note.", `"name":"write_file"`)
	out, _ := exec.Command(program, "-run", "chat").CombinedOutput()
	holds(t, string(out), "-run needs newer generated code")
}
