package guard_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// The reference model is shop's manifest in the plainest terms. Money is in tenths.
type (
	reference struct {
		now    time.Duration
		stock  int
		hourly map[string][]spend
		pings  map[string][]spend
	}
	referenceRun struct {
		principal      string
		began          time.Duration
		cash, locks    int
		looked, locked map[string]bool
		once           bool
	}
	spend struct {
		at     time.Duration
		amount int
	}
	move struct {
		tool, item string
		amount     int
		body       string        // "ok", "fail" or "missing"
		answer     string        // "yes", "no" or "pending"
		thinks     time.Duration // how long the approver takes
	}
)

func (m *reference) within(spends []spend, window time.Duration) (sum int) {
	for _, s := range spends {
		if m.now-s.at < window {
			sum += s.amount
		}
	}
	return sum
}

func (m *reference) call(r *referenceRun, c move) string {
	refusal := m.refusal(r, c)
	if refusal == "" && c.tool == "buy" && c.amount >= 5 {
		m.now += c.thinks
		switch {
		case c.thinks >= 300*time.Second:
			return "approval_unavailable costly"
		case c.answer == "no":
			return "approval_denied costly"
		case c.answer == "pending":
			return "approval_pending costly"
		}
		refusal = m.refusal(r, c)
	}
	if refusal != "" {
		return refusal
	}
	switch c.tool {
	case "buy":
		r.cash += c.amount
		m.hourly[r.principal] = append(m.hourly[r.principal], spend{m.now, c.amount})
	case "lock":
		r.locks++
		r.locked[c.item] = true
	case "take":
		m.stock += c.amount
	case "ping":
		m.pings[r.principal] = append(m.pings[r.principal], spend{m.now, 1})
	case "once":
		r.once = true
	}
	switch {
	case c.body == "fail":
		return "error"
	case c.tool == "look" && c.body == "missing":
		return "postcondition found"
	case c.tool == "look":
		r.looked[c.item] = true
	}
	return "ok"
}

func (m *reference) refusal(r *referenceRun, c move) string {
	buy := c.tool == "buy"
	for _, stage := range []struct {
		refuses bool
		verdict string
	}{
		{m.now-r.began >= 100*time.Hour, "run_ended"},
		{len(c.item) > 8 && (buy || c.tool == "look" || c.tool == "lock"), "invalid_args"},
		{buy && !r.looked[c.item], "order after"},
		{buy && r.locked[c.item] || c.tool == "once" && r.once, "order not_after"},
		{buy && c.item == "gun", "rule banned"},
		{c.tool == "lock" && r.locks == 3, "limit calls"},
		{c.tool == "ping" && m.within(m.pings[r.principal], time.Minute) == 5, "limit rate"},
		{buy && (c.amount < 0 || r.cash+c.amount > 10), "budget cash"},
		{buy && 2*c.amount > 30-m.within(m.hourly[r.principal], time.Hour), "budget hourly"},
		{c.tool == "take" && (c.amount < 0 || m.stock+c.amount > 100), "budget stock"},
	} {
		if stage.refuses {
			return stage.verdict
		}
	}
	return ""
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func TestAgreesWithReferenceModel(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(40) {
		playRandomCalls(t, seed, seen)
	}
	if len(seen) != 16 {
		t.Errorf("the sequences reached %d of the 16 verdicts: %v", len(seen), seen)
	}
}

// playRandomCalls uses runs from Begin for even seeds, and stored runs for odd ones.
func playRandomCalls(t *testing.T, seed uint64, seen map[string]bool) {
	rng, stored := rand.New(rand.NewPCG(seed, 0)), seed%2 == 1
	var w *world
	var c move
	opts := []guard.Option{guard.WithApprover(guard.ApproverFunc(func(context.Context, guard.Request) (guard.Answer, error) {
		w.pass(c.thinks)
		return guard.Answer{Approved: c.answer == "yes", Pending: c.answer == "pending"}, nil
	}))}
	if stored {
		opts = append(opts, guard.WithStore(guard.NewMemoryStore()), byHeader, guard.WithRunExpiry(1000*time.Hour))
	}
	tools, w := newShop(t, opts...)
	m := &reference{hourly: map[string][]spend{}, pings: map[string][]spend{}}
	var runs [2]*referenceRun
	var contexts [2]context.Context

	for step := range 600 {
		i := rng.IntN(2)
		fresh := runs[i] == nil || rng.IntN(25) == 0
		if fresh {
			runs[i] = &referenceRun{principal: pick(rng, "ann", "ann", "bob"), looked: map[string]bool{}, locked: map[string]bool{}}
		} else if rng.IntN(12) == 0 {
			d := pick(rng, time.Second, time.Second, 30*time.Second, 30*time.Second, time.Minute, 10*time.Minute)
			if rng.IntN(25) == 0 {
				d = pick(rng, time.Hour, 100*time.Hour)
			}
			m.now += d
			w.pass(d)
		}
		if fresh && stored {
			runs[i].began = m.now
			contexts[i] = guard.RegistryOf(tools).HTTP(t.Context(), http.Header{"User": {runs[i].principal}, "Chat": {fmt.Sprint(step)}})
		} else if fresh {
			runs[i].began = m.now
			contexts[i], _ = tools.Begin(t.Context(), guard.RunInfo{Principal: runs[i].principal})
		}
		c = move{
			tool: pick(rng, "look", "look", "buy", "buy", "buy", "buy", "lock", "take", "ping", "ping", "once"),
			item: pick(rng, "a", "a", "a", "a", "b", "gun", "far too long"), amount: rng.IntN(9) - 1,
			body: pick(rng, "ok", "ok", "ok", "fail", "missing"), answer: pick(rng, "yes", "yes", "yes", "no", "pending"),
			thinks: pick(rng, 0, 0, time.Second, 299*time.Second, 300*time.Second),
		}
		ctx := returning(contexts[i], c.body)
		if c.body == "fail" {
			ctx = failing(ctx, "broken")
		}
		args := map[string]string{
			"look": fmt.Sprintf(`{"item":%q}`, c.item), "lock": fmt.Sprintf(`{"item":%q}`, c.item),
			"buy": fmt.Sprintf(`{"item":%q,"price":%de-1}`, c.item, c.amount), "take": fmt.Sprintf(`{"count":%d}`, c.amount),
		}[c.tool]
		want := m.call(runs[i], c)
		seen[want] = true
		if _, err := tools.Call(ctx, c.tool, []byte(args)); verdict(err) != want {
			t.Fatalf("seed %d, step %d, %+v: got %s (%v), want %s", seed, step, c, verdict(err), err, want)
		}
	}
}
