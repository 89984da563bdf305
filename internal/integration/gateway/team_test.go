package gateway

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

func TestSetAndRedactOnAnUpstream(t *testing.T) {
	t.Parallel()
	r, project := newRig(t), filepath.Join(scratch, "team")
	must(0, os.Mkdir(project, 0o700))
	for _, name := range []string{"main.go", "go.mod", "go.sum", "tools.json", "guardgen.yaml"} {
		text := string(must(os.ReadFile(filepath.Join(scratch, "rig", name))))
		if name == "guardgen.yaml" {
			text = strings.Replace(text, "read_note: {effect: read}", "read_note: {effect: read, args: {name: {set: run.principal}}}", 1)
			text += "redact: [email, {pattern: 'ink|Sign in'}]\n"
		}
		write(t, filepath.Join(project, name), text)
	}
	testenv.Command(t, project, built(t, commandDir), "generate")
	r.program = built(t, project, "-race")
	r.set("ann", "Write to bob@example.com.")
	r.set("eve", "Not for Ann.")

	w := r.wire("-principal", "ann").greet()
	holds(t, w.ask("tools/list", object{}), `"inputSchema":{"properties":{},"required":[],"type":"object"},"name":"read_note"`)
	holds(t, w.ask("tools/call", object{"name": "read_note"}), "Write to [redacted].")
	holds(t, w.ask("tools/call", object{"name": "read_note", "arguments": object{"name": "eve"}}), "leave it out")
	if reply := w.ask("tools/call", call("pipe_do", "1", "error -32042")); !strings.Contains(reply, "out of [redacted]") || strings.Contains(reply, "Sign in") {
		t.Errorf("an upstream's error came as %s", reply)
	}
}
