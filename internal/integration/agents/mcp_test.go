package agents

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/conformance"
)

// hostLoop is the loop of an MCP host, which sends a turn's calls together.
func hostLoop(ctx context.Context, m *conformance.Model, shown []string, call func(conformance.Call) (string, error)) error {
	var results []string
	for ctx.Err() == nil {
		calls := m.Next(shown, results)
		if calls == nil {
			break
		}
		turn := make([]string, len(calls))
		var wg sync.WaitGroup
		for i, c := range calls {
			wg.Go(func() {
				var err error
				turn[i], err = call(c)
				if err != nil {
					turn[i] = err.Error()
				}
			})
		}
		wg.Wait()
		results = append(results, turn...)
	}
	return ctx.Err()
}

// joined returns the text of all parts of a result, as a host gives it to its model.
func joined[Part any](parts []Part, text func(Part) string) string {
	var texts []string
	for _, part := range parts {
		texts = append(texts, text(part))
	}
	return strings.Join(texts, "\n")
}

func TestMCP(t *testing.T) {
	conform(t, adapter{Parsed: true, Run: func(ctx context.Context, a agent) error {
		s := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
		add := func(tools []conformance.Tool) {
			for _, tool := range tools {
				s.AddTool(&mcp.Tool{Name: tool.Name, InputSchema: anyObject}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
					text, err := tool.Run(ctx, string(req.Params.Arguments))
					return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, err
				})
			}
		}
		add(a.Existing)
		for _, tools := range a.Guards {
			if err := GuardMCPServer(tools, s); err != nil {
				return err
			}
		}
		near, far := mcp.NewInMemoryTransports()
		must(s.Connect(ctx, far, nil))
		session := must(mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(ctx, near, nil))
		defer session.Close()
		add(a.Late)

		var shown []string
		for _, tool := range must(session.ListTools(ctx, nil)).Tools {
			shown = append(shown, tool.Name)
		}
		return hostLoop(ctx, a.Model, shown, func(call conformance.Call) (string, error) {
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: call.Name, Arguments: json.RawMessage(call.Args)})
			if err != nil {
				return "", err
			}
			return joined(result.Content, func(part mcp.Content) string { return part.(*mcp.TextContent).Text }), nil
		})
	}})
}

func TestMCPGo(t *testing.T) {
	conform(t, adapter{Parsed: true, Run: func(ctx context.Context, a agent) error {
		s := server.NewMCPServer("test", "1", server.WithToolCapabilities(false))
		add := func(tools []conformance.Tool) {
			for _, tool := range tools {
				s.AddTool(mcpgo.NewTool(tool.Name), func(ctx context.Context, req mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
					text, err := tool.Run(ctx, string(must(json.Marshal(req.GetArguments()))))
					return mcpgo.NewToolResultText(text), err
				})
			}
		}
		add(a.Existing)
		for _, tools := range a.Guards {
			if err := GuardMCPGoServer(tools, s); err != nil {
				return err
			}
		}
		host := must(client.NewInProcessClient(s))
		defer host.Close()
		must(host.Initialize(ctx, mcpgo.InitializeRequest{}))
		add(a.Late)

		var shown []string
		for _, tool := range must(host.ListTools(ctx, mcpgo.ListToolsRequest{})).Tools {
			shown = append(shown, tool.Name)
		}
		return hostLoop(ctx, a.Model, shown, func(call conformance.Call) (string, error) {
			result, err := host.CallTool(ctx, mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: call.Name, Arguments: json.RawMessage(call.Args)}})
			if err != nil {
				return "", err
			}
			return joined(result.Content, func(part mcpgo.Content) string { return part.(mcpgo.TextContent).Text }), nil
		})
	}})
}
