// This command is an MCP gateway: it serves the tools of the servers that
// guardgen.yaml names, under that file's policy. Run it with -help for its flags.
package main

//go:generate go tool guardgen generate

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/guardgen/guardgen/runtime/gateway"
	"github.com/guardgen/guardgen/runtime/operate"
)

// snapshot holds each tool as it was reviewed. One that differs is hidden.
//
//go:embed tools.json
var snapshot []byte

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	config := gateway.Flags(flag.CommandLine)
	operations := operate.Flags(flag.CommandLine)
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; the servers' commands belong in guardgen.yaml", flag.Arg(0))
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()

	gw, err := NewGateway(snapshot, *config)
	if err != nil {
		return err
	}
	if done, err := gw.Chore(ctx, os.Stdout); done {
		return err
	}

	options, stop, err := operations.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stop()) }()
	tools, err := New(nil, append(options, gw.Option())...)
	if err != nil {
		return err
	}
	defer tools.Close()
	return ServeGateway(ctx, tools, gw)
}
