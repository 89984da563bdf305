package team

import (
	"context"
	"testing"

	"charm.land/fantasy"

	"github.com/guardgen/guardgen/internal/conformance/tenants"
)

func TestAdapter(t *testing.T) {
	tools := tenants.Must(New(nil, tenants.Options))
	ctx, _ := tools.Begin(t.Context(), tenants.Caller)
	existing := fantasy.NewAgentTool("look", "", func(_ context.Context, args tenants.Args, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
		return fantasy.NewTextResponse(args.Answer()), nil
	})
	look := tenants.Must(GuardFantasyTools(ctx, tools, []fantasy.AgentTool{existing}))[0]
	tenants.Check(t, tenants.Tool{Definition: look.Info(), Call: func(args string) any { return tenants.Must(look.Run(ctx, fantasy.ToolCall{Input: args})) }})
}
