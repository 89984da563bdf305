package agents

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/guardgen/guardgen/internal/conformance"
)

type anthropicTool struct{ tool conformance.Tool }

func (t anthropicTool) Name() string        { return t.tool.Name }
func (t anthropicTool) Description() string { return "An existing tool." }

func (t anthropicTool) InputSchema() anthropic.BetaToolInputSchemaParam {
	return anthropic.BetaToolInputSchemaParam{Properties: object{}}
}

func (t anthropicTool) Execute(ctx context.Context, input json.RawMessage) ([]anthropic.BetaToolResultBlockParamContentUnion, error) {
	text, err := t.tool.Run(ctx, string(input))
	return []anthropic.BetaToolResultBlockParamContentUnion{{OfText: &anthropic.BetaTextBlockParam{Text: text}}}, err
}

func anthropicClient(m *conformance.Model) (_ anthropic.Client, stop func()) {
	mock := provider(m)
	return anthropic.NewClient(option.WithBaseURL(mock.URL), option.WithAPIKey("mock"), option.WithMaxRetries(0)), mock.Close
}

func TestAnthropicRunner(t *testing.T) {
	native := func(t conformance.Tool) anthropic.BetaTool { return anthropicTool{t} }
	conform(t, adapter{Parsed: true, Run: func(ctx context.Context, a agent) (err error) {
		list := conformance.Convert(a.Existing, native)
		for _, tools := range a.Guards {
			list, err = GuardAnthropicTools(ctx, tools, list)
			if err != nil {
				return err
			}
		}
		client, stop := anthropicClient(a.Model)
		defer stop()
		params := anthropic.BetaToolRunnerParams{DisableThread: true}
		params.Model, params.MaxTokens = "scripted", 100
		params.Messages = []anthropic.BetaMessageParam{anthropic.NewBetaUserMessage(anthropic.NewBetaTextBlock("Go."))}
		runner := client.Beta.Messages.NewToolRunner(append(list, must(AnthropicTools(ctx, a.Tools))...), params)
		runner.AddTools(must(GuardAnthropicTools(ctx, a.Tools, conformance.Convert(a.Late, native)))...)
		_, err = runner.RunToCompletion(ctx)
		return err
	}})
}

func TestAnthropicMessages(t *testing.T) {
	conformLoop(t, true, func(ctx context.Context, tools *Tools, m *conformance.Model) error {
		client, stop := anthropicClient(m)
		defer stop()
		params := anthropic.MessageNewParams{Model: "scripted", MaxTokens: 100, Tools: must(AnthropicToolParams(ctx, tools))}
		for {
			message, err := client.Messages.New(ctx, params)
			if err != nil {
				return err
			}
			answers, err := AnthropicMessageResults(ctx, tools, message)
			if err != nil || len(answers) == 0 {
				return err
			}
			params.Messages = append(params.Messages, message.ToParam(), anthropic.NewUserMessage(answers...))
		}
	})
}
