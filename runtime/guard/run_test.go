package guard_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
	"github.com/guardgen/guardgen/runtime/internal/fixture/wary"
	"github.com/guardgen/guardgen/runtime/internal/fixture/watch"
)

func TestPhasesAndHistory(t *testing.T) {
	tools, _ := newShop(t)
	_, idle := tools.Begin(t.Context(), ann)
	phases := []guard.Phase{idle.State().Phase}
	var later context.Context
	answer, state, err := guard.Invoke(t.Context(), tools, ann, func(ctx context.Context) (string, error) {
		later = ctx
		_, run := tools.Begin(ctx, guard.RunInfo{})
		note := func(context.Context) (string, error) { phases = append(phases, run.State().Phase); return "", nil }
		_, _ = note(ctx)
		expect(doing(ctx, note), t, tools, "ping", ``, "ok")
		_, _ = note(ctx)
		expect(ctx, t, tools, "buy", `{}`, "invalid_args")
		expect(failing(ctx, "broken"), t, tools, "tip", `{"price":0.3}`, "error")
		expect(returning(ctx, "missing"), t, tools, "look", `{"item":"a"}`, "postcondition found")
		return "bye", nil
	})
	if want := []guard.Phase{guard.Idle, guard.Planning, guard.Acting, guard.Observing, guard.Answering}; !slices.Equal(append(phases, state.Phase), want) {
		t.Errorf("the phases were %v and %v", phases, state.Phase)
	}
	var history []string
	for _, step := range state.History {
		history = append(history, fmt.Sprint(step.Number, " ", step.Tool, " ", step.Outcome))
	}
	if answer != "bye" || err != nil || !state.Tainted || state.Budgets["cash"] != 0.3 ||
		!slices.Equal(history, []string{"1 ping succeeded", "2 tip failed", "3 look withheld"}) {
		t.Errorf("got %q, %v, %+v", answer, err, state)
	}
	expect(later, t, tools, "ping", ``, "run_ended")
}

func TestInvokeHalts(t *testing.T) {
	tools, _ := newShop(t)
	_, state, err := guard.Invoke(t.Context(), tools, ann, func(ctx context.Context) (int, error) {
		expect(ctx, t, tools, "wipe", `{"pin":"1"}`, "approval_unavailable approval")
		<-ctx.Done()
		return 0, nil // as a framework does that swallows errors
	})
	if refusal := refusalOf(t, err); refusal.Tool != "wipe" || !refusal.Halt || state.Phase != guard.Answering {
		t.Errorf("got %+v in %+v", refusal, state)
	}
}

func TestInvokeReturnsAtItsDeadline(t *testing.T) {
	tools, _ := newShop(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	returned, done := make(chan struct{}), make(chan struct{})
	_, _, err := guard.Invoke(ctx, tools, ann, func(ctx context.Context) (int, error) {
		defer close(done)
		<-returned
		return 0, errorOf(ctx, t, tools, "ping", ``, "run_ended")
	})
	close(returned)
	<-done
	if !errors.Is(err, context.DeadlineExceeded) || verdict(err) != "run_ended timeout" {
		t.Errorf("got %v", err)
	}
}

func TestSubAgentsShareTheRun(t *testing.T) {
	tools, _ := newShop(t, agree)
	ctx, run := tools.Begin(t.Context(), guard.RunInfo{Principal: "ann", Roles: []string{"clerk"}})
	child, joined := tools.Begin(ctx, ann)
	expect(child, t, tools, "tip", `{"price":1}`, "ok")
	joined.End()
	expect(ctx, t, tools, "tip", `{"price":0.1}`, "budget cash")

	other, _ := tools.Begin(ctx, guard.RunInfo{Principal: "bob"})
	if got := joined.State().Roles; len(got) != 0 || run.State().Calls != 1 {
		t.Errorf("the child has the roles %q", got)
	}
	if _, _, err := guard.Invoke(ctx, tools, guard.RunInfo{Principal: "bob"}, func(context.Context) (int, error) { panic("ran") }); verdict(err) != "role" {
		t.Errorf("got %v", err)
	}
	expect(other, t, tools, "ping", ``, "role")
	expect(ctx, t, tools, "ping", ``, "ok")

	second, _ := newShop(t)
	expect(ctx, t, second, "tip", `{"price":0}`, "no_run")
	nobody, _ := tools.Begin(t.Context(), guard.RunInfo{})
	expect(nobody, t, tools, "ping", ``, "no_run")
}

var byHeader = guard.WithRunResolver(func(_ context.Context, h http.Header) (guard.RunInfo, string, error) {
	if h.Get("User") == "" {
		return guard.RunInfo{}, "", errors.New("who?")
	}
	return guard.RunInfo{Principal: h.Get("User"), Prompt: "ignored"}, h.Get("Chat"), nil
})

func TestKeyedRuns(t *testing.T) {
	for _, replicas := range []bool{false, true} {
		opts := []guard.Option{byHeader, guard.WithRunExpiry(time.Hour)}
		if replicas {
			opts = append(opts, guard.WithStore(guard.NewMemoryStore()))
		}
		first, w := newShop(t, opts...)
		second := first
		if replicas {
			second = must(shop.New(w, w.options(opts)...))(t)
		}
		once := func(tools *shop.Tools, user, chat, want string) {
			t.Helper()
			expect(guard.RegistryOf(tools).HTTP(t.Context(), http.Header{"User": {user}, "Chat": {chat}}), t, tools, "once", ``, want)
		}
		once(first, "ann", "1", "ok")
		once(second, "ann", "1", "order not_after")
		once(second, "bob", "1", "ok")
		once(first, "ann", "", "no_run")
		once(first, "", "1", "no_run")
		w.pass(59 * time.Minute)
		once(first, "ann", "1", "order not_after")
		w.pass(59 * time.Minute)
		for i := range 600 { // enough to sweep
			once(second, "eve", fmt.Sprint(i), "ok")
		}
		once(second, "ann", "1", "order not_after")
		once(second, "bob", "1", "run_ended")
		once(first, "bob", "1", "run_ended")
		once(first, "bob", "2", "ok")
	}
}

func TestSavedRunResumes(t *testing.T) {
	tools, _ := newShop(t)
	ctx, run := tools.Begin(t.Context(), ann)
	expect(ctx, t, tools, "look", `{"item":"a"}`, "ok")
	expect(ctx, t, tools, "look", `{"item":"b"}`, "ok")
	expect(ctx, t, tools, "lock", `{"item":"b"}`, "ok")
	expect(ctx, t, tools, "buy", `{"item":"a","price":0.4}`, "ok")
	saved := must(run.Save())(t)
	run.End()

	// The file is a run that version 1 saved after the same calls.
	for _, data := range [][]byte{saved, must(os.ReadFile("testdata/run-v1.json"))(t)} {
		tools, _ := newShop(t)
		ctx, run := tools.Begin(t.Context(), ann)
		if err := run.Load(data); err != nil {
			t.Fatal(err)
		}
		if s := run.State(); s.Calls != 4 || len(s.History) != 4 || !s.Tainted || s.Budgets["cash"] != 0.4 {
			t.Errorf("resumed as %+v", s)
		}
		expect(ctx, t, tools, "buy", `{"item":"b","price":0.1}`, "order not_after")
		expect(ctx, t, tools, "buy", `{"item":"a","price":0.4}`, "ok")
		expect(ctx, t, tools, "buy", `{"item":"a","price":0.4}`, "budget cash")
		if run.Load(data) == nil {
			t.Error("loading reset a run that had made calls")
		}
	}
	_, bob := tools.Begin(t.Context(), guard.RunInfo{Principal: "bob"})
	for _, bad := range []string{string(saved), `{"version":2}`, `{}`, string(saved[:len(saved)/2])} {
		if bob.Load([]byte(bad)) == nil {
			t.Errorf("loaded %.30s", bad)
		}
	}
	_, long := tools.Begin(t.Context(), guard.RunInfo{Principal: "ann", Prompt: strings.Repeat(" ", 32<<20)})
	_, unsaved := long.Save()
	for _, err := range []error{unsaved, long.Load(append(saved, strings.Repeat(" ", 32<<20)...))} {
		if !strings.Contains(fmt.Sprint(err), "at most 32 MiB") {
			t.Errorf("past the limit: %v", err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/run-v1.json"))(f))
	tools, _ := newShop(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		ctx, run := tools.Begin(t.Context(), ann)
		defer run.End()
		if run.Load(data) != nil {
			return
		}
		if _, err := tools.Tip(ctx, shop.TipArgs{Price: 0.1}); verdict(err) == "internal" {
			t.Error(err)
		}
		_, again := tools.Begin(t.Context(), ann)
		run.State()
		if again.Load(must(run.Save())(t)) != nil {
			t.Error("what loaded cannot be saved and loaded again")
		}
	})
}

type watcher struct{ *world }

func (w watcher) Typed(ctx context.Context, _ watch.TypedArgs) (string, error) { return w.body(ctx) }

func TestObserveMode(t *testing.T) {
	var observed []string
	w := new(world)
	tools := must(watch.New(watcher{w}, w.options([]guard.Option{guard.WithDecisionHook(func(_ context.Context, d guard.Decision) {
		if d.Observed {
			observed = append(observed, fmt.Sprint(d.Verdict, " ", d.Code))
		}
	})})...))(t)
	ctx, _ := tools.Begin(t.Context(), guard.RunInfo{})
	expect(ctx, t, tools, "typed", `{"n":6}`, "ok")
	observed = nil
	expect(ctx, t, tools, "typed", `{"n":6}`, "ok")
	if want := []string{"deny role", "deny invalid_args", "ask rule", "deny limit", "deny limit", "deny postcondition"}; !slices.Equal(observed, want) {
		t.Errorf("observed %q, want %q", observed, want)
	}
	expect(t.Context(), t, tools, "typed", `{"n":1}`, "ok")
	expect(ctx, t, tools, "loose", `{"n":"x"}`, "ok")
	expect(ctx, t, tools, "typed", `{"n":"x"}`, "invalid_args")
	expect(ctx, t, tools, "strict", `{"n":1,"n":99}`, "invalid_args")
	expect(ctx, t, tools, "other", ``, "unknown_tool")
	expect(ctx, t, tools, "typed", `{"n":99}`, "rule hard")
	expect(ctx, t, tools, "loose", `{"n":1}`, "run_ended")
}

func TestAnEnforcedRuleOnTheRunNeedsOne(t *testing.T) {
	tools := must(wary.New(nil, new(world).options(nil)...))(t)
	expect(t.Context(), t, tools, "send", `{}`, "no_run clean")
	ctx, _ := tools.Begin(t.Context(), ann)
	expect(ctx, t, tools, "send", `{}`, "ok")
	expect(ctx, t, tools, "send", `{}`, "rule clean")
}
