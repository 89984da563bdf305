package guard_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/mail"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// counter returns a run, and a call of the one tool of a registry, which takes a number.
func counter(t *testing.T, policy guard.Policy, decl guard.Tool[int64, string], opts ...guard.Option) (*guard.Run, func(int64) string) {
	r := guard.NewRegistry(policy, opts...)
	decl.Name, decl.Encode = "t", codec.WriteInt[int64]
	decl.Body = func(context.Context, int64) (string, error) { return "", nil }
	tool := guard.Bind(r, decl)
	must(r.Open())(t)
	ctx, run := r.Begin(t.Context(), ann)
	return run, func(n int64) string {
		_, err := tool.Call(ctx, "t", n)
		return verdict(err)
	}
}

func TestWhatForbidsIsNeverForgotten(t *testing.T) {
	_, repeats := counter(t, guard.Policy{Repeats: 1}, guard.Tool[int64, string]{})
	_, keyed := counter(t, guard.Policy{}, guard.Tool[int64, string]{
		Spec:   guard.Spec{NotAfter: []guard.Order{{Tool: "t", Key: "n"}}, Marks: []guard.Mark{{Path: "n", Key: true}}},
		Marked: []func(*guard.Values, *int64){func(vs *guard.Values, n *int64) { vs.Text(0, codec.NumberText(*n)) }},
	})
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
	run, spend := counter(t, guard.Policy{Budgets: []guard.Budget{{Name: "b", Max: "10", Window: time.Minute}}}, guard.Tool[int64, string]{
		Spends: []guard.Spend[int64]{{Budget: "b", Int: func(_ *guard.Call, n *int64) (int64, error) { return *n, nil }}},
	}, guard.WithClock(w.clock))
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
