package approval

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A process may die while its calls wait, and leave their requests in the store.
// So it keeps a record alive while any call waits, and it takes each answer out of
// the store, which tells whoever answered that the answer has arrived.

const (
	alivePrefix = "approval/v1/alive/" // and a waiter

	beatEvery = 2 * time.Second
	aliveFor  = 10 * time.Second
	// takenWithin is how long a waiter has to take an answer.
	takenWithin = 5 * time.Second
)

// wait returns the answer to a request of this process, and removes the request.
func (q *Queue) wait(ctx context.Context, id string) (guard.Answer, error) {
	for range q.changes(ctx) {
		q.beat(ctx)
		entry, err := q.Get(ctx, id)
		if err == nil && entry.Status != Pending {
			entry, err = q.close(ctx, id, false)
		}
		// A store that is down may be back before the time is up.
		switch {
		case errors.Is(err, ErrNotFound), err == nil && entry.Status == Abandoned:
			return guard.Answer{ID: id}, context.DeadlineExceeded
		case err == nil && entry.Status != Pending:
			return entry.answer(), nil
		}
	}
	// If the store fails here, the request only lingers until it expires: no
	// other call can claim it.
	_, _ = q.close(context.WithoutCancel(ctx), id, true)
	return guard.Answer{ID: id}, ctx.Err()
}

// close frees a request's slot, and returns the request as it ends. Only the first
// to close it decides whether its answer is taken or abandoned.
func (q *Queue) close(ctx context.Context, id string, abandon bool) (entry Entry, err error) {
	now, slot := q.opts.Now(), idPattern.FindStringSubmatch(id)[1]
	err = q.opts.Store.Update(ctx, now, []string{openPrefix + slot, slotsKey, answeredPrefix + id}, func(records []guard.Record) error {
		entry, err = load(records[2])
		if err != nil || len(records[0].Value) == 0 {
			return err
		}
		if abandon && entry.ID != "" {
			entry.Status = Abandoned
			err = save(&records[2], entry, entry.Answered.Add(answersKept))
		}
		return errors.Join(err, q.free(records, slot, now))
	})
	if err == nil && entry.ID == "" {
		return entry, ErrNotFound
	}
	return entry, err
}

func (q *Queue) waitsElsewhere(e Entry) bool { return e.Waiter != "" && e.Waiter != q.name }

// seeTaken waits for another process to take an answer, and else makes sure that
// it never will.
func (q *Queue) seeTaken(ctx context.Context, entry Entry) (Entry, error) {
	const lookEvery = 100 * time.Millisecond
	key := openPrefix + idPattern.FindStringSubmatch(entry.ID)[1]
	for start := time.Now(); time.Since(start) < takenWithin; time.Sleep(lookEvery) {
		now := q.opts.Now()
		open, err := q.opts.Store.Scan(ctx, now, key)
		if err == nil && len(open) == 0 {
			break
		}
	}
	entry, err := q.close(ctx, entry.ID, true)
	if err == nil && entry.Status == Abandoned {
		return entry, ErrAbandoned
	}
	return entry, err
}

// sharedNow is the time that the store's users agree on.
func (q *Queue) sharedNow(ctx context.Context) (time.Time, error) {
	type clock interface {
		Now(context.Context) (time.Time, error)
	}
	if store, ok := q.opts.Store.(clock); ok {
		return store.Now(ctx)
	}
	return q.opts.Now(), nil
}

// beat says that this process is alive. One that fails is made up for by the next.
func (q *Queue) beat(ctx context.Context) {
	if last := q.lastBeat.Load(); last != nil && time.Since(*last) < beatEvery {
		return
	}
	now, err := q.sharedNow(ctx)
	if err != nil {
		return
	}
	err = q.opts.Store.Update(ctx, now, []string{alivePrefix + q.name}, func(records []guard.Record) error {
		records[0].Value = []byte("alive")
		records[0].Expires = now.Add(aliveFor)
		records[0].Changed = true
		return nil
	})
	if err == nil {
		q.lastBeat.Store(new(time.Now()))
	}
}

// withoutOrphans leaves out the requests whose process has stopped.
func (q *Queue) withoutOrphans(ctx context.Context, entries []Entry) ([]Entry, error) {
	if !slices.ContainsFunc(entries, q.waitsElsewhere) {
		return entries, nil
	}
	now, err := q.sharedNow(ctx)
	if err != nil {
		return nil, err
	}
	alive, err := q.opts.Store.Scan(ctx, now, alivePrefix)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(entries, func(e Entry) bool {
		return q.waitsElsewhere(e) && !slices.ContainsFunc(alive, func(r guard.Record) bool { return r.Key == alivePrefix+e.Waiter })
	}), nil
}
