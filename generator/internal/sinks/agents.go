package sinks

// describedBy is the Hints of a function that takes a description.
func describedBy(arg Path) map[Hint]Path { return map[Hint]Path{Description: arg} }

var eino = &Framework{
	Name:   "eino",
	Guard:  "GuardEinoTools",
	Module: "github.com/cloudwego/eino",
	Hints:  describedBy("Desc"),
	Sinks: []Sink{
		{Kind: Define, Symbol: "schema.ToolInfo.Name", Name: "0"},
		{Kind: Implement, Symbol: "components/tool.InvokableTool|EnhancedInvokableTool", Runs: "InvokableRun", Name: "Info.Name"},
		{Kind: Implement, Symbol: "components/tool.StreamableTool|EnhancedStreamableTool", Runs: "StreamableRun", Name: "Info.Name"},
		{Kind: Construct, Name: "0", Hints: describedBy("1"), Tools: "2", Symbol: "components/tool/utils.InferTool|InferOptionableTool|" +
			"InferStreamTool|InferOptionableStreamTool|InferEnhancedTool|InferOptionableEnhancedTool|" +
			"InferEnhancedStreamTool|InferOptionableEnhancedStreamTool"},
		{Kind: Construct, Symbol: "components/tool/utils.NewTool|NewStreamTool|NewEnhancedTool|NewEnhancedStreamTool", Name: "0.Name", Tools: "1"},
		{Kind: Construct, Tools: "0", Symbol: "components/tool/utils.WrapToolWithErrorHandler|" +
			"WrapInvokableToolWithErrorHandler|WrapStreamableToolWithErrorHandler"},
		{Kind: Construct, Symbol: "adk.NewAgentTool|NewTypedAgentTool"},

		{Kind: Register, Symbol: "compose.ToolsNodeConfig.Tools", Tools: "0"},
		{Kind: Register, Symbol: "compose.WithToolList", Tools: "0"},
		{Kind: Register, Symbol: "compose.NewToolNode|NewAgenticToolsNode", Tools: "1", Holder: true},
		{Kind: Register, Symbol: "flow/agent/react.AgentConfig.ToolsConfig", Tools: "0", Holder: true},
		{Kind: Register, Symbol: "flow/agent/react.WithTools", Tools: "1"},
		{Kind: Register, Symbol: "flow/agent/react.WithToolList", Tools: "0"},
		{Kind: Register, Symbol: "adk.TypedChatModelAgentConfig.ToolsConfig", Tools: "0", Holder: true},
		{Kind: Register, Symbol: "adk.TypedChatModelAgentConfig.Exit", Tools: "0"},
		{Kind: Register, Symbol: "adk.AgentMiddleware.AdditionalTools", Tools: "0"},
		{Kind: Register, Symbol: "adk.ChatModelAgentContext.Tools", Tools: "0"},
		{Kind: Register, Symbol: "adk/middlewares/dynamictool/toolsearch.Config.DynamicTools", Tools: "0"},
		{Kind: Register, Symbol: "adk/middlewares/filesystem.ToolConfig.CustomTool", Tools: "0"},
		{Kind: Register, Symbol: "adk/prebuilt/deep.TypedConfig.ToolsConfig", Tools: "0", Holder: true},
		{Kind: Register, Symbol: "adk/prebuilt/planexecute.ExecutorConfig.ToolsConfig", Tools: "0", Holder: true},

		{Kind: Builtin, Symbol: "adk/middlewares/filesystem.New|NewTyped|NewMiddleware"},
		{Kind: Builtin, Symbol: "adk/middlewares/skill.New|NewMiddleware|NewTyped"},
		{Kind: Builtin, Symbol: "adk/middlewares/plantask.New|NewTyped"},
		{Kind: Builtin, Symbol: "adk/middlewares/dynamictool/toolsearch.New|NewTyped"},
		{Kind: Builtin, Symbol: "adk/prebuilt/deep.New|NewTyped"},
		{Kind: Builtin, Symbol: "adk/prebuilt/deep.TypedConfig.Backend|Shell|StreamingShell"},
		{Kind: Bypass, Symbol: "compose.ToolsNodeConfig.UnknownToolsHandler", What: "it answers any tool name, with no middleware"},

		{Kind: Dispatch, Symbol: "compose.ToolsNode.Invoke|Stream", Tools: "recv", Holder: true},
		{Kind: Dispatch, Symbol: "compose.AgenticToolsNode.Invoke|Stream", Tools: "recv", Holder: true},
		{Kind: Dispatch, Symbol: "components/tool.InvokableTool.InvokableRun", Tools: "recv"},
		{Kind: Dispatch, Symbol: "components/tool.StreamableTool.StreamableRun", Tools: "recv"},
		{Kind: Dispatch, Symbol: "components/tool.EnhancedInvokableTool.InvokableRun", Tools: "recv"},
		{Kind: Dispatch, Symbol: "components/tool.EnhancedStreamableTool.StreamableRun", Tools: "recv"},
		{Kind: Declare, Symbol: "components/model.WithTools|WithDeferredTools|WithToolSearchTool", Tools: "0"},
		{Kind: Declare, Symbol: "components/model.ToolCallingChatModel.WithTools", Tools: "0"},
		{Kind: Declare, Symbol: "components/model.ChatModel.BindTools", Tools: "0"},
		{Kind: Asked, Symbol: "schema.FunctionCall.Name"},
		{Kind: Arguments, Symbol: "schema.FunctionCall.Arguments"},

		{Kind: Uncovered, What: handOff, Symbol: "adk.SetSubAgents|AgentWithDeterministicTransferTo|" +
			"NewTransferToAgentAction|NewSequentialAgent|NewParallelAgent|NewLoopAgent"},
		{Kind: Uncovered, Symbol: "adk.TypedChatModelAgent.OnSetSubAgents", What: handOff},
		{Kind: Uncovered, Symbol: "adk/prebuilt/deep.TypedConfig.SubAgents", What: handOff},
		{Kind: Uncovered, Symbol: "adk/prebuilt/supervisor.New", What: handOff},
		{Kind: Uncovered, Symbol: "adk/prebuilt/planexecute.New", What: handOff},
		{Kind: Uncovered, Symbol: "adk/middlewares/skill.TypedConfig.AgentHub", What: handOff},
		{Kind: Uncovered, Symbol: "flow/agent/multiagent/host.NewMultiAgent", What: handOff},
		{Kind: Uncovered, Symbol: "compose.ToolsNodeConfig.ToolArgumentsHandler|ToolAliases", What: rewrite},
		{Kind: Uncovered, Symbol: "compose.WithToolAliases", What: rewrite},
		{Kind: Uncovered, Symbol: "components/tool/utils.WithUnmarshalArguments", What: rewrite},
	},
}

var langChain = &Framework{
	Name:   "langchaingo",
	Guard:  "GuardLangChainTools",
	Module: "github.com/tmc/langchaingo",
	Hints:  describedBy("Description"),
	Sinks: []Sink{
		{Kind: Define, Symbol: "llms.FunctionDefinition.Name", Name: "0"},
		{Kind: Implement, Symbol: "tools.Tool", Runs: "Call", Name: "Name"},
		{Kind: Register, Symbol: "agents.NewOneShotAgent|NewConversationalAgent|NewOpenAIFunctionsAgent|Initialize", Tools: "1", Wraps: true},
		{Kind: Register, Symbol: "agents.OneShotZeroAgent.Tools", Tools: "0"},
		{Kind: Register, Symbol: "agents.ConversationalAgent.Tools", Tools: "0"},
		{Kind: Register, Symbol: "agents.OpenAIFunctionsAgent.Tools", Tools: "0"},
		{Kind: Register, Symbol: "agents.Agent.GetTools", Tools: "0", Implemented: true},
		{Kind: Register, Symbol: "agents.NewExecutor", Tools: "0", Holder: true, Wraps: true},
		{Kind: Register, Symbol: "agents.Executor.Agent", Tools: "0", Holder: true},
		{Kind: Dispatch, Symbol: "agents.Executor.Call", Tools: "recv", Holder: true},
		{Kind: Dispatch, Symbol: "tools.Tool.Call", Tools: "recv"},
		{Kind: Declare, Symbol: "llms.WithTools|WithFunctions", Tools: "0"},
		{Kind: Declare, Symbol: "llms.CallOptions.Tools|Functions", Tools: "0"},
		{Kind: Asked, Symbol: "llms.FunctionCall.Name"},
		{Kind: Arguments, Symbol: "llms.FunctionCall.Arguments"},
		{Kind: Bypass, Symbol: "chains.NewSQLDatabaseChain|NewAPIChain|NewLLMMathChain", What: "the chain acts on the model's output without any tool"},
	},
}

const (
	rawAction  = "an action of the tool type is callable by name"
	defineLess = "a defined tool wins over a guarded copy, so make it with ai.NewTool and pass that to the generated GuardGenkitTools"
)

var genkit = &Framework{
	Name:   "genkit",
	Guard:  "GuardGenkitTools",
	Module: "github.com/firebase/genkit/go",
	Sinks: []Sink{
		{Kind: Register, Fix: defineLess, Symbol: "genkit.DefineTool|DefineMultipartTool", Name: "1", Hints: describedBy("2"), Tools: "3"},
		{Kind: Register, Fix: defineLess, Symbol: "genkit.DefineToolWithInputSchema", Name: "1", Hints: describedBy("2"), Tools: "4"},
		{Kind: Register, Fix: defineLess, Symbol: "ai.DefineTool|DefineMultipartTool", Name: "1", Hints: describedBy("2"), Tools: "3"},
		{Kind: Register, Fix: defineLess, Symbol: "ai.DefineToolWithInputSchema", Name: "1", Hints: describedBy("2"), Tools: "4"},
		{Kind: Register, Symbol: "genkit.RegisterAction", Tools: "1", Holder: true},
		{Kind: Register, Symbol: "ai.WithTools", Tools: "0"},
		{Kind: Register, Symbol: "ai.ToolDef.Register", Tools: "recv"},
		{Kind: Register, Symbol: "ai.Tool.Register", Tools: "recv"},
		{Kind: Register, Symbol: "ai.GenerateActionOptions.Tools", Tools: "0"},
		{Kind: Register, Symbol: "core/api.Plugin.Init", Tools: "0", Holder: true, Implemented: true},
		{Kind: Register, Symbol: "core/api.DynamicPlugin.ResolveAction", Tools: "0", Holder: true, Implemented: true},
		{Kind: Construct, Symbol: "ai.NewTool|NewMultipartTool", Name: "0", Hints: describedBy("1"), Tools: "2"},
		{Kind: Construct, Symbol: "ai.NewToolWithInputSchema", Name: "0", Hints: describedBy("1"), Tools: "3"},
		{Kind: Bypass, Symbol: "ai.ToolName", What: "it reaches whatever is registered under that name"},
		{Kind: Bypass, Symbol: "core.DefineAction|DefineStreamingAction", Name: "1", If: "2", Prefixes: []string{"tool"}, What: rawAction},
		{Kind: Bypass, Symbol: "core.NewAction|NewStreamingAction", Name: "0", If: "1", Prefixes: []string{"tool"}, What: rawAction},
		{Kind: Bypass, Symbol: "core/api.Registry.RegisterAction", If: "0", Prefixes: []string{"/tool"}, What: rawAction},
		{Kind: Builtin, Symbol: "plugins/mcp.GenkitMCPClient.GetActiveTools"},
		{Kind: Builtin, Symbol: "plugins/mcp.MCPHost.GetActiveTools"},
		{Kind: Dispatch, Symbol: "ai.Tool.RunRaw|RunRawMultipart", Tools: "recv"},
		{Kind: Dispatch, Symbol: "ai.ToolDef.RunRaw|RunRawMultipart", Tools: "recv"},
		{Kind: Asked, Symbol: "ai.ToolRequest.Name"},
		{Kind: Arguments, Symbol: "ai.ToolRequest.Input"},
		{Kind: Uncovered, Symbol: "ai.LookupTool", What: byName},
		{Kind: Uncovered, Symbol: "genkit.LookupTool|ListTools", What: byName},
		{Kind: Uncovered, Symbol: "plugins/mcp.NewMCPServer", What: byName},
		{Kind: Uncovered, Symbol: "ai.WithToolRestarts|WithToolResponses|WithNewInput", What: rewrite},
		{Kind: Uncovered, Symbol: "ai.WithReturnToolRequests", What: ownLoop},
	},
}

const byName = "access to every registered tool, each of which is checked where it is defined"

var fantasy = &Framework{
	Name:   "fantasy",
	Guard:  "GuardFantasyTools",
	Module: "charm.land/fantasy",
	Hints:  describedBy("Description"),
	Sinks: []Sink{
		{Kind: Define, Symbol: ".ToolInfo.Name", Name: "0"},
		{Kind: Define, Symbol: ".FunctionTool.Name", Name: "0"},
		{Kind: Implement, Symbol: ".AgentTool", Runs: "Run", Name: "Info.Name"},
		{Kind: Construct, Symbol: ".NewAgentTool|NewParallelAgentTool", Name: "0", Hints: describedBy("1"), Tools: "2"},
		{Kind: Construct, Symbol: ".NewExecutableProviderTool", Name: "0.Name", Tools: "1"},
		{Kind: Construct, Symbol: "providers/anthropic.NewComputerUseTool", Tools: "1"},
		{Kind: Register, Symbol: ".WithTools|WithProviderDefinedTools", Tools: "0"},
		{Kind: Register, Symbol: ".PrepareStepResult.Tools", Tools: "0"},
		{Kind: Dispatch, Symbol: ".AgentTool.Run", Tools: "recv"},
		{Kind: Dispatch, Symbol: ".ExecutableProviderTool.Run", Tools: "recv"},
		{Kind: Declare, Symbol: ".Call.Tools", Tools: "0"},
		{Kind: Asked, Symbol: ".ToolCallContent.ToolName"},
		{Kind: Arguments, Symbol: ".ToolCallContent.Input"},
		{Kind: Remote, Symbol: ".ProviderDefinedTool"},
		{Kind: Remote, Symbol: "providers/anthropic.WebSearchTool"},
		{Kind: Remote, Symbol: "providers/openai.WebSearchTool"},
		{Kind: Uncovered, Symbol: ".WithRepairToolCall", What: rewrite},
		{Kind: Uncovered, Symbol: ".AgentCall.RepairToolCall", What: rewrite},
		{Kind: Uncovered, Symbol: ".AgentStreamCall.RepairToolCall", What: rewrite},
	},
}
