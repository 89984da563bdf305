package guard

import (
	"context"
	"errors"
)

// A clearance is the proof that a call has passed every stage before its body.
// Only admit makes one, and a body runs only through its methods.
type clearance struct{ call *call }

// admit takes a call through the stages before its body. It returns either a
// clearance, whose body must be run or abandoned, or the call's refusal.
func (c *call) admit(ctx context.Context, name string) (clearance, *Refusal) {
	c.enter(ctx, name)
	if c.passStages() == passed {
		return clearance{c}, nil
	}
	c.withdraw()
	return clearance{}, c.refuse()
}

func (c *call) passStages() (v verdict) {
	defer func() {
		if v == passed {
			return
		}
		if value := recover(); value != nil {
			v = c.fail("A stage of the guard", newPanic(value))
		}
	}()
	if c.reg.tracer != nil {
		c.ctx, c.note().done = c.reg.tracer(c.ctx, clip(c.name))
	}
	for _, prepare := range c.stages.preparing {
		prepare(c)
	}
	decided := c.transact()
	for decided == waiting {
		if c.awaited.await(c) != passed {
			return refused
		}
		decided = c.transact()
	}
	if decided != passed {
		return refused
	}
	for _, s := range c.stages.confirming {
		if s.concerns(c) && s.confirm(c) != passed {
			return refused
		}
	}
	return passed
}

func (s *stage) concerns(c *call) bool { return !s.passesPlain || !c.isPlain() }

// transact checks and reserves in one step.
func (c *call) transact() verdict {
	c.now = c.reg.now()
	c.storeNow = c.now
	if c.stages.storing == nil && !c.run.isStored() {
		c.run.mu.Lock()
		defer c.run.mu.Unlock()
		return c.decide()
	}

	if c.stages.storing != nil {
		c.keys = c.stages.storing.keys(c)
	}
	if len(c.keys) == 1 && c.reg.memory != nil && !c.reg.shared && !c.run.isStored() {
		return c.transactInMemory()
	}
	c.decided = refused
	err := c.readStoreClock()
	if err == nil {
		err = c.run.update(c.ctx, c.storeNow, c.keys, c.deciding)
	}
	if err != nil {
		c.lateCommit, _ = errors.AsType[*unfinishedCommit](err)
		return c.fail("The guard's store", err)
	}
	c.committed = c.decided == passed
	return c.decided
}

// transactInMemory is transact for one record of the registry's own store, which
// cannot fail and never tries again.
func (c *call) transactInMemory() verdict {
	c.entry = c.reg.memory.hold(c.now, c.keys[0], c.entry)
	c.run.mu.Lock()
	defer func() {
		c.run.mu.Unlock()
		c.reg.memory.release(c.entry)
	}()
	c.decideHolding(c.entry.record[:])
	c.committed = c.decided == passed
	return c.decided
}

func (c *call) readStoreClock() (err error) {
	c.storeNow, err = c.reg.storeTime(c.ctx, c.now)
	return err
}

// decideHolding is decide for a call whose records the store holds.
func (c *call) decideHolding(records []Record) {
	c.records = records
	c.decided = c.decide()
	c.records = nil
}

// decide passes a call only if every check passes it and every reservation is made.
func (c *call) decide() verdict {
	c.refusal = nil
	c.asks, c.observed = c.asks[:0], c.observed[:0]
	if c.run.HasSecrets() {
		c.note().secrets = c.run.Secrets()
	}
	for _, s := range c.stages.checking {
		if !s.concerns(c) {
			continue
		}
		if v := s.check(c); v != passed {
			c.awaited = s
			return v
		}
	}
	for _, s := range c.stages.reserving {
		if s.reserve(c) != passed {
			c.release()
			return refused
		}
		c.reserved++
	}
	if c.stages.storing != nil {
		c.stages.storing.charge(c)
	}
	return passed
}

// release undoes what the stages have reserved in the run, which is locked.
func (c *call) release() {
	for c.reserved > 0 {
		c.reserved--
		if release := c.stages.reserving[c.reserved].release; release != nil {
			release(c)
		}
	}
}

// withdraw takes back all that a refused call has reserved or spent.
func (c *call) withdraw() {
	if c.reserved == 0 {
		return
	}
	c.run.mu.Lock()
	c.release()
	c.run.mu.Unlock()
	if c.committed {
		c.refund()
	}
}

// refund takes back what the store has committed for a call that will not run.
// If the store cannot be reached, that stays spent, which errs toward refusing.
func (c *call) refund() {
	ctx := context.WithoutCancel(c.ctx)
	err := c.run.update(ctx, c.storeNow, c.keys, step{do: func(records []Record) {
		if c.run.isStored() {
			c.reserved = len(c.stages.reserving)
			c.release()
		}
		if c.stages.storing != nil {
			c.records = records
			c.stages.storing.refund(c)
			c.records = nil
		}
	}})
	c.reg.logFailure(ctx, c.name, err)
}

// refundLate waits for a commit that the call's caller gave up on, and takes it
// back if it went through.
func (c *call) refundLate() {
	if c.lateCommit.wait() == nil && c.decided == passed {
		c.refund()
	}
}

// refuse completes c.refusal: it counts the denial, halts the run if that is due,
// and reports.
func (c *call) refuse() *Refusal {
	if c.refusal == nil {
		c.fail("A stage of the guard", errNoVerdict)
	}
	refusal := c.refusal
	refusal.Tool = clip(c.name)
	if notice := c.notice(); notice != "" {
		refusal.Reason = notice + " " + refusal.Reason
	}
	if refusal.Code == CodeInternal && c.tool.Halt && !c.tool.Observe {
		refusal.Halt = true
	}
	c.reg.safely(func() { c.run.countDenial(c.ctx, refusal, c.tool.Observe) })
	c.reg.safely(func() { c.reportRefused(refusal) })
	return refusal
}
