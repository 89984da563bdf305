package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/internal/testenv"
)

// Check requires that guardgen check has no finding in the test's module.
func Check(t *testing.T) {
	guardgen := filepath.Join(t.TempDir(), "guardgen.exe")
	testenv.Command(t, testenv.Root(), "go", "build", "-o", guardgen, "./cmd/guardgen")
	testenv.Command(t, ".", guardgen, "check", "./...")
}

// Docs requires that each sample in a language on a page of the manual is part
// of one of the files, which other tests run.
func Docs(t *testing.T, page, language string, files ...string) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(strings.Fields(string(text)), " ")
	}
	var sources string
	for _, file := range files {
		sources += read(file)
	}
	samples := strings.Split(read(filepath.Join(testenv.Root(), "docs", page)), "```"+language+" ")[1:]
	if len(samples) == 0 {
		t.Errorf("%s has no sample in %s", page, language)
	}
	for _, sample := range samples {
		if sample, _, _ = strings.Cut(sample, " ```"); !strings.Contains(sources, sample) {
			t.Errorf("%s has a sample that is in none of %q:\n%s", page, files, sample)
		}
	}
}
