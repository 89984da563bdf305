// Coder serves the tools of a coding agent over MCP on stdio.
//
//	go run . WORKSPACE
package main

//go:generate go tool guardgen generate

import (
	"context"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/confine"
	"github.com/guardgen/guardgen/runtime/guard"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: coder WORKSPACE")
	}
	user := guard.WithRunInfo(guard.RunInfo{Principal: "local"})
	tools, err := newTools(os.Args[1], user, guard.WithApprover(approval.Elicitation()))
	if err != nil {
		log.Fatal(err)
	}
	server := NewMCPServer(tools, &mcp.Implementation{Name: "coder", Version: "1"}, nil)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

// offLimits goes to both the guard and the bodies, so that they refuse the same files.
var offLimits = []string{"**/.env", "**/.env.*", "**/.git", "**/*.pem", "**/*.key", "**/.netrc", "**/.npmrc", "**/guardgen*.yaml"}

func newTools(dir string, opts ...guard.Option) (*Tools, error) {
	w := &workspace{
		dir:   dir,
		files: confine.Dirs{Within: []string{dir}, Except: offLimits},
		web:   confine.Client([]string{"*"}),
	}
	return New(w, append(opts, WithWorkspace(dir), WithOffLimits(offLimits))...)
}
