package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func overStdio(command ...string) *mcp.ClientSession {
	return connect(&mcp.CommandTransport{Command: exec.Command(command[0], command[1:]...)})
}

func ownProcess(role string) []string { return []string{must(os.Executable()), "-serve", role} }

// serve is the upstream, which does nothing, or a bare proxy in front of it.
func serve(role string) {
	handler := func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
	}
	if role == "proxy" {
		upstream := overStdio(ownProcess("upstream")...)
		defer upstream.Close()
		handler = func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return upstream.CallTool(ctx, &mcp.CallToolParams{Name: req.Params.Name, Arguments: req.Params.Arguments})
		}
	}
	_, tools := liveRun()
	server := mcp.NewServer(impl, nil)
	server.AddTool(&mcp.Tool{Name: "send_money", InputSchema: json.RawMessage(schemaOf(tools))}, handler)
	_ = server.Run(context.Background(), new(mcp.StdioTransport)) // it ends when its client does
}

// gatewayCalls times the gateway that init makes, with its policy enforced. Each
// contender is two processes, joined by stdio.
func gatewayCalls() []row {
	s := newScale()
	defer os.RemoveAll(s.dir)
	run(s.dir, s.path("guardgen"), append([]string{"init", "--gateway", "front", "--"}, ownProcess("upstream")...)...)
	manifest := string(must(os.ReadFile(s.path("front/guardgen.yaml"))))
	head, _, _ := strings.Cut(strings.Replace(manifest, "\nmode: observe", "\nmode: enforce", 1), "\ntools:")
	s.write("front/guardgen.yaml", head+"\ntools:\n  send_money: {effect: write, rules: [{ask: args.amount > 1000}]}\n")
	run(s.path("front"), s.path("guardgen"), "generate")
	run(s.path("front"), "go", "build", "-o", "gateway")

	gateway := overStdio(s.path("front/gateway"))
	proxy := overStdio(ownProcess("proxy")...)
	defer gateway.Close()
	defer proxy.Close()
	times := race(contenders{us: paying(gateway), "proxy": paying(proxy)})
	return []row{{measure: "Call through the gateway", against: "a bare go-sdk proxy", ours: times[us], theirs: times["proxy"], must: 1.3}}
}
