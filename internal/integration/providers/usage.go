package providers

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	ollama "github.com/ollama/ollama/api"
	"github.com/sashabaranov/go-openai"
	"google.golang.org/genai"
)

// GenAILoop asks Gemini until it makes no more calls.
func GenAILoop(ctx context.Context, client *genai.Client, tools *Tools, prompt string) error {
	declared, err := GenAITools(ctx, tools)
	if err != nil {
		return err
	}
	history := genai.Text(prompt)
	for {
		response, err := client.Models.GenerateContent(ctx, "gemini-2.5-flash", history, &genai.GenerateContentConfig{Tools: declared})
		if err != nil {
			return err
		}
		answers, err := GenAIResults(ctx, tools, response)
		if err != nil || len(answers) == 0 {
			return err
		}
		history = append(history, response.Candidates[0].Content, genai.NewContentFromParts(answers, genai.RoleUser))
	}
}

// GoOpenAILoop runs Chat Completions until the model makes no more calls.
func GoOpenAILoop(ctx context.Context, client *openai.Client, tools *Tools, prompt string) error {
	declared, err := GoOpenAITools(ctx, tools)
	if err != nil {
		return err
	}
	history := []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: prompt}}
	for {
		completion, err := client.CreateChatCompletion(ctx, openai.ChatCompletionRequest{Model: "gpt-5", Messages: history, Tools: declared})
		if err != nil {
			return err
		}
		choice := completion.Choices[0]
		answers, err := GoOpenAIResults(ctx, tools, choice)
		if err != nil || len(answers) == 0 {
			return err
		}
		history = append(append(history, choice.Message), answers...)
	}
}

// BedrockLoop runs Converse until the model makes no more calls.
func BedrockLoop(ctx context.Context, client *bedrockruntime.Client, tools *Tools, prompt string) error {
	declared, err := BedrockTools(ctx, tools)
	if err != nil {
		return err
	}
	history := []types.Message{{Role: types.ConversationRoleUser, Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: prompt}}}}
	for {
		output, err := client.Converse(ctx, &bedrockruntime.ConverseInput{ModelId: aws.String("amazon.nova-pro-v1:0"), Messages: history, ToolConfig: declared})
		if err != nil {
			return err
		}
		answers, err := BedrockResults(ctx, tools, output)
		if err != nil || len(answers) == 0 {
			return err
		}
		reply := output.Output.(*types.ConverseOutputMemberMessage).Value
		history = append(history, reply, types.Message{Role: types.ConversationRoleUser, Content: answers})
	}
}

// OllamaLoop chats until the model makes no more calls.
func OllamaLoop(ctx context.Context, client *ollama.Client, tools *Tools, prompt string) error {
	declared, err := OllamaTools(ctx, tools)
	if err != nil {
		return err
	}
	history := []ollama.Message{{Role: "user", Content: prompt}}
	for {
		var response ollama.ChatResponse
		request := &ollama.ChatRequest{Model: "qwen3", Messages: history, Tools: declared, Stream: new(false)}
		err := client.Chat(ctx, request, func(whole ollama.ChatResponse) error {
			response = whole
			return nil
		})
		if err != nil {
			return err
		}
		answers, err := OllamaResults(ctx, tools, response)
		if err != nil || len(answers) == 0 {
			return err
		}
		history = append(append(history, response.Message), answers...)
	}
}
