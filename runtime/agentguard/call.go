package agentguard

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Form converts between the guard's results and a framework's, R.
type Form[R any] struct {
	// Read returns the text that policy reads of an existing tool's result.
	Read func(R) (text string, isError bool)
	// Write returns what a tool returns to give the model a result, or to end
	// the loop if [Halt] says so.
	Write func(guard.Result) (R, error)
}

// Text is the form of a framework whose results are strings, and whose loop
// ends on an error.
var Text = Form[string]{
	Read:  func(text string) (string, bool) { return text, false },
	Write: func(result guard.Result) (string, error) { return result.Text(), Halt(result) },
}

// A Body is an existing tool. It gets the arguments that policy saw.
type Body[R any] func(ctx context.Context, args string) (R, error)

// Call runs one of the registry's own tools. A refusal or a failure is a result
// for the model to read.
func (g Guard) Call(ctx context.Context, name, args string) guard.Result {
	var own ownResult
	if call := g.claim(ctx, name, args); call != nil {
		own.content, own.err = call.pass.Body(ctx)
		call.own.Store(&own)
	} else {
		own.content, own.err = g.reg.Call(ctx, name, []byte(args))
	}
	if own.err != nil {
		return guard.ErrorResult(own.err)
	}
	return guard.Result{Content: own.content}
}

// Run guards a call of an existing tool. The tool's own result or error reaches
// the framework as it is, unless the guard withholds it or scrubs a secret.
func (f Form[R]) Run(ctx context.Context, g Guard, name, args string, body Body[R]) (R, error) {
	if g.Admitted(ctx, name, args) {
		return body(ctx, args)
	}
	return f.run(ctx, &admitted{guard: g, name: name}, args, body)
}

// Intercept is Run for middleware, which cannot tell whether the tool behind it
// is guarded too. If it is, and gets the same call, the call is decided once.
func (f Form[R]) Intercept(ctx context.Context, g Guard, name, args string, next Body[R]) (R, error) {
	call := &admitted{guard: g, name: name}
	return f.run(ctx, call, args, func(ctx context.Context, args string) (R, error) { return next(call.handOn(ctx, args), args) })
}

func (f Form[R]) run(ctx context.Context, call *admitted, args string, body Body[R]) (none R, err error) {
	if call.pass, err = call.guard.reg.Admit(ctx, call.name, []byte(args)); err != nil {
		return f.Write(guard.ErrorResult(err))
	}
	defer call.pass.Abandon()

	type outcome struct {
		result R
		err    error
		failed bool
		text   string
	}
	// After a timeout the body may still run, so it shares only this.
	var returned atomic.Pointer[outcome]
	_, err = call.pass.Run(func(ctx context.Context, args []byte) ([]byte, error) {
		var got outcome
		if got.result, got.err = body(ctx, string(args)); got.err == nil {
			got.text, got.failed = f.Read(got.result)
		}
		returned.Store(&got)
		switch own := call.own.Load(); {
		case got.err != nil:
			return nil, got.err
		case own != nil:
			return own.content, own.err
		case got.failed:
			return nil, errors.New(got.text)
		}
		info, _ := call.guard.reg.Lookup(call.name)
		return info.ResultOf(got.text), nil
	})

	var refusal *guard.Refusal
	switch got := returned.Load(); {
	case got == nil || errors.As(err, &refusal):
	case got.err != nil:
		return none, err
	case err == nil || got.failed && err.Error() == got.text && !call.pass.HasSecrets():
		return got.result, nil
	}
	return f.Write(guard.ErrorResult(err))
}

// An admitted call is on its way to a tool.
type admitted struct {
	guard      Guard
	name, args string
	pass       *guard.Pass

	claimed atomic.Bool
	own     atomic.Pointer[ownResult]
}

type ownResult struct {
	content []byte
	err     error
}

type admittedKey struct{}

// handOn returns the context in which a guarded tool can claim the call.
func (call *admitted) handOn(ctx context.Context, args string) context.Context {
	call.args = args
	return context.WithValue(ctx, admittedKey{}, call)
}

// claim returns the call that middleware admitted, once, if it is this one. A
// call whose name or arguments changed on the way is decided again.
func (g Guard) claim(ctx context.Context, name, args string) *admitted {
	call, _ := ctx.Value(admittedKey{}).(*admitted)
	if call != nil && call.guard == g && call.name == name && call.args == args && call.claimed.CompareAndSwap(false, true) {
		return call
	}
	return nil
}
