package guard

import (
	"time"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// A Call is what compiled expressions see of a call and its run. It holds only
// while they are evaluated.
//
// Deprecated: Only generated code uses it, as bind.Call.
type Call call

// readRun returns the run, and notes if it only stands in for a missing one.
func (c *Call) readRun() *run {
	if c.run.alone {
		c.missedRun = true
	}
	return c.run
}

// readHandle is readRun for what a request over HTTP has even with no run.
func (c *Call) readHandle() *Run {
	if c.handle == nil {
		c.missedRun = true
	}
	return c.handle
}

// Principal is run.principal.
func (c *Call) Principal() string { return c.readHandle().statedPrincipal() }

// Roles is run.roles.
func (c *Call) Roles() []string { return c.readHandle().currentRoles() }

// Calls is run.calls: how many calls the run has admitted.
func (c *Call) Calls() int64 { return c.readRun().Calls }

// Tainted is run.tainted.
func (c *Call) Tainted() bool { return c.readRun().Tainted }

// Count is run.count(name): how many calls of a tool the run has admitted.
func (c *Call) Count(name string) int64 {
	run, t := c.readRun(), c.reg.lookup(name)
	switch {
	case t == nil:
		return 0
	case t.Name == name:
		return run.Usage(t.index).Admitted
	}
	return run.CallsOfName(t.index, name)
}

// Now is the time at which the call is decided.
func (c *Call) Now() time.Time { return utc(c.now) }

// Tool is tool.name: the name that was called, even under a pattern.
func (c *Call) Tool() string { return c.name }

// Effect is tool.effect.
func (c *Call) Effect() string { return c.tool.Effect }

// Prompt is run.prompt.
func (c *Call) Prompt() string { return c.readRun().Prompt }

// Given is given(value), for each string and number in the value.
func (c *Call) Given(values []string) bool {
	prompt := c.readRun().Prompt
	for _, value := range values {
		if !provenance.Given(prompt, value, (*call)(c).isSecret(value)) {
			return false
		}
	}
	return true
}

// Vouched is vouched(value, kind), for each string and number in the value.
func (c *Call) Vouched(values []string, kind string) bool {
	c.readRun()
	for _, value := range values {
		if !(*call)(c).vouched(kind, value) {
			return false
		}
	}
	return true
}
