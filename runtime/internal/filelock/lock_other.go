//go:build !(darwin || dragonfly || freebsd || illumos || linux || netbsd || openbsd || windows)

package filelock

import (
	"errors"
	"os"
)

// Try fails, since the system has no such lock.
func Try(string) (*os.File, error) {
	return nil, errors.New("this system has no file lock to keep a second writer out")
}
