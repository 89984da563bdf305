package sinks

import (
	"strings"
	"testing"
)

// The names are those of each SDK's public source.
func TestUnadaptedToolsAreKnown(t *testing.T) {
	for symbol, want := range map[string]bool{
		"github.com/microsoft/agent-framework-go/tool/functool.New":      true,
		"github.com/microsoft/agent-framework-go/tool.Tool":              true,
		"github.com/microsoft/agent-framework-go/agent.WithTool":         true,
		"github.com/microsoft/agent-framework-go/agent.Option":           false,
		"trpc.group/trpc-go/trpc-agent-go/tool/function.NewFunctionTool": true,
		"trpc.group/trpc-go/trpc-agent-go/tool.CallableTool":             true,
		"trpc.group/trpc-go/trpc-agent-go/agent/llmagent.WithTools":      true,
		"trpc.group/trpc-go/trpc-agent-go/agent/llmagent.Option":         false,
		"goa.design/goa-ai/dsl.Tool":                                     true,
		"goa.design/goa-ai/dsl.Toolset":                                  true,
		"goa.design/goa-ai/runtime/agent/tools.ToolSpec":                 true,
		"goa.design/goa-ai/runtime/agent/model.ToolDefinition":           true,
	} {
		dot := strings.LastIndex(symbol, ".")
		sdk, pkg := UnadaptedOf(symbol[:dot])
		if sdk == nil || sdk.DefinesTool(pkg, symbol[dot+1:]) != want {
			t.Errorf("%s: want a known SDK, and that it defines a tool: %t", symbol, want)
		}
	}
}
