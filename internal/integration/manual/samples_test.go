// Package manual tests what the manual says: its samples, its tutorial and its
// ways to install.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

// A sample is a fenced block, with the line of text before it.
type sample struct{ lead, language, text string }

var fenced = regexp.MustCompile("(?ms)^([^\n`][^\n]*)?\n*```(\\w+)\n(.*?)^```$")

var needsToolList = regexp.MustCompile(`(?m)^(schemas|omit):`)

func samples(t *testing.T, page string) (all []sample) {
	for _, m := range fenced.FindAllStringSubmatch(read(t, page), -1) {
		all = append(all, sample{m[1], m[2], m[3]})
	}
	return all
}

func pages() []string {
	top, _ := filepath.Glob(filepath.Join(testenv.Root(), "*.md"))
	docs, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	return append(top, docs...)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// install builds the command of a checkout, and returns its path.
func install(t *testing.T, checkout string) string {
	command := filepath.Join(t.TempDir(), "guardgen")
	testenv.Command(t, checkout, "go", "build", "-o", command, "./cmd/guardgen")
	return command
}

// TestSamples generates each manifest, runs each policy test against the
// manifest before it, and finds each excerpt in the file that it names.
func TestSamples(t *testing.T) {
	command, words := install(t, testenv.Root()), func(s string) string { return strings.Join(strings.Fields(s), " ") }
	for _, page := range pages() {
		t.Run(filepath.Base(page), func(t *testing.T) {
			var dir string
			for _, s := range samples(t, page) {
				isYAML := s.language == "yaml"
				if source, ok := strings.CutPrefix(strings.TrimSuffix(s.lead, " -->"), "<!-- from: "); ok {
					if !strings.Contains(words(read(t, filepath.Join(testenv.Root(), source))), words(s.text)) {
						t.Errorf("%s no longer holds:\n%s", source, s.text)
					}
				} else if isYAML && strings.HasPrefix(s.text, "version: 1\ncases:") {
					write(t, filepath.Join(dir, "guardgen_test.yaml"), s.text)
					testenv.Command(t, dir, command, "test", "--strict")
				} else if isYAML && strings.Contains("\n"+s.text, "\ntools:") && !needsToolList.MatchString(s.text) {
					dir = t.TempDir()
					write(t, filepath.Join(dir, "guardgen.yaml"), "version: 1\n"+strings.Replace(s.text, "version: 1\n", "", 1))
					testenv.Command(t, dir, command, "generate")
				}
			}
		})
	}
}

var (
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	dropped = regexp.MustCompile(`[^\w -]`)
)

func TestLinks(t *testing.T) {
	for _, page := range pages() {
		for _, m := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), "$1"), -1) {
			target := filepath.Join(filepath.Dir(page), m[1])
			if m[1] == "" {
				target = page
			}
			_, err := os.Stat(target)
			found := err == nil && m[2] == ""
			if err == nil && !found {
				for _, h := range heading.FindAllStringSubmatch(read(t, target), -1) {
					found = found || strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
				}
			}
			if !found {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), m[0][1:])
			}
		}
	}
}
