package agents

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/xeipuuv/gojsonschema"

	"github.com/guardgen/guardgen/internal/conformance"
	"github.com/guardgen/guardgen/runtime/agentguard"
	"github.com/guardgen/guardgen/runtime/guard"
)

func openAILoop(loop func(context.Context, openai.Client, *Tools) error) func(context.Context, *Tools, *conformance.Model) error {
	return func(ctx context.Context, tools *Tools, m *conformance.Model) error {
		mock := provider(m)
		defer mock.Close()
		return loop(ctx, openai.NewClient(option.WithBaseURL(mock.URL), option.WithAPIKey("mock"), option.WithMaxRetries(0)), tools)
	}
}

func responsesLoop(ctx context.Context, client openai.Client, tools *Tools) error {
	params := responses.ResponseNewParams{Model: "gpt-5", Tools: must(OpenAIResponsesTools(ctx, tools))}
	for {
		response, err := client.Responses.New(ctx, params)
		if err != nil {
			return err
		}
		answers, err := OpenAIResponsesResults(ctx, tools, response.Output)
		if err != nil || len(answers) == 0 {
			return err
		}
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, answers...)
	}
}

func TestOpenAIChat(t *testing.T)      { conformLoop(t, false, openAILoop(ChatLoop)) }
func TestOpenAIResponses(t *testing.T) { conformLoop(t, false, openAILoop(responsesLoop)) }

func TestWhatAStrictSchemaAcceptsTheGuardAccepts(t *testing.T) {
	tools, ctx, _, _ := begin(t)
	var pay *responses.FunctionToolParam
	for _, tool := range must(OpenAIResponsesTools(ctx, tools)) {
		if !tool.OfFunction.Strict.Value {
			t.Errorf("%s is not strict", tool.OfFunction.Name)
		}
		if tool.OfFunction.Name == "pay" {
			pay = tool.OfFunction
		}
	}
	for args, valid := range map[string]bool{
		`{"to":"bob","amount":1,"memo":null}`:     true,
		`{"to":"bob","amount":1,"memo":"Lunch."}`: true,
		`{"to":"bob","amount":1}`:                 false,
		`{"to":null,"amount":1,"memo":null}`:      false,
	} {
		if got := must(gojsonschema.Validate(gojsonschema.NewGoLoader(pay.Parameters), gojsonschema.NewStringLoader(args))); got.Valid() != valid {
			t.Errorf("%s: the schema says %v", args, got.Errors())
		}
		if _, err := tools.Call(ctx, "pay", []byte(args)); valid && err != nil {
			t.Errorf("%s: %v", args, err)
		}
	}
}

func TestOpenAIHandlers(t *testing.T) {
	tools, ctx, run, _ := begin(t)
	echo := func(_ context.Context, args map[string]any) (any, error) { return args, nil }
	handlers := must(OpenAIHandlers(ctx, tools))
	handlers["lookup"], handlers["undeclared"] = echo, echo
	handlers = must(GuardOpenAIHandlers(tools, must(GuardOpenAIHandlers(tools, handlers))))
	for _, c := range [][3]string{
		{"pay", `{"to":"bob","amount":30}`, "paid 30"},
		{"lookup", `{"topic":"go","pages":"2"}`, `"pages":2`},
		{"lookup", `{"topic":"salaries"}`, "private"},
		{"undeclared", `{}`, "unknown_tool"},
	} {
		var args map[string]any
		if err := json.Unmarshal([]byte(c[1]), &args); err != nil {
			t.Fatal(err)
		}
		if got := agentguard.TextOf(must(handlers[c[0]](ctx, args))); !strings.Contains(got, c[2]) {
			t.Errorf("%s: got %s", c, got)
		}
	}
	if _, err := GuardOpenAIHandlers(must(New(nil)), handlers); !errors.Is(err, guard.ErrOtherRegistry) || run.State().Calls != 2 {
		t.Errorf("a second registry got %v, and the run has %d calls", err, run.State().Calls)
	}
}
