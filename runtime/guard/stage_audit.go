package guard

import "log/slog"

// planAudit records that a call is allowed, with what observe mode let pass. A
// call that cannot be recorded is refused.
func planAudit(t *tool) plan {
	r := t.reg
	return stateless(stage{passesPlain: !r.reports, confirm: func(c *call) verdict {
		err := c.reportObserved(false)
		heard := r.auditor != nil || len(r.hooks) > 0 || r.logger != nil && r.logger.Enabled(c.ctx, slog.LevelDebug)
		if err == nil && heard {
			err = c.report(Decision{Verdict: VerdictAllow})
		}
		if err != nil {
			return c.fail("The audit log", err)
		}
		return passed
	}})
}
