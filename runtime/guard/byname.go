package guard

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/decl"
)

// A Handler is the body of an existing tool. It gets the arguments that policy
// saw, encoded again, and returns its result as JSON.
type Handler func(ctx context.Context, args []byte) (result []byte, err error)

// Call runs a tool by name, with arguments and result as JSON.
func (r *Registry) Call(ctx context.Context, name string, args []byte) ([]byte, error) {
	return r.Guard(ctx, name, args, nil)
}

// Guard is [Registry.Call] with handler in place of the tool's own body or the
// workbench, unless handler is nil.
func (r *Registry) Guard(ctx context.Context, name string, args []byte, handler Handler) (result []byte, err error) {
	t := r.lookup(name)
	if t == nil {
		return nil, r.refuseUnknown(ctx, name)
	}
	c := t.calls.Get().(*Call)
	c.foreign = handler != nil
	switch c.admit(ctx, name, &args); {
	case c.refusal != nil:
		err = c.refuse()
	case handler != nil:
		result, err = c.forward(handler)
	case t.external:
		result, err = c.forward(r.dispatch(name))
	default:
		if err = c.body(); err == nil {
			result, err = c.resultJSON()
		}
		if err = c.finish(err); err != nil {
			result = nil
		}
	}
	c.frame.typed.clear()
	c.recycle(err)
	return result, err
}

func (c *Call) resultJSON() (text []byte, err error) {
	defer func() {
		if v := recover(); v != nil { // in a marshaler of the user's
			err = c.panicked(v)
		}
	}()
	if text, err = c.encodedResult(false); err != nil {
		return nil, fmt.Errorf("%s ran, but its result is not JSON: %w", c.name, err)
	}
	return c.handOut(text), nil
}

// handOut returns a copy of text that is the caller's to keep. Short ones are
// cut from a block, each with no room to grow into the next.
func (c *Call) handOut(text []byte) []byte {
	const short, block = 64, 512
	n := len(text)
	if n > short {
		return slices.Clone(text)
	}
	if n > len(c.block) {
		c.block = make([]byte, block)
	}
	own := c.block[:n:n]
	c.block = c.block[n:]
	copy(own, text)
	return own
}

// refuseUnknown takes an undeclared name through the stages that any refusal
// passes, as a tool that nothing can satisfy.
func (r *Registry) refuseUnknown(ctx context.Context, name string) error {
	if r == nil {
		return closed(name)
	}
	c := &Call{reg: r, tool: &tool{Tool: decl.Tool{Enforcement: r.policy.Enforcement}}}
	c.enter(ctx, name)
	c.undecoded = true
	func() {
		defer c.contain()
		if r.tracer != nil {
			c.trace()
		}
		c.now = r.now(false)
		if c.refusal = r.unknown(ctx, name); !r.open.Load() {
			c.refusal = closed(name)
		}
	}()
	err := c.refuse()
	if c.done != nil {
		c.done(err)
	}
	return err
}

// forward runs an existing handler as the call's body.
func (c *Call) forward(handler Handler) ([]byte, error) { return c.receive(c.handOver(handler)) }

func (c *Call) handOver(handler Handler) ([]byte, error) {
	if c.holdsSlot = false; c.tool.Timeout > 0 {
		return executeTimed(c.ctx, c.tool, handler, c.forwarded())
	}
	return protect(c.ctx, c.tool, handler, c.forwarded())
}

// forwarded returns the arguments for an existing handler.
func (c *Call) forwarded() []byte {
	if c.undecoded {
		return slices.Clone(c.notes.raw)
	}
	return slices.Clone(c.notes.args)
}

// receive finishes a call with what an existing handler returned.
func (c *Call) receive(result []byte, err error) ([]byte, error) {
	if err == nil {
		if len(result) == 0 {
			result = []byte("null")
		}
		if c.notes.result = result; c.tool.readsResult || c.wantsResult {
			c.readResult(result)
		}
		if c.wantsResult && c.unreadable != nil {
			err = fmt.Errorf("%s ran, but its result does not fit its schema: %w", c.name, c.unreadable)
		}
	}
	if err = c.finish(err); err != nil {
		return nil, err
	}
	return result, nil
}

func (c *Call) readResult(result []byte) {
	defer func() {
		if v := recover(); v != nil { // in an unmarshaler of the user's
			c.unreadable = c.panicked(v)
		}
	}()
	c.reader.Reset(result, codec.Options{Result: true, MaxBytes: math.MaxInt, MaxDepth: c.reg.decoding.MaxDepth})
	if c.frame.DecodeResult == nil {
		codec.ReadAny(&c.reader, new(any))
	} else {
		c.frame.DecodeResult(&c.reader)
	}
	c.unreadable = c.reader.Finish()
}
