// Package clock is the guard's one notion of time: the wall clock, in Unix
// nanoseconds. It also decides when a clock that has leapt is not to be believed.
package clock

import (
	"sync/atomic"
	"time"
)

// A Wall reads the wall clock at about half the cost of [time.Now].
//
// It adds an offset to the monotonic clock, which stops while a machine sleeps.
// So it measures the offset again whenever the last measurement is older than fresh.
type Wall struct {
	base     time.Time
	offset   atomic.Int64
	measured atomic.Int64 // how long after base
}

const fresh = 100 * time.Microsecond

// NewWall returns a clock that follows [time.Now].
func NewWall() *Wall {
	w := &Wall{base: time.Now()}
	w.Exact()
	return w
}

// Now returns the time.
func (w *Wall) Now() int64 {
	elapsed := int64(time.Since(w.base))
	if age := elapsed - w.measured.Load(); age < 0 || age >= int64(fresh) {
		return w.Exact()
	}
	return w.offset.Load() + elapsed
}

// Exact is Now, and is right even in the first moment after a sleep.
func (w *Wall) Exact() int64 {
	now := time.Now()
	elapsed := int64(now.Sub(w.base))
	w.offset.Store(now.UnixNano() - elapsed)
	w.measured.Store(elapsed)
	return now.UnixNano()
}
