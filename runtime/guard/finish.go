package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/internal/redact"
	"github.com/guardgen/guardgen/runtime/internal/runstate"
	"github.com/guardgen/guardgen/runtime/internal/unrecorded"
)

// finish takes a call through the stages after its body, which returned err.
// It returns the error that the caller gets.
func (p clearance) finish(err error) error {
	c := p.call
	c.outcome = Succeeded
	c.passLaterStages(err)
	if c.refusal != nil {
		c.refusal.Executed = true
		err = c.refuse()
	} else if err != nil {
		err = c.noted().failure
	}
	if c.reg.auditor != nil || len(c.observed) > 0 {
		c.reg.safely(func() { c.reportFinished(err) })
	}
	if typed := c.noted().edit.typed; typed != nil && err == nil {
		c.frame.typed.takeResult(typed)
	}
	return err
}

// passLaterStages sets c.refusal if the caller may not have what the body returned.
func (c *call) passLaterStages(err error) {
	locked, returned := false, false
	defer func() {
		var value any
		if !returned {
			value = recover()
		}
		if locked && value != nil {
			c.conclude(Failed)
		}
		if locked {
			c.run.mu.Unlock()
		}
		if value != nil {
			c.fail("A stage of the guard", newPanic(value))
		}
	}()
	if err != nil {
		c.note().failure = c.describeFailure(err)
	}
	if c.tool.keepsArgs && len(c.canonical) > 0 {
		c.restoreArgs()
	}
	if err == nil && c.tool.editsResults() {
		c.editResult()
	}
	if !c.run.isStored() {
		c.run.mu.Lock()
		locked = true
		c.settle()
	} else if err := c.run.changeOutlasting(c.ctx, c.settle); err != nil {
		c.fail("The guard's store", err)
	}
	returned = true
}

// settle runs the stages after the body. The run is locked.
func (c *call) settle() {
	c.observed = c.observed[:0]
	for _, settle := range c.stages.settling {
		if settle(c) != passed {
			c.withhold()
			break
		}
	}
	c.conclude(c.outcome)
}

func (c *call) withhold() {
	c.outcome = Withheld
	if c.refusal == nil {
		c.fail("A stage of the guard", errNoVerdict)
	}
}

// conclude writes the call's outcome into the run's history.
func (c *call) conclude(outcome Outcome) {
	if c.run.alone {
		return
	}
	c.run.running = max(c.run.running-1, 0)
	c.run.returned = true
	c.run.Conclude(c.number, runstate.Outcome(outcome))
	if outcome == Succeeded && !c.noted().unensured {
		c.run.Succeed(c.tool.index)
	}
}

// hasResult reports whether the body has left a result for policy to read.
func (c *call) hasResult() bool { return c.outcome != Failed && !c.noted().unrecorded }

// restoreArgs gives the later stages the arguments that the earlier ones saw,
// whatever the body wrote through their pointers, slices and maps. A body that
// failed may still be at it, so then they are not even read.
func (c *call) restoreArgs() {
	if c.outcome != Failed {
		if text, err := c.encodeArgs(false); err == nil && bytes.Equal(text, c.canonical) {
			return
		}
	}
	c.reader.Reset(c.canonical, codec.Options{MaxBytes: math.MaxInt, MaxDepth: codec.Deepest})
	c.frame.Decode(&c.reader)
	if err := c.reader.Finish(); err != nil {
		c.note().unreadable = err
	}
}

// describeFailure turns a body's error into what its caller may see.
func (c *call) describeFailure(err error) (seen error) {
	if errors.Is(err, unrecorded.Result) {
		c.note().unrecorded = true
		return nil
	}
	c.outcome = Failed
	defer func() {
		if value := recover(); value != nil { // the error's own methods panicked
			seen = c.logPanic(newPanic(value))
		}
	}()
	if p, ok := errors.AsType[*panicError](err); ok {
		return c.logPanic(p)
	}
	if errors.Is(err, errTimedOut) {
		c.refusal = &Refusal{
			Code: CodeLimit, Rule: "timeout", Halt: c.tool.Halt && !c.tool.Observe, cause: context.DeadlineExceeded,
			Reason: fmt.Sprintf("It did not finish within %s. It may still take effect, so check before repeating it.", c.tool.Timeout),
		}
		return context.DeadlineExceeded
	}
	return redact.Error(err, c.editError(c.shownText(err.Error())))
}
