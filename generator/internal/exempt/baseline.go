package exempt

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/textfile"
)

const (
	// BaselineVersion is the line that names a baseline's format.
	BaselineVersion = "version 1"
	maxBaseline     = 100_000 // lines
)

// ReadBaseline returns the lines of a baseline, with comments and the version
// emptied, and whether there is such a file.
func ReadBaseline(path string) (lines []string, exists bool, err error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err == nil && (bytes.IndexByte(text, 0) >= 0 || !utf8.Valid(text)) {
		err = textfile.ErrNotText
	} else if bytes.Count(text, []byte("\n")) > maxBaseline {
		err = fmt.Errorf("the file has more than %d lines; delete it, and write it again with --write-baseline", maxBaseline)
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", diag.Pos{File: path}, err)
	}
	for line := range strings.Lines(string(text)) {
		line = strings.Join(strings.Fields(line), " ")
		switch {
		case line == BaselineVersion || strings.HasPrefix(line, "#"):
			line = ""
		case strings.HasPrefix(line, "version"):
			return nil, false, fmt.Errorf("%s: the baseline has %q, and this guardgen reads %q; upgrade guardgen, or delete the file and write it again with --write-baseline",
				diag.Pos{File: path, Line: len(lines) + 1}, line, BaselineVersion)
		}
		lines = append(lines, line)
	}
	return lines, true, nil
}

// BaselineFor returns the path of the baseline of the module around a folder,
// whether or not there is such a file. Outside a module it returns "".
func BaselineFor(dir string) string {
	goMod := Above(dir, "go.mod")
	if goMod == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(goMod), Baseline)
}

// Above returns the nearest file of that name in a folder or above it, or "".
func Above(dir, name string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
