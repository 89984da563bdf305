// Package operations tests approvers, the console, the audit log and the stores
// against real databases, a real browser, a real terminal and both MCP libraries.
package operations

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/guard"
)

var large = desk.RefundArgs{Order: "A-1", Amount: 480}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// open returns tools whose runs over HTTP are named by the headers User and Chat.
func open(handlers desk.Handlers, opts ...guard.Option) *desk.Tools {
	return must(desk.New(handlers, append(opts, guard.WithLogger(slog.New(slog.DiscardHandler)),
		guard.WithRunResolver(func(_ context.Context, h http.Header) (guard.RunInfo, string, error) {
			return guard.RunInfo{Principal: h.Get("User")}, h.Get("Chat"), nil
		}))...))
}

func chat(t testing.TB, tools *desk.Tools, user, key string) context.Context {
	return guard.RegistryOf(tools).HTTP(t.Context(), http.Header{"User": {user}, "Chat": {key}})
}

// grant spends from the shared budget, in a run of its own.
func grant(t testing.TB, tools *desk.Tools, credits int64) error {
	ctx, run := tools.Begin(t.Context(), guard.RunInfo{})
	defer run.End()
	_, err := tools.GrantCredit(ctx, desk.GrantCreditArgs{Credits: credits})
	return err
}

// childInput is set in a child process, which runs one test again with it.
var childInput = os.Getenv("OPERATIONS_TEST_CHILD")

func child(t *testing.T, input string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stderr = append(os.Environ(), "OPERATIONS_TEST_CHILD="+input), os.Stderr
	return cmd
}

// eventually tries f until it succeeds.
func eventually(t testing.TB, f func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if err := f(); err == nil {
			return
		} else if time.Since(start) > time.Minute {
			t.Fatal(err)
		}
	}
}
