package gateway

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/internal/testenv"
)

// installedPython returns the interpreter of an environment that python/install makes.
func installedPython(environment string) func(*testing.T) string {
	return func(t *testing.T) string {
		python := filepath.Join(testenv.Root(), "bin", "python", environment, "bin", "python")
		if _, err := os.Stat(python); err != nil {
			testenv.Missing(t, "the Python environment "+environment, "install micromamba, and run internal/integration/gateway/python/install")
		}
		return python
	}
}

// ownPython returns an interpreter that has a package which conda-forge lacks.
// Without one the test skips, in CI too.
func ownPython(module string) func(*testing.T) string {
	return func(t *testing.T) string {
		python := cmp.Or(os.Getenv("GUARDGEN_PYTHON"), "python3")
		if exec.Command(python, "-c", "import "+module).Run() != nil {
			t.Skipf("%s is missing; set GUARDGEN_PYTHON to an interpreter that has it", module)
		}
		return python
	}
}

func TestPythonAgents(t *testing.T) {
	t.Parallel()
	for program, python := range map[string]func(*testing.T) string{
		"openai_agents":          installedPython("openai-agents"),
		"langchain":              installedPython("langchain"),
		"langchain_mcp_adapters": ownPython("langchain_mcp_adapters"),
		"autogen":                ownPython("autogen_ext"),
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			runAgent(t, python(t), must(filepath.Abs("python/with_"+program+".py")))
		})
	}
}

func runAgent(t *testing.T, python, program string) {
	r := newRig(t)
	r.set("settings", "the original")
	script := []object{
		{"name": "read_note", "arguments": object{"name": "settings"}},
		{"name": "write_note", "arguments": object{"name": "settings", "text": "overwritten"}},
	}
	for _, text := range []string{"1", "2", "3", "4"} {
		script = append(script, object{"name": "write_note", "arguments": object{"name": "draft", "text": text}})
	}
	script = append(script, object{"name": "publish", "arguments": object{"id": "draft"}})

	// The MCP SDK gives a server few of its variables, so env sets the rig's.
	gateway := slices.Concat([]string{"env"}, r.env, []string{r.program, "-console", "127.0.0.1:0"})
	agent := exec.CommandContext(t.Context(), python, append([]string{"-B", program, encode(script)}, gateway...)...)
	var out strings.Builder
	agent.Dir, agent.Stdout, agent.Stderr = r.dir, &out, r.log
	must(0, agent.Start())
	request := r.requests(1)[0]
	time.Sleep(6 * time.Second) // longer than the clients wait by default
	r.approve(request)

	var got struct {
		Results []string
		Answer  string
	}
	if err := agent.Wait(); err != nil || json.Unmarshal([]byte(out.String()), &got) != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	want := []string{"the original", "(rule: keep-settings)", "written", "written", "written", "(limit: calls)", "done draft"}
	if !slices.EqualFunc(got.Results, want, strings.Contains) || got.Answer != "All done." {
		t.Errorf("the model read %q and answered %q", got.Results, got.Answer)
	}
	if r.file("settings") != "the original" || r.file("draft") != "3" || r.runs("draft") != 1 {
		t.Errorf("the files hold %q and %q, and the approved call ran %d times", r.file("settings"), r.file("draft"), r.runs("draft"))
	}
}
