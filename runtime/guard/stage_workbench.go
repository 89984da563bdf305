package guard

// planWorkbench refuses an external call that nothing could run, before anyone
// is asked about it.
func planWorkbench(t *tool) plan {
	if !t.external() || t.reg.workbench != nil {
		return nil
	}
	return stateless(stage{check: func(c *call) verdict {
		if c.source == guardedCall {
			return passed
		}
		return c.reject(&Refusal{Code: CodeInternal, Reason: "This external tool has no handler. The application must pass guard.WithWorkbench to New."})
	}})
}
