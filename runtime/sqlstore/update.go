package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// An update is one call of Update.
type update struct {
	ctx    context.Context
	now    time.Time
	keys   []string
	change func([]guard.Record) error

	// claims are what the database locks for it: its keys, or in SQLite everything.
	claims []string
	// solitary is set if the database may refuse its keys, which must not fail others.
	solitary bool

	state    atomic.Int32
	done     chan struct{}
	err      error // once done is closed
	panicked any
}

// An update leaves the state unstarted once: its change runs, or its caller goes.
const (
	unstarted int32 = iota
	started
	abandoned
)

func (s *Store) newUpdate(ctx context.Context, now time.Time, keys []string, change func([]guard.Record) error) *update {
	const mostKeys, longestKey = 16, 1024
	keys = slices.Clone(keys)
	u := &update{ctx: ctx, now: now, keys: keys, change: change, claims: keys, done: make(chan struct{})}
	u.solitary = len(keys) > mostKeys || slices.ContainsFunc(keys, func(key string) bool { return len(key) > longestKey })
	if !s.dialect.locks {
		u.claims = []string{""}
	}
	return u
}

func (u *update) abandoned() bool { return u.state.Load() == abandoned }

// wait returns the update's outcome. It gives up only while change has not run.
func (u *update) wait() error {
	ctx, cancel := context.WithTimeout(u.ctx, timeout)
	defer cancel()
	select {
	case <-u.done:
	case <-ctx.Done():
		if u.state.CompareAndSwap(unstarted, abandoned) {
			return ctx.Err()
		}
		<-u.done
	}
	if u.panicked != nil {
		panic(u.panicked)
	}
	return u.err
}

var errUnfinished = errors.New("sqlstore: the transaction did not finish")

// commit saves a group's updates in one transaction, and tells each how it went.
func (s *Store) commit(g *group) {
	err := errUnfinished
	defer func() {
		for _, u := range g.updates {
			if u.err == nil {
				u.err = err
			}
			close(u.done)
		}
		s.queue.finish(g)
	}()
	err = s.transact(context.WithoutCancel(g.updates[0].ctx), func(ctx context.Context, tx *sql.Conn) error {
		s.queue.gather(g)
		keys := g.keys()
		if err := s.lock(ctx, tx, keys); err != nil {
			return err
		}
		records, err := read(ctx, tx, keys)
		if err != nil {
			return err
		}
		for _, u := range g.updates {
			u.apply(records)
		}
		for _, key := range keys {
			if err := write(ctx, tx, key, records[key]); err != nil {
				return err
			}
		}
		return nil
	})
}

// keys returns those of the updates whose callers still wait.
func (g *group) keys() []string {
	keys := map[string]bool{}
	for _, u := range g.updates {
		for _, key := range u.keys {
			if !u.abandoned() {
				keys[key] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

// apply runs the update's change on the records as the updates before it left
// them. A change that fails leaves them alone.
func (u *update) apply(records map[string]guard.Record) {
	u.err = u.ctx.Err()
	if u.err != nil || !u.state.CompareAndSwap(unstarted, started) {
		return
	}
	own := make([]guard.Record, len(u.keys))
	for i, key := range u.keys {
		own[i].Key = key
		if r := records[key]; len(r.Value) > 0 && (r.Expires.IsZero() || u.now.Before(r.Expires)) {
			own[i].Value, own[i].Expires = slices.Clone(r.Value), r.Expires
		}
	}
	defer func() { u.panicked = recover() }()
	u.err = u.change(own)
	for i, key := range u.keys {
		if u.err == nil && own[i].Changed {
			records[key] = own[i]
		}
	}
}
