package guard_test

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/fixture/mail"
	"github.com/guardgen/guardgen/runtime/internal/fixture/shop"
)

// A world is the handlers, the workbench and the clock of every fixture.
type world struct {
	ran   atomic.Int64
	now   atomic.Int64
	check func() error
}

type bodyKey struct{}

// doing makes f the body of the calls under ctx.
func doing(ctx context.Context, f func(context.Context) (string, error)) context.Context {
	return context.WithValue(ctx, bodyKey{}, f)
}

func returning(ctx context.Context, result string) context.Context {
	return doing(ctx, func(context.Context) (string, error) { return result, nil })
}

func failing(ctx context.Context, message string) context.Context {
	return doing(ctx, func(context.Context) (string, error) { return "", errors.New(message) })
}

func (w *world) body(ctx context.Context) (string, error) {
	w.ran.Add(1)
	if f, ok := ctx.Value(bodyKey{}).(func(context.Context) (string, error)); ok {
		return f(ctx)
	}
	return "done", nil
}

func (w *world) Buy(ctx context.Context, _ shop.BuyArgs) (string, error)     { return w.body(ctx) }
func (w *world) Lock(ctx context.Context, _ shop.LockArgs) (string, error)   { return w.body(ctx) }
func (w *world) Tip(ctx context.Context, _ shop.TipArgs) (string, error)     { return w.body(ctx) }
func (w *world) Take(ctx context.Context, _ shop.TakeArgs) (string, error)   { return w.body(ctx) }
func (w *world) Ping(ctx context.Context, _ shop.PingArgs) (string, error)   { return w.body(ctx) }
func (w *world) Once(ctx context.Context, _ shop.OnceArgs) (string, error)   { return w.body(ctx) }
func (w *world) Slow(ctx context.Context, _ shop.SlowArgs) (string, error)   { return w.body(ctx) }
func (w *world) Wipe(ctx context.Context, _ shop.WipeArgs) (string, error)   { return w.body(ctx) }
func (w *world) Open(ctx context.Context, _ mail.OpenArgs) (string, error)   { return w.body(ctx) }
func (w *world) Reply(ctx context.Context, _ mail.ReplyArgs) (string, error) { return w.body(ctx) }

// Share writes to its arguments, before its body and after it.
func (w *world) Share(ctx context.Context, args mail.ShareArgs) (string, error) {
	args.Parts["a"] *= 100
	defer clear(args.Parts)
	return w.body(ctx)
}

func (w *world) Sane(context.Context, shop.WipeArgs) error {
	if w.check == nil {
		return nil
	}
	return w.check()
}

func (w *world) List(context.Context) ([]guard.ToolInfo, error) {
	return []guard.ToolInfo{{Name: "look"}, {Name: "undeclared"}}, nil
}

func (w *world) Call(ctx context.Context, _ string, _ []byte) (guard.Result, error) {
	text, err := w.body(ctx)
	if err != nil {
		return guard.ErrorResult(err), nil
	}
	return guard.Result{Content: guard.ToolInfo{}.ResultOf(text)}, nil
}

func (w *world) clock() time.Time     { return time.Unix(1_700_000_000, w.now.Load()) }
func (w *world) pass(d time.Duration) { w.now.Add(int64(d)) }

func (w *world) options(more []guard.Option) []guard.Option {
	return append([]guard.Option{guard.WithWorkbench(w), guard.WithClock(w.clock), guard.WithLogger(slog.New(slog.DiscardHandler))}, more...)
}

func newShop(t testing.TB, opts ...guard.Option) (*shop.Tools, *world) {
	w := new(world)
	return must(shop.New(w, w.options(opts)...))(t), w
}

func newMail(t testing.TB, opts ...guard.Option) (*mail.Tools, *world) {
	w := new(world)
	return must(mail.New(w, w.options(opts)...))(t), w
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

var (
	ann   = guard.RunInfo{Principal: "ann", Roles: []string{"admin"}}
	agree = guard.WithApprover(guard.ApproverFunc(func(context.Context, guard.Request) (guard.Answer, error) {
		return guard.Answer{Approved: true}, nil
	}))
)

// verdict is "ok", "error", or a refusal's code and rule.
func verdict(err error) string {
	var refusal *guard.Refusal
	switch {
	case err == nil:
		return "ok"
	case !errors.As(err, &refusal):
		return "error"
	case refusal.Rule == "":
		return string(refusal.Code)
	}
	return string(refusal.Code) + " " + refusal.Rule
}

func expect(ctx context.Context, t testing.TB, tools guard.Tools, name, args, want string) {
	t.Helper()
	_ = errorOf(ctx, t, tools, name, args, want)
}

// errorOf calls a tool by name, requires a verdict, and returns the error.
func errorOf(ctx context.Context, t testing.TB, tools guard.Tools, name, args, want string) error {
	t.Helper()
	_, err := guard.RegistryOf(tools).Call(ctx, name, []byte(args))
	if got := verdict(err); got != want {
		t.Errorf("%s %s: got %s (%v), want %s", name, args, got, err, want)
	}
	return err
}
