package sinks

// These SDKs have no dispatcher, and so no Guard function: a program takes both
// its tools and their results from the adapter.

var genAI = &Framework{
	Name:   "genai",
	Module: "google.golang.org/genai",
	Sinks: []Sink{
		{Kind: Define, Symbol: ".FunctionDeclaration.Name", Name: "0"},
		{Kind: Define, Symbol: "interactions/models/interactions.Function.Name", Name: "0.*"},

		{Kind: Declare, Symbol: ".GenerateContentConfig.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".CreateCachedContentConfig.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".LiveConnectConfig.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".LiveClientSetup.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".LiveClientContextUpdateTools.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".Tool.FunctionDeclarations|ComputerUse", Tools: "0"},
		{Kind: Declare, Symbol: "interactions/models/interactions.CreateModelInteraction.Tools", Tools: "0"},
		{Kind: Declare, Symbol: "interactions/models/interactions.CreateAgentInteraction.Tools", Tools: "0"},
		{Kind: Declare, Symbol: "interactions/models/agents.Agent.Tools", Tools: "0"},
		{Kind: Declare, Symbol: "interactions/models/agents.AgentUpdate.Tools", Tools: "0"},
		{Kind: Declare, Symbol: "interactions/models/agents.AgentTemplateCreateParams.Tools", Tools: "0"},
		{Kind: Declare, Symbol: "interactions/models/agents.AgentTemplateUpdate.Tools", Tools: "0"},

		{Kind: Remote, Symbol: ".Tool.Retrieval|FileSearch|GoogleSearch|GoogleSearchRetrieval|GoogleMaps|CodeExecution|" +
			"EnterpriseWebSearch|ParallelAISearch|ExaAISearch|URLContext|MCPServers"},

		{Kind: Asked, Symbol: ".FunctionCall.Name"},
		{Kind: Arguments, Symbol: ".FunctionCall.Args"},
		{Kind: Asked, Symbol: "interactions/models/interactions.FunctionCallStep.Name"},
		{Kind: Arguments, Symbol: "interactions/models/interactions.FunctionCallStep.Arguments"},
		{Kind: Uncovered, Symbol: ".NewPartFromFunctionResponse|NewPartFromFunctionResponseWithParts|NewContentFromFunctionResponse", What: ownLoop},
		{Kind: Uncovered, Symbol: ".FunctionResponse.Response", What: ownLoop},
	},
}

var goOpenAI = &Framework{
	Name:   "go-openai",
	Module: "github.com/sashabaranov/go-openai",
	Sinks: []Sink{
		{Kind: Define, Symbol: ".FunctionDefinition.Name", Name: "0"},

		{Kind: Declare, Symbol: ".ChatCompletionRequest.Tools|Functions", Tools: "0"},
		{Kind: Declare, Symbol: ".CreateResponseRequest.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".AssistantRequest.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".RunRequest.Tools", Tools: "0"},

		{Kind: Asked, Symbol: ".FunctionCall.Name"},
		{Kind: Arguments, Symbol: ".FunctionCall.Arguments"},
		{Kind: Asked, Symbol: ".ResponseOutputItem.Name"},
		{Kind: Arguments, Symbol: ".ResponseOutputItem.Arguments"},
		{Kind: Uncovered, Symbol: ".ChatCompletionMessage.ToolCallID", What: ownLoop},
		{Kind: Uncovered, Symbol: ".ResponseFunctionCallOutput.Output", What: ownLoop},
		{Kind: Uncovered, Symbol: ".Client.SubmitToolOutputs", What: ownLoop},
	},
}

var bedrock = &Framework{
	Name:   "bedrock",
	Module: "github.com/aws/aws-sdk-go-v2/service/bedrockruntime",
	Sinks: []Sink{
		{Kind: Define, Symbol: "types.ToolSpecification.Name", Name: "0.*"},

		{Kind: Declare, Symbol: "types.ToolConfiguration.Tools", Tools: "0"},
		{Kind: Declare, Symbol: ".ConverseInput.ToolConfig", Tools: "0", Holder: true},
		{Kind: Declare, Symbol: ".ConverseStreamInput.ToolConfig", Tools: "0", Holder: true},
		{Kind: Remote, Symbol: "types.ToolMemberSystemTool"},

		{Kind: Asked, Symbol: "types.ToolUseBlock.Name"},
		{Kind: Arguments, Symbol: "types.ToolUseBlock.Input"},
		{Kind: Asked, Symbol: "types.ToolUseBlockStart.Name"},
		{Kind: Arguments, Symbol: "types.ToolUseBlockDelta.Input"},
		{Kind: Uncovered, Symbol: "types.ToolResultBlock.ToolUseId", What: ownLoop},
	},
}

var ollama = &Framework{
	Name:   "ollama",
	Module: "github.com/ollama/ollama",
	Sinks: []Sink{
		{Kind: Define, Symbol: "api.ToolFunction.Name", Name: "0"},
		{Kind: Declare, Symbol: "api.ChatRequest.Tools", Tools: "0"},

		{Kind: Asked, Symbol: "api.ToolCallFunction.Name"},
		{Kind: Arguments, Symbol: "api.ToolCallFunction.Arguments"},
		{Kind: Uncovered, Symbol: "api.Message.ToolName|ToolCallID", What: ownLoop},
	},
}
