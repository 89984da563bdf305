package guard_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
)

type change = func([]guard.Record) error

// A relay is a store whose updates the test can bend.
type relay struct {
	guard.Store
	bend func(ctx context.Context, now time.Time, keys []string, change change) error
}

func newRelay() *relay { return &relay{Store: guard.NewMemoryStore()} }

func (r *relay) Update(ctx context.Context, now time.Time, keys []string, change change) error {
	if r.bend != nil {
		return r.bend(ctx, now, keys, change)
	}
	return r.Store.Update(ctx, now, keys, change)
}

func chat(ctx context.Context, tools guard.Tools, user, key string) context.Context {
	return guard.RegistryOf(tools).HTTP(ctx, http.Header{"User": {user}, "Chat": {key}})
}

func TestAStoreThatNeverCallsChangeRefuses(t *testing.T) {
	store := newRelay()
	tools, w := newShop(t, guard.WithStore(store), byHeader)
	ctx, _ := tools.Begin(t.Context(), ann)
	expect(ctx, t, tools, "take", `{"count":1}`, "ok")
	store.bend = func(context.Context, time.Time, []string, change) error { return nil }
	expect(ctx, t, tools, "take", `{"count":1}`, "internal")
	expect(chat(t.Context(), tools, "bob", "1"), t, tools, "wipe", `{"pin":"1"}`, "internal")
	if w.ran.Load() != 1 {
		t.Errorf("%d bodies ran", w.ran.Load())
	}
}

// The store throws away the first attempt of each update, as one that saw a
// conflict does.
func TestAStoreMayTryAgain(t *testing.T) {
	store := newRelay()
	store.bend = func(ctx context.Context, now time.Time, keys []string, change change) error {
		_ = store.Store.Update(ctx, now, keys, func(records []guard.Record) error {
			_ = change(slices.Clone(records))
			return context.Canceled
		})
		return store.Store.Update(ctx, now, keys, change)
	}
	tools, _ := newShop(t, guard.WithStore(store), byHeader)
	own, _ := tools.Begin(t.Context(), ann)
	for _, ctx := range []context.Context{own, chat(t.Context(), tools, "bob", "1")} {
		expect(ctx, t, tools, "look", `{"item":"a"}`, "ok")
		for _, want := range []string{"ok", "ok", "budget cash"} {
			expect(ctx, t, tools, "buy", `{"item":"a","price":0.4}`, want)
			expect(ctx, t, tools, "slow", `{}`, "ok") // its one slot is free again
			expect(ctx, t, tools, "lock", `{"item":"b"}`, "ok")
		}
		expect(ctx, t, tools, "lock", `{"item":"b"}`, "limit calls")
		expect(ctx, t, tools, "take", `{"count":50}`, "ok")
	}
	expect(own, t, tools, "take", `{"count":1}`, "budget stock")
}

func TestASilentStoreHoldsUpNoOtherCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newRelay()
		store.bend = func(ctx context.Context, _ time.Time, _ []string, _ change) error {
			ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
			defer cancel()
			<-ctx.Done()
			return ctx.Err()
		}
		tools, _ := newShop(t, guard.WithStore(store))
		ctx, _ := tools.Begin(t.Context(), ann)
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		began := time.Now()
		var calls sync.WaitGroup
		start := func(ctx context.Context, tool, args, want string, takes time.Duration) {
			calls.Go(func() {
				expect(ctx, t, tools, tool, args, want)
				if took := time.Since(began); took != takes {
					t.Errorf("%s took %s, want %s", tool, took, takes)
				}
			})
			synctest.Wait()
		}
		for range 5 {
			start(ctx, "take", `{"count":1}`, "internal", 10*time.Second)
		}
		start(brief, "take", `{"count":1}`, "internal", time.Second)
		start(ctx, "tip", `{"price":0.1}`, "ok", 0)
		calls.Wait()
	})
}

func TestKeysThatDifferDoNotWait(t *testing.T) {
	store := guard.NewMemoryStore()
	err := store.Update(t.Context(), time.Now(), []string{"ann"}, func([]guard.Record) error {
		return store.Update(t.Context(), time.Now(), []string{"bob"}, func([]guard.Record) error { return nil })
	})
	if err != nil {
		t.Error(err)
	}
}

func TestACallCancelledDuringItsCommitRunsOrSpendsNothing(t *testing.T) {
	for _, commitTakes := range []time.Duration{0, 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			store := newRelay()
			tools, w := newShop(t, guard.WithStore(store))
			ctx, _ := tools.Begin(t.Context(), ann)
			expect(ctx, t, tools, "take", `{"count":0}`, "ok")
			doomed, cancel := context.WithCancel(ctx)
			store.bend = func(ctx context.Context, now time.Time, keys []string, change change) error {
				err := store.Store.Update(ctx, now, keys, change)
				cancel()
				time.Sleep(commitTakes)
				if err == nil {
					err = ctx.Err() // as a driver says, though the commit went through
				}
				return err
			}
			_, err := tools.Take(doomed, shop.TakeArgs{Count: 60})
			time.Sleep(2 * time.Minute)

			want := "ok"
			if ran := w.ran.Load() == 2; ran {
				want = "budget stock"
			}
			t.Logf("the cancelled call gave %v", err)
			expect(ctx, t, tools, "take", `{"count":60}`, want)
			time.Sleep(2 * time.Minute)
		})
	}
}

func TestAClockAYearAheadFreesNothing(t *testing.T) {
	var log bytes.Buffer
	store := guard.NewMemoryStore()
	sound, soundWorld := newShop(t, guard.WithStore(store))
	ahead, aheadWorld := newShop(t, guard.WithStore(store), guard.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	aheadWorld.pass(365 * 24 * time.Hour)
	ping := func(tools *shop.Tools, user, want string) {
		t.Helper()
		ctx, _ := tools.Begin(t.Context(), guard.RunInfo{Principal: user})
		expect(ctx, t, tools, "ping", `{}`, want)
	}
	for range 5 {
		ping(sound, "ann", "ok")
	}
	for i := range 2000 { // enough new records for the store to sweep
		ping(ahead, fmt.Sprint("user ", i%400), "ok")
		ping(ahead, fmt.Sprint("other ", i), "ok")
	}
	ping(ahead, "ann", "limit rate")
	ping(sound, "ann", "limit rate")
	ping(sound, "user 0", "limit rate")
	soundWorld.pass(2 * time.Minute)
	ping(sound, "user 0", "ok")
	if !strings.Contains(log.String(), "clock is off by 8760h") {
		t.Errorf("the wrong clock was not reported: %.200s", &log)
	}
}
