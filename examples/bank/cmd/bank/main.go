// Bank serves the example's tools over MCP: on stdio, or with -http on streamable HTTP.
package main

import (
	"context"
	"crypto/subtle"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/examples/bank"
	"github.com/guardgen/guardgen/runtime/guard"
)

var teller = guard.RunInfo{Principal: "teller-1", Roles: []string{"teller"}}

func main() {
	addr := flag.String("http", "", "serve HTTP on this address, for clients that send the bearer token in $BANK_TOKEN")
	statements := flag.String("statements", "statements", "the folder for statements")
	flag.Parse()
	if err := serve(*addr, *statements); err != nil {
		log.Fatal(err)
	}
}

func serve(addr, statements string) error {
	tools, err := bank.New(bank.NewAccount(8000, "2468", statements),
		bank.WithStatements(statements),
		bank.WithBlocked([]string{"RU0204452560040702810412345678901"}),
		guard.WithRunInfo(teller),
		guard.WithRunResolver(resolve),
	)
	if err != nil {
		return err
	}
	defer tools.Close()
	server := bank.NewMCPServer(tools, &mcp.Implementation{Name: "bank", Version: "1"}, nil)
	if addr == "" {
		return server.Run(context.Background(), &mcp.StdioTransport{})
	}

	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	log.Printf("listening on http://%s", listener.Addr())
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	return (&http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
}

// resolve makes each MCP session of the teller's a run. Reconnecting starts a
// new one, which is why the daily budget is per principal.
func resolve(_ context.Context, header http.Header) (guard.RunInfo, string, error) {
	token := os.Getenv("BANK_TOKEN")
	if token == "" || subtle.ConstantTimeCompare([]byte(header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
		return guard.RunInfo{}, "", errors.New("wrong token")
	}
	return teller, header.Get("Mcp-Session-Id"), nil
}
