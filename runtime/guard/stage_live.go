package guard

import (
	"slices"

	"github.com/guardgen/guardgen/runtime/internal/budget"
)

// planLive refuses a call of a closed registry, one that is switched off and one in
// a run that is over, whatever the mode. It also refuses one that lacks the run or
// the principal that its policy counts by.
func planLive(t *tool) plan {
	byPrincipal := slices.ContainsFunc(t.meters(), func(m *budget.Meter) bool { return m.Per == budget.PerPrincipal })
	mode := t.modeOfState()
	return stateless(stage{check: func(c *call) verdict {
		switch {
		case checkLiveAt(c, c.runNow()) != passed:
			return refused
		case c.run.alone && t.Stateful:
			return c.deny(mode, CodeNoRun, "", needsRun)
		case byPrincipal && c.run.principal == "":
			return c.deny(mode, CodeNoRun, "", needsPrincipal)
		}
		return passed
	}})
}

func checkLiveAt(c *call, now int64) verdict {
	if !c.reg.open.Load() {
		return c.reject(closed(""))
	}
	if c.handle != nil && c.handle.barred != nil {
		return c.reject(new(*c.handle.barred))
	}
	if board := c.reg.switches.active.Load(); board != nil && checkSwitches(c, board) != passed {
		return refused
	}
	if why := c.run.Over(now, c.run.idle); why != "" {
		c.run.Ended = why
		return c.reject(runEnded(why))
	}
	return passed
}

func checkSwitches(c *call, board *switchboard) verdict {
	switch {
	case board.unread != nil:
		return c.fail("The guard's store", board.unread)
	case board.turnsOff(c.tool, c.name, c.run.principal):
		return c.reject(&Refusal{Code: CodeDisabled, Reason: "An operator has turned this off. Do not call it again; tell the user."})
	}
	return passed
}

const (
	needsRun = "This tool's policy keeps state, and the call belongs to no run. " +
		"The application must call Begin or guard.Invoke, or over HTTP set guard.WithRunResolver."
	needsPrincipal = "This tool's policy is per principal, and the run has none. " +
		"The application must set RunInfo.Principal, or for MCP over stdio pass guard.WithRunInfo."
)
