// Deskserver serves the desk's tools over MCP, as docs/production.md describes.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	_ "modernc.org/sqlite"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/operate"
)

func main() {
	address := flag.String("http", "127.0.0.1:8080", "serve MCP on this address")
	config := operate.Flags(flag.CommandLine)
	flag.Parse()
	if err := run(config, *address); err != nil {
		log.Fatal(err)
	}
}

func run(config *operate.Config, address string) (err error) {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()

	opts, stop, err := config.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()

	tools, err := desk.New(&desk.Desk{}, append(opts, guard.WithRunResolver(resolve))...)
	if err != nil {
		return err
	}
	defer tools.Close()

	return serve(ctx, tools, address)
}

// resolve trusts these headers, so only a proxy that sets them may reach the server.
func resolve(_ context.Context, header http.Header) (guard.RunInfo, string, error) {
	user, chat := header.Get("User"), header.Get("Chat")
	if user == "" || chat == "" {
		return guard.RunInfo{}, "", errors.New("the request names no user or no chat")
	}
	return guard.RunInfo{Principal: user}, chat, nil
}

func serve(ctx context.Context, tools *desk.Tools, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	log.Printf("serving MCP at http://%s/", listener.Addr())
	mcpServer := desk.NewMCPServer(tools, &mcp.Implementation{Name: "desk", Version: "1"}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return mcpServer }, &mcp.StreamableHTTPOptions{Stateless: true})
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close() // some client has kept a stream open
	}
	return nil
}
