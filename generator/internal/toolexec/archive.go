package toolexec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// The linker skips a member of an archive whose name is short and does not end
// like that of an object file.
const (
	memberName   = "guardgen.facts"
	archiveMagic = "!<arch>\n"
	headerSize   = 60
)

func appendMember(archive string, data []byte) error {
	file, err := os.OpenFile(archive, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s%s", memberName, 0, 0, 0, 0o644, len(data), data, "\x00"[:len(data)%2])
	return errors.Join(err, file.Close())
}

// readMember returns the facts in an archive, or nil if it has none.
func readMember(archive string) ([]byte, error) {
	if archive == "" { // package unsafe
		return nil, nil
	}
	file, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	header := make([]byte, headerSize)
	for offset := int64(len(archiveMagic)); ; {
		if _, err := file.ReadAt(header, offset); errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		var size int64
		if _, err := fmt.Sscan(string(header[48:58]), &size); err != nil {
			return nil, err
		}
		offset += headerSize
		if string(bytes.TrimSpace(header[:16])) == memberName {
			return io.ReadAll(io.NewSectionReader(file, offset, size))
		}
		offset += size + size%2
	}
}
