package audit

import (
	"errors"
	"os"

	"github.com/guardgen/guardgen/runtime/internal/filelock"
)

// lockFile opens a file that no other writer has.
func lockFile(path string) (*os.File, error) {
	f, err := filelock.Try(path)
	if errors.Is(err, filelock.ErrLocked) {
		return nil, ErrLocked
	}
	return f, err
}
