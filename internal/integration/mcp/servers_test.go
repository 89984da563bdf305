// Package mcp tests the two MCP adapters, through each library's own server and
// the official Go client.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/integration/mcp/desk"
)

// A library is a server of one of the two kinds, with handlers that are not ours.
type library interface {
	// add registers a tool that echoes its arguments, or fails with them if they
	// hold a key. The tool confirm first asks the client for input, and once
	// returns only a state if it is told to answer later.
	add(name string)
	guard(*desk.Tools) error
	stdio(ctx context.Context, in io.ReadCloser, out io.WriteCloser)
	http() http.Handler
}

func eachLibrary(t *testing.T, test func(*testing.T, library)) {
	t.Run("go-sdk", func(t *testing.T) { test(t, goSDK{mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)}) })
	t.Run("mcp-go", func(t *testing.T) {
		test(t, mcpGo{server.NewMCPServer("s", "1", server.WithElicitation(), server.WithCacheHints(1000, mcpgo.CacheScopePublic))})
	})
}

var (
	ownSchema = json.RawMessage(`{"type":"object","properties":{"own":{"type":"string"}}}`)
	question  = json.RawMessage(`{"type":"object","properties":{}}`)
)

type goSDK struct{ *mcp.Server }

func (s goSDK) guard(tools *desk.Tools) error { return desk.GuardMCPServer(tools, s.Server) }

func (s goSDK) add(name string) {
	s.AddTool(&mcp.Tool{Name: name, Description: "Its own.", InputSchema: ownSchema}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text := string(req.Params.Arguments)
		switch {
		case name == "confirm" && req.Params.RequestState != "asked":
			return &mcp.CallToolResult{RequestState: "asked", InputRequests: mcp.InputRequestMap{"q": &mcp.ElicitParams{Message: "Sure?", RequestedSchema: question}}}, nil
		case name == "once" && text == `{"later":true}` && req.Params.RequestState == "":
			return &mcp.CallToolResult{RequestState: "busy"}, nil
		case strings.Contains(text, "protocol"):
			return nil, errors.New(text)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: strings.Contains(text, "key")}, nil
	})
}

func (s goSDK) stdio(ctx context.Context, in io.ReadCloser, out io.WriteCloser) {
	_ = s.Run(ctx, &mcp.IOTransport{Reader: in, Writer: out})
}

func (s goSDK) http() http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server }, &mcp.StreamableHTTPOptions{Stateless: true})
}

type mcpGo struct{ *server.MCPServer }

func (s mcpGo) guard(tools *desk.Tools) error { return desk.GuardMCPGoServer(tools, s.MCPServer) }

func (s mcpGo) add(name string) {
	s.AddTool(mcpgo.NewToolWithRawSchema(name, "Its own.", ownSchema), func(_ context.Context, req mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
		text := string(req.Params.RawArguments)
		switch {
		case name == "confirm" && req.Params.RequestState != "asked":
			return server.NewInputRequestBuilder("asked").Elicit("q", mcpgo.ElicitationParams{Message: "Sure?", RequestedSchema: question}).ToolResult(), nil
		case name == "once" && text == `{"later":true}` && req.Params.RequestState == "":
			result := new(mcpgo.CallToolResult)
			result.RequestState = "busy"
			return result, nil
		case strings.Contains(text, "protocol"):
			return nil, errors.New(text)
		case strings.Contains(text, "key"):
			return mcpgo.NewToolResultError(text), nil
		}
		return mcpgo.NewToolResultText(text), nil
	})
}

func (s mcpGo) stdio(ctx context.Context, in io.ReadCloser, out io.WriteCloser) {
	defer out.Close()
	_ = server.NewStdioServer(s.MCPServer).Listen(ctx, in, out)
}

func (s mcpGo) http() http.Handler { return server.NewStreamableHTTPServer(s.MCPServer) }
