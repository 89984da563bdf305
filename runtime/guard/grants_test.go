package guard_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/wary"
)

// A desk says yes to everything, and notes what it was last asked.
type desk struct {
	remembers bool
	asked     []guard.Ask
}

func (d *desk) Approve(_ context.Context, req guard.Request) (guard.Answer, error) {
	d.asked = req.Asks
	return guard.Answer{Approved: true, By: "bob", Remember: d.remembers}, nil
}

func (d *desk) pay(ctx context.Context, t *testing.T, tools *wary.Tools, args, wantAsked string) {
	t.Helper()
	d.asked = nil
	expect(ctx, t, tools, "pay", args, "ok")
	var rules []string
	for _, a := range d.asked {
		rules = append(rules, a.Rule)
	}
	if got := strings.Join(rules, " "); got != wantAsked {
		t.Errorf("%s asked about %q, want %q", args, got, wantAsked)
	}
}

func TestARememberedYesAnswersOnlyItsOwnAsk(t *testing.T) {
	d := new(desk)
	tools, _ := newWary(t, guard.WithApprover(d))
	ctx, run := tools.Begin(t.Context(), ann)
	d.pay(ctx, t, tools, `{"to":"a","amount":1}`, "approval")
	d.remembers = true
	d.pay(ctx, t, tools, `{"to":"a","amount":200,"pin":"4321"}`, "large approval")
	if got := fmt.Sprintf("%q", []string{d.asked[0].Covers, d.asked[1].Covers}); got != `["" "every call of pay with to \"a\" and pin \"[redacted]\""]` {
		t.Errorf("the asks cover %s", got)
	}
	d.pay(ctx, t, tools, `{"to":"a","amount":2,"pin":"4321"}`, "")
	d.pay(ctx, t, tools, `{"to":"a","amount":200,"pin":"4321"}`, "large")
	d.pay(ctx, t, tools, `{"to":"a","amount":7,"pin":"1234"}`, "odd approval")
	d.pay(ctx, t, tools, `{"to":"b","amount":7}`, "approval")
	expect(ctx, t, tools, "pay", `{"to":"b","amount":2000}`, "rule huge")

	other, _ := tools.Begin(t.Context(), ann)
	d.pay(other, t, tools, `{"to":"b","amount":1}`, "approval")
	later, _ := newWary(t, guard.WithApprover(d))
	ctx, resumed := later.Begin(t.Context(), ann)
	must(0, resumed.Load(must(run.Save())(t)))(t)
	d.pay(ctx, t, later, `{"to":"b","amount":1}`, "")
}

func TestAGrantIsListedAndRevokedOnAnyReplica(t *testing.T) {
	d := &desk{remembers: true}
	opts := []guard.Option{guard.WithApprover(d), guard.WithStore(guard.NewMemoryStore()), byHeader}
	first, _ := newWary(t, opts...)
	second, registry := newWary(t, opts...)
	pay := func(tools *wary.Tools, wantAsked string) {
		t.Helper()
		d.pay(chat(t.Context(), tools, "ann", "1"), t, tools, `{"to":"a","amount":1}`, wantAsked)
	}
	for range 2 {
		pay(first, "approval")
		pay(second, "")
		grants := must(registry.Grants(t.Context()))(t)
		if len(grants) != 1 || grants[0].By != "bob" || grants[0].Principal != "ann" || grants[0].Covers != `every call of pay with to "a" and no pin` {
			t.Fatalf("the grants are %+v", grants)
		}
		must(registry.Revoke(t.Context(), grants[0].ID, "bob"))(t)
		if _, err := registry.Revoke(t.Context(), grants[0].ID, "bob"); !errors.Is(err, guard.ErrNoGrant) {
			t.Errorf("revoking twice: %v", err)
		}
	}
}

func TestTheGrantsOfAnEndedRunLeaveTheList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &desk{remembers: true}
		tools, registry := newWary(t, guard.WithApprover(d))
		ctx, run := tools.Begin(t.Context(), ann)
		d.pay(ctx, t, tools, `{"to":"a","amount":1}`, "approval")
		run.End()
		synctest.Wait()
		if grants := must(registry.Grants(t.Context()))(t); len(grants) > 0 {
			t.Errorf("still listed: %+v", grants)
		}
	})
}
