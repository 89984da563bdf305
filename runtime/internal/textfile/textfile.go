// Package textfile reads an operator's small files, such as keys and tokens, as
// editors and shells on any system save them.
package textfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"unicode/utf16"
)

const maxSize = 4 << 20

// Read returns a file's text as [Decode] gives it.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s is over %d MiB; check that it is the right file", path, maxSize>>20)
	}
	return Decode(text), err
}

// Decode drops a byte-order mark, and converts UTF-16 that starts with one.
func Decode(text []byte) []byte {
	const mark = '\ufeff'
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		units := len(text) / 2
		if units == 0 || len(text)%2 != 0 || order.Uint16(text) != mark {
			continue
		}
		wide := make([]uint16, units)
		for i := range wide {
			wide[i] = order.Uint16(text[2*i:])
		}
		return []byte(string(utf16.Decode(wide[1:])))
	}
	return bytes.TrimPrefix(text, []byte(string(mark)))
}
