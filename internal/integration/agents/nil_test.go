package agents

import (
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/compose"
	"github.com/tmc/langchaingo/agents"
)

func errorOf[T any](_ T, err error) error { return err }

func TestNilToolsIsAnError(t *testing.T) {
	ctx := t.Context()
	for i, err := range []error{
		errorOf(EinoTools(ctx, nil)),
		errorOf(GuardEinoTools(ctx, nil, nil)),
		GuardEinoNode(ctx, nil, new(compose.ToolsNodeConfig)),
		GuardEinoAgent(ctx, nil, new(adk.ChatModelAgentConfig)),
		errorOf(LangChainTools(ctx, nil)),
		errorOf(GuardLangChainTools(ctx, nil, nil)),
		GuardLangChainExecutor(nil, new(agents.Executor)),
		errorOf(OpenAIChatTools(ctx, nil)),
		errorOf(OpenAIChatResults(ctx, nil, nil)),
		errorOf(OpenAIResponsesTools(ctx, nil)),
		errorOf(OpenAIResponsesResults(ctx, nil, nil)),
		errorOf(OpenAIHandlers(ctx, nil)),
		errorOf(GuardOpenAIHandlers(nil, nil)),
		errorOf(AnthropicTools(ctx, nil)),
		errorOf(GuardAnthropicTools(ctx, nil, nil)),
		errorOf(AnthropicToolParams(ctx, nil)),
		errorOf(AnthropicResults(ctx, nil, []anthropic.ContentBlockUnion{{Type: "tool_use", Name: "pay"}})),
	} {
		if err == nil {
			t.Errorf("function %d of the list returned no error", i)
		}
	}
}
