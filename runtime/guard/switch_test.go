package guard_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/wary"
)

func newWary(t *testing.T, opts ...guard.Option) (*wary.Tools, *guard.Registry) {
	tools := must(wary.New(nil, new(world).options(opts)...))(t)
	t.Cleanup(func() { _ = tools.Close() })
	return tools, guard.RegistryOf(tools)
}

func TestEachKindOfSwitch(t *testing.T) {
	for _, test := range []struct {
		kind    guard.SwitchKind
		name    string
		refused string // of ann's calls
	}{
		{guard.SwitchTool, "send", "send"},
		{guard.SwitchTool, "ci_run", "ci_run"},
		{guard.SwitchTool, "ci_*", "ci_run ci_stop"},
		{guard.SwitchTag, "builds", "ci_run ci_stop"},
		{guard.SwitchPrincipal, "ann", "send ci_run ci_stop"},
		{guard.SwitchPrincipal, "bob", ""},
		{guard.SwitchAll, "", "send ci_run ci_stop"},
	} {
		tools, registry := newWary(t)
		check := func(refused string) {
			for _, name := range []string{"send", "ci_run", "ci_stop"} { // send only observes
				ctx, _ := tools.Begin(t.Context(), ann)
				off := strings.Contains(refused, name)
				expect(ctx, t, tools, name, `{}`, map[bool]string{true: "disabled", false: "ok"}[off])
				if registry.Advertises(ctx, name) == off {
					t.Errorf("%+v: %s is advertised: %t", test, name, off)
				}
			}
		}
		s := guard.Switch{Kind: test.kind, Name: test.name, By: "ops"}
		must(0, registry.Disable(t.Context(), s))(t)
		check(test.refused)
		must(0, registry.Enable(t.Context(), s))(t)
		check("")
	}
}

func TestASwitchThatWouldDoNothingIsAnError(t *testing.T) {
	_, registry := newWary(t)
	for want, s := range map[string]guard.Switch{
		`the nearest is "send"`:   {Kind: guard.SwitchTool, Name: "sned", By: "ops"},
		`the nearest is "ci_*"`:   {Kind: guard.SwitchTool, Name: "ci_r*", By: "ops"},
		`the nearest is "builds"`: {Kind: guard.SwitchTag, Name: "build", By: "ops"},
		"needs a name":            {Kind: guard.SwitchPrincipal, By: "ops"},
		"set By":                  {Kind: guard.SwitchAll},
		"use tool, tag":           {Kind: "tools", Name: "send", By: "ops"},
	} {
		err := registry.Disable(t.Context(), s)
		if !errors.Is(err, guard.ErrInvalidSwitch) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", s, err)
		}
		if err := registry.Enable(t.Context(), s); !errors.Is(err, guard.ErrInvalidSwitch) {
			t.Errorf("enabling %+v: %v", s, err)
		}
	}
}

// A flaky store can be down for reading.
type flaky struct {
	guard.Store
	down atomic.Bool
}

func (f *flaky) Scan(ctx context.Context, now time.Time, prefix string) ([]guard.Record, error) {
	if f.down.Load() {
		return nil, errors.New("down")
	}
	return f.Store.Scan(ctx, now, prefix)
}

func TestASwitchReachesReplicasAndOutlivesThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &flaky{Store: guard.NewMemoryStore()}
		_, first := newWary(t, guard.WithStore(store))
		second, registry := newWary(t, guard.WithStore(store))
		var told atomic.Int32
		registry.OnSwitch(func() { told.Add(1) })
		s := guard.Switch{Kind: guard.SwitchTag, Name: "builds", By: "ops"}
		call := func(tools *wary.Tools, want string) {
			t.Helper()
			ctx, _ := tools.Begin(t.Context(), ann)
			expect(ctx, t, tools, "ci_run", `{}`, want)
		}

		must(0, first.Disable(t.Context(), s))(t)
		time.Sleep(time.Second)
		call(second, "disabled")
		restarted, _ := newWary(t, guard.WithStore(store))
		call(restarted, "disabled")

		store.down.Store(true)
		blind, _ := newWary(t, guard.WithStore(store))
		time.Sleep(time.Minute)
		call(second, "disabled")
		call(blind, "internal")

		store.down.Store(false)
		must(0, first.Enable(t.Context(), s))(t)
		time.Sleep(time.Second)
		call(second, "ok")
		call(blind, "ok")
		if told.Load() != 2 {
			t.Errorf("the replica was told of %d changes, want 2", told.Load())
		}
	})
}

func TestASwitchStopsACallThatWaitsForAPerson(t *testing.T) {
	var registry *guard.Registry
	tools, w := newShop(t, guard.WithApprover(guard.ApproverFunc(func(ctx context.Context, _ guard.Request) (guard.Answer, error) {
		return guard.Answer{Approved: true}, registry.Disable(ctx, guard.Switch{Kind: guard.SwitchAll, By: "ops"})
	})))
	registry = guard.RegistryOf(tools)
	ctx, _ := tools.Begin(t.Context(), ann)
	expect(ctx, t, tools, "wipe", `{"pin":"1"}`, "disabled")
	if w.ran.Load() > 0 {
		t.Error("the body ran")
	}
}
