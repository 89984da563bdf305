// Package exempt lists, for people to review, the exemptions from guardgen check.
package exempt

import (
	"bytes"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/textfile"
)

// Read returns the entries of a baseline, or each //guardgen:allow of a Go file
// with the line that it stands on or above. Other files hold none.
func Read(path string) (found []string, err error) {
	switch {
	case filepath.Ext(path) == ".go":
		source, err := os.ReadFile(path)
		return allowances(source), err
	case filepath.Base(path) != "guardgen.baseline":
		return nil, nil
	}
	text, err := textfile.Read(path)
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' && !strings.HasPrefix(words[0], "version") {
			found = append(found, strings.Join(words, " "))
		}
	}
	return found, err
}

func allowances(source []byte) (found []string) {
	const directive = "//guardgen:allow"
	if !bytes.Contains(source, []byte(directive)) {
		return nil
	}
	var s scanner.Scanner
	file, lines := token.NewFileSet().AddFile("", -1, len(source)), strings.Split(string(source)+"\n", "\n")
	s.Init(file, source, nil, scanner.ScanComments)
	for pos, kind, text := s.Scan(); kind != token.EOF; pos, kind, text = s.Scan() {
		if kind == token.COMMENT && strings.HasPrefix(text, directive) {
			at := file.PositionFor(pos, false).Line - 1
			line := strings.TrimSpace(lines[at])
			if line == strings.TrimSpace(text) {
				line = strings.TrimSpace(lines[at+1]) + " " + line
			}
			found = append(found, line)
		}
	}
	return found
}
