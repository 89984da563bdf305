package sinks

var openAI = &Framework{
	Name:   "openai",
	Guard:  "GuardOpenAIHandlers",
	Module: "github.com/openai/openai-go",
	Sinks: []Sink{
		{Kind: Define, Symbol: "shared.FunctionDefinitionParam.Name", Name: "0"},
		{Kind: Define, Symbol: ".ChatCompletionNewParamsFunction.Name", Name: "0"},
		{Kind: Define, Symbol: ".ChatCompletionCustomToolCustomParam.Name", Name: "0"},
		{Kind: Define, Symbol: ".AgentToolParamFunction.Name", Name: "0"},
		{Kind: Define, Symbol: "responses.FunctionToolParam.Name", Name: "0"},
		{Kind: Define, Symbol: "responses.CustomToolParam.Name", Name: "0"},
		{Kind: Define, Symbol: "realtime.RealtimeFunctionToolParam.Name", Name: "0.Value"},

		{Kind: Register, Symbol: ".AgentSessionStreamParams.ToolHandlers", Tools: "0", Name: "0.keys"},
		{Kind: Register, Symbol: ".BetaAgentSessionNewParams.ToolHandlers", Tools: "0", Name: "0.keys"},
		{Kind: Dispatch, Symbol: ".BetaAgentSessionService.Stream", Tools: "2", Holder: true},
		{Kind: Dispatch, Symbol: ".BetaAgentSessionService.NewStreaming", Tools: "1", Holder: true},

		{Kind: Construct, Fix: FromRegistry, Symbol: ".ChatCompletionFunctionTool|ChatCompletionCustomTool", Name: "0.Name", Tools: "0"},
		{Kind: Construct, Fix: FromRegistry, Symbol: "responses.ToolParamOfFunction|ToolParamOfCustom", Name: "0"},
		{Kind: Construct, Fix: FromRegistry, Symbol: "responses.ToolParamOfNamespace", Tools: "2"},
		{Kind: Declare, Symbol: ".ChatCompletionNewParams.Tools|Functions", Tools: "0"},
		{Kind: Declare, Symbol: ".BetaResponseNewParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".BetaAgentNewParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".BetaAgentUpdateParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".BetaAgentSessionNewParamsAgent.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".BetaAssistantNewParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".BetaAssistantUpdateParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".BetaThreadRunNewParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".BetaThreadNewAndRunParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: "responses.ResponseNewParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: "responses.ToolUnionParam.OfLocalShell|OfShell|OfApplyPatch|OfComputer|OfComputerUsePreview", Tools: "0"},
		{Kind: Declare, Symbol: "realtime.RealtimeSessionCreateRequestParam.Tools", Tools: "0"},
		{Kind: Declare, Symbol: "realtime.RealtimeResponseCreateParams.Tools", Tools: "0"},

		{Kind: Remote, Symbol: "responses.ToolUnionParam.OfMcp|OfWebSearch|OfWebSearchPreview|OfFileSearch|" +
			"OfCodeInterpreter|OfImageGeneration|OfToolSearch|OfProgrammaticToolCalling"},
		{Kind: Remote, Symbol: "responses.ToolParamOfMcp|ToolParamOfWebSearch|ToolParamOfWebSearchPreview|" +
			"ToolParamOfFileSearch|ToolParamOfCodeInterpreter"},
		{Kind: Remote, Symbol: ".AgentToolParamUnion.OfParamMcp|OfParamWebSearch|OfParamProgrammaticToolCalling"},

		{Kind: Uncovered, Symbol: ".ToolMessage", What: ownLoop},
		{Kind: Uncovered, Symbol: ".BetaAgentSessionEventService.New", What: ownLoop},
		{Kind: Uncovered, Symbol: ".BetaThreadRunService.SubmitToolOutputs|SubmitToolOutputsStreaming", What: ownLoop},
		{Kind: Uncovered, Symbol: "responses.ResponseInputItemParamOfFunctionCallOutput|ResponseInputItemParamOfMcpApprovalResponse", What: ownLoop},
	},
}

var anthropic = &Framework{
	Name:   "anthropic",
	Guard:  "GuardAnthropicTools",
	Module: "github.com/anthropics/anthropic-sdk-go",
	Sinks: []Sink{
		{Kind: Define, Symbol: ".ToolParam.Name", Name: "0"},
		{Kind: Define, Symbol: ".BetaToolParam.Name", Name: "0"},
		{Kind: Define, Symbol: ".ToolUnionParamOfTool|BetaToolUnionParamOfTool", Name: "1"},
		{Kind: Implement, Symbol: ".BetaTool", Runs: "Execute", Name: "Name"},
		{Kind: Construct, Symbol: "toolrunner.NewBetaTool|NewBetaToolFromBytes", Name: "0", Hints: describedBy("1"), Tools: "3"},
		{Kind: Construct, Symbol: "toolrunner.NewBetaToolFromJSONSchema", Name: "0", Hints: describedBy("1"), Tools: "2"},

		{Kind: Register, Symbol: ".BetaMessageService.NewToolRunner|NewToolRunnerStreaming", Tools: "0"},
		{Kind: Register, Symbol: ".BetaMessageThread.NewToolRunner|NewToolRunnerStreaming", Tools: "0"},
		{Kind: Register, Symbol: ".BetaToolRunner.AddTools", Tools: "0"}, // promoted, and shared with the streaming runner
		{Kind: Register, Symbol: ".BetaSessionEventService.NewToolRunner", Tools: "2", Holder: true},
		{Kind: Register, Symbol: ".SessionToolRunnerOptions.Tools", Tools: "0"},
		{Kind: Register, Symbol: "lib/environments.EnvironmentWorkerOptions.Tools", Tools: "0"},
		{Kind: Register, Symbol: "lib/environments.EnvironmentWorkerOptions.ToolsFunc", Tools: "0.()"},

		{Kind: Builtin, Symbol: "lib/environments.NewEnvironmentWorker", Unless: []Path{"1.Tools", "1.ToolsFunc"}},
		{Kind: Builtin, Symbol: "tools/agenttoolset.BetaAgentToolset20260401|BetaBashTool|BetaReadTool|" +
			"BetaWriteTool|BetaEditTool|BetaGlobTool|BetaGrepTool"},
		{Kind: Builtin, Symbol: "mcp.NewBetaTool|NewBetaTools"},
		{Kind: Dispatch, Symbol: ".BetaTool.Execute", Tools: "recv"},
		{Kind: Declare, Symbol: ".MessageNewParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".BetaMessageNewParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".BetaToolRunner.AddToolParams", Tools: "0"},
		{Kind: Remote, Symbol: ".BetaMessageNewParams.MCPServers"},
		{Kind: Remote, Symbol: ".BetaToolUnionParam.OfMCPToolset"},
		{Kind: Uncovered, Symbol: ".NewToolResultBlock|NewBetaToolResultTextBlockParam", What: ownLoop},
	},
}
