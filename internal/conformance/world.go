// Package conformance is the one suite that every adapter passes. A module under
// examples generates a registry from the tools here, and gives [Run] a driver
// for its framework's own loop.
package conformance

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A world records which bodies ran in one scenario.
type world struct {
	mu      sync.Mutex
	effects []string
	elapsed atomic.Int64
}

type worldKey struct{}

func did(ctx context.Context, format string, args ...any) string {
	w := ctx.Value(worldKey{}).(*world)
	effect := fmt.Sprintf(format, args...)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.effects = append(w.effects, effect)
	return effect
}

func (w *world) done() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.effects)
}

func (w *world) now() time.Time { return time.Unix(1e9, w.elapsed.Load()) }

// Payment is the arguments of pay.
type Payment struct {
	To     string `json:"to"`
	Amount int64  `json:"amount"`
	Memo   string `json:"memo,omitempty"`
}

// Pay sends money.
//
//guardgen:tool name=pay effect=write
func Pay(ctx context.Context, p Payment) (string, error) {
	return did(ctx, "paid %d to %s", p.Amount, p.To), nil
}

// Wipe erases the ledger.
//
//guardgen:tool name=wipe effect=destructive
func Wipe(ctx context.Context) (string, error) { return did(ctx, "wiped"), nil }

// Crash panics.
//
//guardgen:tool name=crash effect=read
func Crash(context.Context) (string, error) { panic(panicValue) }

const panicValue = "the value of the panic"

// A Tool is one that exists apart from the registry. A driver turns it into a
// tool of its framework, and guards that.
type Tool struct {
	Name string
	Run  func(ctx context.Context, args string) (string, error)
}

// Echo returns a tool that answers with its name and its arguments.
func Echo(name string) Tool {
	return Tool{name, func(ctx context.Context, args string) (string, error) { return did(ctx, "%s %s", name, args), nil }}
}

// Context returns a context in which this package's tools can run, and a
// function that lists what they did.
func Context(ctx context.Context) (_ context.Context, effects func() []string) {
	w := new(world)
	return context.WithValue(ctx, worldKey{}, w), w.done
}
