package guard_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/agentguard"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/till"
)

// A corrector makes a correction to the first request, and says yes to the rest.
type corrector struct {
	correction guard.Correction
	requests   []guard.Request
}

func (c *corrector) Approve(_ context.Context, req guard.Request) (guard.Answer, error) {
	c.requests = append(c.requests, req)
	if len(c.requests) > 1 {
		return guard.Answer{Approved: true, By: "bob"}, nil
	}
	return guard.Answer{Approved: true, By: "bob", Correction: c.correction}, nil
}

func TestACorrectedCallPassesEveryStageAgain(t *testing.T) {
	const sent = `{"to":"a","amount":200,"pin":"4321"}`
	for _, test := range []struct {
		correction         guard.Correction
		verdict, ran       string
		requests           int
		theModelIsNotified bool
	}{
		{`{"amount":150}`, "ok", `{"to":"a","amount":150,"pin":"4321"}`, 1, true},
		{`{"to":"b","amount":200,"pin":"[redacted]"}`, "ok", `{"to":"b","amount":200,"pin":"4321"}`, 1, true},
		{`{"amount":7}`, "ok", `{"to":"a","amount":7,"pin":"4321"}`, 2, true},
		{`{"amount":200}`, "ok", sent, 1, false},
		{`{"amount":2000}`, "rule huge", "", 1, true},
		{`{"amount":"many"}`, "invalid_args", "", 1, true},
		{`{"pin":"9876"}`, "internal", "", 1, false},
		{`{"other":1}`, "internal", "", 1, false},
		{`{"amount":1,"amount":2}`, "internal", "", 1, false},
		{`[1]`, "internal", "", 1, false},
	} {
		approver := &corrector{correction: test.correction}
		var decisions []guard.Decision
		tools, registry := newWary(t, guard.WithApprover(approver), guard.WithDecisionHook(func(_ context.Context, d guard.Decision) { decisions = append(decisions, d) }))
		ctx, _ := tools.Begin(t.Context(), ann)
		ran := ""
		result, err := registry.Guard(ctx, "pay", []byte(sent), func(_ context.Context, args []byte) ([]byte, error) {
			ran = string(args)
			return []byte(`"Paid."`), nil
		})
		told := fmt.Sprint(string(result), err)
		if verdict(err) != test.verdict || ran != test.ran || len(approver.requests) != test.requests || strings.Contains(told, "A human corrected") != test.theModelIsNotified {
			t.Errorf("%s: ran %q after %d requests, and told %s", test.correction, ran, len(approver.requests), told)
		}
		logged := string(must(json.Marshal(decisions))(t))
		if strings.Contains(logged+told, "4321") || strings.Contains(logged+told, "9876") {
			t.Errorf("%s: a secret is in %s or %s", test.correction, logged, told)
		}
		first, last := string(decisions[0].Args), string(decisions[len(decisions)-1].Args)
		if redacted := strings.NewReplacer("4321", "[redacted]"); first != redacted.Replace(sent) || ran != "" && last != redacted.Replace(ran) {
			t.Errorf("%s: the decisions hold %s and %s", test.correction, first, last)
		}
	}
}

func TestTheModelIsToldOfACorrectionOnEachPath(t *testing.T) {
	const notice = `A human corrected these arguments of the call, in place of the ones that you sent: {"amount":5}.`
	const args = `{"to":"a","amount":200}`
	begin := func() (context.Context, guard.Tools) {
		tools, _ := newWary(t, guard.WithApprover(&corrector{correction: `{"amount":5}`}))
		ctx, _ := tools.Begin(t.Context(), ann)
		return ctx, tools
	}
	ctx, tools := begin()
	text, err := agentguard.Text.Run(ctx, agentguard.New(tools), "pay", args, func(_ context.Context, args string) (string, error) { return args, nil })
	if err != nil || text != notice+"\n"+`{"to":"a","amount":5}` {
		t.Errorf("an existing tool gave %q, %v", text, err)
	}

	ctx, tools = begin()
	broke := errors.New("broke")
	_, err = agentguard.Text.Run(ctx, agentguard.New(tools), "pay", args, func(context.Context, string) (string, error) { return "", broke })
	if !errors.Is(err, broke) || err.Error() != notice+"\nbroke" {
		t.Errorf("one that fails gave %v", err)
	}

	ctx, tools = begin()
	if result := agentguard.New(tools).Call(ctx, "pay", args); result.IsError || !strings.HasPrefix(result.Text(), notice+"\n") {
		t.Errorf("a call by name gave %s", result.Content)
	}

	ctx, tools = begin()
	if result := must(must(guard.Wrap(tools, nil))(t).Call(ctx, "pay", []byte(args)))(t); result.IsError || !strings.HasPrefix(result.Text(), notice+"\n") {
		t.Errorf("a workbench gave %s", result.Content)
	}
}

func TestATypedCallCannotBeCorrected(t *testing.T) {
	approver := &corrector{correction: `{"price":5}`}
	tools := till.Open(t, func(args till.PayArgs) { t.Errorf("paid %+v", args) }, guard.WithApprover(approver))
	_, err := tools.Pay(t.Context(), till.PayArgs{Item: "piano", Price: 900})
	if !errors.Is(err, guard.ErrInvalidAnswer) || approver.requests[0].Correctable != nil {
		t.Errorf("got %v for %+v", err, approver.requests)
	}
}

type asksAlways struct{}

func (asksAlways) Screen(context.Context, guard.Screened) (guard.Finding, error) {
	return guard.Finding{Verdict: guard.VerdictAsk, Rule: "wary", Reason: "Is it?"}, nil
}

func TestAnArgumentThatTheGuardSetsCannotBeCorrected(t *testing.T) {
	for correction, want := range map[guard.Correction]string{`{"note":"b"}`: `{"tenant":"acme","owner":"ann","note":"b"}`, `{"tenant":"other"}`: ""} {
		w := newTenantWorld(t, guard.WithScreen(asksAlways{}), guard.WithApprover(&corrector{correction: correction}))
		ctx, _ := w.Begin(t.Context(), ofTenant("acme"))
		ran := ""
		_, err := guard.RegistryOf(w.Tools).Guard(ctx, "fetch", []byte(`{"note":"a"}`), func(_ context.Context, args []byte) ([]byte, error) {
			ran = string(args)
			return nil, nil
		})
		if ran != want {
			t.Errorf("%s ran %q: %v", correction, ran, err)
		}
	}
}
