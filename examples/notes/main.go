// Notes serves a folder of notes over MCP on stdio. Its tools are declared in Go.
//
//	go run . FOLDER
package main

import (
	"log"
	"os"

	"github.com/mark3labs/mcp-go/server"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: notes FOLDER")
	}
	s, err := newServer(os.Args[1])
	if err == nil {
		err = server.ServeStdio(s)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func newServer(folder string) (*server.MCPServer, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	tools, err := New(&Store{root}, WithFolder(folder))
	if err != nil {
		return nil, err
	}
	return NewMCPGoServer(tools, "notes", "1"), nil
}
