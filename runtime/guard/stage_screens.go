package guard

// planScreens shows a call that policy has not denied to the registry's screens.
func planScreens(t *tool) plan {
	if len(t.reg.screens) == 0 {
		return nil
	}
	return func() stage {
		s := new(screensStage)
		return stage{prepare: s.prepare, check: s.check, await: s.await}
	}
}

type screensStage struct {
	ran        bool
	prompt     string
	objections []objection
}

func (s *screensStage) prepare(*call) { *s = screensStage{} }

func (s *screensStage) check(c *call) verdict {
	if c.undecoded {
		return passed
	}
	if !s.ran {
		s.prompt = c.run.Prompt
		return waiting
	}
	return c.raise(CodeFlow, s.objections)
}

func (s *screensStage) await(c *call) verdict {
	s.ran = true
	for _, screen := range c.reg.screens {
		finding, err := screen.Screen(c.ctx, Screened{
			Prompt: s.prompt, Tool: c.name, Description: c.tool.Description,
			Effect: c.tool.effect(), Sends: c.tool.sends(), Args: c.shownArgs(),
		})
		if err != nil {
			return c.fail("A screen", err)
		}
		if finding.Verdict != "" && finding.Verdict != VerdictAllow {
			s.objections = append(s.objections, objection{rule: finding.Rule, reason: finding.Reason, asks: finding.Verdict == VerdictAsk})
		}
	}
	return passed
}
