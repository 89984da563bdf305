package fantasy

import (
	"context"
	"slices"
	"testing"

	"charm.land/fantasy"

	"github.com/guardgen/guardgen/internal/conformance"
	"github.com/guardgen/guardgen/runtime/guard"
)

type scripted struct {
	fantasy.LanguageModel
	script *conformance.Model
}

func (scripted) Provider() string { return "test" }
func (scripted) Model() string    { return "scripted" }

func (m scripted) next(call fantasy.Call) ([]conformance.Call, fantasy.FinishReason) {
	var shown, results []string
	for _, tool := range call.Tools {
		shown = append(shown, tool.GetName())
	}
	for _, message := range call.Prompt {
		for _, part := range message.Content {
			result, _ := part.(fantasy.ToolResultPart)
			switch output := result.Output.(type) {
			case fantasy.ToolResultOutputContentText:
				results = append(results, output.Text)
			case fantasy.ToolResultOutputContentError:
				results = append(results, output.Error.Error())
			}
		}
	}
	if calls := m.script.Next(shown, results); calls != nil {
		return calls, fantasy.FinishReasonToolCalls
	}
	return nil, fantasy.FinishReasonStop
}

func (m scripted) Generate(_ context.Context, call fantasy.Call) (*fantasy.Response, error) {
	calls, reason := m.next(call)
	resp := &fantasy.Response{FinishReason: reason, Content: fantasy.ResponseContent{fantasy.TextContent{Text: conformance.Answer}}}
	for _, c := range calls {
		resp.Content = append(resp.Content, fantasy.ToolCallContent{ToolCallID: c.ID, ToolName: c.Name, Input: c.Args})
	}
	return resp, nil
}

func (m scripted) Stream(_ context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	calls, reason := m.next(call)
	var parts []fantasy.StreamPart
	for _, c := range calls {
		parts = append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeToolCall, ID: c.ID, ToolCallName: c.Name, ToolCallInput: c.Args})
	}
	return slices.Values(append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeFinish, FinishReason: reason})), nil
}

type existing struct {
	fantasy.AgentTool
	tool conformance.Tool
}

func (t existing) Run(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
	text, err := t.tool.Run(ctx, call.Input)
	return fantasy.NewTextResponse(text), err
}

func native(tool conformance.Tool) fantasy.AgentTool {
	return existing{fantasy.NewParallelAgentTool[struct{}](tool.Name, "An existing tool.", nil), tool}
}

func build(ctx context.Context, agent conformance.Agent[*Tools]) (fantasy.Agent, error) {
	list, err := FantasyTools(ctx, agent.Tools)
	if err != nil {
		return nil, err
	}
	others := conformance.Convert(agent.Existing, native)
	for _, tools := range agent.Guards {
		others, err = GuardFantasyTools(ctx, tools, others)
		if err != nil {
			return nil, err
		}
	}
	list = append(list, others...)
	addLate := func(ctx context.Context, _ fantasy.PrepareStepFunctionOptions) (context.Context, fantasy.PrepareStepResult, error) {
		late, err := GuardFantasyTools(ctx, agent.Tools, conformance.Convert(agent.Late, native))
		return ctx, fantasy.PrepareStepResult{Tools: slices.Concat(list, late)}, err
	}
	return fantasy.NewAgent(scripted{script: agent.Model}, fantasy.WithTools(list...), fantasy.WithRepairToolCall(FantasyNoRepair), fantasy.WithPrepareStep(addLate)), nil
}

func TestConformance(t *testing.T) {
	for name, start := range map[string]func(context.Context, fantasy.Agent) (*fantasy.AgentResult, error){
		"generate": func(ctx context.Context, a fantasy.Agent) (*fantasy.AgentResult, error) {
			return a.Generate(ctx, fantasy.AgentCall{Prompt: "Go."})
		},
		"stream": func(ctx context.Context, a fantasy.Agent) (*fantasy.AgentResult, error) {
			return a.Stream(ctx, fantasy.AgentStreamCall{Prompt: "Go.", RepairToolCall: FantasyNoRepair})
		},
	} {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, conformance.Adapter[*Tools]{
				New: func(opts ...guard.Option) (*Tools, error) { return New(nil, opts...) },
				Run: func(ctx context.Context, agent conformance.Agent[*Tools]) error {
					built, err := build(ctx, agent)
					if err == nil {
						_, err = start(ctx, built)
					}
					return err
				},
			})
		})
	}
}

func TestUsage(t *testing.T) {
	tools, _ := New(nil)
	m := conformance.Script("lookup", `{"topic":"go"}`)
	agent, err := NewAgent(t.Context(), tools, scripted{script: m})
	if err == nil {
		_, err = agent.Generate(t.Context(), fantasy.AgentCall{Prompt: "Go."})
	}
	if _, _, read := m.Seen(); err != nil || !slices.Equal(read, []string{"Notes on go."}) {
		t.Errorf("the model read %q, with %v", read, err)
	}
}

func TestCheckAcceptsTheAdapter(t *testing.T) { conformance.Check(t) }
