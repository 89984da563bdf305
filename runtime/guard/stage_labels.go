package guard

import "github.com/guardgen/guardgen/runtime/decl"

// planLabels marks the run with what the model is about to read. Any error taints it.
func planLabels(t *tool) plan {
	t.secrecy = t.level(t.Secrecy)
	return stateless(stage{settle: func(c *call) verdict {
		c.run.label(t)
		if c.outcome == Failed {
			c.run.Tainted = true
		}
		return passed
	}})
}

// label marks the run with a tool's trust and secrecy.
func (r *run) label(t *tool) {
	r.Tainted = r.Tainted || !t.Trusted
	r.Secrecy = max(r.Secrecy, t.secrecy)
}

// planResultSecrets remembers the secret fields of a result. If they cannot be
// told from the rest, anything may be secret from then on.
func planResultSecrets(t *tool) plan {
	if t.code.Secrets == nil {
		return nil
	}
	return stateless(stage{settle: func(c *call) verdict {
		if !c.hasResult() {
			return passed
		}
		found := decl.Values{Err: c.noted().unreadable}
		if found.Err == nil {
			c.frame.Secrets(&found)
		}
		for _, v := range found.List {
			c.run.AddSecret(v.Text)
		}
		if found.Err != nil {
			c.run.LoseSecrets()
		}
		c.note().secrets = c.run.Secrets()
		return passed
	}})
}

// planPromptSecrets keeps a secret argument that the user typed out of the prompt
// as it is saved. It comes before the stages that could refuse the call.
func planPromptSecrets(t *tool) plan {
	if !t.hasSecretArgs {
		return nil
	}
	return stateless(stage{check: func(c *call) verdict {
		for _, v := range c.values.List {
			if t.Marks[v.Mark].Secret {
				c.run.HideInPrompt(v.Text)
			}
		}
		return passed
	}})
}
