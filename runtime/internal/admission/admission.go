// Package admission takes a call from an adapter's middleware to the tool behind
// it, so that the call is decided once.
//
// Middleware admits the call and runs the rest of the framework as its body. If
// that ends in a tool which is guarded too, the tool claims the admitted call
// instead of starting another.
package admission

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/guardgen/guardgen/runtime/bind"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A Call has passed the stages before its body.
type Call struct {
	*bind.Pass
	Tool guard.ToolInfo

	claimed atomic.Bool
	own     atomic.Pointer[ownResult]
}

// ownResult is what the registry's own body returned.
type ownResult struct {
	content []byte
	err     error
}

// Admit returns the call, or its refusal.
func Admit(ctx context.Context, reg *guard.Registry, name string, args []byte) (*Call, error) {
	pass, err := bind.Admit(ctx, reg, name, args)
	if err != nil {
		return nil, err
	}
	tool, _ := reg.Lookup(name)
	return &Call{Pass: pass, Tool: tool}, nil
}

// A Ticket is what a tool must match to claim a call. A call whose name or
// arguments changed on the way is decided again.
type Ticket struct {
	Registry *guard.Registry
	Name     string
	Args     string // empty where the framework encodes them again
}

type offer struct {
	call   *Call
	ticket Ticket
}

type offerKey struct{}

// Offer returns the context in which a guarded tool can claim the call.
func (c *Call) Offer(ctx context.Context, t Ticket) context.Context {
	return context.WithValue(ctx, offerKey{}, offer{c, t})
}

// Claim returns the call that ctx offers under the ticket, once, and else nil.
func Claim(ctx context.Context, t Ticket) *Call {
	o, ok := ctx.Value(offerKey{}).(offer)
	if ok && o.ticket == t && o.call.claimed.CompareAndSwap(false, true) {
		return o.call
	}
	return nil
}

// Serve runs one of the registry's own tools: as the body of the call that it can
// claim, or else as a call of its own.
func Serve(ctx context.Context, t Ticket, args []byte) ([]byte, error) {
	c := Claim(ctx, t)
	if c == nil {
		return t.Registry.Call(ctx, t.Name, args)
	}
	content, err := c.Body(ctx)
	c.own.Store(&ownResult{content, err})
	return content, err
}

// A Body is the framework's side of a call, whose results have the type R.
type Body[R any] struct {
	// Run gets the arguments that policy saw. Its error is one for the framework,
	// not for the model.
	Run func(ctx context.Context, args []byte) (R, error)
	// Read returns what policy reads of a result, or the error that it reports.
	Read func(R) ([]byte, error)
	// TextOnly reports whether a result that reports an error holds nothing but
	// that error's text. It may be nil.
	TextOnly func(R) bool
	// Mask masks all of a result, and reports false if it cannot. It may be nil, and
	// a result with a match in it then gives way to what policy read of it.
	Mask func(*bind.Editor, R) (R, bool)
}

// An Ending is what an adapter gives the framework. At most one error is set, and
// with neither it is the body's own Result.
type Ending[R any] struct {
	Result R
	// Edited is JSON, to be given in place of a Result that redact or limits.result
	// did not pass whole. Result then holds what Mask made of it, if anything.
	Edited []byte
	// Told is for the model to read in place of the result.
	Told error
	// Err is the body's error for the framework, without secrets.
	Err error
	// Unfinished is set if Read returned [bind.ErrUnfinished], so the call is open.
	Unfinished bool
}

// mask returns a result with no match in it, or reports that it is unmasked and
// returns the zero one.
func (b Body[R]) mask(editor *bind.Editor, result R) (masked R, unmasked bool) {
	clean := false
	if b.Mask != nil {
		result, clean = b.Mask(editor, result)
	} else {
		clean = editor.Clears(result)
	}
	if !clean {
		return masked, true
	}
	return result, false
}

// Run runs the body of an admitted call, through its Run or its Continue. If the call
// has a Notice, an error holds it, and the adapter adds it to a result.
func Run[R any](c *Call, through func(guard.Handler) ([]byte, error), body Body[R]) Ending[R] {
	end := run(c, through, body)
	_, refused := errors.AsType[*guard.Refusal](end.Told)
	switch notice := c.Notice(); {
	case notice == "" || refused:
	case end.Told != nil:
		end.Told = fmt.Errorf("%s\n%w", notice, end.Told)
	case end.Err != nil:
		end.Err = fmt.Errorf("%s\n%w", notice, end.Err)
	}
	return end
}

func run[R any](c *Call, through func(guard.Handler) ([]byte, error), body Body[R]) Ending[R] {
	type returned struct {
		result        R
		err, reported error
		content       []byte
		unmasked      bool // result holds a match
	}
	// After a timeout the body may still run, so it shares only this.
	var shared atomic.Pointer[returned]
	editor := c.Editor()
	content, err := through(func(ctx context.Context, args []byte) (content []byte, _ error) {
		var got returned
		got.result, got.err = body.Run(ctx, args)
		if got.err != nil {
			shared.Store(&got)
			return nil, got.err
		}
		content, got.reported = body.Read(got.result)
		failure := got.reported
		if own := c.own.Load(); own != nil {
			content, failure = own.content, own.err
		}
		if editor != nil {
			got.content = content
			got.result, got.unmasked = body.mask(editor, got.result)
		}
		shared.Store(&got)
		return content, failure
	})

	got := shared.Load()
	_, refused := errors.AsType[*guard.Refusal](err)
	switch {
	case got == nil || refused:
		return Ending[R]{Told: err}
	case got.err != nil:
		return Ending[R]{Err: err}
	case err == nil && editor != nil && (got.unmasked || !bytes.Equal(content, got.content)):
		return Ending[R]{Result: got.result, Edited: content}
	case got.unmasked:
		return Ending[R]{Told: err}
	case err == nil || errors.Is(err, bind.ErrUnfinished):
		return Ending[R]{Result: got.result, Unfinished: err != nil}
	}
	// The result reports an error. It may go on unless it could hold a secret.
	scrubbed := got.reported == nil || err.Error() != got.reported.Error()
	if scrubbed || c.HasSecrets() && (body.TextOnly == nil || !body.TextOnly(got.result)) {
		return Ending[R]{Told: err}
	}
	return Ending[R]{Result: got.result}
}
