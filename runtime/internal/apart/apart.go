// Package apart allocates small values on cache lines of their own. A value that
// every call writes would otherwise slow down the calls on other cores that use
// its neighbours in memory.
package apart

import "unsafe"

const line = 64

// New is the built-in new.
func New[T any]() *T {
	padded := new(struct {
		_     [line]byte
		value T
		_     [line]byte
	})
	return &padded.value
}

// Slice is the built-in make, with a length of n.
func Slice[T any](n int) []T {
	var item T
	margin := line/int(unsafe.Sizeof(item)) + 1
	return make([]T, margin+n+margin)[margin : margin+n : margin+n]
}
