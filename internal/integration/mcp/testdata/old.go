package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

type handlers struct{}

func (handlers) Own(context.Context, OwnArgs) (string, error) { return "mine", nil }

func main() {
	s := server.NewMCPServer("old", "1")
	tools, err := New(handlers{})
	if err == nil {
		err = GuardMCPGoServer(tools, s)
	}
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"once", "undeclared"} {
		s.AddTool(mcp.NewTool(name), func(_ context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText(fmt.Sprint("n=", req.GetArguments()["n"].(float64))), nil
		})
	}
	send := func(method, params string) {
		request := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
		json.NewEncoder(os.Stdout).Encode(s.HandleMessage(context.Background(), []byte(request)))
	}
	send("tools/list", `{}`)
	send("tools/call", `{"name":"own"}`)
	send("tools/call", `{"name":"once","arguments":{"n":"5"}}`)
	send("tools/call", `{"name":"once","arguments":{"n":5}}`)
	send("tools/call", `{"name":"undeclared"}`)
}
