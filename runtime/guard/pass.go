package guard

import (
	"context"
	"errors"
	"slices"

	"github.com/guardgen/guardgen/runtime/decl"
)

// ErrUnfinished is what a [Handler] under [Pass.Run] returns to leave the call
// open, as when the handler needs more input. [Pass.Continue] goes on with it.
var ErrUnfinished = errors.New("guard: the call is not finished")

// A Pass is a call that has been admitted, for an adapter that runs the body
// later or in several steps. It must be Run to its end, or abandoned.
type Pass struct {
	call *Call // nil once it has ended

	// What a handler may use, even after a timeout has ended the call.
	run     *run
	tool    *tool
	body    func(context.Context) ([]byte, error)
	secrets bool
}

// Admit takes a call through every stage before its body.
func (r *Registry) Admit(ctx context.Context, name string, args []byte) (*Pass, error) {
	t := r.lookup(name)
	if t == nil {
		return nil, r.refuseUnknown(ctx, name)
	}
	c := t.calls.Get().(*Call)
	c.foreign = true
	if c.admit(ctx, name, &args); c.refusal != nil {
		return nil, (&Pass{call: c}).end(c.refuse())
	}
	p := &Pass{call: c, run: c.run, tool: c.tool}
	p.secrets = len(c.note().secrets.Known) > 0 || slices.ContainsFunc(c.values.List, func(v decl.Value) bool { return c.tool.Marks[v.Mark].Secret })
	if c.tool.external {
		p.body = func(ctx context.Context) ([]byte, error) { return r.dispatch(name)(ctx, c.forwarded()) }
	} else {
		p.body = c.fork().runAlone
	}
	return p, nil
}

// Body runs what [Registry.Call] would run for the call. A handler that stands
// for one of the tools of [Registry.Served] calls it, once.
func (p *Pass) Body(ctx context.Context) ([]byte, error) { return p.body(ctx) }

// HasSecrets reports whether the call's error could hold a secret.
func (p *Pass) HasSecrets() bool { return p.secrets }

var errPassEnded = errors.New("guard: the call has already ended")

// Continue is Run for a call whose handler returned [ErrUnfinished]. It is the
// same call: nothing is counted, spent or asked again.
func (p *Pass) Continue(ctx context.Context, handler Handler) ([]byte, error) {
	if c := p.call; c != nil && !c.holdsSlot {
		if c.ctx = ctx; !c.resume() {
			return nil, p.end(c.finish(errAbandoned))
		}
	}
	return p.Run(handler)
}

// Run runs handler as the call's body, under the context that was given to
// Admit, and then the stages after it.
func (p *Pass) Run(handler Handler) (result []byte, err error) {
	c := p.call
	if c == nil || !c.holdsSlot {
		return nil, errPassEnded
	}
	result, err = c.handOver(handler)
	if errors.Is(err, ErrUnfinished) {
		if revealErr := p.reveal(c.ctx); revealErr != nil {
			return nil, p.end(c.finish(revealErr))
		}
		return nil, err
	}
	result, err = c.receive(result, err)
	return result, p.end(err)
}

// resume checks what may have changed while a call waited for more input.
func (c *Call) resume() bool {
	defer c.contain()
	if h := c.reg.runIn(c.ctx); h.statedPrincipal() != c.run.principal || h.runID() != c.run.id {
		c.refusal = &Refusal{Code: CodeRole, Reason: "The call that this continues belongs to another run."}
		return false
	}
	now := c.reg.now(false)
	check := func() {
		if !c.reg.open.Load() || c.run.over(now) {
			c.refusal = c.whyStopped()
		}
	}
	if err := c.run.change(c.ctx, check); err != nil {
		c.refusal = internal("The guard's store", err)
	}
	if c.refusal == nil {
		if c.holdsSlot = c.tool.takeSlot(c.tool.Observe); !c.holdsSlot {
			c.tooManyAtOnce()
		}
	}
	return c.refusal == nil
}

// Streams reports whether the handler's output may reach the model in chunks,
// before the call has ended, and if so labels the run for it. It is false where
// policy reads the result, which must then be held back until Run returns. It
// may be called from any goroutine.
func (p *Pass) Streams(ctx context.Context) bool { return !p.tool.readsResult && p.reveal(ctx) == nil }

func (p *Pass) reveal(ctx context.Context) error {
	return p.run.change(ctx, func() { p.run.label(p.tool, false) })
}

var errAbandoned = errors.New("the call was abandoned")

// Abandon ends a call that has not ended, as a failure.
func (p *Pass) Abandon() {
	if c := p.call; c != nil {
		if c.holdsSlot {
			c.tool.freeSlot()
		}
		_ = p.end(c.finish(errAbandoned))
	}
}

// end leaves the frame to the collector, since Streams may still be reading
// the run that it holds.
func (p *Pass) end(err error) error {
	if p.call.done != nil {
		p.call.done(err)
	}
	p.call = nil
	return err
}
