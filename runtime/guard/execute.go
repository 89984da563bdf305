package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/internal/unrecorded"
)

// A bodyPanic is a panic on its way from a body to finish.
type bodyPanic struct {
	value any
	stack []byte
}

func (*bodyPanic) Error() string { return "panic" }

var errTimedOut = errors.New("timed out")

// body runs the tool's own body, which leaves its result in the frame.
func (c *Call) body() (err error) {
	if c.holdsSlot = false; c.tool.Timeout <= 0 {
		defer func() { c.tool.leave(recover(), &err) }()
		return c.frame.Body(c.ctx)
	}
	own := c.fork()
	_, failed := executeTimed(c.ctx, c.tool, func(ctx context.Context, _ []byte) ([]byte, error) { return nil, own.Body(ctx) }, nil)
	if failed == nil {
		c.frame.typed.takeResult(own.typed)
	}
	return failed
}

// fork returns a frame of its own with the same arguments, for a body that may
// outlive the call.
func (c *Call) fork() *frame {
	own := c.tool.newFrame(nil)
	own.typed.takeArgs(c.frame.typed)
	return &own
}

// runAlone runs the body of a forked frame, and returns its result as JSON.
func (f *frame) runAlone(ctx context.Context) ([]byte, error) {
	if err := f.Body(ctx); err != nil {
		return nil, err
	}
	var w codec.Writer
	f.encodeResult(&w)
	return w.Bytes()
}

// executeTimed stops waiting at the tool's timeout. The body may outlive the
// call, so it must not write to the frame.
func executeTimed(ctx context.Context, t *tool, body Handler, args []byte) ([]byte, error) {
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
		result, err := protect(ctx, t, body, args)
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

func protect(ctx context.Context, t *tool, body Handler, args []byte) (_ []byte, err error) {
	defer func() { t.leave(recover(), &err) }()
	return body(ctx, args)
}

// leave, deferred around a body, turns its panic into an error and gives back
// its slot.
func (t *tool) leave(panicked any, err *error) {
	if panicked != nil {
		*err = &bodyPanic{panicked, debug.Stack()}
	}
	t.freeSlot()
}

// finish takes a call through the stages after its body, which returned err.
// It returns the error that the caller gets.
func (c *Call) finish(err error) error {
	c.outcome, c.observed = Succeeded, c.observed[:0]
	if r := c.run; err == nil && c.tool.settlesPlainly && r.key == "" {
		// All that settle would do here, with nothing that can fail.
		r.mu.Lock()
		r.label(c.tool, false)
		r.succeed(c.tool)
		r.conclude(c.number, Succeeded)
		r.mu.Unlock()
		return nil
	}
	if c.conclude(err); c.refusal != nil {
		c.refusal.Executed = true
		err = c.refuse()
	} else if err != nil {
		err = c.notes.failure
	}
	if c.reg.auditor != nil || len(c.observed) > 0 {
		c.reg.safely(func() { c.reportFinished(err) })
	}
	return err
}

func (c *Call) conclude(err error) {
	defer c.contain()
	if err != nil {
		c.note().failure = c.describe(err)
	}
	if len(c.kept) > 0 {
		c.restoreArgs()
	}
	ctx := c.ctx
	if c.run.key != "" {
		ctx = context.WithoutCancel(ctx) // the labels must be saved even so
	}
	if err := c.run.transact(ctx, c.now, nil, c.settleStep); err != nil {
		c.refusal = internal("The guard's store", err)
	}
}

// restoreArgs gives the later stages the arguments that the earlier ones saw,
// whatever the body wrote through their pointers, slices and maps. A body that
// failed may still be at it, so then they are not even read.
func (c *Call) restoreArgs() {
	if c.outcome != Failed {
		if text, err := c.encoded(false); err == nil && bytes.Equal(text, c.kept) {
			return
		}
	}
	c.reader.Reset(c.kept, codec.Options{MaxBytes: math.MaxInt, MaxDepth: codec.Deepest})
	c.frame.Decode(&c.reader)
	if err := c.reader.Finish(); err != nil {
		c.unreadable = err
	}
}

// describe turns what a body returned into what its caller may see.
func (c *Call) describe(err error) (seen error) {
	if errors.Is(err, unrecorded.Result) {
		c.unrecorded = true
		return nil
	}
	c.outcome = Failed
	defer func() {
		if v := recover(); v != nil { // the error's own methods panicked
			seen = c.panicked(v)
		}
	}()
	var p *bodyPanic
	switch {
	case errors.As(err, &p):
		return c.logPanic(p.value, p.stack)
	case errors.Is(err, errTimedOut):
		c.refusal = &Refusal{
			Code: CodeLimit, Rule: "timeout", Halt: c.tool.Halt && !c.tool.Observe, cause: context.DeadlineExceeded,
			Reason: fmt.Sprintf("It did not finish within %s. It may still take effect, so check before repeating it.", c.tool.Timeout),
		}
		return context.DeadlineExceeded
	}
	return c.scrubError(err)
}

// settle runs ensures and applies labels, under the run's lock.
func (c *Call) settle([]Record) error {
	r, t := c.run, c.tool
	outcome := Failed // stays so if a stage panics
	defer func() { r.conclude(c.number, outcome) }()

	failed, passed := c.outcome == Failed, true
	reads := t.readsResult && !failed && !c.unrecorded
	if reads {
		if passed = c.undecoded || c.ensured(); c.refusal != nil {
			c.outcome, outcome = Withheld, Withheld
			return nil
		}
	}
	r.label(t, failed)
	if reads && t.hidesResult {
		c.learnSecrets()
	}
	if reads && passed && c.unreadable == nil && !c.undecoded {
		c.vouch()
	}
	if c.reg.explains && !r.alone && !c.unrecorded {
		c.sight()
	}
	if !failed && passed {
		r.succeed(t)
		if len(t.grants) > 0 && !c.undecoded && !r.alone {
			for _, key := range c.keys(c.tool, t.grants...) {
				r.completed.Add(key)
			}
		}
	}
	outcome = c.outcome
	return nil
}

// ensured reports whether every postcondition holds.
func (c *Call) ensured() (passed bool) {
	passed = true
	for _, e := range c.frame.Ensures {
		holds, err := false, c.unreadable
		if err == nil {
			holds, err = e.Holds()
		}
		if holds && err == nil {
			continue
		}
		if passed = false; !c.deny(e.Enforcement, CodePostcondition, e.ID, e.Reason) {
			// The error may quote keys of the result, so the model is not shown it.
			c.refusal.cause = err
			break
		}
	}
	return passed
}

// sight keeps what the model is about to read, to explain later asks.
func (c *Call) sight() {
	var text []byte
	switch n := c.notes; {
	case c.outcome == Failed:
		text = []byte(n.failure.Error())
	case n != nil && n.result != nil && !c.tool.hidesResult:
		text = c.shown(n.result)
	case n != nil && len(n.secrets.Known) > 0:
		text = c.shownResult()
	case c.unreadable == nil:
		text, _ = c.encodedResult(true) // what does not encode explains nothing
	}
	c.run.sightings.Add(c.number, c.name, text)
}
