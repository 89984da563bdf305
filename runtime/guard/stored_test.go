package guard_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

func TestAStoredRunWritesAsLittleLateAsEarly(t *testing.T) {
	store, moved := newRelay(), 0
	store.bend = func(ctx context.Context, now time.Time, keys []string, change change) error {
		return store.Store.Update(ctx, now, keys, func(records []guard.Record) error {
			err := change(records)
			for _, r := range records {
				moved += len(r.Value)
			}
			return err
		})
	}
	tools, _ := newShop(t, guard.WithStore(store), byHeader)
	ctx := chat(t.Context(), tools, "ann", "long")
	var hundreds []int
	for i := range 1300 {
		expect(ctx, t, tools, "look", fmt.Sprintf(`{"item":"%d"}`, i), "ok")
		if i%100 == 99 {
			hundreds, moved = append(hundreds, moved), 0
		}
	}
	if first, last := hundreds[0], hundreds[12]; 2*last > 3*first {
		t.Errorf("each hundred calls wrote %d bytes", hundreds)
	}

	other, _ := newShop(t, guard.WithStore(store), byHeader)
	ctx = chat(t.Context(), other, "ann", "long")
	expect(ctx, t, other, "buy", `{"item":"3","price":0.1}`, "ok")
	expect(ctx, t, other, "buy", `{"item":"1299","price":0.1}`, "ok")
	expect(ctx, t, other, "buy", `{"item":"1300","price":0.1}`, "order after")
}

func TestARunStoredInVersion1GoesOn(t *testing.T) {
	store := guard.NewMemoryStore()
	key := "shop/run/" + provenance.Sum("ann", "old").String()
	err := store.Update(t.Context(), time.Unix(1, 0), []string{key}, func(records []guard.Record) error {
		records[0].Value, records[0].Changed = must(os.ReadFile("testdata/run-v1.json"))(t), true
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"ok", "budget cash"} {
		tools, _ := newShop(t, guard.WithStore(store), byHeader)
		ctx := chat(t.Context(), tools, "ann", "old")
		expect(ctx, t, tools, "buy", `{"item":"b","price":0.1}`, "order not_after")
		expect(ctx, t, tools, "buy", `{"item":"a","price":0.4}`, want)
	}
}

func TestNamesKeepBudgetsApart(t *testing.T) {
	store := guard.NewMemoryStore()
	for i, name := range []string{"billing", "support", "billing"} {
		_, call := counter(t, decl.Policy{Name: name}, decl.Tool{Rate: 1, RateWindow: time.Hour}, guard.WithStore(store))
		if got, want := call(0), []string{"ok", "ok", "limit rate"}[i]; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestSteadyTrafficNeverLocksOutNewRuns(t *testing.T) {
	const perDay = 3500 // the table's own test takes it to its bounds
	tools, w := newShop(t, byHeader)
	for i := range 35 * perDay {
		w.pass(24 * time.Hour / perDay)
		if _, err := tools.Tip(chat(t.Context(), tools, "ann", fmt.Sprint(i)), shop.TipArgs{}); err != nil {
			t.Fatalf("on day %d: %v", i/perDay, err)
		}
	}
}

func TestAServerSaysThatItNeedsAResolver(t *testing.T) {
	for _, opt := range []guard.Option{nil, byHeader} {
		var log bytes.Buffer
		tools, _ := newShop(t, opt, guard.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		guard.RegistryOf(tools).WarnOfMissingRuns()
		if warned := strings.Contains(log.String(), "WithRunResolver"); warned != (opt == nil) {
			t.Errorf("the log is %q", &log)
		}
	}
}
