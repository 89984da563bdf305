package sinks

import (
	"path"
	"slices"
	"strings"
)

// An SDK is a model or agent library that has tools and no adapter.
type SDK struct {
	Module string // without a major version
	// Tools are the types and functions that define a tool, as package.Name
	// with the package relative to the module. The name may hold *, and a package
	// that ends in /... stands for those below it.
	Tools []string
}

// Unadapted lists the SDKs whose tools are an unknown-framework finding. An SDK
// leaves it when it gets a table in [Frameworks].
var Unadapted = []*SDK{
	{"google.golang.org/adk", []string{"tool.Tool", "tool.Toolset", "tool.Context", "tool/....*"}},
	{"github.com/microsoft/agent-framework-go", []string{"tool.*Tool", "tool/....*", "agent.WithTool"}},
	{"trpc.group/trpc-go/trpc-agent-go", []string{
		"tool.*Tool", "tool.ToolSet", "tool.Declaration", "tool/....*", "agent/llmagent.WithTools", "agent/llmagent.WithToolSets",
	}},
	{"goa.design/goa-ai", []string{
		"dsl.Tool", "dsl.*Toolset", "dsl.MCP", "runtime/agent/tools.ToolSpec", "runtime/agent/model.ToolDefinition", "runtime/agent/runtime.*Toolset*",
	}},
	{"github.com/nlpodyssey/openai-agents-go", []string{"agents.*Tool"}},
	{"github.com/metoro-io/mcp-golang", []string{".RegisterTool"}},
	{"github.com/ThinkInAIXYZ/go-mcp", []string{"protocol.NewTool*", "server.RegisterTool"}},

	{"github.com/google/generative-ai-go", []string{"genai.Tool", "genai.FunctionDeclaration"}},
	{"github.com/Azure/azure-sdk-for-go/sdk/ai/azopenai", []string{".ChatCompletionsFunctionToolDefinition*", ".FunctionDefinition"}},
	{"github.com/liushuangls/go-anthropic", []string{".ToolDefinition"}},
	{"github.com/cohere-ai/cohere-go", []string{".Tool", ".ToolV2"}},
	{"github.com/cohesion-org/deepseek-go", []string{".Tool", ".Function"}},
}

// UnadaptedOf returns the SDK that a package belongs to, and the package's path
// within it.
func UnadaptedOf(importPath string) (*SDK, string) {
	for _, sdk := range Unadapted {
		if rel, ok := within(importPath, sdk.Module); ok {
			return sdk, rel
		}
	}
	return nil, ""
}

// DefinesTool reports whether a name in one of the SDK's packages is among its Tools.
func (sdk *SDK) DefinesTool(pkg, name string) bool {
	return slices.ContainsFunc(sdk.Tools, func(symbol string) bool {
		dot := strings.LastIndex(symbol, ".")
		inPackage := symbol[:dot] == pkg
		named, _ := path.Match(symbol[dot+1:], name)
		if parent, below := strings.CutSuffix(symbol[:dot], "/..."); below {
			inPackage = strings.HasPrefix(pkg, parent+"/")
		}
		return inPackage && named
	})
}
