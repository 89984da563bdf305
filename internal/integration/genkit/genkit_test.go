package genkit

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"

	"github.com/guardgen/guardgen/internal/conformance"
	"github.com/guardgen/guardgen/runtime/agentguard"
	"github.com/guardgen/guardgen/runtime/guard"
)

func scripted(g *genkit.Genkit, m *conformance.Model) ai.Model {
	supports := &ai.ModelOptions{Supports: &ai.ModelSupports{Tools: true, Multiturn: true}}
	return genkit.DefineModel(g, "test/scripted", supports, func(_ context.Context, req *ai.ModelRequest, _ ai.ModelStreamCallback) (*ai.ModelResponse, error) {
		var shown, results []string
		for _, tool := range req.Tools {
			shown = append(shown, tool.Name)
			if tool.Name == "pay" && !strings.Contains(agentguard.JSON(tool.InputSchema), `"amount"`) {
				return nil, errors.New("the model is not shown the schema of pay")
			}
		}
		for _, message := range req.Messages {
			for _, part := range message.Content {
				if part.IsToolResponse() {
					results = append(results, agentguard.TextOf(part.ToolResponse.Output))
				}
			}
		}
		reply := ai.NewModelTextMessage(conformance.Answer)
		for _, call := range m.Next(shown, results) {
			reply.Content = append(reply.Content, ai.NewToolRequestPart(&ai.ToolRequest{Ref: call.ID, Name: call.Name, Input: json.RawMessage(call.Args)}))
		}
		return &ai.ModelResponse{Message: reply, Request: req}, nil
	})
}

func body(tool conformance.Tool) ai.ToolFunc[any, string] {
	return func(ctx *ai.ToolContext, input any) (string, error) { return tool.Run(ctx, agentguard.JSON(input)) }
}

func run(ctx context.Context, agent conformance.Agent[*Tools]) error {
	g := genkit.Init(ctx)
	own, err := GenkitTools(ctx, agent.Tools, g)
	if err != nil {
		return err
	}
	list := conformance.Convert(slices.Concat(agent.Existing, agent.Late), func(tool conformance.Tool) ai.ToolRef {
		return ai.NewTool(tool.Name, "An existing tool.", body(tool))
	})
	for _, tools := range agent.Guards {
		list, err = GuardGenkitTools(ctx, tools, g, list)
		if err != nil {
			return err
		}
	}
	for _, tool := range agent.Late {
		if tool.Name == "undeclared" { // Genkit would run it, though it is not passed to Generate
			genkit.DefineTool(g, tool.Name, "A late tool.", body(tool))
		}
	}
	_, err = genkit.Generate(ctx, g, ai.WithModel(scripted(g, agent.Model)), ai.WithPrompt("Go."), ai.WithMaxTurns(10),
		ai.WithTools(append(own, list...)...), ai.WithMiddleware(GenkitMiddleware(agent.Tools, g)))
	return err
}

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Adapter[*Tools]{
		New: func(opts ...guard.Option) (*Tools, error) { return New(nil, opts...) },
		Run: run, Parsed: true, EndsOnUnknown: true,
	})
}

func TestADefinedToolCannotBeGuardedAfterwards(t *testing.T) {
	tools, _ := New(nil)
	g := genkit.Init(t.Context())
	defined := genkit.DefineTool(g, "lookup", "Defined.", body(conformance.Echo("lookup")))
	if _, err := GuardGenkitTools(t.Context(), tools, g, []ai.ToolRef{defined}); err == nil || !strings.Contains(err.Error(), "ai.NewTool") {
		t.Errorf("got %v", err)
	}
}

func TestRegisteredToolsAndInterruptsWork(t *testing.T) {
	tools, _ := New(nil)
	g := genkit.Init(t.Context())
	asks := ai.NewTool("lookup", "Asks first.", func(ctx *ai.ToolContext, _ any) (string, error) {
		if !ctx.IsResumed() {
			return "", ctx.Interrupt(nil)
		}
		return "resumed", nil
	})
	list, err := GuardGenkitTools(t.Context(), tools, g, []ai.ToolRef{asks})
	if err != nil {
		t.Fatal(err)
	}
	guarded := list[0].(ai.Tool)
	genkit.RegisterAction(g, guarded)

	m := conformance.Script("lookup", `{"topic":"go"}`)
	opts := []ai.GenerateOption{ai.WithModel(scripted(g, m)), ai.WithTools(guarded), ai.WithMiddleware(GenkitMiddleware(tools, g))}
	resp, err := genkit.Generate(t.Context(), g, append(opts, ai.WithPrompt("Go."))...)
	if err != nil || len(resp.Interrupts()) != 1 {
		t.Fatalf("got %v, %v", resp, err)
	}
	restart := ai.WithToolRestarts(guarded.Restart(resp.Interrupts()[0], nil))
	_, err = genkit.Generate(t.Context(), g, append(opts, ai.WithMessages(resp.History()...), restart)...)
	if _, _, read := m.Seen(); err != nil || !slices.Equal(read, []string{"resumed"}) {
		t.Errorf("the model read %q, and the error is %v", read, err)
	}
}

func TestUsage(t *testing.T) {
	tools, _ := New(nil)
	g, m := genkit.Init(t.Context()), conformance.Script("lookup", `{"topic":"go"}`)
	answer, err := Ask(t.Context(), tools, g, scripted(g, m), "Go.")
	if _, _, read := m.Seen(); answer != conformance.Answer || !slices.Equal(read, []string{"Notes on go."}) {
		t.Errorf("the model read %q and answered %q, with %v", read, answer, err)
	}
}

func TestCheckAcceptsTheAdapter(t *testing.T) { conformance.Check(t) }
