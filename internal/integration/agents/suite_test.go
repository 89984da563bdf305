package agents

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/guardgen/guardgen/internal/conformance"
	"github.com/guardgen/guardgen/runtime/guard"
)

type (
	agent   = conformance.Agent[*Tools]
	adapter = conformance.Adapter[*Tools]
)

func conform(t *testing.T, a adapter) {
	if a.New == nil {
		a.New = func(opts ...guard.Option) (*Tools, error) { return New(nil, opts...) }
	}
	conformance.Run(t, a)
}

// begin returns a registry, the context of a run, and what its tools have done.
func begin(t *testing.T, opts ...guard.Option) (*Tools, context.Context, *guard.Run, func() []string) {
	tools := must(New(nil, opts...))
	ctx, effects := conformance.Context(t.Context())
	ctx, run := tools.Begin(ctx, guard.RunInfo{Principal: "ann", Roles: []string{"lead"}})
	t.Cleanup(run.End)
	return tools, ctx, run, effects
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var anyObject = json.RawMessage(`{"type":"object"}`)

// conformLoop is conform for an SDK with no dispatcher.
func conformLoop(t *testing.T, parsed bool, loop func(context.Context, *Tools, *conformance.Model) error) {
	conform(t, conformance.Loop(func(opts ...guard.Option) (*Tools, error) { return New(nil, opts...) }, parsed, loop))
}
