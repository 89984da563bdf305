package providers

import (
	"context"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	ollama "github.com/ollama/ollama/api"
	"github.com/sashabaranov/go-openai"
	"google.golang.org/genai"

	"github.com/guardgen/guardgen/internal/conformance"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A loop runs one SDK against a mock.
type loop func(context.Context, *Tools, *httptest.Server) error

func (l loop) against(f format) func(context.Context, *Tools, *conformance.Model) error {
	return func(ctx context.Context, tools *Tools, m *conformance.Model) error {
		mock := f.serve(m)
		defer mock.Close()
		return l(ctx, tools, mock)
	}
}

func newTools(opts ...guard.Option) (*Tools, error) { return New(nil, opts...) }

func withGenAI(ctx context.Context, tools *Tools, mock *httptest.Server) error {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: "mock", HTTPClient: mock.Client(), HTTPOptions: genai.HTTPOptions{BaseURL: mock.URL},
	})
	if err != nil {
		return err
	}
	return GenAILoop(ctx, client, tools, "Go.")
}

func withGoOpenAI(ctx context.Context, tools *Tools, mock *httptest.Server) error {
	config := openai.DefaultConfig("mock")
	config.BaseURL = mock.URL
	return GoOpenAILoop(ctx, openai.NewClientWithConfig(config), tools, "Go.")
}

func withBedrock(ctx context.Context, tools *Tools, mock *httptest.Server) error {
	credentials := aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: "mock", SecretAccessKey: "mock"}, nil
	})
	client := bedrockruntime.New(bedrockruntime.Options{
		Region: "us-east-1", BaseEndpoint: aws.String(mock.URL), HTTPClient: mock.Client(), Credentials: credentials, Retryer: aws.NopRetryer{},
	})
	return BedrockLoop(ctx, client, tools, "Go.")
}

func withOllama(ctx context.Context, tools *Tools, mock *httptest.Server) error {
	base, err := url.Parse(mock.URL)
	if err != nil {
		return err
	}
	return OllamaLoop(ctx, ollama.NewClient(base, mock.Client()), tools, "Go.")
}

func TestGenAI(t *testing.T) {
	conformance.Run(t, conformance.Loop(newTools, true, loop(withGenAI).against(gemini)))
}

func TestGoOpenAI(t *testing.T) {
	conformance.Run(t, conformance.Loop(newTools, false, loop(withGoOpenAI).against(chat)))
}

func TestBedrock(t *testing.T) {
	conformance.Run(t, conformance.Loop(newTools, true, loop(withBedrock).against(converse)))
}

func TestOllama(t *testing.T) {
	conformance.Run(t, conformance.Loop(newTools, true, loop(withOllama).against(ollamaChat)))
}

func TestAPartOfAStreamedGeminiCallDoesNotRun(t *testing.T) {
	tools, err := newTools()
	if err != nil {
		t.Fatal(err)
	}
	ctx, effects := conformance.Context(t.Context())
	ctx, run := tools.Begin(ctx, guard.RunInfo{})
	defer run.End()
	for _, continues := range []bool{true, false} {
		call := &genai.FunctionCall{Name: "pay", Args: object{"to": "bob", "amount": 3}, WillContinue: &continues}
		content := &genai.Content{Parts: []*genai.Part{{FunctionCall: call}}}
		answers, err := GenAIResults(ctx, tools, &genai.GenerateContentResponse{Candidates: []*genai.Candidate{{Content: content}}})
		if err != nil || len(answers) != 1 || slices.Contains(effects(), "paid 3 to bob") == continues {
			t.Errorf("with WillContinue %v, the bodies did %q, and the error is %v", continues, effects(), err)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestNilToolsIsAnError(t *testing.T) {
	ctx := t.Context()
	for i, err := range []error{
		errorOf(GenAITools(ctx, nil)),
		errorOf(GenAIResults(ctx, nil, nil)),
		errorOf(GoOpenAITools(ctx, nil)),
		errorOf(GoOpenAIResults(ctx, nil, openai.ChatCompletionChoice{})),
		errorOf(BedrockTools(ctx, nil)),
		errorOf(BedrockResults(ctx, nil, nil)),
		errorOf(OllamaTools(ctx, nil)),
		errorOf(OllamaResults(ctx, nil, ollama.ChatResponse{})),
	} {
		if err == nil {
			t.Errorf("function %d of the list returned no error", i)
		}
	}
}

func TestCheckAcceptsTheAdapters(t *testing.T) { conformance.Check(t) }
