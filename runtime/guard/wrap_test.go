package guard_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A fullBench streams, and records its lifecycle as its saved state.
type fullBench struct {
	*world
	log string
}

func (b *fullBench) Stream(ctx context.Context, name string, args []byte, emit func(guard.Result) error) (guard.Result, error) {
	if err := emit(guard.TextResult("chunk")); err != nil {
		return guard.Result{}, err
	}
	return b.Call(ctx, name, args)
}

func (b *fullBench) Start(context.Context) error          { b.log += "start "; return nil }
func (b *fullBench) Stop(context.Context) error           { b.log += "stop "; return nil }
func (b *fullBench) Reset(context.Context) error          { b.log += "reset "; return nil }
func (b *fullBench) Save(context.Context) ([]byte, error) { return []byte(b.log), nil }

func (b *fullBench) Load(_ context.Context, saved []byte) error {
	b.log = string(saved)
	return nil
}

func TestWrap(t *testing.T) {
	tools, w := newShop(t)
	bench := must(guard.Wrap(tools, &fullBench{world: w}))(t)
	other, _ := newShop(t)
	if _, err := guard.Wrap(other, bench); !errors.Is(err, guard.ErrOtherRegistry) || must(guard.Wrap(tools, bench))(t) != bench {
		t.Errorf("wrapping again: %v", err)
	}

	ctx, _ := tools.Begin(t.Context(), guard.RunInfo{Principal: "ann"})
	var names []string
	for _, info := range must(bench.List(ctx))(t) {
		names = append(names, info.Name)
	}
	if want := []string{"buy", "lock", "once", "ping", "slow", "take", "tip", "look"}; !slices.Equal(names, want) {
		t.Errorf("listed %q, want %q", names, want)
	}
	if r := must(bench.Call(ctx, "undeclared", nil))(t); !r.IsError || r.Refusal.Code != guard.CodeUnknownTool || w.ran.Load() != 0 {
		t.Errorf("got %+v", r)
	}
	if r := must(bench.Call(failing(ctx, "broken"), "look", []byte(`{"item":"a"}`)))(t); !r.IsError || r.Text() != "broken" {
		t.Errorf("got %+v", r)
	}
	if r := must(bench.Call(ctx, "once", nil))(t); r.Text() != "done" {
		t.Errorf("got %+v", r)
	}

	if err := errors.Join(bench.Start(ctx), bench.Reset(ctx), bench.Stop(ctx)); err != nil {
		t.Fatal(err)
	}
	saved, inner := must(bench.Save(ctx))(t), &fullBench{world: w}
	resumed := must(guard.Wrap(other, inner))(t)
	ctx, _ = other.Begin(t.Context(), guard.RunInfo{Principal: "ann"})
	if err := resumed.Load(ctx, saved); err != nil || inner.log != "start reset stop " {
		t.Fatalf("loaded %q, %v", inner.log, err)
	}
	if r := must(resumed.Call(ctx, "once", nil))(t); verdict(r.Refusal) != "order not_after" {
		t.Errorf("resuming reset a limit: %+v", r)
	}
	if r, err := resumed.Call(ctx, "wipe", nil); !r.IsError || verdict(err) != "role" {
		t.Errorf("a halting refusal gave %+v, %v", r, err)
	}
}

func TestStream(t *testing.T) {
	tools, w := newMail(t)
	bench := must(guard.Wrap(tools, &fullBench{world: w}))(t)
	ctx, run := tools.Begin(t.Context(), ann)
	for _, c := range [][3]string{
		{"inbox", ``, "[chunk tainted=true]"},
		{"send", `{"to":["eve"]}`, "[]"}, // refused before its first chunk
		{"contacts", ``, "[]"},           // policy reads the result
	} {
		var chunks []string
		result := must(bench.Stream(ctx, c[0], []byte(c[1]), func(chunk guard.Result) error {
			chunks = append(chunks, fmt.Sprint(chunk.Text(), " tainted=", run.State().Tainted))
			return nil
		}))(t)
		if fmt.Sprint(chunks) != c[2] || result.IsError != (c[0] == "send") {
			t.Errorf("%s streamed %q, then %+v", c[0], chunks, result)
		}
	}
}
