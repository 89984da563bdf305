package guard

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/clock"
)

// A storeClock keeps a replica to the time that the users of a store agree on.
// Windows and expiry in the store go by that time, so that one wrong clock
// neither frees a budget nor locks it.
type storeClock struct {
	reading  atomic.Pointer[clockReading]
	lastWarn atomic.Int64
}

// A clockReading is one comparison of this replica's clock with the agreed time.
type clockReading struct {
	at     int64 // by this replica's clock
	offset int64 // from that to the agreed time
}

const (
	clockKey = "guardgen/v1/clock"
	// A replica compares again once its clock has moved by recompare, in either direction.
	recompare = time.Minute
	// Clocks that differ by no more than tolerance count as equal.
	tolerance = 5 * time.Second
)

// storeTime returns the agreed time, when this replica's clock reads now.
func (r *Registry) storeTime(ctx context.Context, now int64) (int64, error) {
	if !r.shared {
		return now, nil
	}
	last := r.storeClock.reading.Load()
	if last != nil && time.Duration(now-last.at).Abs() < recompare {
		return now + last.offset, nil
	}
	agreed, err := r.agreeOnTime(ctx, now, last)
	if err != nil {
		return 0, err
	}
	offset := agreed - now
	if offset != 0 {
		r.warnOfClock(ctx, fmt.Sprintf("this replica's clock is off by %s from the time in the store, which budgets and runs go by", time.Duration(-offset).Round(time.Second)))
	}
	r.storeClock.reading.Store(&clockReading{now, offset})
	return agreed, nil
}

func (r *Registry) agreeOnTime(ctx context.Context, now int64, last *clockReading) (agreed int64, err error) {
	own, err := r.correctByStore(ctx, now)
	if err != nil {
		return 0, err
	}
	err = r.update(ctx, timeless, []string{clockKey}, func(records []Record) error {
		var shared clock.Agreed
		if len(records[0].Value) > 0 {
			if err := json.Unmarshal(records[0].Value, &shared); err != nil {
				return fmt.Errorf("guard: the record %s is damaged; delete it: %w", clockKey, err)
			}
		}
		before := shared.Time
		agreed = own
		if before-own > int64(recompare) { // time in the store never goes back
			agreed = before
			if last != nil {
				agreed = max(before, now+last.offset)
			}
		}
		agreed = shared.Believe(agreed)
		shared.Time = max(shared.Time, before)
		records[0].Value, _ = json.Marshal(shared) // numbers always encode
		records[0].Changed = true
		return nil
	})
	return agreed, err
}

// correctByStore takes out the error of this machine's clock, if the store has a
// clock of its own to tell it by.
func (r *Registry) correctByStore(ctx context.Context, now int64) (int64, error) {
	store, ok := r.store.(interface {
		Now(context.Context) (time.Time, error)
	})
	if !ok {
		return now, nil
	}
	asked := time.Now()
	theirs, err := store.Now(ctx)
	if err != nil {
		return 0, err
	}
	if off := time.Until(theirs); off.Abs() > tolerance+time.Since(asked) {
		return now + int64(off), nil
	}
	return now, nil
}

// warnOfClock reports a clock that is wrong, at most once a minute.
func (r *Registry) warnOfClock(ctx context.Context, what string) {
	now, last := r.wall.Now(), r.storeClock.lastWarn.Load()
	if time.Duration(now-last).Abs() >= time.Minute && r.storeClock.lastWarn.CompareAndSwap(last, now) {
		r.log().WarnContext(ctx, "guard: "+what)
	}
}
