package sinks

var mcpHints = map[Hint]Path{
	Description: "Description",
	ReadOnly:    "Annotations.ReadOnlyHint",
	Destructive: "Annotations.DestructiveHint",
	Idempotent:  "Annotations.IdempotentHint",
	OpenWorld:   "Annotations.OpenWorldHint",
}

var goSDK = &Framework{
	Name:   "mcp",
	Module: "github.com/modelcontextprotocol/go-sdk",
	Guard:  "GuardMCPServer",
	Hints:  mcpHints,
	Sinks: []Sink{
		{Kind: Define, Symbol: "mcp.Tool.Name", Name: "0"},
		{Kind: Server, Symbol: "mcp.Server"},
		{Kind: NewServer, Symbol: "mcp.NewServer"},
		{Kind: Serve, Symbol: "mcp.Server.Run|Connect", Host: "recv"},
		{Kind: Mount, Symbol: "mcp.NewStreamableHTTPHandler|NewSSEHandler", Host: "0.()"},
		{Kind: Add, Symbol: "mcp.AddTool", Host: "0", Name: "1.Name"},
		{Kind: Add, Symbol: "mcp.Server.AddTool", Host: "recv", Name: "0.Name"},
		{Kind: Middleware, Symbol: "mcp.Server.AddReceivingMiddleware", Host: "recv", Tools: "0.[]", Outer: true},
		{Kind: Result, Symbol: "mcp.CallToolResult"},
		{Kind: Failure, Symbol: "mcp.CallToolResult.IsError|SetError"},
		{Kind: Bypass, Symbol: "mcp.AddReceivingCustomMethod|CallCustomMethod", What: "a custom method runs code outside tools/call"},
		{Kind: Client, Symbol: "mcp.ClientSession.CallTool", Name: "1.Name"},
		{Kind: Loopback, Symbol: "mcp.NewInMemoryTransports"},
		{Kind: Remote, Symbol: "mcp.ServerSession.CreateMessageWithTools"},
		{Kind: Remote, Symbol: "mcp.CreateMessageWithToolsParams.Tools"},
		{Kind: Uncovered, Symbol: "mcp.Server.AddResource|AddResourceTemplate", What: resourceHandler},
		{Kind: Uncovered, Symbol: "mcp.Server.AddPrompt", What: promptHandler},
	},
}

const (
	skipsMiddleware = "a task tool skips the middleware that holds the guard"
	skipsAsTask     = "in this version of mcp-go, a call that runs as a task skips the middleware that holds the guard"
	filtersTasks    = "server.MCPServer.passesToolFilters"
)

var asTask = []string{"optional", "required"}

var mcpGo = &Framework{
	Name:   "mcp-go",
	Module: "github.com/mark3labs/mcp-go",
	Guard:  "GuardMCPGoServer",
	Hints:  mcpHints,
	Sinks: []Sink{
		{Kind: Define, Symbol: "mcp.Tool.Name", Name: "0"},
		{Kind: Define, Symbol: "mcp.NewTool", Name: "0", Options: "1.[]", Sets: map[string]int{"Name": 0}},
		{Kind: Define, Symbol: "mcp.NewToolWithRawSchema", Name: "0", Hints: map[Hint]Path{Description: "1"}, Sets: map[string]int{"Name": 0}},
		{Kind: Option, Symbol: "mcp.WithDescription", Hints: map[Hint]Path{Description: "0"}},
		{Kind: Option, Symbol: "mcp.WithReadOnlyHintAnnotation", Hints: map[Hint]Path{ReadOnly: "0"}},
		{Kind: Option, Symbol: "mcp.WithDestructiveHintAnnotation", Hints: map[Hint]Path{Destructive: "0"}},
		{Kind: Option, Symbol: "mcp.WithIdempotentHintAnnotation", Hints: map[Hint]Path{Idempotent: "0"}},
		{Kind: Option, Symbol: "mcp.WithOpenWorldHintAnnotation", Hints: map[Hint]Path{OpenWorld: "0"}},
		{Kind: Option, Symbol: "mcp.WithToolAnnotation", Hints: map[Hint]Path{
			ReadOnly: "0.ReadOnlyHint", Destructive: "0.DestructiveHint", Idempotent: "0.IdempotentHint", OpenWorld: "0.OpenWorldHint",
		}},

		{Kind: Server, Symbol: "server.MCPServer"},
		{Kind: NewServer, Symbol: "server.NewMCPServer"},
		{Kind: Serve, Symbol: "server.ServeStdio", Host: "0"},
		{Kind: Serve, Symbol: "server.MCPServer.HandleMessage", Host: "recv"},
		{Kind: Mount, Symbol: "server.NewStdioServer|NewSSEServer|NewStreamableHTTPServer", Host: "0"},
		{Kind: Serve, Symbol: "server.NewTestServer|NewTestStreamableHTTPServer", Host: "0"},
		{Kind: Mount, Symbol: "server.SSEServer.SSEHandler|MessageHandler", Host: "recv"},
		{Kind: Middleware, Symbol: "server.MCPServer.Use", Host: "recv", Tools: "0.[]"},
		{Kind: Middleware, Symbol: "server.WithToolHandlerMiddleware", Tools: "0"},
		{Kind: Hook, Symbol: "server.Hooks.AddOnRequestInitialization|AddBeforeAny|AddBeforeCallTool|AddAfterCallTool|AddOnSuccess|AddOnError", Tools: "0"},
		{Kind: Hook, Symbol: "server.Hooks.OnRequestInitialization|OnBeforeAny|OnBeforeCallTool|OnAfterCallTool|OnSuccess|OnError", Tools: "0.[]"},
		{Kind: Result, Symbol: "mcp.CallToolResult"},
		{Kind: Failure, Symbol: "mcp.CallToolResult.IsError"},
		{Kind: Failure, Symbol: "mcp.NewToolResultError|NewToolResultErrorf|NewToolResultErrorFromErr"},
		{Kind: Add, Symbol: "server.MCPServer.AddTool", Host: "recv", Name: "0.Name"},
		{Kind: Add, Symbol: "server.MCPServer.AddTools|SetTools", Host: "recv", Name: "0.[].Tool.Name"},
		{Kind: Add, Symbol: "server.MCPServer.AddSessionTool", Host: "recv", Name: "1.Name"},
		{Kind: Add, Symbol: "server.MCPServer.AddSessionTools", Host: "recv", Name: "1.[].Tool.Name"},
		{Kind: Add, Symbol: "server.SessionWithTools.SetSessionTools", Name: "0.keys"},
		{Kind: Add, Symbol: "server.ServerTool.Handler"},
		{Kind: Add, Symbol: "mcp.NewTypedToolHandler|NewStructuredToolHandler"},
		{Kind: Register, Symbol: "mcptest.NewServer", Tools: "1", Name: "1.[].Tool.Name"},
		{Kind: Register, Symbol: "mcptest.Server.AddTool", Tools: "1", Name: "0.Name"},
		{Kind: Register, Symbol: "mcptest.Server.AddTools", Tools: "0", Name: "0.[].Tool.Name"},
		{Kind: Bypass, Symbol: "server.MCPServer.AddTaskTool", Name: "0.Name", What: skipsMiddleware},
		{Kind: Bypass, Symbol: "server.MCPServer.AddTaskTools", Name: "0.[].Tool.Name", What: skipsMiddleware},
		{Kind: Bypass, Symbol: "server.ServerTaskTool.Handler", What: skipsMiddleware},
		{Kind: Bypass, Symbol: "mcp.WithTaskSupport", If: "0", Prefixes: asTask, FixedBy: filtersTasks, What: skipsAsTask},
		{Kind: Bypass, Symbol: "mcp.ToolExecution.TaskSupport", If: "0", Prefixes: asTask, FixedBy: filtersTasks, What: skipsAsTask},
		{Kind: Lookup, Symbol: "server.MCPServer.GetTool|ListTools"},

		{Kind: Client, Symbol: "client.Client.CallTool", Name: "1.Params.Name"},
		{Kind: Client, Symbol: "client.MCPClient.CallTool", Name: "1.Params.Name"},
		{Kind: Client, Symbol: "client/transport.Interface.SendRequest", If: "1.Method", Prefixes: []string{"tools/call"}},
		{Kind: Loopback, Symbol: "client.NewInProcessClient|NewInProcessClientWithSamplingHandler"},
		{Kind: Loopback, Symbol: "client/transport.NewInProcessTransport|NewInProcessTransportWithOptions"},
		{Kind: Uncovered, What: resourceHandler, Symbol: "server.MCPServer.AddResource|AddResources|SetResources|" +
			"AddResourceTemplate|AddResourceTemplates|SetResourceTemplates|" +
			"AddSessionResource|AddSessionResources|AddSessionResourceTemplate|AddSessionResourceTemplates"},
		{Kind: Uncovered, Symbol: "server.MCPServer.AddPrompt|AddPrompts|SetPrompts", What: promptHandler},
	},
}
