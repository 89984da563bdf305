package guard

import (
	"context"
	"errors"
	"sync/atomic"
)

// ErrUnfinished is what a [Handler] under [Pass.Run] returns to leave the call
// open, as when the handler needs more input. [Pass.Continue] goes on with it.
//
// Deprecated: Only adapters use it, as bind.ErrUnfinished.
var ErrUnfinished = errors.New("guard: the call is not finished")

// A Pass is a call that has been admitted, for an adapter that runs the body
// later or in several steps. It must be Run to its end, or abandoned.
//
// Deprecated: Only adapters use it, as bind.Pass.
type Pass struct {
	cleared clearance // zero once the call has ended
	paused  bool      // its handler has returned ErrUnfinished

	// What a handler may use, even after a timeout has ended the call.
	run     *run
	tool    *tool
	body    func(context.Context) ([]byte, error)
	secrets bool
	notice  string
	masked  atomic.Int64 // by its Editor
}

// Admit takes a call through every stage before its body.
//
// Deprecated: Only adapters use it, as bind.Admit.
func (r *Registry) Admit(ctx context.Context, name string, args []byte) (*Pass, error) {
	t := r.lookup(name)
	if t == nil {
		return nil, r.refuseUnknown(ctx, name)
	}
	c := t.calls.Get().(*call)
	c.source, c.raw = guardedCall, args
	cleared, refusal := c.admit(ctx, name)
	if refusal != nil {
		c.end(refusal)
		return nil, refusal
	}
	return &Pass{
		cleared: cleared, run: c.run, tool: t, body: cleared.detachedBody(), notice: c.notice(),
		secrets: len(c.noted().secrets.Known) > 0 || len(c.secretArgs()) > 0 || t.editsResults(),
	}, nil
}

// Body runs what [Registry.Call] would run for the call. A handler that stands
// for one of the tools of [Registry.Served] calls it, once.
func (p *Pass) Body(ctx context.Context) ([]byte, error) { return p.body(ctx) }

// HasSecrets reports whether the call's error could hold a secret, or what redact hides.
func (p *Pass) HasSecrets() bool { return p.secrets }

var (
	errPassEnded = errors.New("guard: the call has already ended")
	errAbandoned = errors.New("the call was abandoned")
)

// Run runs handler as the call's body, under the context that was given to
// Admit, and then the stages after it.
func (p *Pass) Run(handler Handler) (result []byte, err error) {
	c := p.cleared.call
	if c == nil || p.paused {
		return nil, errPassEnded
	}
	result, err = p.cleared.runHandler(handler)
	if !errors.Is(err, ErrUnfinished) {
		c.note().maskedBeside = int(p.masked.Load())
		result, err = p.cleared.receive(result, err)
		return result, p.end(err)
	}
	p.paused = true
	if err := p.label(c.ctx); err != nil {
		return nil, p.end(p.cleared.finish(err))
	}
	return nil, err
}

// Continue is Run for a call whose handler returned [ErrUnfinished]. It is the
// same call: nothing is counted, spent or asked again.
func (p *Pass) Continue(ctx context.Context, handler Handler) ([]byte, error) {
	if c := p.cleared.call; c != nil && p.paused {
		c.ctx = ctx
		p.paused = false
		if resume(c) != passed {
			return nil, p.end(p.cleared.finish(errAbandoned))
		}
	}
	return p.Run(handler)
}

// resume checks what may have changed while a call waited for more input.
func resume(c *call) (v verdict) {
	defer func() {
		if value := recover(); value != nil {
			v = c.fail("A stage of the guard", newPanic(value))
		}
	}()
	if h := c.reg.runIn(c.ctx); h.statedPrincipal() != c.run.principal || h.runID() != c.run.id {
		return c.reject(&Refusal{Code: CodeRole, Reason: "The call that this continues belongs to another run."})
	}
	var live verdict
	err := c.run.change(c.ctx, func(now int64) { live = checkLiveAt(c, now) })
	if err != nil {
		return c.fail("The guard's store", err)
	}
	if live != passed {
		return refused
	}
	return takeSlot(c)
}

// Streams reports whether the handler's output may reach the model in chunks,
// before the call has ended, and if so labels the run for it. It is false where
// policy reads or edits the result, which must then be held back until Run returns. It
// may be called from any goroutine.
func (p *Pass) Streams(ctx context.Context) bool {
	return p.notice == "" && !p.tool.readsResult() && !p.tool.editsResults() && p.label(ctx) == nil
}

// label marks the run for output that the model reads before the call has ended.
func (p *Pass) label(ctx context.Context) error {
	return p.run.change(ctx, func(int64) { p.run.label(p.tool) })
}

// Abandon ends a call that has not ended, as a failure.
func (p *Pass) Abandon() {
	if c := p.cleared.call; c != nil {
		freeSlot(c)
		_ = p.end(p.cleared.finish(errAbandoned))
	}
}

// end leaves the call to the collector, since Streams may still be reading the
// run that it holds.
func (p *Pass) end(err error) error {
	p.cleared.call.end(err)
	p.cleared = clearance{}
	return err
}
