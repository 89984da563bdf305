package fantasy

import (
	"context"

	"charm.land/fantasy"
)

type query struct {
	Topic string `json:"topic"`
	Pages int    `json:"pages,omitempty"`
}

// NewAgent returns an agent with the registry's tools and one that exists already.
func NewAgent(ctx context.Context, tools *Tools, model fantasy.LanguageModel) (fantasy.Agent, error) {
	lookup := fantasy.NewAgentTool("lookup", "Search the notes.", func(_ context.Context, q query, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
		return fantasy.NewTextResponse("Notes on " + q.Topic + "."), nil
	})
	own, err := FantasyTools(ctx, tools)
	if err != nil {
		return nil, err
	}
	all, err := GuardFantasyTools(ctx, tools, append(own, lookup))
	if err != nil {
		return nil, err
	}
	return fantasy.NewAgent(model, fantasy.WithTools(all...), fantasy.WithRepairToolCall(FantasyNoRepair)), nil
}
