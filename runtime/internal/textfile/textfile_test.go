package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	read := func(saved string) ([]byte, error) {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		return Read(path)
	}
	for _, saved := range []string{"é😀", "\ufeffé😀", "\xff\xfe\xe9\x00\x3d\xd8\x00\xde", "\xfe\xff\x00\xe9\xd8\x3d\xde\x00"} {
		if text, err := read(saved); err != nil || string(text) != "é😀" {
			t.Errorf("%q: got %q, %v", saved, text, err)
		}
	}
	if text, err := read(strings.Repeat("a", maxSize)); err != nil || len(text) != maxSize {
		t.Errorf("at the limit: got %d bytes, %v", len(text), err)
	}
	if _, err := read(strings.Repeat("a", maxSize+1)); err == nil || !strings.Contains(err.Error(), "over 4 MiB") {
		t.Errorf("past the limit: got %v", err)
	}
}
