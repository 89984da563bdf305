package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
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
	switchOff(s, tools)
}

// switchOff prints what a client over stdio reads once a tool is disabled.
func switchOff(s *server.MCPServer, tools *Tools) {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go server.NewStdioServer(s).Listen(context.Background(), serverIn, serverOut)
	time.AfterFunc(time.Minute, func() { log.Fatal("the client was not told") })
	replies := bufio.NewScanner(clientIn)
	fmt.Fprintln(clientOut, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","clientInfo":{"name":"c","version":"1"},"capabilities":{}}}`)
	replies.Scan()
	fmt.Fprintln(clientOut, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	if err := guard.RegistryOf(tools).Disable(context.Background(), guard.Switch{Kind: guard.SwitchTool, Name: "own", By: "bob"}); err != nil {
		log.Fatal(err)
	}
	replies.Scan()
	fmt.Println(replies.Text())
	fmt.Fprintln(clientOut, `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	replies.Scan()
	fmt.Println("listed:", strings.Count(replies.Text(), `"name"`))
}
