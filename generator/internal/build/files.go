package build

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/goscan"
)

// Existing returns the generated files in dir by base name, as they would be
// had a checkout not given them a byte-order mark or CRLF.
func Existing(dir string) (map[string][]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !strings.HasSuffix(path, ".go") || !goscan.IsOutput(path) {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[entry.Name()] = bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	}
	return files, nil
}

// checkForeign reports each file that is in the way and is not ours.
func checkForeign(dir string, files, old map[string][]byte, diags *diag.List) {
	for name := range files {
		path := filepath.Join(dir, name)
		info, err := os.Lstat(path)
		if _, ours := old[name]; !ours && !errors.Is(err, fs.ErrNotExist) && (err != nil || !info.Mode().IsRegular() || info.Size() > 0) {
			diags.Errorf(diag.Pos{File: path}, "guardgen needs this file's name, but did not write it, as it lacks the generated-code header; rename or delete it")
		}
	}
}

// write replaces the files that differ and removes those no longer needed. All
// are staged first, so that a full disk leaves the old ones whole.
func write(dir string, files, old map[string][]byte) error {
	staged := map[string]string{}
	defer func() {
		for _, temporary := range staged {
			os.Remove(temporary)
		}
	}()
	for name, text := range files {
		if bytes.Equal(text, old[name]) {
			continue
		}
		// The go command ignores a name that starts with a dot.
		staged[name] = filepath.Join(dir, fmt.Sprintf(".%s.%d", name, os.Getpid()))
		if err := os.WriteFile(staged[name], text, 0o666); err != nil {
			return fmt.Errorf("writing %s: %w; nothing was changed", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(staged)) {
		if err := os.Rename(staged[name], filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	for name := range old {
		if files[name] == nil {
			if err := os.Remove(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
