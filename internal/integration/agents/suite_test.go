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

// A toolbox is a workbench of existing tools.
type toolbox []conformance.Tool

func (b *toolbox) List(context.Context) ([]guard.ToolInfo, error) {
	return conformance.Convert(*b, func(t conformance.Tool) guard.ToolInfo { return guard.ToolInfo{Name: t.Name, InputSchema: anyObject} }), nil
}

func (b *toolbox) Call(ctx context.Context, name string, args []byte) (guard.Result, error) {
	for _, tool := range *b {
		if tool.Name == name {
			text, err := tool.Run(ctx, string(args))
			return guard.TextResult(text), err
		}
	}
	return guard.Result{IsError: true, Content: []byte(`"no such tool"`)}, nil
}

// A contextBox is a workbench for a whole registry, which serves each agent the
// toolbox in its context.
type contextBox struct{}

func (contextBox) List(ctx context.Context) ([]guard.ToolInfo, error) {
	return ctx.Value(contextBox{}).(*toolbox).List(ctx)
}

func (contextBox) Call(ctx context.Context, name string, args []byte) (guard.Result, error) {
	return ctx.Value(contextBox{}).(*toolbox).Call(ctx, name, args)
}

// conformLoop is conform for an SDK with no dispatcher. There the existing tools
// are a workbench, and guarding them is wrapping it.
func conformLoop(t *testing.T, parsed bool, loop func(context.Context, *Tools, *conformance.Model) error) {
	conform(t, adapter{
		New: func(opts ...guard.Option) (*Tools, error) {
			return New(nil, append(opts, guard.WithWorkbench(contextBox{}))...)
		},
		Parsed: parsed,
		Run: func(ctx context.Context, a agent) (err error) {
			var bench guard.Workbench = contextBox{}
			for _, tools := range a.Guards {
				if bench, err = guard.Wrap(tools, bench); err != nil {
					return err
				}
			}
			box := toolbox(append(a.Late, a.Existing...))
			return loop(context.WithValue(ctx, contextBox{}, &box), a.Tools, a.Model)
		},
	})
}
