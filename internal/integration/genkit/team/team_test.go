package team

import (
	"encoding/json"
	"testing"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"

	"github.com/guardgen/guardgen/internal/conformance/tenants"
)

func TestAdapter(t *testing.T) {
	tools := tenants.Must(New(nil, tenants.Options))
	ctx, _ := tools.Begin(t.Context(), tenants.Caller)
	existing := ai.NewTool("look", "", func(_ *ai.ToolContext, args tenants.Args) (string, error) { return args.Answer(), nil })
	look := tenants.Must(GuardGenkitTools(ctx, tools, genkit.Init(ctx), []ai.ToolRef{existing}))[0].(ai.Tool)
	tenants.Check(t, tenants.Tool{Definition: look.Definition().InputSchema, Call: func(args string) any { return tenants.Must(look.RunRaw(ctx, json.RawMessage(args))) }})
}
