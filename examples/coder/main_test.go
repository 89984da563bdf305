package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
)

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, ".env"), []byte("KEY=1"), 0o600),
		os.Symlink(".env", filepath.Join(dir, "notes")), os.Symlink("src/a.txt", filepath.Join(dir, "link"))); err != nil {
		t.Fatal(err)
	}
	tools, err := newTools(dir)
	if err != nil {
		t.Fatal(err)
	}
	ctx, run := guard.RegistryOf(tools).Begin(t.Context(), guard.RunInfo{})
	defer run.End()
	for _, step := range [][3]string{
		{"read", `{"path":"notes"}`, "excepted"},
		{"edit", `{"path":"link","old":"one","new":"two"}`, "Call read or write with the same path first"},
		{"write", `{"path":"src/a.txt","text":"one"}`, "Written."},
		{"edit", `{"path":"link","old":"one","new":"two"}`, "Edited."},
		{"read", `{"path":"src/a.txt"}`, "two"},
		{"bash", `{"command":"ls src | wc -l"}`, "1"},
		{"bash", `{"command":"ls; rm src -fr"}`, "`rm src -fr` matches the denied command"},
	} {
		result, err := guard.RegistryOf(tools).Call(ctx, step[0], []byte(step[1]))
		got := string(result)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, step[2]) {
			t.Errorf("%s %s: %s", step[0], step[1], got)
		}
	}
}

func TestAYesIsRemembered(t *testing.T) {
	var asked []string
	tools, err := newTools(t.TempDir(), guard.WithApprover(guard.ApproverFunc(func(_ context.Context, req guard.Request) (guard.Answer, error) {
		for _, ask := range req.Asks {
			asked = append(asked, ask.Reason)
		}
		return guard.Answer{Approved: true, Remember: true}, nil
	})))
	if err != nil {
		t.Fatal(err)
	}
	ctx, run := guard.RegistryOf(tools).Begin(t.Context(), guard.RunInfo{})
	defer run.End()
	for _, step := range []struct{ line, asksAbout string }{
		{"ls", ""},
		{"ls && echo one -n", "`echo one -n`"},
		{"echo one two | wc", ""},
		{"echo one; echo two", "`echo two`"},
		{"echo one >out", "`>out`"},
		{"echo one >out", "`>out`"},
		{"echo one $PWD", "`$PWD`"},
	} {
		asked = nil
		if _, err := tools.Bash(ctx, BashArgs{Command: step.line}); err != nil {
			t.Fatal(err)
		}
		if len(asked) != min(len(step.asksAbout), 1) || !strings.Contains(strings.Join(asked, ""), step.asksAbout) {
			t.Errorf("%s asked %q", step.line, asked)
		}
	}
	if _, err := tools.Bash(ctx, BashArgs{Command: "echo one; rm -r absent"}); err == nil {
		t.Error("a remembered yes answered a deny")
	}
}
