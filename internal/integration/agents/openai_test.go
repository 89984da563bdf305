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

	"github.com/anthropics/anthropic-sdk-go/v2"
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

func TestResponsesItems(t *testing.T) {
	bench := conformance.Toolbox{conformance.Echo("calculator"), conformance.Echo("look.up")}
	const pay = `"type":"function_call","name":"pay","arguments":"{\"to\":\"bob\",\"amount\":1}"`
	for _, c := range []struct {
		item    string
		effects int
		answer  []string
	}{
		{pay + `,"status":"completed","caller":{"type":"program","caller_id":"p1"}`, 1, []string{"paid 1", `"caller_id":"p1"`, `"type":"program"`}},
		{pay + `,"status":"in_progress"`, 0, []string{"cut off"}},
		{pay + `,"namespace":"crm"`, 0, []string{"crm.pay was refused (unknown_tool)", `"namespace":"crm"`}},
		{`"type":"function_call","name":"delegate","arguments":"","status":"incomplete"`, 0, []string{"cut off"}},
		{`"type":"function_call","namespace":"look","name":"up","arguments":"{\"topic\":\"go\"}"`, 1, []string{"look.up {"}},
		{`"type":"custom_tool_call","name":"calculator","input":"1+1","caller":{"type":"direct"}`, 1, []string{`"type":"custom_tool_call_output"`, "1+1", `"direct"`}},
		{`"type":"custom_tool_call","name":"calculator","input":"1+","status":"incomplete"`, 0, []string{"cut off"}},
		{`"type":"custom_tool_call","name":"shell","input":"ls"`, 0, []string{"unknown_tool"}},
	} {
		tools, ctx, _, effects := begin(t, guard.WithWorkbench(bench))
		var output []responses.ResponseOutputItemUnion
		if err := json.Unmarshal([]byte(`[{"type":"message"},{"call_id":"c1",`+c.item+`}]`), &output); err != nil {
			t.Fatal(err)
		}
		answers := agentguard.JSON(must(OpenAIResponsesResults(ctx, tools, output)))
		for _, want := range append(c.answer, `"call_id":"c1"`) {
			if !strings.Contains(answers, want) || len(effects()) != c.effects {
				t.Errorf("%s: the bodies did %q, and the answer is %s; want %s in it", c.item, effects(), answers, want)
			}
		}
	}
}

func TestOpenAIChatResultsRunsWholeCalls(t *testing.T) {
	tools, ctx, _, effects := begin(t)
	call := openai.ChatCompletionMessageToolCallUnion{ID: "c1"}
	call.Function.Name, call.Function.Arguments = "pay", `{"to":"bob","amount":1}`
	answers := must(OpenAIChatResults(ctx, tools, []openai.ChatCompletionMessageToolCallUnion{call}))
	if len(answers) != 1 || len(effects()) != 1 {
		t.Errorf("the bodies did %q, and the answers are %s", effects(), agentguard.JSON(answers))
	}
}

func TestWithNoStopReasonOnlyALastCallWithNoArgumentsIsDoubted(t *testing.T) {
	tools, ctx, _, effects := begin(t, guard.WithWorkbench(conformance.Toolbox{conformance.Echo("purge")}))
	var call openai.ChatCompletionMessageToolCallUnion
	call.Function.Name = "purge"
	block := anthropic.ContentBlockUnion{Type: "tool_use", Name: "purge", Input: []byte(`{}`)}
	chat := must(OpenAIChatResults(ctx, tools, []openai.ChatCompletionMessageToolCallUnion{call, call}))
	messages := must(AnthropicResults(ctx, tools, []anthropic.ContentBlockUnion{block, block}))
	for _, last := range []string{agentguard.JSON(chat[1]), agentguard.JSON(messages[1])} {
		if !strings.Contains(last, "cut off") || len(effects()) != 2 {
			t.Errorf("the bodies did %q, and the last answer is %s", effects(), last)
		}
	}
}
