package guard_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
)

func TestRacesNeverOvershoot(t *testing.T) {
	for _, c := range []struct {
		name, tool, args string
		ownRuns          bool
		want             int64
	}{
		{"budget of a run", "tip", `{"price":0.1}`, false, 10},
		{"global budget", "take", `{"count":3}`, true, 33},
		{"rate", "ping", ``, true, 5},
		{"calls of a tool", "lock", `{"item":"a"}`, false, 3},
		{"not_after", "once", ``, false, 1},
		{"budget behind an approval", "wipe", `{"pin":"1"}`, true, 100},
	} {
		t.Run(c.name, func(t *testing.T) {
			tools, w := newShop(t, agree)
			shared, run := tools.Begin(t.Context(), ann)
			var wg sync.WaitGroup
			for range 1000 {
				wg.Go(func() {
					ctx := shared
					if c.ownRuns {
						ctx, _ = tools.Begin(t.Context(), ann)
					}
					_, _ = tools.Call(ctx, c.tool, []byte(c.args))
				})
			}
			wg.Wait()
			if got := w.ran.Load(); got != c.want {
				t.Errorf("%d bodies ran, want %d", got, c.want)
			}
			if state := run.State(); !c.ownRuns && (state.Calls != c.want || state.Denials != 1000-c.want) {
				t.Errorf("the run counts %d calls and %d denials", state.Calls, state.Denials)
			}
			if c.tool == "take" { // the refused calls have left the last unit
				expect(shared, t, tools, "take", `{"count":1}`, "ok")
				expect(shared, t, tools, "take", `{"count":1}`, "budget stock")
			}
		})
	}
}

func TestLimitsOfTheRun(t *testing.T) {
	tools, w := newShop(t)
	ctx, run := tools.Begin(t.Context(), ann)
	race := func(call func(i int)) {
		var wg sync.WaitGroup
		for i := range 2000 {
			wg.Go(func() { call(i) })
		}
		wg.Wait()
	}
	// Equal decoded arguments are repeats, however they are spelt.
	race(func(i int) { _, _ = tools.Call(ctx, "tip", fmt.Appendf(nil, `{"price": 0e%d}`, i%9)) })
	if _, err := tools.Tip(ctx, shop.TipArgs{}); w.ran.Load() != 1500 || verdict(err) != "limit repeats" {
		t.Fatalf("%d repeats ran, and then %v", w.ran.Load(), err)
	}
	race(func(i int) { _, _ = tools.Call(ctx, "look", fmt.Appendf(nil, `{"item":"%d"}`, i)) })
	if w.ran.Load() != 2000 {
		t.Fatalf("%d calls ran", w.ran.Load())
	}
	for run.State().Denials < 4999 {
		for range min(4999-run.State().Denials, 500) {
			expect(ctx, t, tools, "ping", ``, "limit calls")
		}
	}
	expect(ctx, t, tools, "nothing", ``, "unknown_tool")
	expect(ctx, t, tools, "ping", ``, "run_ended")
	if halt := run.State().Halted; halt == nil || halt.Code != guard.CodeUnknownTool {
		t.Errorf("the run was halted by %v", halt)
	}
}

func TestTimedOutBodyKeepsItsSlot(t *testing.T) {
	tools, _ := newShop(t)
	ctx, _ := tools.Begin(t.Context(), ann)
	release := make(chan struct{})
	err := errorOf(doing(ctx, func(context.Context) (string, error) { <-release; return "late", nil }), t, tools, "slow", ``, "limit timeout")
	if !refusalOf(t, err).Executed {
		t.Error("the refusal does not say that the tool ran")
	}
	expect(ctx, t, tools, "slow", ``, "limit concurrent")
	close(release)
	for {
		ctx, _ := tools.Begin(t.Context(), ann)
		if _, err := tools.Slow(ctx, shop.SlowArgs{}); err == nil {
			return
		}
	}
}

func TestNothingIsHeldWhileAHumanDecides(t *testing.T) {
	var tools *shop.Tools
	tools, w := newShop(t, guard.WithApprover(guard.ApproverFunc(func(ctx context.Context, _ guard.Request) (guard.Answer, error) {
		_, err := tools.Tip(ctx, shop.TipArgs{Price: 1})
		return guard.Answer{Approved: true}, err
	})))
	ctx, _ := tools.Begin(t.Context(), ann)
	expect(ctx, t, tools, "look", `{"item":"a"}`, "ok")
	expect(ctx, t, tools, "buy", `{"item":"a","price":0.5}`, "budget cash")
	if w.ran.Load() != 2 {
		t.Errorf("%d bodies ran, want the look and the tip", w.ran.Load())
	}
}
