package sinks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// guardgen is the command, built from this checkout.
var guardgen, checkout string

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	dir, err := os.MkdirTemp("", "guardgen")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	checkout, err = filepath.Abs("../../..")
	if err != nil {
		return err
	}
	guardgen = filepath.Join(dir, "guardgen")
	if out, err := exec.Command("go", "build", "-C", checkout, "-buildvcs=false", "-o", guardgen, "./cmd/guardgen").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return nil
}

// A module is a temporary module named example.com/m.
type module struct {
	*testing.T
	dir   string
	files []txtar.File
}

// newModule makes a module with the requirements of the one in a folder.
func newModule(t *testing.T, like string) *module {
	m := &module{T: t, dir: t.TempDir()}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(like, name))
		if err != nil {
			t.Fatal(err)
		}
		m.write(name, string(text))
	}
	m.must("go", "mod", "edit", "-module=example.com/m", "-replace=github.com/guardgen/guardgen="+checkout)
	return m
}

// load makes a module from archives, and generates its registries.
func load(t *testing.T, like string, archives ...string) *module {
	m := newModule(t, like)
	for _, archive := range archives {
		parsed, err := txtar.ParseFile(filepath.Join("testdata", archive))
		if err != nil {
			t.Fatal(err)
		}
		m.files = append(m.files, parsed.Files...)
	}
	for _, file := range m.files {
		m.write(file.Name, string(file.Data))
		if dir, ok := strings.CutSuffix(file.Name, "/go.mod"); ok { // a library
			path, version := strings.Fields(string(file.Data))[1], "v0.99.0" // above any that a framework requires
			if strings.HasSuffix(path, "/v2") {
				version = "v2.0.0"
			}
			m.must("go", "mod", "edit", "-require="+path+"@"+version, "-replace="+path+"=./"+dir)
		}
	}
	for _, file := range m.files {
		if dir, ok := strings.CutSuffix(file.Name, "/guardgen.yaml"); ok {
			m.must(guardgen, "generate", dir)
		}
	}
	return m
}

func (m *module) write(name, text string) {
	m.Helper()
	path := filepath.Join(m.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		m.Fatal(err)
	}
}

func (m *module) run(name string, args ...string) (stdout, stderr string, code int) {
	m.Helper()
	var out, errs bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = m.dir, &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		m.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func (m *module) must(name string, args ...string) string {
	m.Helper()
	stdout, stderr, code := m.run(name, args...)
	if code != 0 {
		m.Fatalf("%s %q: exit %d\n%s%s", name, args, code, stdout, stderr)
	}
	return stdout
}

type place struct {
	File string
	Line int
}

type report struct {
	Findings []struct {
		place
		Rule, Message string
	}
	Tools []struct {
		place
		Name    string
		Guarded bool
		Hints   map[string]bool
	}
	Unresolved []struct {
		place
		Pattern string
	}
	NotCovered []place `json:"not_covered"`
}

func (m *module) report(args ...string) (r report) {
	m.Helper()
	stdout, stderr, code := m.run(guardgen, append(args, "--format", "json")...)
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || code > 1 {
		m.Fatalf("%q: exit %d: %v\n%s%s", args, code, err, stdout, stderr)
	}
	return r
}

// outcomes returns the rules that each line breaks, with "unresolved" and
// "not-covered" for the lines that are only listed.
func (r report) outcomes() map[place][]string {
	got := map[place][]string{}
	add := func(at place, outcome string) {
		got[at] = slices.Compact(slices.Sorted(slices.Values(append(got[at], outcome))))
	}
	for _, f := range r.Findings {
		if !strings.HasPrefix(f.Rule, "flow-") { // these judge the policy, not the code
			add(f.place, f.Rule)
		}
	}
	for _, u := range r.Unresolved {
		add(u.place, "unresolved")
	}
	for _, at := range r.NotCovered {
		add(at, "not-covered")
	}
	return got
}

var wantComment = regexp.MustCompile(`// want ([a-z -]+)$`)

// expect compares the outcome of every line with its "// want" comment.
func (m *module) expect(r report) {
	m.Helper()
	got := r.outcomes()
	for _, file := range m.files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			at := place{file.Name, i + 1}
			var want []string
			if match := wantComment.FindStringSubmatch(line); match != nil {
				want = slices.Sorted(strings.FieldsSeq(match[1]))
			}
			if !slices.Equal(got[at], want) {
				m.Errorf("%s:%d: got %q, want %q\n\t%s", at.File, at.Line, got[at], want, strings.TrimSpace(line))
			}
			delete(got, at)
		}
	}
	for at, outcomes := range got {
		m.Errorf("%s:%d: unexpected %q", at.File, at.Line, outcomes)
	}
}
