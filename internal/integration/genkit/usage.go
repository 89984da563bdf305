package genkit

import (
	"context"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"
)

type query struct {
	Topic string `json:"topic"`
	Pages int    `json:"pages,omitempty"`
}

// Ask answers a prompt with the registry's tools and one that exists already.
func Ask(ctx context.Context, tools *Tools, g *genkit.Genkit, model ai.Model, prompt string) (string, error) {
	lookup := ai.NewTool("lookup", "Search the notes.", func(_ *ai.ToolContext, q query) (string, error) {
		return "Notes on " + q.Topic + ".", nil
	})
	own, err := GenkitTools(ctx, tools, g)
	if err != nil {
		return "", err
	}
	all, err := GuardGenkitTools(ctx, tools, g, append(own, lookup))
	if err != nil {
		return "", err
	}
	return genkit.GenerateText(ctx, g, ai.WithModel(model), ai.WithPrompt("%s", prompt), ai.WithTools(all...), ai.WithMiddleware(GenkitMiddleware(tools, g)))
}
