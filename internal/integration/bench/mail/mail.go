// Package mail is a registry with order, budgets and data flow, for long runs.
package mail

import "context"

// Empty implements Handlers with bodies that do next to nothing.
type Empty struct{}

// Open implements Handlers.
func (Empty) Open(_ context.Context, args OpenArgs) (string, error) { return args.From, nil }

// Reply implements Handlers.
func (Empty) Reply(context.Context, ReplyArgs) (string, error) { return "", nil }
