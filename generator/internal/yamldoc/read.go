package yamldoc

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/textfile"
)

// Read parses a file: as JSON if its name ends in .json, and otherwise as
// YAML. It returns an error if the file cannot be opened, and a nil node if
// diags says why the text cannot be parsed.
func Read(path string, diags *diag.List) (*Node, error) {
	text, err := textfile.Read(path)
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		diags.Errorf(diag.Pos{File: path}, "%v", err)
		return nil, nil
	case err != nil:
		return nil, err
	case strings.EqualFold(filepath.Ext(path), ".json"):
		return ParseJSON(path, text, diags), nil
	}
	return Parse(path, text, diags), nil
}

// isText reports whether the bytes are UTF-8 text, and says where not.
func isText(file string, text []byte, diags *diag.List) bool {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			diags.Errorf((&cursor{pos: diag.Pos{File: file, Line: 1, Col: 1}, text: text}).advance(i), "%v", textfile.ErrNotText)
			return false
		}
		i += size
	}
	return true
}

// A cursor turns rising byte offsets into positions.
type cursor struct {
	text   []byte
	offset int
	pos    diag.Pos
}

func (c *cursor) advance(offset int) diag.Pos {
	offset = min(max(offset, c.offset), len(c.text))
	passed := c.text[c.offset:offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		c.pos.Line += bytes.Count(passed, []byte("\n"))
		c.pos.Col, passed = 1, passed[last+1:]
	}
	c.pos.Col += utf8.RuneCount(passed)
	c.offset = offset
	return c.pos
}

// A keySet rejects the repeated keys of one map.
type keySet map[string]diag.Pos

func (s keySet) add(key *Node, diags *diag.List) bool {
	if first, ok := s[key.Text]; ok {
		diags.Errorf(key.Pos, "key %q is repeated (first on line %d); keep one of them", key.Text, first.Line)
		return false
	}
	s[key.Text] = key.Pos
	return true
}
