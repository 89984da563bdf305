// Package desk is the registry with which the MCP adapters are tested.
package desk

import "context"

// Desk implements Handlers.
type Desk struct{}

// Greet implements Handlers.
func (Desk) Greet(_ context.Context, args GreetArgs) (GreetResult, error) {
	return GreetResult{Text: "Hello, " + args.Name}, nil
}

// Crash implements Handlers.
func (Desk) Crash(context.Context, CrashArgs) (string, error) { panic("on purpose") }
