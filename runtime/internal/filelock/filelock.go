// Package filelock keeps a second process out of a file.
package filelock

import "errors"

// ErrLocked is the error of [Try] while the lock is held.
var ErrLocked = errors.New("another process holds the lock")
