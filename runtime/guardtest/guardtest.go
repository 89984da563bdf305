// Package guardtest helps to test a program that has guarded tools.
package guardtest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Clock stands still until it is advanced. Give its Now to [guard.WithClock].
type Clock struct {
	mu  sync.Mutex
	now time.Time
}

// NewClock returns a clock that stands at start.
func NewClock(start time.Time) *Clock { return &Clock{now: start} }

// Now returns the clock's time.
func (c *Clock) Now() time.Time { return c.Advance(0) }

// Advance moves the clock, and returns its new time.
func (c *Clock) Advance(d time.Duration) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(d)
	return c.now
}

// Answers for an [Approver].
var (
	Yes = guard.Answer{Approved: true, By: "guardtest"}
	No  = guard.Answer{By: "guardtest"}
)

// An Approver gives scripted answers.
type Approver struct {
	t       testing.TB
	answers []guard.Answer

	mu       sync.Mutex
	requests []guard.Request
}

// NewApprover returns an approver that gives the answers in order. The test
// fails if it is asked more often than that, or by its end less often.
func NewApprover(t testing.TB, answers ...guard.Answer) *Approver {
	a := &Approver{t: t, answers: answers}
	t.Cleanup(func() {
		if asked := len(a.Requests()); asked < len(answers) {
			t.Errorf("the approver was asked %d times, and has %d answers", asked, len(answers))
		}
	})
	return a
}

// Approve implements [guard.Approver].
func (a *Approver) Approve(_ context.Context, req guard.Request) (guard.Answer, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.requests = append(a.requests, req)
	if len(a.requests) > len(a.answers) {
		a.t.Errorf("the approver has no answer left for %s %s", req.Tool, req.Args)
		return No, errors.New("guardtest: no answer is left")
	}
	return a.answers[len(a.requests)-1], nil
}

// Requests returns what the approver has been asked.
func (a *Approver) Requests() []guard.Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.requests)
}

// Begin starts a run that ends with the test.
func Begin(t testing.TB, tools guard.Tools, info guard.RunInfo) (context.Context, *guard.Run) {
	ctx, run := guard.RegistryOf(tools).Begin(t.Context(), info)
	t.Cleanup(run.End)
	return ctx, run
}

// Allowed ends the test if err is a refusal. A body's own error passes.
func Allowed(t testing.TB, err error) {
	t.Helper()
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		t.Fatalf("want the call to be allowed, but %v", refusal)
	}
}

// Refused ends the test unless err is a refusal with the code and, if rule is
// not empty, by that rule. It returns the refusal.
func Refused(t testing.TB, err error, code guard.Code, rule string) guard.Refusal {
	t.Helper()
	refusal, ok := errors.AsType[*guard.Refusal](err)
	if !ok || refusal.Code != code || rule != "" && refusal.Rule != rule {
		t.Fatalf("want a refusal with the code %s and the rule %q, but got the error: %v", code, rule, err)
		return guard.Refusal{}
	}
	return *refusal
}
