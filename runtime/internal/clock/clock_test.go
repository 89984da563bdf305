package clock

import (
	"testing"
	"testing/synctest"
	"time"
)

// A sleep moves the wall clock and not the monotonic one.
func TestWallFollowsASleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := NewWall()
		w.offset.Add(-int64(10 * time.Minute)) // as measured before the sleep
		time.Sleep(fresh)
		for range 3 {
			if behind := time.Duration(time.Now().UnixNano() - w.Now()); behind != 0 {
				t.Errorf("the clock is %s behind", behind)
			}
			time.Sleep(fresh / 3)
		}
	})
}

func TestALeapIsBelievedOnlyAfterProbation(t *testing.T) {
	const day, year = int64(24 * time.Hour), int64(365 * 24 * time.Hour)
	var agreed Agreed
	for i, step := range []struct{ reads, want int64 }{
		{day, day},
		{31 * day, 31 * day},
		{31*day + year, 31 * day},
		{33*day + year, 33 * day},
		{34 * day, 34 * day}, // a sound clock ends the probation
		{39*day + year, 34 * day},
		{45*day + year, 40 * day},
		{46*day + year, 46*day + year},
	} {
		if got := agreed.Believe(step.reads); got != step.want {
			t.Errorf("step %d: believed day %d, want %d", i, got/day, step.want/day)
		}
	}
}
