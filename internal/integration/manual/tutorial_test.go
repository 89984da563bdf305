package manual

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

var saveAs = regexp.MustCompile("Save this as `(.*)`:$")

// shell runs a script, and returns its output and exit code.
func shell(t *testing.T, dir, script string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func TestTutorial(t *testing.T) {
	t.Setenv("GUARDGEN", testenv.Root())
	dir, commands := t.TempDir(), 0
	var output string
	var failed bool
	for _, s := range samples(t, filepath.Join(testenv.Root(), "docs", "tutorial.md")) {
		switch name := saveAs.FindStringSubmatch(s.lead); {
		case name != nil:
			write(t, filepath.Join(dir, name[1]), s.text)
		case s.language == "sh":
			out, code := shell(t, dir, s.text)
			failed = strings.Contains(s.lead, "command fails")
			if failed != (code != 0) || code > 1 {
				t.Fatalf("%s: exit code %d\n%s", s.text, code, out)
			}
			output, commands = out, commands+strings.Count(s.text, "\n")
			if strings.Contains(s.text, "cd refunds") {
				dir = filepath.Join(dir, "refunds")
			}
		case !strings.Contains(output, strings.TrimSpace(s.text)):
			t.Errorf("the output lacks %q:\n%s", s.text, output)
		}
	}
	if !failed || commands > 10 {
		t.Errorf("the tutorial has %d lines of commands, and must end in a failing check within ten", commands)
	}
	t.Run("workflow", func(t *testing.T) { testWorkflow(t, dir) })
	t.Run("hook", func(t *testing.T) { testHook(t, dir) })
	listed := testenv.Command(t, testenv.Node(t), "node", "client.js", `[{"name":"refund","arguments":{"order":"A1","amount":900}},{"name":"refund","arguments":{"order":"A1","amount":9}}]`, filepath.Join(dir, "refunds"))
	if !strings.Contains(listed, "Refunds over 200 need a manager.") || !strings.Contains(listed, "Refunded 9.00 of A1.") {
		t.Errorf("the server answered %s", listed)
	}
}
