package team

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/schema"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/conformance/tenants"
)

func newTools(t *testing.T) (context.Context, *Tools) {
	tools := tenants.Must(New(nil, tenants.Options))
	ctx, _ := tools.Begin(t.Context(), tenants.Caller)
	return ctx, tools
}

func overMCP(t *testing.T, serve func(io.ReadCloser, io.WriteCloser) error) tenants.Tool {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() { _ = serve(serverIn, serverOut) }()
	session := tenants.Must(mcp.NewClient(&mcp.Implementation{Name: "c"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil))
	t.Cleanup(func() { session.Close() })
	return tenants.Tool{Definition: tenants.Must(session.ListTools(t.Context(), nil)).Tools, Call: func(args string) any {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "look", Arguments: json.RawMessage(args)})
		if err != nil {
			return err.Error()
		}
		return result
	}}
}

func overSDK(t *testing.T, tools *Tools, answer func(tenants.Args) (*mcp.CallToolResult, error)) tenants.Tool {
	s := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	mcp.AddTool(s, &mcp.Tool{Name: "look"}, func(_ context.Context, _ *mcp.CallToolRequest, args tenants.Args) (*mcp.CallToolResult, any, error) {
		result, err := answer(args)
		return result, nil, err
	})
	tenants.Must(s, GuardMCPServer(tools, s))
	return overMCP(t, func(in io.ReadCloser, out io.WriteCloser) error {
		return s.Run(t.Context(), &mcp.IOTransport{Reader: in, Writer: out})
	})
}

func einoDefinition(ctx context.Context, t tool.BaseTool) any {
	return tenants.Must(tenants.Must(t.Info(ctx)).ToJSONSchema())
}

var frameworks = map[string]func(context.Context, *testing.T, *Tools) tenants.Tool{
	"mcp": func(_ context.Context, t *testing.T, tools *Tools) tenants.Tool {
		return overSDK(t, tools, func(args tenants.Args) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: args.Answer()}}}, nil
		})
	},
	"mcp-go": func(_ context.Context, t *testing.T, tools *Tools) tenants.Tool {
		s := server.NewMCPServer("s", "1")
		s.AddTool(mcpgo.NewTool("look", mcpgo.WithString("tenant", mcpgo.Required()), mcpgo.WithString("text")),
			func(_ context.Context, req mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
				return mcpgo.NewToolResultText(tenants.Args{Tenant: req.GetString("tenant", ""), Text: req.GetString("text", "")}.Answer()), nil
			})
		tenants.Must(s, GuardMCPGoServer(tools, s))
		return overMCP(t, func(in io.ReadCloser, out io.WriteCloser) error {
			return server.NewStdioServer(s).Listen(t.Context(), in, out)
		})
	},
	"eino": func(ctx context.Context, _ *testing.T, tools *Tools) tenants.Tool {
		existing := tenants.Must(utils.InferTool("look", "", func(_ context.Context, args tenants.Args) (string, error) { return args.Answer(), nil }))
		look := tenants.Must(GuardEinoTools(ctx, tools, []tool.BaseTool{existing}))[0].(tool.InvokableTool)
		return tenants.Tool{Definition: einoDefinition(ctx, look), Call: func(args string) any { return tenants.Must(look.InvokableRun(ctx, args)) }}
	},
	"eino, a letter at a time": func(ctx context.Context, _ *testing.T, tools *Tools) tenants.Tool {
		existing := tenants.Must(utils.InferStreamTool("look", "", func(_ context.Context, args tenants.Args) (*schema.StreamReader[string], error) {
			return schema.StreamReaderFromArray(strings.Split(args.Answer(), "")), nil
		}))
		look := tenants.Must(GuardEinoTools(ctx, tools, []tool.BaseTool{existing}))[0].(tool.StreamableTool)
		return tenants.Tool{Definition: einoDefinition(ctx, look), Call: func(args string) any {
			stream, whole := tenants.Must(look.StreamableRun(ctx, args)), ""
			for chunk, err := stream.Recv(); err == nil; chunk, err = stream.Recv() {
				whole += chunk
			}
			return whole
		}}
	},
}

func TestAdapters(t *testing.T) {
	for name, guarded := range frameworks {
		t.Run(name, func(t *testing.T) {
			ctx, tools := newTools(t)
			tenants.Check(t, guarded(ctx, t, tools))
		})
	}
}

func TestEachPartOfAnMCPResult(t *testing.T) {
	const address = "bob@example.com"
	text := func(text string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: text}} }
	image := &mcp.ImageContent{Data: []byte("picture"), MIMEType: "image/png"}
	long := strings.Repeat("x", 300)
	cases := map[string]struct {
		result       *mcp.CallToolResult
		err          error
		holds, lacks string
	}{
		"structured":       {&mcp.CallToolResult{Content: text(`{"password":"bob"}`), StructuredContent: map[string]any{"password": "bob"}}, nil, `"structuredContent":{"password":"[redacted]"}`, "bob"},
		"only in the text": {&mcp.CallToolResult{Content: text(address), StructuredContent: map[string]any{"n": 1}}, nil, `"structuredContent":{"n":1}`, "bob"},
		"beside an image":  {&mcp.CallToolResult{Content: append(text(address), image)}, nil, "image/png", "bob"},
		"in a resource":    {&mcp.CallToolResult{Content: []mcp.Content{&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "a:b", Text: address}}}}, nil, `"uri":"a:b"`, "bob"},
		"in a link":        {&mcp.CallToolResult{Content: []mcp.Content{&mcp.ResourceLink{URI: "mailto:" + address, Name: "n"}}}, nil, "mailto:[redacted]", "bob"},
		"in an error":      {nil, errors.New("no " + address), "no [redacted]", "bob"},
		"a long error":     {nil, errors.New(long), "[cut to 200", long},
		"long text":        {&mcp.CallToolResult{Content: append(text(long), image), StructuredContent: map[string]any{"n": 1}}, nil, "image/png", long},
		"a long member":    {&mcp.CallToolResult{Content: text(long), StructuredContent: map[string]any{"s": long}}, nil, `"structuredContent":{"s":"xx`, long},
		"too many to cut":  {&mcp.CallToolResult{StructuredContent: map[string]any{"rows": make([]int, 300)}}, nil, "Ask for less", "rows"},
	}
	_, tools := newTools(t)
	look := overSDK(t, tools, func(args tenants.Args) (*mcp.CallToolResult, error) {
		return cases[args.Text].result, cases[args.Text].err
	})
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { tenants.Expect(t, look.Call(`{"text":"`+name+`"}`), c.holds, c.lacks) })
	}
}
