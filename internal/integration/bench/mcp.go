package main

import (
	"context"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/integration/bench/byhand"
	"github.com/guardgen/guardgen/internal/integration/bench/measure"
	"github.com/guardgen/guardgen/internal/integration/bench/pay"
	"github.com/guardgen/guardgen/runtime/guard"
)

var impl = &mcp.Implementation{Name: "bench"}

func connect(transport mcp.Transport) *mcp.ClientSession {
	return must(mcp.NewClient(impl, nil).Connect(context.Background(), transport, nil))
}

func inMemory(server *mcp.Server) *mcp.ClientSession {
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	must(server.Connect(context.Background(), serverEnd, nil))
	return connect(clientEnd)
}

// paying times a client's whole round trips.
func paying(client *mcp.ClientSession) measure.Contender {
	return measure.Loop(func(i int) {
		params := &mcp.CallToolParams{Name: "send_money", Arguments: json.RawMessage(payments[i%len(payments)].json)}
		if result := must(client.CallTool(context.Background(), params)); result.IsError {
			panic(result.Content[0].(*mcp.TextContent).Text)
		}
	})
}

// genericServer has the same tool and schema, and no policy.
func genericServer(schema json.RawMessage) *mcp.Server {
	server := mcp.NewServer(impl, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "send_money", InputSchema: schema}, func(context.Context, *mcp.CallToolRequest, byhand.Payment) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{}}}, nil, nil
	})
	return server
}

func mcpCalls() []row {
	tools := must(pay.New(pay.Empty{}, guard.WithRunInfo(treasurer)))
	// Turns are long enough for each to pay its share of collecting garbage.
	times := measure.Medians(201, 10*time.Millisecond, contenders{us: paying(inMemory(pay.NewMCPServer(tools, impl, nil))), "generic": paying(inMemory(genericServer(schemaOf(tools))))})
	return []row{{measure: "Guarded MCP call", against: "go-sdk's generic AddTool", ours: times[us], theirs: times["generic"], must: 1}}
}
