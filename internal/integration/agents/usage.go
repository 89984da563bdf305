package agents

import (
	"context"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/openai/openai-go/v3"
	"github.com/tmc/langchaingo/agents"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms"
	langchain "github.com/tmc/langchaingo/tools"

	"github.com/guardgen/guardgen/runtime/guard"
)

type query struct {
	Topic string `json:"topic"`
	Pages int    `json:"pages,omitempty"`
}

func search(_ context.Context, q query) (string, error) { return "Notes on " + q.Topic + ".", nil }

// NewEinoAgent returns an agent with the registry's tools and one that exists already.
func NewEinoAgent(ctx context.Context, tools *Tools, chat model.BaseChatModel) (adk.Agent, error) {
	lookup, err := utils.InferTool("lookup", "Search the notes.", search)
	if err != nil {
		return nil, err
	}
	own, err := EinoTools(ctx, tools)
	if err != nil {
		return nil, err
	}
	config := &adk.ChatModelAgentConfig{Name: "teller", Description: "Pays bills.", Model: chat}
	config.ToolsConfig.Tools = append([]tool.BaseTool{lookup}, own...)
	if err := GuardEinoAgent(ctx, tools, config); err != nil {
		return nil, err
	}
	return adk.NewChatModelAgent(ctx, config)
}

// AskLangChain answers a prompt in one run, with the registry's tools and a calculator.
func AskLangChain(ctx context.Context, tools *Tools, llm llms.Model, prompt string) (string, guard.State, error) {
	return guard.Invoke(ctx, tools, guard.RunInfo{Principal: "ann", Prompt: prompt}, func(ctx context.Context) (string, error) {
		own, err := LangChainTools(ctx, tools)
		if err != nil {
			return "", err
		}
		all, err := GuardLangChainTools(ctx, tools, append(own, langchain.Calculator{}))
		if err != nil {
			return "", err
		}
		return chains.Run(ctx, agents.NewExecutor(agents.NewOpenAIFunctionsAgent(llm, all)), prompt)
	})
}

// ChatLoop runs Chat Completions until the model makes no more calls.
func ChatLoop(ctx context.Context, client openai.Client, tools *Tools) (err error) {
	params := openai.ChatCompletionNewParams{Model: "gpt-5", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Go.")}}
	params.Tools, err = OpenAIChatTools(ctx, tools)
	if err != nil {
		return err
	}
	for {
		completion, err := client.Chat.Completions.New(ctx, params)
		if err != nil {
			return err
		}
		choice := completion.Choices[0]
		answers, err := OpenAIChoiceResults(ctx, tools, choice)
		if err != nil || len(answers) == 0 {
			return err
		}
		params.Messages = append(append(params.Messages, choice.Message.ToParam()), answers...)
	}
}

// RunAnthropic runs the SDK's tool runner with the registry's tools.
func RunAnthropic(ctx context.Context, client anthropic.Client, tools *Tools, params anthropic.BetaToolRunnerParams) (*anthropic.BetaMessage, error) {
	own, err := AnthropicTools(ctx, tools)
	if err != nil {
		return nil, err
	}
	return client.Beta.Messages.NewToolRunner(own, params).RunToCompletion(ctx)
}
