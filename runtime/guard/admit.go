package guard

import (
	"context"
	"fmt"
	"slices"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// A wait is slow work that decide needs done without the run's lock, before it
// starts again from the first stage.
type wait uint8

const (
	forNothing wait = iota
	forChecks
	forScreens
	forApproval
)

// admit takes a call through every stage before its body. The arguments are in
// *raw, or already in the frame if raw is nil. Unless it sets c.refusal, the
// call is reserved and recorded, and its body must run or be abandoned.
func (c *Call) admit(ctx context.Context, name string, raw *[]byte) {
	c.enter(ctx, name)
	t, r, locked := c.tool, c.run, false
	defer func() {
		if locked {
			r.mu.Unlock()
		}
		if v := recover(); v != nil {
			c.contained(v)
		}
	}()
	if c.reg.tracer != nil {
		c.trace()
	}
	if raw == nil || c.decode(*raw) {
		if c.frame.Validate != nil {
			c.invalid = c.frame.Validate(raw != nil)
		}
		if t.inspected || c.foreign {
			c.inspect()
		}
	}
	for {
		if c.now = c.reg.now(t.ReadsClock || t.shared); r.key == "" && !t.shared {
			// All that transact would do here.
			r.mu.Lock()
			locked = true
			_ = c.decide(nil) // only a record can be at fault
			locked = false
			r.mu.Unlock()
		} else if err := r.transact(c.ctx, c.now, t, c.decideStep); err != nil {
			c.refusal = internal("The guard's store", err)
			return
		}
		if c.charged = c.reserved; c.waiting == forNothing {
			break
		}
		if c.await(); c.refusal != nil {
			return
		}
	}
	if c.refusal == nil && (c.reg.reports || len(c.observed) > 0) {
		c.reportAllowed()
	}
}

// enter finds the call's run.
func (c *Call) enter(ctx context.Context, name string) {
	c.ctx, c.name = ctx, name
	c.asks, c.observed = c.asks[:0], c.observed[:0]
	if c.handle = c.reg.runIn(ctx); c.handle != nil && c.handle.run != nil && c.handle.barred == nil {
		c.run = c.handle.run
		return
	}
	c.alone = run{reg: c.reg, alone: true, principal: c.handle.statedPrincipal(), state: state{salt: c.reg.salt}}
	c.run = &c.alone
}

func (c *Call) trace() { c.ctx, c.done = c.reg.tracer(c.ctx, clip(c.name)) }

// contain turns a panic in a stage into a refusal.
func (c *Call) contain() {
	if v := recover(); v != nil {
		c.contained(v)
	}
}

func (c *Call) contained(v any) { c.refusal = internal("A stage of the guard", c.panicked(v)) }

// decode reads the arguments into the frame, and reports whether it could.
func (c *Call) decode(raw []byte) bool {
	c.reader.Reset(raw, c.reg.decoding)
	c.frame.Decode(&c.reader)
	if c.invalid = c.reader.Finish(); c.invalid != nil {
		c.undecoded, c.note().raw = true, raw
		c.guessSecrets(raw)
	}
	return !c.undecoded
}

// inspect takes from decoded arguments what the stages will need of them.
func (c *Call) inspect() {
	if c.frame.Collect != nil {
		if c.frame.Collect(&c.values); c.values.Err != nil {
			c.undecoded, c.invalid = true, c.values.Err
		}
	}
	forwards := c.tool.external || c.foreign
	if c.reg.policy.Repeats == 0 && !forwards && !c.tool.keepsArgs {
		return
	}
	text, err := c.encoded(false)
	if err != nil {
		if c.undecoded = true; c.invalid == nil {
			c.invalid = err
		}
		return
	}
	if c.reg.policy.Repeats > 0 {
		c.repeat = provenance.Sum(c.name, text)
	}
	if c.tool.keepsArgs {
		c.kept = append(c.kept, text...)
	}
	if forwards {
		c.note().args = slices.Clone(text)
	}
}

// decide runs the stages in their order, under the run's lock and with the
// store's records held, so that checking and reserving are one step. A stage
// returns false to stop: it has refused the call, or is waiting. A tool skips
// the stages for which it declares nothing.
func (c *Call) decide(records []Record) error {
	c.asks, c.observed, c.waiting = c.asks[:0], c.observed[:0], forNothing
	for i := range records {
		if err := ledgerIn(&records[i]).Check(); err != nil {
			return err
		}
	}
	if c.run.hasSecrets() {
		c.note().secrets = c.run.secrets
	}
	if t := c.tool; c.live() &&
		(len(t.Roles) == 0 || c.handle.hasAny(t.roleSet) || c.permitted()) &&
		(c.invalid == nil || c.wellFormed()) &&
		(!t.ordered || c.inOrder()) &&
		c.byRules() &&
		(!t.traced || c.flows()) &&
		(!t.limited || c.withinLimits()) &&
		(len(t.meters) == 0 || c.affordable(records)) &&
		(!t.external || c.served()) &&
		(len(c.asks) == 0 || c.approved()) {
		c.reserve(records)
	}
	return nil
}

func (c *Call) await() {
	switch c.waiting {
	case forChecks:
		c.consult()
	case forScreens:
		c.screen()
	case forApproval:
		c.seekApproval()
	}
}

// deny refuses the call, or in observe mode records that it would have. It
// reports whether the call goes on.
func (c *Call) deny(e decl.Enforcement, code Code, rule, reason string) bool {
	if e.Observe {
		c.observed = append(c.observed, Decision{Verdict: VerdictDeny, Code: code, Rule: rule, Reason: reason, Observed: true})
		return true
	}
	c.refusal = &Refusal{Code: code, Rule: rule, Reason: reason, Halt: e.Halt}
	return false
}

// denyf is deny under the tool's own mode.
func (c *Call) denyf(code Code, rule, format string, args ...any) bool {
	return c.deny(c.tool.Enforcement, code, rule, fmt.Sprintf(format, args...))
}

// ask notes a reason to ask a human, which counts only if no stage denies.
func (c *Call) ask(e decl.Enforcement, a Ask) {
	if e.Observe {
		c.observed = append(c.observed, Decision{Verdict: VerdictAsk, Code: a.Code, Rule: a.Rule, Reason: a.Reason, Asks: []Ask{a}, Observed: true})
		return
	}
	c.asks, c.halts = append(c.asks, a), c.halts || e.Halt
}

// refuse completes c.refusal: it takes back what the call reserved, counts the
// denial, halts the run if that is due, and reports.
func (c *Call) refuse() *Refusal {
	refusal := c.refusal
	refusal.Tool = clip(c.name)
	refusal.Halt = refusal.Halt || refusal.Code == CodeInternal && c.tool.Halt && !c.tool.Observe
	if !refusal.Executed {
		c.withdraw()
	}
	c.reg.safely(func() { c.run.countDenial(c.ctx, refusal, c.tool.Observe) })
	c.reg.safely(func() { c.reportRefused(refusal) })
	return refusal
}
