// Package textfile reads text files as editors on any system save them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size of the largest file that Read accepts.
const MaxSize = 16 << 20

// ErrTooLarge reports a file over MaxSize.
var ErrTooLarge = fmt.Errorf("the file is over %d MiB; make it smaller", MaxSize>>20)

// Reader returns the text of r as UTF-8: a byte-order mark is dropped, and
// UTF-16 that starts with one is converted. Other bytes pass unchanged.
func Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns a file's text as [Reader] gives it, with CRLF turned into LF.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(Reader(f), MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if len(text) > MaxSize {
		return nil, ErrTooLarge
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), nil
}
