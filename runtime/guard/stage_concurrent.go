package guard

import "sync/atomic"

// planConcurrent bounds the bodies of a tool that run at once. A body frees its
// slot when it returns, which may be after its call has timed out.
func planConcurrent(t *tool) plan {
	if t.Concurrent <= 0 {
		return nil
	}
	return stateless(stage{
		check: func(c *call) verdict {
			if t.slots.taken.Load() < t.slots.limit {
				return passed
			}
			return tooManyAtOnce(c)
		},
		reserve: takeSlot,
		release: freeSlot,
	})
}

// takeSlot may refuse a call that the check passed, since other runs share the slots.
func takeSlot(c *call) verdict {
	c.holdsSlot = c.tool.slots.take(c.tool.mode("limits.concurrent").Observe)
	if !c.holdsSlot {
		return tooManyAtOnce(c)
	}
	return passed
}

func freeSlot(c *call) {
	if c.holdsSlot {
		c.holdsSlot = false
		c.tool.slots.free()
	}
}

func tooManyAtOnce(c *call) verdict {
	return c.denyAt("limits.concurrent", CodeLimit, "concurrent", "This tool runs at most %d calls at once. Wait for one to finish.", c.tool.Concurrent)
}

// slots counts the bodies of a tool that are running. A limit of 0 is none.
type slots struct {
	limit int64
	taken atomic.Int64
}

// take claims a slot. With force, as in observe mode, it claims one even when
// none is free.
func (s *slots) take(force bool) bool {
	for s.limit > 0 {
		n := s.taken.Load()
		if n >= s.limit && !force {
			return false
		}
		if s.taken.CompareAndSwap(n, n+1) {
			break
		}
	}
	return true
}

func (s *slots) free() {
	if s.limit > 0 {
		s.taken.Add(-1)
	}
}
