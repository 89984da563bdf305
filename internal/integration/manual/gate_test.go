package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

// unguarded is the file that fails the check in the project that the tutorial leaves.
const unguarded = "admin.go"

// sampleAfter returns the sample of a page whose lead holds some text.
func sampleAfter(t *testing.T, page, lead string) string {
	for _, s := range samples(t, filepath.Join(testenv.Root(), "docs", page)) {
		if strings.Contains(s.lead, lead) {
			return s.text
		}
	}
	t.Fatalf("%s has no sample after %q", page, lead)
	return ""
}

// gates requires that a script fail with a finding, and pass once that is gone.
func gates(t *testing.T, dir, script, finding string) {
	if out, code := shell(t, dir, script); code != 1 || !strings.Contains(out, finding) {
		t.Errorf("%s: exit code %d, want 1 and %q:\n%s", script, code, finding, out)
	}
	path := filepath.Join(dir, unguarded)
	defer write(t, path, read(t, path))
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if out, code := shell(t, dir, script); code != 0 {
		t.Errorf("%s: exit code %d with no finding:\n%s", script, code, out)
	}
}

var runStep = regexp.MustCompile(`(?m)^ *- run: (.*)$`)

func testWorkflow(t *testing.T, dir string) {
	var script string
	for _, step := range runStep.FindAllStringSubmatch(sampleAfter(t, "adoption.md", "workflow"), -1) {
		script += step[1] + "\n"
	}
	gates(t, dir, script, "::error file="+unguarded+",")
}

func testHook(t *testing.T, dir string) {
	testenv.Command(t, dir, testenv.Program(t, "git", "install git"), "init", "--quiet")
	hook := filepath.Join(dir, ".git", "hooks", "pre-commit")
	write(t, hook, sampleAfter(t, "adoption.md", "pre-commit"))
	testenv.Command(t, dir, "chmod", "+x", hook)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull) // it may name other hooks
	gates(t, dir, "git add .; git -c user.name=Ann -c user.email=ann@example.com commit -m Start", unguarded+":")
}
