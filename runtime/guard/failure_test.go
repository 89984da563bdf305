package guard_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
)

func refusalOf(t *testing.T, err error) *guard.Refusal {
	t.Helper()
	refusal, ok := errors.AsType[*guard.Refusal](err)
	if !ok {
		t.Fatalf("got %v, want a refusal", err)
	}
	return refusal
}

// A saboteur is everything that a registry relies on. It fails at one place.
type saboteur struct {
	guard.Store
	place  string
	panics bool
}

func (s *saboteur) at(place string) error {
	if place != s.place {
		return nil
	}
	if s.panics {
		panic("sabotage")
	}
	return errors.New("sabotage")
}

func (s *saboteur) Update(ctx context.Context, now time.Time, keys []string, change func([]guard.Record) error) error {
	if err := s.at("store"); err != nil {
		return err
	}
	return s.Store.Update(ctx, now, keys, func(records []guard.Record) error {
		if s.place != "commit" {
			return change(records)
		}
		return errors.Join(change(make([]guard.Record, len(records))), s.at("commit"))
	})
}

func (s *saboteur) Approve(context.Context, guard.Request) (guard.Answer, error) {
	return guard.Answer{Approved: true}, s.at("approver")
}

func (s *saboteur) Screen(context.Context, guard.Screened) (guard.Finding, error) {
	return guard.Finding{}, s.at("screen")
}

func (s *saboteur) Decided(_ context.Context, d guard.Decision) error {
	return s.at("audit of " + string(d.Verdict))
}
func (s *saboteur) Completed(context.Context, guard.Completion) error { return nil }

// registry has one tool, each of whose generated parts may fail.
func (s *saboteur) registry(t *testing.T, ran *int, asks, shared bool) *guard.Registry {
	budgets := []decl.Budget{{Name: "own", Max: "1", Per: "run"}, {Name: "all", Max: "1", Per: "global"}}
	if !shared {
		budgets[1].Per = "run"
	}
	r := guard.NewRegistry(decl.Policy{Calls: 1, Repeats: 1, Budgets: budgets},
		guard.WithStore(s), guard.WithApprover(s), guard.WithScreen(s), guard.WithAuditor(s), guard.WithLogger(slog.New(slog.DiscardHandler)),
		guard.WithDecisionHook(func(_ context.Context, d guard.Decision) { _ = s.at("hook on " + string(d.Verdict)) }),
		guard.WithTracer(func(ctx context.Context, _ string) (context.Context, func(error)) {
			_ = s.at("tracer")
			return ctx, nil
		}))
	amount := func() (int64, error) { return 1, s.at("amount") }
	guard.Bind(r, decl.Tool{Name: "t", Approval: asks, Concurrent: 1, NotAfter: []decl.Order{{Tool: "t"}}, Marks: []decl.Mark{{
		Confine: func(string, []string) error { return s.at("confinement") },
	}}}, func(_ *guard.Call, v, _ *int) decl.Stages {
		return decl.Stages{
			Decode:   func(r *codec.Reader) { _ = s.at("decoder"); codec.ReadInt(r, v) },
			Validate: func(bool) error { return s.at("validator") },
			Encode:   func(w *codec.Writer) { _ = s.at("encoder"); codec.WriteInt(w, v) },
			Collect:  func(vs *decl.Values) { _ = s.at("marks"); vs.Text(0, "x") },
			Rules:    []decl.Rule{{Ask: true, When: func() (bool, error) { return false, s.at("rule") }}},
			Checks:   []decl.Check{{Func: func(context.Context) error { return s.at("check") }}},
			Spends:   []decl.Spend{{Budget: "own", Int: amount}, {Budget: "all", Int: amount}},
			Body:     func(context.Context) error { *ran++; return nil },
			Ensures:  []decl.Ensure{{Holds: func() (bool, error) { return true, s.at("ensures") }}},
		}
	})
	must(r.Open())(t)
	return r
}

func TestFailureAtEachStageRefuses(t *testing.T) {
	returnErrors := []string{"validator", "rule", "confinement", "check", "screen", "amount", "store", "commit", "approver", "audit of ask", "audit of allow", "ensures"}
	for _, panics := range []bool{false, true} {
		places := returnErrors
		if panics {
			places = append(places, "tracer", "decoder", "encoder", "marks", "hook on ask", "hook on allow")
		}
		// A tool with nothing in the store takes the run's lock in another way.
		for _, name := range append(places, "rule unshared", "amount unshared") {
			place, unshared := strings.CutSuffix(name, " unshared")
			t.Run(fmt.Sprint(name, " panics=", panics), func(t *testing.T) {
				s, ran := &saboteur{guard.NewMemoryStore(), place, panics}, 0
				r := s.registry(t, &ran, place == "approver" || strings.HasSuffix(place, "ask"), !unshared)
				ctx, run := r.Begin(t.Context(), ann)
				_, err := r.Call(ctx, "t", []byte("1"))
				if refusal := refusalOf(t, err); panics && refusal.Code != guard.CodeInternal || refusal.Executed != (place == "ensures") {
					t.Errorf("got %+v", refusal)
				}
				if place == "ensures" {
					return
				}
				if state := run.State(); ran != 0 || state.Calls != 0 || len(state.History) != 0 || state.Budgets["own"]+state.Budgets["all"] != 0 {
					t.Errorf("%d bodies ran, and the state is %+v", ran, state)
				}
				// Every limit admits one call, so this one shows that nothing was kept.
				s.place = ""
				if _, err := r.Call(ctx, "t", []byte("1")); err != nil || ran != 1 {
					t.Errorf("after the failure: %v", err)
				}
			})
		}
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	const pin = `z"qzq`
	var shown bytes.Buffer
	show := func(v any) { fmt.Fprintf(&shown, "%+v\n", v) }
	tools, w := newShop(t,
		guard.WithLogger(slog.New(slog.NewTextHandler(&shown, &slog.HandlerOptions{Level: slog.LevelDebug}))),
		guard.WithDecisionHook(func(_ context.Context, d guard.Decision) { show(d); show(string(d.Args)) }),
		guard.WithApprover(guard.ApproverFunc(func(_ context.Context, req guard.Request) (guard.Answer, error) {
			show(req)
			show(string(req.Args))
			return guard.Answer{Approved: true}, nil
		})))
	ctx, run := tools.Begin(t.Context(), ann)
	wipe := func(body func(context.Context) (string, error)) error {
		_, err := tools.Wipe(doing(ctx, body), shop.WipeArgs{Pin: pin})
		show(err)
		show(errors.Unwrap(err))
		return err
	}

	err := wipe(func(context.Context) (string, error) {
		return "", fmt.Errorf("bad %s or %[1]q: %w", pin, fs.ErrPermission)
	})
	if !errors.Is(err, fs.ErrPermission) || err.Error() != `bad [redacted] or "[redacted]": permission denied` {
		t.Errorf("got %v", err)
	}
	err = wipe(func(context.Context) (string, error) { panic("at " + pin) })
	if err.Error() != "wipe failed with a panic" {
		t.Errorf("got %v", err)
	}
	w.check = func() error { return errors.New(pin + " is weak") }
	err = wipe(nil)
	if verdict(err) != "rule sane" {
		t.Errorf("got %v", err)
	}
	show(string(must(run.Save())(t)))
	if text := shown.String(); strings.Contains(text, "qzq") || !strings.Contains(text, "guard: panic") || !strings.Contains(text, "verdict=ask") {
		t.Errorf("shown:\n%s", text)
	}
}

func TestTypedCallsPassTheSameConstraints(t *testing.T) {
	tools, w := newShop(t)
	ctx, _ := tools.Begin(t.Context(), ann)
	for _, args := range []shop.BuyArgs{{Item: "far too long"}, {Item: "\xff"}, {Price: math.NaN()}, {Price: math.Inf(1)}} {
		if _, err := tools.Buy(ctx, args); verdict(err) != "invalid_args" || w.ran.Load() != 0 {
			t.Errorf("%+v: got %v", args, err)
		}
	}
}

func TestSizeAndDepthAreSettable(t *testing.T) {
	tools, _ := newShop(t, guard.WithMaxArgBytes(40), guard.WithMaxArgDepth(3))
	ctx, _ := tools.Begin(t.Context(), ann)
	expect(ctx, t, tools, "look", `{"item":"a","x":[[1]]}`, "ok")
	expect(ctx, t, tools, "look", `{"item":"a","x":[[[1]]]}`, "invalid_args")
	expect(ctx, t, tools, "look", `{"item":"a"}`+strings.Repeat(" ", 40), "invalid_args")
}
