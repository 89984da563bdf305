// Package textfile reads text files as editors on any system save them.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSize = 16 << 20

// ErrTooLarge reports a file that is too large for [Read].
var ErrTooLarge = fmt.Errorf("the file is over %d MiB; make it smaller", maxSize>>20)

// ErrNotText describes a file in an encoding that no byte-order mark names.
var ErrNotText = errors.New("the file is not UTF-8 text; save it as UTF-8")

// Reader returns the text of r as UTF-8: a byte-order mark is dropped, and
// UTF-16 that starts with one is converted. Other bytes pass unchanged.
func Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns a file's text as [Reader] gives it, with CRLF and CR turned into LF.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(Reader(f), maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if len(text) > maxSize {
		return nil, ErrTooLarge
	}
	for _, newline := range []string{"\r\n", "\r"} {
		if bytes.Contains(text, []byte(newline)) {
			text = bytes.ReplaceAll(text, []byte(newline), []byte("\n"))
		}
	}
	return text, nil
}
