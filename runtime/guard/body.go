package guard

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/guardgen/guardgen/runtime/codec"
)

var errTimedOut = errors.New("timed out")

// runOwnBody runs the tool's own body, which leaves its result in the frame.
func (p clearance) runOwnBody() (err error) {
	c := p.call
	c.holdsSlot = false // the body frees it
	if c.tool.Timeout > 0 {
		return p.runOwnBodyTimed()
	}
	returned := false
	defer func() {
		c.tool.slots.free()
		if returned {
			return
		}
		if value := recover(); value != nil {
			err = newPanic(value)
		}
	}()
	err = c.frame.Body(c.ctx)
	returned = true
	return err
}

func (p clearance) runOwnBodyTimed() error {
	c, own := p.call, p.fork()
	_, err := c.tool.runTimed(c.ctx, func(ctx context.Context, _ []byte) ([]byte, error) { return nil, own.Body(ctx) }, nil)
	if err == nil {
		c.frame.typed.takeResult(own.typed)
	}
	return err
}

// fork returns a frame of its own with the same arguments, for a body that may
// outlive the call.
func (p clearance) fork() *frame {
	own := p.call.tool.newFrame(nil)
	own.typed.takeArgs(p.call.frame.typed)
	return &own
}

// detachedBody returns what [Registry.Call] would run, as a function that shares
// nothing with the call.
func (p clearance) detachedBody() func(context.Context) ([]byte, error) {
	c := p.call
	if c.tool.external() {
		handler, args := c.reg.dispatch(c.name), p.forwardedArgs()
		return func(ctx context.Context) ([]byte, error) { return handler(ctx, args) }
	}
	own := p.fork()
	return func(ctx context.Context) ([]byte, error) {
		if err := own.Body(ctx); err != nil {
			return nil, err
		}
		var w codec.Writer
		own.encodeResult(&w)
		return w.Bytes()
	}
}

// runHandler runs an existing handler as the call's body.
func (p clearance) runHandler(handler Handler) ([]byte, error) {
	c := p.call
	c.holdsSlot = false // the handler frees it
	if c.tool.Timeout > 0 {
		return c.tool.runTimed(c.ctx, handler, p.forwardedArgs())
	}
	return c.tool.runProtected(c.ctx, handler, p.forwardedArgs())
}

// forwardedArgs returns the arguments for an existing handler.
func (p clearance) forwardedArgs() []byte {
	if p.call.undecoded {
		return slices.Clone(p.call.raw)
	}
	return slices.Clone(p.call.canonical)
}

// forward runs an existing handler, and then the stages after it.
func (p clearance) forward(handler Handler) ([]byte, error) { return p.receive(p.runHandler(handler)) }

// receive finishes a call with what an existing handler returned.
func (p clearance) receive(result []byte, err error) ([]byte, error) {
	if err == nil && len(result) == 0 {
		result = []byte("null")
	}
	if err == nil {
		err = p.readResult(result)
	}
	if err := p.finish(err); err != nil {
		return nil, err
	}
	return p.call.edited(result), nil
}

// readResult decodes a handler's result, if policy or the caller reads it. One
// that does not fit the schema is an error only for a typed call.
func (p clearance) readResult(result []byte) error {
	c, n := p.call, p.call.note()
	n.result = result
	if !c.tool.readsResult() && c.source != typedCall {
		return nil
	}
	n.unreadable = c.decodeResult(result)
	if panicked, ok := errors.AsType[*panicError](n.unreadable); ok { // in an unmarshaler of the user's
		n.unreadable = c.logPanic(panicked)
	}
	if n.unreadable != nil && c.source == typedCall {
		return fmt.Errorf("%s ran, but its result does not fit its schema: %w", c.name, n.unreadable)
	}
	return nil
}

func (c *call) decodeResult(result []byte) (err error) {
	defer catch(&err)
	c.reader.Reset(result, codec.Options{Result: true, MaxBytes: math.MaxInt, MaxDepth: c.reg.decoding.MaxDepth})
	if c.frame.DecodeResult == nil {
		codec.ReadAny(&c.reader, new(any))
	} else {
		c.frame.DecodeResult(&c.reader)
	}
	return c.reader.Finish()
}

// runTimed stops waiting at the tool's timeout. The body may outlive the call,
// so it must not write to the call's frame.
func (t *tool) runTimed(ctx context.Context, body Handler, args []byte) ([]byte, error) {
	type returned struct {
		result []byte
		err    error
	}
	done := make(chan returned, 1)
	// The deadline is apart from ctx's, so that a body that its caller
	// cancelled is still waited for.
	expired, stop := context.WithTimeout(context.Background(), t.Timeout)
	defer stop()
	deadline, _ := expired.Deadline()
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, errTimedOut)
	defer cancel()
	go func() {
		result, err := t.runProtected(ctx, body, args)
		done <- returned{result, err}
	}()
	select {
	case r := <-done:
		if r.err == nil || !errors.Is(context.Cause(ctx), errTimedOut) {
			return r.result, r.err
		}
	case <-expired.Done():
		<-ctx.Done()
	}
	return nil, errTimedOut
}

// runProtected turns a body's panic into an error, and frees its slot.
func (t *tool) runProtected(ctx context.Context, body Handler, args []byte) (_ []byte, err error) {
	defer t.slots.free()
	defer catch(&err)
	return body(ctx, args)
}
