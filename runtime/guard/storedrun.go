package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/runstate"
)

// endedRunsKept is how long the key of an ended run stays refused.
const endedRunsKept = 30 * 24 * time.Hour

// updateStored is update for a run that lives in the store. Its record is held,
// read and written together with those of the keys.
func (r *run) updateStored(ctx context.Context, now int64, keys []string, s step) error {
	const mostFetches = 6 // another replica may add segments while they are fetched
	var segments [][]byte
	for fetches := 0; ; fetches++ {
		err := r.tryStored(ctx, now, keys, segments, s)
		behind, ok := errors.AsType[*runstate.Behind](err)
		if !ok || fetches == mostFetches {
			return err
		}
		segments, err = r.fetchSegments(ctx, now, behind)
		if err != nil {
			return err
		}
	}
}

func (r *run) tryStored(ctx context.Context, now int64, keys []string, segments [][]byte, s step) error {
	r.mu.Lock()
	due := r.journal.Due(now)
	r.mu.Unlock()
	all := append(slices.Clip(keys), r.key)
	if due != runstate.NoSegment {
		all = append(all, r.segmentKey(due))
	}
	fresh := func() runstate.State {
		state := runstate.New(&r.reg.layout, r.principal, now, r.reg.policy.Timeout)
		state.Tainted = true
		return state
	}

	return r.reg.update(ctx, now, all, func(records []Record) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if s.undo != nil {
			s.undo()
		}
		own := records[len(keys):]
		if err := r.journal.Read(&r.State, own[0].Value, segments, fresh); err != nil {
			return err
		}
		r.Touch(now, r.idle)
		s.do(records[:len(keys)])

		record, segment, err := r.journal.Write(&r.State, now, due)
		expires := time.Unix(0, now).Add(r.idle + endedRunsKept)
		own[0].Value, own[0].Expires, own[0].Changed = record, expires, true
		if segment != nil { // it outlasts every record that refers to it
			own[1].Value = segment
			own[1].Expires = expires.Add(2 * runstate.MaxSegmentAge)
			own[1].Changed = true
		}
		return err
	})
}

func (r *run) segmentKey(number int) string { return fmt.Sprintf("%s/%06d", r.key, number) }

// fetchSegments takes no lock, as the journal tells whether segments belong together.
func (r *run) fetchSegments(ctx context.Context, now int64, want *runstate.Behind) ([][]byte, error) {
	const few = 3
	prefixes := []string{r.key + "/"}
	if want.To-want.From <= few {
		prefixes = nil
		for number := want.From; number < want.To; number++ {
			prefixes = append(prefixes, r.segmentKey(number))
		}
	}
	from, to := r.segmentKey(want.From), r.segmentKey(want.To)
	segments := [][]byte{}
	for _, prefix := range prefixes {
		records, err := r.reg.store.Scan(ctx, time.Unix(0, now), prefix)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			if from <= record.Key && record.Key < to {
				segments = append(segments, record.Value)
			}
		}
	}
	return segments, nil
}
