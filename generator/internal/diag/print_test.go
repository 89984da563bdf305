package diag

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExcerptOnlyOnATerminal(t *testing.T) {
	file := filepath.Join(t.TempDir(), "f.yaml")
	if err := os.WriteFile(file, []byte("a: 1\r\né\x1b: wrong\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	d := Diagnostic{Pos: Pos{file, 2, 5}, Message: "no"}
	if got, want := d.Pos.excerpt(red), "    2 | é\\x1b: wrong\n      |        \x1b[31m^"; !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
	var pipe strings.Builder
	Print(&pipe, d)
	if pipe.String() != file+":2:5: no\n" {
		t.Errorf("a pipe got %q", pipe.String())
	}
}
