package gateway

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/testenv"
)

// A rig is the gateway of testdata/rig, with the main.go that init writes, in
// front of mocks of its own. It is built with the race detector.
type rig struct {
	mock
	t       *testing.T
	program string
	web     *webMock
	env     []string
	log     *record
}

var rigProject sync.Once

func newRig(t *testing.T) *rig {
	t.Helper()
	project := filepath.Join(scratch, "rig")
	rigProject.Do(func() {
		must(0, os.CopyFS(project, os.DirFS("testdata/rig")))
		fill := strings.NewReplacer("MOCK_PROGRAM", must(os.Executable()), "MOCK_URL", webServer().URL+"/mcp", "=> ../..", "=> "+testenv.Root())
		for _, path := range []string{"testdata/rig/guardgen.yaml", exampleDir + "/main.go", exampleDir + "/go.mod", exampleDir + "/go.sum"} {
			write(t, filepath.Join(project, filepath.Base(path)), fill.Replace(string(must(os.ReadFile(path)))))
		}
		// This module has the libraries that the adapter oidc needs.
		write(t, filepath.Join(project, "go.sum"), string(must(os.ReadFile(exampleDir+"/go.sum")))+string(must(os.ReadFile("go.sum"))))
		for _, library := range strings.Fields(testenv.Command(t, ".", "go", "list", "-m", "-f", "{{.Path}}@{{.Version}}", "github.com/coreos/go-oidc/v3", "github.com/go-jose/go-jose/v4", "golang.org/x/oauth2")) {
			testenv.Command(t, project, "go", "mod", "edit", "-require", library)
		}
		testenv.Command(t, project, built(t, commandDir), "generate")
	})
	r := &rig{t: t, mock: mock{dir: must(filepath.EvalSymlinks(t.TempDir()))}, program: built(t, project, "-race"), log: new(record)}
	r.set("tools.json", string(must(os.ReadFile("testdata/rig/tools.json"))))
	r.web = &webMock{mock: mock{"web", r.dir}}
	r.web.forget(http.StatusNotFound, "")
	token := rand.Text()
	webMocks.Store(token, r.web)
	r.env = []string{"MOCK_DIR=" + r.dir, "MOCK_TOKEN=" + token, "GORACE=atexit_sleep_ms=0", "GUARDGEN_CONSOLE_TOKENS=ann " + consoleToken}
	t.Cleanup(func() {
		if strings.Contains(r.log.String(), "DATA RACE") || t.Failed() {
			t.Errorf("the gateway logged:\n%s", r.log)
		}
	})
	return r
}

func (r *rig) set(file, text string) { write(r.t, filepath.Join(r.dir, file), text) }

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(r.program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.dir, append(os.Environ(), r.env...), r.log
	return cmd
}

func (r *rig) stdio(args ...string) client {
	return connect(r.t, &mcp.CommandTransport{Command: r.command(args...)})
}

// start runs cmd until the test ends.
func (r *rig) start(cmd *exec.Cmd) {
	must(0, cmd.Start())
	r.t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt) // the test may have ended it
		_ = cmd.Wait()
	})
}

func (r *rig) http(args ...string) (url string, cmd *exec.Cmd) {
	cmd = r.command(append(args, "-http", ":0")...)
	r.start(cmd)
	eventually(r.t, "the gateway listens", func() bool { return listening.MatchString(r.log.String()) })
	return listening.FindStringSubmatch(r.log.String())[1], cmd
}

func (r *rig) logs(text string) {
	r.t.Helper()
	eventually(r.t, "the gateway logs "+text, func() bool { return strings.Contains(r.log.String(), text) })
}

// runs returns how often the mocks have run the call with an id.
func (r *rig) runs(id string) (n int) {
	for line := range strings.Lines(r.file("calls")) {
		if line == id+"\n" {
			n++
		}
	}
	return n
}

func (r *rig) starts(upstream string) int { return strings.Count(r.file(upstream+".starts"), "\n") }

// do calls a tool, and returns all that the client reads of its reply.
func (c client) do(tool string, args object) string {
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return "protocol: " + err.Error()
	}
	text := "ok:"
	if result.IsError {
		text = "error:"
	}
	for _, block := range result.Content {
		text += " " + block.(*mcp.TextContent).Text
	}
	return text
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.2000s", part, text)
		}
	}
}

// A wire is a client over stdio that sends and reads lines as they are.
type wire struct {
	*exec.Cmd
	t   *testing.T
	in  *os.File
	out *record
}

const hello = `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{"url":{}}},"clientInfo":{"name":"test","version":"1"}}}`

func (r *rig) wire(args ...string) wire {
	w := wire{Cmd: r.command(args...), t: r.t, out: new(record)}
	stdin, in, err := os.Pipe()
	must(0, err)
	defer stdin.Close()
	w.Stdin, w.Stdout, w.in = stdin, w.out, in
	r.start(w.Cmd)
	return w
}

func (w wire) greet() wire {
	must(w.in.WriteString(hello + "\n" + `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"))
	w.reply("hello")
	return w
}

func request(id, method string, params object) string {
	return string(must(json.Marshal(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})))
}

func (w wire) send(id, method string, params object) {
	must(w.in.WriteString(request(id, method, params) + "\n"))
}

func (w wire) reply(id string) (found string) {
	w.t.Helper()
	eventually(w.t, "the reply to "+id+" comes", func() bool {
		for line := range strings.Lines(w.out.String()) {
			if strings.HasPrefix(line, `{"jsonrpc":"2.0","id":"`+id+`"`) && strings.HasSuffix(line, "\n") {
				found = line
			}
		}
		return found != ""
	})
	return found
}

func (w wire) ask(method string, params object) string {
	w.t.Helper()
	id := rand.Text()
	w.send(id, method, params)
	return w.reply(id)
}

func call(tool, id, fault string) object {
	return object{"name": tool, "arguments": object{"id": id, "fault": fault}}
}
