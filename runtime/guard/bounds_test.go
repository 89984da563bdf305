package guard_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/mail"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// counter returns a run, and a call of the one tool of a registry, which takes a
// number, has it under any mark and spends it from any budget.
func counter(t *testing.T, policy decl.Policy, d decl.Tool, opts ...guard.Option) (*guard.Run, func(int64) string) {
	r := guard.NewRegistry(policy, opts...)
	d.Name = "t"
	tool := guard.Bind(r, d, func(_ *guard.Call, n *int64, _ *string) decl.Stages {
		s := decl.Stages{Encode: func(w *codec.Writer) { codec.WriteInt(w, n) }, Body: func(context.Context) error { return nil }}
		if d.Marks != nil {
			s.Collect = func(vs *decl.Values) { vs.Text(0, codec.NumberText(*n)) }
		}
		for _, b := range policy.Budgets {
			s.Spends = append(s.Spends, decl.Spend{Budget: b.Name, Int: func() (int64, error) { return *n, nil }})
		}
		return s
	})
	must(r.Open())(t)
	ctx, run := r.Begin(t.Context(), ann)
	return run, func(n int64) string {
		_, err := tool.Call(ctx, "t", &n)
		return verdict(err)
	}
}

func TestWhatForbidsIsNeverForgotten(t *testing.T) {
	_, repeats := counter(t, decl.Policy{Repeats: 1}, decl.Tool{})
	_, keyed := counter(t, decl.Policy{}, decl.Tool{NotAfter: []decl.Order{{Tool: "t", Key: "n"}}, Marks: []decl.Mark{{Path: "n", Key: true}}})
	for again, call := range map[string]func(int64) string{"limit repeats": repeats, "order not_after": keyed} {
		for n := range int64(provenance.MaxTally) {
			if got := call(n); got != "ok" {
				t.Fatalf("call %d: %s", n, got)
			}
		}
		if fresh, first := call(-1), call(0); fresh != "limit memory" || first != again {
			t.Errorf("at the bound a new call gave %s, and the first one again %s", fresh, first)
		}
	}
}

func TestTooManySecretsMakeEveryEgressAsk(t *testing.T) {
	tools, _ := newMail(t)
	ctx, _ := tools.Begin(t.Context(), ann)
	read := func(i int) { expect(returning(ctx, fmt.Sprintf(`{"token":"tok-%d"}`, i)), t, tools, "vault", ``, "ok") }
	for i := range provenance.MaxSecrets {
		read(i)
	}
	expect(ctx, t, tools, "send", `{}`, "ok")
	read(-1)
	expect(ctx, t, tools, "send", `{}`, "approval_unavailable secret")
}

func TestWindowOfARunSlides(t *testing.T) {
	w := new(world)
	run, spend := counter(t, decl.Policy{Budgets: []decl.Budget{{Name: "b", Max: "10", Per: "run", Window: time.Minute}}}, decl.Tool{}, guard.WithClock(w.clock))
	for i, step := range []struct {
		amount int64
		want   string
	}{{6, "ok"}, {5, "budget b"}, {5, "ok"}, {6, "budget b"}} {
		if got := spend(step.amount); got != step.want {
			t.Errorf("step %d: got %s, want %s", i, got, step.want)
		}
		w.pass(30 * time.Second)
	}
	if used := run.State().Budgets["b"]; used != 0 {
		t.Errorf("%v are still used", used)
	}
}

func TestLabelsFollowARunAcrossReplicas(t *testing.T) {
	opts := []guard.Option{byHeader, guard.WithStore(guard.NewMemoryStore())}
	first, _ := newMail(t, opts...)
	second, _ := newMail(t, opts...)
	on := func(tools *mail.Tools, name, args, result, want string) {
		t.Helper()
		ctx := guard.RegistryOf(tools).HTTP(t.Context(), http.Header{"User": {"ann"}, "Chat": {"1"}})
		expect(returning(ctx, result), t, tools, name, args, want)
	}
	on(first, "contacts", ``, `["cy@x.com"]`, "ok")
	on(first, "vault", ``, `{"token":"tok-1"}`, "ok")
	on(second, "send", `{"to":["cy@x.com"]}`, "", "ok")
	on(second, "send", `{"to":["ignored"]}`, "", asksOrigin) // the resolver's prompt gives nothing
	on(second, "send", `{"body":"tok-1"}`, "", "approval_unavailable secret")
	on(second, "payroll", ``, "", "ok")
	on(first, "send", `{}`, "", "approval_unavailable egress")
}

func TestRolesBeyondTheSixtyFourthCount(t *testing.T) {
	var roles []string
	for i := range 70 {
		roles = append(roles, fmt.Sprint("role", i))
	}
	_, without := counter(t, decl.Policy{}, decl.Tool{Roles: roles})
	_, with := counter(t, decl.Policy{}, decl.Tool{Roles: append(roles, ann.Roles...)})
	if got := [2]string{without(1), with(1)}; got != [2]string{"role", "ok"} {
		t.Errorf("got %q", got)
	}
}

func TestAResultIsItsCallersOwn(t *testing.T) {
	tools, _ := newMail(t)
	ctx, _ := tools.Begin(t.Context(), ann)
	var results [300][]byte
	for i := range results {
		results[i] = must(tools.Call(returning(ctx, fmt.Sprint(i)), "open", []byte(`{"id":1}`)))(t)
	}
	for i, result := range results {
		_ = append(result, "spills"...)
		if string(result) != fmt.Sprintf(`"%d"`, i) {
			t.Fatalf("result %d is %s", i, result)
		}
	}
}
