package guard_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/guard"
)

func TestABodyCannotChangeWhatLaterStagesSee(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const args = `{"parts":{"a":5}}`
		tools, _ := newMail(t, guard.WithDecisionHook(func(_ context.Context, d guard.Decision) {
			if string(d.Args) != args {
				t.Errorf("the %s shows %s", d.Verdict, d.Args)
			}
		}))
		ctx, run := tools.Begin(t.Context(), ann)
		defer run.End()
		expect(returning(ctx, "5"), t, tools, "share", args, "ok")
		expect(returning(ctx, "500"), t, tools, "share", args, "postcondition whole")
		expect(doing(ctx, func(context.Context) (string, error) {
			time.Sleep(2 * time.Second)
			return "", nil
		}), t, tools, "share", args, "limit timeout")
		time.Sleep(2 * time.Second) // the body ends
	})
}

func TestARunThatTimesOutDuringDecodingRefuses(t *testing.T) {
	w := new(world)
	r := guard.NewRegistry(decl.Policy{Timeout: time.Hour}, guard.WithClock(w.clock))
	guard.Bind(r, decl.Tool{Name: "t"}, func(_ *guard.Call, n, _ *int) decl.Stages {
		return decl.Stages{
			Decode: func(r *codec.Reader) { w.pass(time.Hour); codec.ReadInt(r, n) },
			Body:   func(context.Context) error { return nil },
		}
	})
	tools := must(r.Open())(t)
	ctx, run := r.Begin(t.Context(), ann)
	defer run.End()
	expect(ctx, t, tools, "t", "1", "run_ended")
}
