package approval_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
)

var (
	piano = till.PayArgs{Item: "piano", Price: 900}
	ann   = guard.RunInfo{Principal: "ann"}
)

type rig struct {
	*testing.T
	queue *approval.Queue
	tools *till.Tools
	clock *guardtest.Clock
	ctx   context.Context
	paid  atomic.Int64
}

func newRig(t *testing.T, opts approval.QueueOptions, more ...guard.Option) *rig {
	r := &rig{T: t, clock: guardtest.NewClock(time.Now())}
	opts.Now = r.clock.Now
	r.queue = approval.NewQueue(opts)
	r.tools = till.Open(t, func(till.PayArgs) { r.paid.Add(1) }, append(more, guard.WithApprover(r.queue), guard.WithClock(r.clock.Now))...)
	r.ctx, _ = guardtest.Begin(t, r.tools, ann)
	return r
}

// pending makes a call that must be left pending, and returns the request's id.
func (r *rig) pending(ctx context.Context, args till.PayArgs) string {
	r.Helper()
	_, err := r.tools.Pay(ctx, args)
	return guardtest.Refused(r, err, guard.CodeApprovalPending, "costly").ApprovalID
}

func (r *rig) answer(id string, answer guard.Answer, want error) {
	r.Helper()
	if _, err := r.queue.Answer(r.Context(), id, answer); !errors.Is(err, want) {
		r.Fatalf("answering %q: got %v, want %v", id, err, want)
	}
}

// wait starts a call, and returns once it is in the queue.
func (r *rig) wait(ctx context.Context) (id string, result chan error) {
	result = make(chan error, 1)
	go func() {
		_, err := r.tools.Pay(ctx, piano)
		result <- err
	}()
	for pending, err := range r.queue.Watch(r.Context()) {
		if err != nil {
			r.Fatal(err)
		}
		if len(pending) > 0 {
			return pending[0].ID, result
		}
	}
	panic("the test is over")
}

func TestWaitingCalls(t *testing.T) {
	r := newRig(t, approval.QueueOptions{})
	first, result := r.wait(r.ctx)
	r.answer(first, guardtest.Yes, nil)
	guardtest.Allowed(t, <-result)

	second, result := r.wait(r.ctx)
	r.answer(first, guardtest.Yes, approval.ErrAnswered)
	r.answer(second, guard.Answer{By: "bob", Note: "Rent one."}, nil)
	if refusal := guardtest.Refused(t, <-result, guard.CodeApprovalDenied, ""); !strings.Contains(refusal.Reason, "Rent one.") {
		t.Errorf("the model does not get the note: %s", refusal.Reason)
	}

	late, result := r.wait(r.ctx)
	r.clock.Advance(300 * time.Second)
	r.answer(late, guardtest.Yes, approval.ErrNotFound)
	guardtest.Refused(t, <-result, guard.CodeApprovalUnavailable, "")

	ctx, leave := context.WithCancel(r.ctx)
	abandoned, result := r.wait(ctx)
	leave()
	guardtest.Refused(t, <-result, guard.CodeApprovalUnavailable, "")
	r.answer(abandoned, guardtest.Yes, approval.ErrNotFound)

	if answered, err := r.queue.Answered(t.Context()); err != nil || len(answered) != 2 || r.paid.Load() != 1 {
		t.Errorf("paid %d times, with the answers %v, %v", r.paid.Load(), answered, err)
	}
}

func TestAYesServesOneCall(t *testing.T) {
	r := newRig(t, approval.QueueOptions{Pending: true})
	id := r.pending(r.ctx, piano)
	if again := r.pending(r.ctx, piano); again != id {
		t.Fatalf("a retry opened %s beside %s", again, id)
	}
	for _, forged := range []string{"", id[:16], id[:17] + "000000000000", id + "\n", "../" + id} {
		r.answer(forged, guardtest.Yes, approval.ErrNotFound)
	}
	if _, err := r.queue.Answer(t.Context(), id, guard.Answer{Approved: true}); err == nil {
		t.Error("an answer from nobody was taken")
	}
	r.answer(id, guardtest.Yes, nil)
	r.answer(id, guardtest.No, approval.ErrAnswered)

	otherRun, _ := guardtest.Begin(t, r.tools, ann)
	otherPrincipal, _ := guardtest.Begin(t, r.tools, guard.RunInfo{Principal: "eve"})
	r.pending(otherRun, piano)
	r.pending(otherPrincipal, piano)
	r.pending(r.ctx, till.PayArgs{Item: "piano", Price: 901})
	r.pending(r.ctx, till.PayArgs{Item: "piano", Price: 900, Pin: new("1234")})

	var retries sync.WaitGroup
	for range 20 {
		retries.Go(func() { _, _ = r.tools.Pay(r.ctx, piano) })
	}
	retries.Wait()
	if r.paid.Load() != 1 {
		t.Fatalf("one yes paid %d times", r.paid.Load())
	}
	r.answer(id, guardtest.Yes, approval.ErrAnswered)
	if r.pending(r.ctx, piano) == id {
		t.Error("the next request has the same id")
	}
}

func TestAnswersExpire(t *testing.T) {
	r := newRig(t, approval.QueueOptions{Pending: true})
	r.answer(r.pending(r.ctx, piano), guardtest.Yes, nil)
	r.clock.Advance(300 * time.Second)
	r.answer(r.pending(r.ctx, piano), guardtest.No, nil)
	for range 2 {
		_, err := r.tools.Pay(r.ctx, piano)
		guardtest.Refused(t, err, guard.CodeApprovalDenied, "")
	}
	r.clock.Advance(300 * time.Second)
	r.pending(r.ctx, piano)
}

func TestTheQueueIsBounded(t *testing.T) {
	r := newRig(t, approval.QueueOptions{Pending: true, MaxOpen: 1})
	harp := till.PayArgs{Item: "harp", Price: 500}
	id := r.pending(r.ctx, piano)
	if _, err := r.tools.Pay(r.ctx, harp); !errors.Is(err, approval.ErrFull) {
		t.Fatalf("got %v from a full queue", err)
	}
	r.answer(id, guardtest.Yes, nil)
	_, err := r.tools.Pay(r.ctx, piano)
	guardtest.Allowed(t, err)
	r.pending(r.ctx, harp)
	r.clock.Advance(300 * time.Second)
	r.pending(r.ctx, piano)
}

func TestReplicasShareACallWithNoRun(t *testing.T) {
	store := guard.NewMemoryStore()
	opts := approval.QueueOptions{Pending: true, Store: store}
	a, b := newRig(t, opts, guard.WithStore(store)), newRig(t, opts, guard.WithStore(store))
	b.answer(a.pending(t.Context(), piano), guardtest.Yes, nil)
	_, err := b.tools.Pay(t.Context(), piano)
	guardtest.Allowed(t, err)
	a.pending(t.Context(), piano)
}

func TestElicitationNeedsAClient(t *testing.T) {
	_, err := till.Open(t, nil, guard.WithApprover(approval.Elicitation())).Pay(t.Context(), piano)
	guardtest.Refused(t, err, guard.CodeApprovalUnavailable, "costly")
}

func TestSummary(t *testing.T) {
	got := approval.Summarize(guard.Request{
		Tool: "pay", Effect: guard.Write, Run: guard.State{ID: "r", Principal: "ann\x1b[8m", Calls: 1, Tainted: true, History: []guard.Step{{Number: 1, Tool: "look", Outcome: guard.Succeeded}}},
		Args: []byte(`{"n":9007199254740993,"a\nWhy: x":"\u003cb\u003e\u202e\\u202e\nRun: fine","list":["\u200b"]}`),
		Asks: []guard.Ask{{Rule: "origin", Reason: "Who gave x\r?"}},
	}).String()
	const want = `Call: pay (write)
For:  ann\x1b[8m
      n = 9007199254740993
      "a\nWhy: x" = "<b>\u202e\\u202e\nRun: fine"
      list = [
        "\u200b"
      ]
Why:  origin: Who gave x\r?
Run:  1 admitted, 0 refused; may have read untrusted text
      1. look succeeded
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
