package guard

import "github.com/guardgen/guardgen/runtime/decl"

// planEnsures withholds a result unless every postcondition holds.
func planEnsures(t *tool) plan {
	if len(t.code.Ensures) == 0 {
		return nil
	}
	return stateless(stage{settle: func(c *call) verdict {
		if !c.hasResult() || c.undecoded {
			return passed
		}
		for i := range c.frame.Ensures {
			if ensure(c, &c.frame.Ensures[i]) != passed {
				return refused
			}
		}
		return passed
	}})
}

func ensure(c *call, e *decl.Ensure) verdict {
	holds, err := false, c.noted().unreadable
	c.missedRun = false
	if err == nil {
		holds, err = e.Holds()
	}
	reason := e.Reason
	switch {
	case c.missedRun && !e.Observe:
		reason = needsRun
	case err != nil:
		// The error may quote keys of the result, so the model is not shown it.
		reason = "The postcondition cannot be evaluated on this result. " + reason
	case holds:
		return passed
	}
	c.note().unensured = true
	if c.deny(e.Enforcement, CodePostcondition, e.ID, reason) == passed {
		return passed
	}
	c.refusal.cause = err
	return refused
}
