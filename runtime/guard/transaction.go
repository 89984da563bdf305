package guard

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// patience is how long a caller that has given up still waits for the store to
// finish what is under way.
const patience = time.Second

// timeless is the time given to an update whose records never expire. A store
// drops nothing by it.
const timeless = 0

// update is [Store.Update], with what the pipeline must be able to rely on:
//
//   - It returns nil only if change has run, and its last run returned nil.
//   - Each run of change gets records of its own, as the store has them.
//   - Change does not run after update has returned.
//   - Once change has run, the end of ctx does not interrupt the commit. If that
//     takes long, the error is an [*unfinishedCommit].
func (r *Registry) update(ctx context.Context, now int64, keys []string, change func([]Record) error) error {
	if r.memory != nil {
		return r.memory.update(now, keys, change)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	tx := &transaction{keys: keys, change: change, outcome: errNeverChanged, done: make(chan struct{})}
	storeCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer cancel()
		tx.run(storeCtx, r.store, time.Unix(0, now))
	}()

	select {
	case <-tx.done:
		return tx.err
	case <-ctx.Done():
	}
	if !tx.stop() {
		cancel()
		return ctx.Err()
	}
	select {
	case <-tx.done:
		return tx.err
	case <-time.After(patience):
		time.AfterFunc(time.Minute, cancel)
		return &unfinishedCommit{tx, ctx.Err()}
	}
}

var (
	errNeverChanged = errors.New("guard: the store's Update returned without calling change")
	errWrongRecords = errors.New("guard: the store's Update did not give change one record for each key")
	errStopped      = errors.New("guard: the caller has stopped waiting for the store")
)

// A transaction is one call of a store's Update, on a goroutine of its own.
type transaction struct {
	keys   []string
	change func([]Record) error

	mu      sync.Mutex
	stopped bool
	outcome error    // of the last run of change
	read    []Record // what that run was given

	done chan struct{}
	err  error // once done is closed
}

func (tx *transaction) run(ctx context.Context, store Store, now time.Time) {
	tx.err = errNeverChanged // stays if the store ends the goroutine
	defer close(tx.done)
	defer tx.stop()
	defer catch(&tx.err)
	tx.err = store.Update(ctx, now, slices.Clone(tx.keys), tx.attempt)

	tx.mu.Lock()
	defer tx.mu.Unlock()
	ran := !errors.Is(tx.outcome, errNeverChanged)
	if tx.err == nil || ran && tx.outcome != nil {
		tx.err = tx.outcome
	}
}

// attempt is the change that the store calls.
func (tx *transaction) attempt(records []Record) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	switch {
	case tx.stopped:
		tx.outcome = errStopped
	case len(records) != len(tx.keys):
		tx.outcome = errWrongRecords
	default:
		tx.outcome = tx.changeCopies(records)
	}
	return tx.outcome
}

// changeCopies leaves the store's records alone unless change succeeds.
func (tx *transaction) changeCopies(records []Record) (err error) {
	defer catch(&err)
	for i := range tx.read {
		if records[i].Changed { // it is not fresh, but as the attempt before left it
			records[i] = tx.read[i]
		}
	}
	tx.read = slices.Clone(records)
	copies := slices.Clone(records)
	for i := range copies {
		copies[i].Value = slices.Clone(copies[i].Value)
	}
	if err := tx.change(copies); err != nil {
		return err
	}
	copy(records, copies)
	return nil
}

// stop keeps change from running again, and reports whether the store may be
// committing its last run.
func (tx *transaction) stop() bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.stopped = true
	return tx.outcome == nil
}

// An unfinishedCommit is the error of an update that its caller left while the
// store was committing.
type unfinishedCommit struct {
	tx    *transaction
	cause error
}

func (u *unfinishedCommit) Error() string {
	return "guard: the store was still committing: " + u.cause.Error()
}

func (u *unfinishedCommit) Unwrap() error { return u.cause }

// wait returns the error of the commit, once it has ended.
func (u *unfinishedCommit) wait() error {
	<-u.tx.done
	return u.tx.err
}

// outlast returns a context that ends a little after ctx does, or when stop is called.
func outlast(ctx context.Context) (_ context.Context, stop func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unwatch := context.AfterFunc(ctx, func() { time.AfterFunc(patience, cancel) })
	return longer, func() {
		unwatch()
		cancel()
	}
}
