package guard

import (
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// live is the stage of the registry and the run's state.
func (c *Call) live() bool {
	if !c.reg.open.Load() || c.handle.isBarred() || c.run.over(c.now) {
		c.refusal = c.whyStopped()
		return false
	}
	if c.run.alone && c.tool.Stateful {
		return c.denyf(CodeNoRun, "", "This tool's policy keeps state, and the call belongs to no run. "+
			"The application must call Begin or guard.Invoke, or over HTTP set guard.WithRunResolver.")
	}
	return !c.tool.byPrincipal || c.run.principal != "" ||
		c.denyf(CodeNoRun, "", "This tool's policy is per principal, and the run has none. The application must set RunInfo.Principal, or for MCP over stdio pass guard.WithRunInfo.")
}

// whyStopped returns the refusal of a registry or a run that takes no more
// calls, whatever the mode.
func (c *Call) whyStopped() *Refusal {
	switch {
	case !c.reg.open.Load():
		return closed("")
	case c.handle.isBarred():
		return new(*c.handle.barred)
	}
	return runEnded(c.run.ended)
}

// permitted is the stage of roles.
func (c *Call) permitted() bool {
	return c.tool.admits(c.Roles()) ||
		c.denyf(CodeRole, "", "This tool needs one of the roles %s, which this run lacks. Do not call it again.", strings.Join(c.tool.Roles, ", "))
}

// wellFormed is the stage of decoding and constraints, for arguments that failed.
func (c *Call) wellFormed() bool {
	e := c.tool.Enforcement
	// Only an external handler can take arguments that did not decode, and only
	// if no enforced rule needed to read them.
	if c.undecoded && e.Observe && (!c.tool.external || c.tool.enforces || c.notes == nil || c.notes.raw == nil) {
		e = decl.Enforcement{}
	}
	reason, _ := c.run.secrets.Scrub(c.invalid.Error()) // it may quote a key
	return c.deny(e, CodeInvalidArgs, "", reason)
}

// inOrder is the stage of after and not_after.
func (c *Call) inOrder() bool {
	for _, o := range c.tool.after {
		done := c.run.usage(o.tool).Succeeded
		if done && o.key != "" {
			done = !slices.ContainsFunc(c.keys(o.tool, o.key), func(d provenance.Digest) bool { return !c.run.completed.Has(d) })
		}
		if !done && !c.denyf(CodeOrder, "after", "Call %s%s first, and wait until it has succeeded.", o.tool.Name, o.sameKey()) {
			return false
		}
	}
	for _, o := range c.tool.notAfter {
		called := c.run.usage(o.tool).Admitted > 0
		if called && o.key != "" {
			called = slices.ContainsFunc(c.keys(o.tool, o.key), func(d provenance.Digest) bool { return c.run.admitted[d] > 0 })
		}
		if called && !c.denyf(CodeOrder, "not_after", "This tool cannot follow %s%s, which this run has called.", o.tool.Name, o.sameKey()) {
			return false
		}
	}
	return true
}

func (o order) sameKey() string {
	if o.key == "" {
		return ""
	}
	return " with the same " + o.key
}

// keys returns this call's values of some arguments as keys of a tool's calls:
// one for each item of a list, and one that stands for absence if there is none.
// They are valid until it is called again.
func (c *Call) keys(of *tool, arguments ...string) []provenance.Digest {
	c.digests = c.digests[:0]
	for _, argument := range arguments {
		scope, before := of.Name+"\x00"+argument, len(c.digests)
		for _, v := range c.values.List {
			if m := &c.tool.Marks[v.Mark]; m.Key && m.Path == argument {
				c.digests = append(c.digests, provenance.Sum(scope, v.Text))
			}
		}
		if len(c.digests) == before {
			c.digests = append(c.digests, provenance.Sum(scope+"\x00absent", ""))
		}
	}
	return c.digests
}

// An objection is what a check or a screen found while the run was unlocked.
type objection struct {
	rule, reason string
	ask          bool
}

// byRules is the stage of rules, confinement and checks.
func (c *Call) byRules() bool {
	if c.undecoded {
		return true
	}
	for i, rules := 0, c.frame.Rules; i < len(rules); i++ {
		if fires, err := rules[i].When(); (fires || err != nil) && !c.fire(&rules[i], err) {
			return false
		}
	}
	if c.tool.Approval {
		c.ask(c.tool.Enforcement, Ask{Code: CodeRule, Rule: "approval", Reason: "Every call of this tool needs approval."})
	}
	if !c.tool.consults {
		return true
	}
	if !c.checked {
		c.waiting = forChecks
		return false
	}
	return c.raise(CodeRule, c.objections)
}

// fire acts on a rule that is true, or that could not be evaluated.
func (c *Call) fire(rule *decl.Rule, err error) bool {
	switch {
	case err != nil:
		return c.deny(rule.Enforcement, CodeRule, rule.ID, "The rule cannot be evaluated on this call: "+err.Error()+".")
	case rule.Ask:
		c.ask(rule.Enforcement, Ask{Code: CodeRule, Rule: rule.ID, Reason: rule.Reason})
		return true
	}
	return c.deny(rule.Enforcement, CodeRule, rule.ID, rule.Reason)
}

// consult runs what may read files or call the application.
func (c *Call) consult() {
	c.checked, c.objections = true, c.objections[:0]
	for _, v := range c.values.List {
		if m := &c.tool.Marks[v.Mark]; m.Confine != nil {
			if err := m.Confine(v.Text, m.Allowed); err != nil {
				c.objections = append(c.objections, objection{rule: m.Rule, reason: m.Path + ": " + err.Error()})
				if !c.tool.Observe {
					return
				}
			}
		}
	}
	for _, check := range c.frame.Checks {
		if err := check.Func(c.ctx); err != nil {
			c.objections = append(c.objections, objection{rule: check.Name, reason: c.scrub(err.Error())})
			if !c.tool.Observe {
				return
			}
		}
	}
}

func (c *Call) raise(code Code, objections []objection) bool {
	for _, o := range objections {
		if o.ask {
			c.ask(c.tool.Enforcement, Ask{Code: code, Rule: o.rule, Reason: o.reason})
		} else if !c.deny(c.tool.Enforcement, code, o.rule, o.reason) {
			return false
		}
	}
	return true
}

// withinLimits is the stage of the run's and the tool's limits.
func (c *Call) withinLimits() bool {
	p, t, r := &c.reg.policy, c.tool, c.run
	const stop = " Finish with what you have."
	if p.Calls > 0 && r.calls >= int64(p.Calls) &&
		!c.denyf(CodeLimit, "calls", "This run has used all %d of its calls."+stop, p.Calls) {
		return false
	}
	if t.Calls > 0 && r.usage(t).Admitted >= int64(t.Calls) &&
		!c.denyf(CodeLimit, "calls", "This run has used all %d of its calls of this tool."+stop, t.Calls) {
		return false
	}
	if c.countsRepeats() && r.repeats[c.repeat] >= p.Repeats &&
		!c.denyf(CodeLimit, "repeats", "This run has made this same call %d times. Change the arguments, or try something else.", p.Repeats) {
		return false
	}
	if (c.countsRepeats() && !r.repeats.Fits(c.repeat) || len(t.forbids) > 0 && !r.admitted.Fits(c.keys(c.tool, t.forbids...)...)) &&
		!c.denyf(CodeLimit, "memory", "This run has made too many different calls to keep track of."+stop) {
		return false
	}
	return t.Concurrent == 0 || t.running.Load() < int64(t.Concurrent) || c.tooManyAtOnce()
}

func (c *Call) countsRepeats() bool { return c.reg.policy.Repeats > 0 && !c.undecoded }

func (c *Call) tooManyAtOnce() bool {
	return c.denyf(CodeLimit, "concurrent", "This tool runs at most %d calls at once. Wait for one to finish.", c.tool.Concurrent)
}

// served refuses an external call that nothing could run, before anyone is
// asked about it.
func (c *Call) served() bool {
	if !c.foreign && c.reg.workbench == nil {
		c.refusal = &Refusal{Code: CodeInternal, Reason: "This external tool has no handler. The application must pass guard.WithWorkbench to New."}
	}
	return c.refusal == nil
}
