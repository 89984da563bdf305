package agents

import (
	"context"
	"testing"

	"github.com/guardgen/guardgen/internal/conformance"
	"github.com/guardgen/guardgen/runtime/guard"
)

func handWrittenLoop(ctx context.Context, tools *Tools, model *conformance.Model) error {
	bench, err := guard.Wrap(tools, nil)
	if err != nil {
		return err
	}
	var results []string
	for {
		offered, err := bench.List(ctx)
		if err != nil {
			return err
		}
		calls := model.Next(names(offered), results)
		if len(calls) == 0 {
			return nil
		}
		for _, call := range calls {
			result, err := bench.Call(ctx, call.Name, []byte(call.Args))
			if err != nil {
				return err // a refusal has ended the run
			}
			results = append(results, result.Text())
		}
	}
}

func names(tools []guard.ToolInfo) (list []string) {
	for _, tool := range tools {
		list = append(list, tool.Name)
	}
	return list
}

func TestHandWrittenLoop(t *testing.T) {
	adapter := conformance.Loop(func(opts ...guard.Option) (*Tools, error) { return New(nil, opts...) }, false, handWrittenLoop)
	adapter.OwnsReplies = false // a workbench gets calls, and never sees a provider's reply
	conform(t, adapter)
}
