package sqlstore

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A desk is a queue whose groups the test runs by hand.
type desk struct {
	store   Store
	started chan *group
}

func newDesk(d *dialect) *desk {
	k := &desk{store: Store{dialect: d}, started: make(chan *group, 100)}
	k.store.queue.run = func(g *group) { k.started <- g }
	return k
}

func (k *desk) add(ctx context.Context, keys ...string) *update {
	u := k.store.newUpdate(ctx, time.Now(), keys, nil)
	k.store.queue.add(u)
	return u
}

// next returns the one group that has started since it was last called.
func (k *desk) next(t *testing.T, want ...*update) *group {
	t.Helper()
	synctest.Wait()
	if len(k.started) != 1 {
		t.Fatalf("%d groups started", len(k.started))
	}
	g := <-k.started
	k.store.queue.gather(g)
	if !slices.Equal(g.updates, want) {
		t.Fatalf("the group has %d updates on %q, want %d", len(g.updates), g.keys(), len(want))
	}
	return g
}

func TestUpdatesOfOneKeyTakeOneConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k, ctx := newDesk(postgres), t.Context()
		first := k.next(t, k.add(ctx, "ann"))
		waiting := []*update{k.add(ctx, "ann"), k.add(ctx, "ann", "run"), k.add(ctx, "run")}
		k.next(t, k.add(ctx, "bob"))
		k.store.queue.finish(first)
		k.next(t, waiting...)
	})
}

func TestNoUpdateOvertakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k, ctx := newDesk(postgres), t.Context()
		ann, bob := k.next(t, k.add(ctx, "ann")), k.next(t, k.add(ctx, "bob"))
		both, later := k.add(ctx, "ann", "bob"), k.add(ctx, "ann")
		k.store.queue.finish(ann)
		k.store.queue.finish(bob)
		k.next(t, both, later)
	})
}

func TestSQLiteGroupsAllThatStillWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k, ctx := newDesk(sqlite), t.Context()
		first := k.next(t, k.add(ctx, "ann"))
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		began := time.Now()
		if err := k.add(brief, "eve").wait(); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != time.Second {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
		waiting := []*update{k.add(ctx, "bob"), k.add(ctx, "cy")}
		k.store.queue.finish(first)
		k.next(t, waiting...)
	})
}

func TestAFailedChangeLeavesItsGroupAlone(t *testing.T) {
	records := map[string]guard.Record{"n": {Key: "n", Value: []byte("a")}}
	store := Store{dialect: sqlite}
	for _, end := range []func() error{func() error { return errors.New("no") }, func() error { panic("no") }, func() error { return nil }} {
		store.newUpdate(t.Context(), time.Now(), []string{"n"}, func(own []guard.Record) error {
			own[0].Value[0]++
			own[0].Changed = true
			return end()
		}).apply(records)
	}
	if got := string(records["n"].Value); got != "b" {
		t.Errorf("the record is %q, want one change of three", got)
	}
}

func TestAClockFarAheadSweepsNothing(t *testing.T) {
	var s sweeper
	now := time.Now()
	s.agreed.Believe(now.UnixNano())
	if by, _ := s.due(now.AddDate(1, 0, 0)); by.After(now) {
		t.Errorf("it would sweep by %s", by)
	}
}
