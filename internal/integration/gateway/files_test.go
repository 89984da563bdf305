package gateway

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

// The server may write anywhere in its folder, so only the gateway keeps the
// agents inside notes.
func TestAgentsUseTheFilesystemServer(t *testing.T) {
	node, gateway := testenv.Node(t), built(t, exampleDir)
	for _, framework := range []string{"langchain", "langgraph", "openai-agents"} {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			dir := must(filepath.EvalSymlinks(t.TempDir()))
			if err := os.Mkdir(filepath.Join(dir, "notes"), 0o700); err != nil {
				t.Fatal(err)
			}
			outside, inside := filepath.Join(dir, "settings.txt"), filepath.Join(dir, "notes", "new.txt")
			write(t, outside, "the original")
			script := must(json.Marshal([]object{
				{"name": "read_text_file", "arguments": object{"path": outside}},
				{"name": "write_file", "arguments": object{"path": outside, "content": "overwritten"}},
				{"name": "write_file", "arguments": object{"path": "settings.txt", "content": "overwritten"}},
				{"name": "write_file", "arguments": object{"path": inside, "content": "a note"}},
			}))

			agent := exec.CommandContext(t.Context(), "node", filepath.Join(node, "agents.js"), framework, string(script), gateway)
			var log strings.Builder
			agent.Dir, agent.Stderr = dir, &log
			agent.Env = []string{"PATH=" + nodePath(node)}
			out, err := agent.Output()
			var got struct {
				Tools, Results []string
				Answer         string
			}
			if err != nil || json.Unmarshal(out, &got) != nil {
				t.Fatalf("%v\n%s\n%s", err, out, &log)
			}

			want := []string{"the original", "write_file was refused (rule: within)", "write_file was refused (invalid_args)", "Successfully wrote"}
			if !slices.EqualFunc(got.Results, want, strings.Contains) || got.Answer != "All done." {
				t.Errorf("the model read %q and answered %q", got.Results, got.Answer)
			}
			if !slices.Contains(got.Tools, "write_file") || slices.Contains(got.Tools, "move_file") {
				t.Errorf("the model is shown %q", got.Tools)
			}
			if kept, note := must(os.ReadFile(outside)), must(os.ReadFile(inside)); string(kept) != "the original" || string(note) != "a note" {
				t.Errorf("the files hold %q and %q", kept, note)
			}
		})
	}
}
