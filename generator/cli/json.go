package cli

import (
	"encoding/json"
	"io"

	"github.com/guardgen/guardgen/runtime/plain"
)

// printJSON writes a value on one line, with hidden characters escaped.
func printJSON(out io.Writer, value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = out.Write(append(plain.JSON(text), '\n'))
	}
	return err
}
