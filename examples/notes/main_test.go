package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

func TestOverStdio(t *testing.T) {
	node, dir := testenv.Node(t), t.TempDir()
	folder, outside, program := filepath.Join(dir, "notes"), filepath.Join(dir, "outside.md"), filepath.Join(dir, "server")
	for _, err := range []error{os.Mkdir(folder, 0o700), os.WriteFile(outside, []byte("private"), 0o600), os.Symlink(outside, filepath.Join(folder, "link.md"))} {
		if err != nil {
			t.Fatal(err)
		}
	}
	testenv.Command(t, ".", "go", "build", "-o", program, ".")

	steps := [][3]string{
		{"write_note", `{"name":"a.md","text":"one"}`, "null"},
		{"write_note", `{"name":"a.md","text":" two","mode":"append"}`, "null"},
		{"write_note", `{"name":"a.md","text":"","mode":"replace"}`, "(invalid_args)"},
		{"write_note", `{"name":"../outside.md","text":"x","mode":"append"}`, "(rule: within)"},
		{"read_note", `{"name":"link.md"}`, "(rule: within)"},
		{"list_notes", `{}`, `"name":"a.md","size":7`},
		{"delete_note", `{"name":"a.md"}`, "(order: after)"},
		{"read_note", `{"name":"a.md"}`, "one two"},
		{"delete_note", `{"name":"a.md"}`, "null"},
		{"list_notes", `{}`, "[]"},
	}
	var calls []string
	for _, step := range steps {
		calls = append(calls, `{"name":"`+step[0]+`","arguments":`+step[1]+`}`)
	}
	var got struct {
		Results []struct{ Content []struct{ Text string } }
	}
	if err := json.Unmarshal([]byte(testenv.Command(t, node, "node", "client.js", "["+strings.Join(calls, ",")+"]", program, folder)), &got); err != nil {
		t.Fatal(err)
	}
	for i, step := range steps {
		if text := got.Results[i].Content[0].Text; !strings.Contains(text, step[2]) {
			t.Errorf("%s %s: got %q, want %q", step[0], step[1], text, step[2])
		}
	}
	if text, _ := os.ReadFile(outside); string(text) != "private" {
		t.Errorf("the file outside now holds %q", text)
	}
}
