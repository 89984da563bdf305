package guard

import "github.com/guardgen/guardgen/runtime/decl"

// planRules denies a call, or asks about it, for each rule that is true.
func planRules(t *tool) plan {
	if len(t.code.Rules) == 0 {
		return nil
	}
	return stateless(stage{check: checkRules})
}

func checkRules(c *call) verdict {
	if c.undecoded {
		return passed // only if every rule observes: see planArguments
	}
	for i := range c.frame.Rules {
		rule := &c.frame.Rules[i]
		c.missedRun = false
		fires, err := rule.When()
		if (fires || err != nil || c.missedRun) && applyRule(c, rule, fires, err) != passed {
			return refused
		}
	}
	return passed
}

func applyRule(c *call, rule *decl.Rule, fires bool, err error) verdict {
	switch {
	case c.missedRun && !rule.Observe:
		return c.deny(rule.Enforcement, CodeNoRun, rule.ID, needsRun)
	case err != nil:
		return c.deny(rule.Enforcement, CodeRule, rule.ID, "The rule cannot be evaluated on this call: "+err.Error()+".")
	case !fires:
		return passed
	case rule.Ask:
		c.ask(rule.Enforcement, c.rememberable(Ask{Code: CodeRule, Rule: rule.ID, Reason: rule.Reason}, rule.Remember))
		return passed
	}
	return c.deny(rule.Enforcement, CodeRule, rule.ID, rule.Reason)
}

// planAlwaysAsk asks about every call of a tool that has approval: always.
func planAlwaysAsk(t *tool) plan {
	if !t.Approval {
		return nil
	}
	return stateless(stage{check: func(c *call) verdict {
		if !c.undecoded {
			ask := Ask{Code: CodeRule, Rule: "approval", Reason: "Every call of this tool needs approval."}
			c.ask(t.mode("approval"), c.rememberable(ask, t.Remember))
		}
		return passed
	}})
}
