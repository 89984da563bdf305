package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/decl"
)

// mode returns how one of the tool's gates takes effect: as the tool says, unless
// the gate comes from a base policy or a group with a mode of its own.
func (t *tool) mode(gate string) decl.Enforcement {
	if own, differs := t.Modes[gate]; differs {
		return own
	}
	return t.Enforcement
}

// denyAt is deny under the mode of a gate.
func (c *call) denyAt(gate string, code Code, rule, format string, args ...any) verdict {
	return c.deny(c.tool.mode(gate), code, rule, fmt.Sprintf(format, args...))
}

var statelessGates = []string{"approval", "limits.concurrent", "within", "except", "hosts", commandsRule}

// modeOfState returns the mode under which a call needs a run: it is enforced if
// any gate that keeps state is.
func (t *tool) modeOfState() decl.Enforcement {
	mode := t.Enforcement
	for gate, own := range t.Modes {
		keepsState := !slices.Contains(statelessGates, gate) && !strings.HasPrefix(gate, "checks ")
		if mode.Observe && keepsState && !own.Observe {
			mode = decl.Enforcement{}
		}
	}
	for _, limit := range t.MoreLimits {
		if mode.Observe && !limit.Observe {
			mode = decl.Enforcement{}
		}
	}
	return mode
}

// enforcesSomeGate reports whether a gate is enforced, whatever the tool's mode.
func (t *tool) enforcesSomeGate() bool {
	for _, own := range t.Modes {
		if !own.Observe {
			return true
		}
	}
	return !t.modeOfState().Observe
}

// planMoreLimits checks the limits on calls that stand beside the lowest ones.
func planMoreLimits(t *tool) plan {
	if len(t.MoreLimits) == 0 {
		return nil
	}
	return stateless(stage{check: func(c *call) verdict {
		for _, limit := range t.MoreLimits {
			used, whose := c.run.Calls, ""
			if limit.Gate == "limits.calls" {
				used, whose = c.run.Usage(t.index).Admitted, " of this tool"
			}
			if limit.Window > 0 || used < int64(limit.Calls) { // a rate is a meter
				continue
			}
			reason := fmt.Sprintf("This run has used all %d of its calls%s."+finishUp, limit.Calls, whose)
			if c.deny(limit.Enforcement, CodeLimit, "calls", reason) != passed {
				return refused
			}
		}
		return passed
	}})
}
