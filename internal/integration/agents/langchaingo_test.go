package agents

import (
	"context"
	"strings"
	"testing"

	"github.com/tmc/langchaingo/agents"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/tools"

	"github.com/guardgen/guardgen/internal/conformance"
)

type langChainModel struct {
	llms.Model
	script *conformance.Model
}

func (m langChainModel) GenerateContent(_ context.Context, messages []llms.MessageContent, options ...llms.CallOption) (*llms.ContentResponse, error) {
	var opts llms.CallOptions
	for _, option := range options {
		option(&opts)
	}
	var shown, results []string
	for _, function := range opts.Functions {
		shown = append(shown, function.Name)
	}
	for _, message := range messages {
		for _, part := range message.Parts {
			if result, ok := part.(llms.ToolCallResponse); ok {
				results = append(results, result.Content)
			}
		}
	}
	choice := &llms.ContentChoice{Content: conformance.Answer}
	for _, call := range m.script.Next(shown, results) {
		choice.ToolCalls = append(choice.ToolCalls, llms.ToolCall{ID: call.ID, FunctionCall: &llms.FunctionCall{Name: call.Name, Arguments: call.Args}})
	}
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{choice}}, nil
}

type langChainTool struct{ tool conformance.Tool }

func (t langChainTool) Name() string        { return t.tool.Name }
func (t langChainTool) Description() string { return "An existing tool." }

func (t langChainTool) Call(ctx context.Context, input string) (string, error) {
	return t.tool.Run(ctx, input)
}

func TestLangChainGo(t *testing.T) {
	native := func(t conformance.Tool) tools.Tool { return langChainTool{t} }
	conform(t, adapter{Run: func(ctx context.Context, a agent) (err error) {
		list := conformance.Convert(a.Existing, native)
		for _, registry := range a.Guards {
			list, err = GuardLangChainTools(ctx, registry, list)
			if err != nil {
				return err
			}
		}
		functions := agents.NewOpenAIFunctionsAgent(langChainModel{script: a.Model}, append(list, must(LangChainTools(ctx, a.Tools))...))
		executor := agents.NewExecutor(functions, agents.WithMaxIterations(10))
		for _, registry := range a.Guards {
			if err := GuardLangChainExecutor(registry, executor); err != nil {
				return err
			}
		}
		functions.Tools = append(functions.Tools, conformance.Convert(a.Late, native)...)
		_, err = chains.Run(ctx, executor, "Go.")
		return err
	}})
}

func TestLangChainGoTextIsTheArgumentInput(t *testing.T) {
	registry, ctx, _, _ := begin(t)
	calculator := must(GuardLangChainTools(ctx, registry, []tools.Tool{tools.Calculator{}}))[0]
	for input, want := range map[string]string{
		"6 * 7":                        "42",
		"1 + 1 + 1 + 1 + 1 + 1 + 1":    "invalid_args",
		`{"input":"1","more":"1 + 1"}`: "invalid_args", // policy reads all that the tool would
	} {
		if got := must(calculator.Call(ctx, input)); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", input, got, want)
		}
	}
}

func TestLangChainGoAgentThatIsNotGuardedHasNoTools(t *testing.T) {
	executor := agents.NewExecutor(agents.NewOpenAIFunctionsAgent(nil, []tools.Tool{tools.Calculator{}}))
	if err := GuardLangChainExecutor(nil, executor); err == nil || len(executor.Agent.GetTools()) > 0 {
		t.Errorf("after the error %v, the agent has the tools %v", err, executor.Agent.GetTools())
	}
}
