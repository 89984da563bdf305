package guard

import "github.com/guardgen/guardgen/runtime/decl"

// planChecks runs what may read files or call the application: within, hosts and
// the tool's checks. They run again after each yes, as what they read may have
// changed while a human decided.
func planChecks(t *tool) plan {
	for _, m := range t.Marks {
		for _, entry := range m.Allowed {
			if err := m.CheckEntry(entry); err != nil {
				t.reg.invalid("%s of %s in %s: %w", m.Rule, m.Path, t.Name, err)
			}
		}
	}
	if len(t.code.Checks) == 0 && !t.hasMark(func(m decl.Mark) bool { return m.Confine != nil }) {
		return nil
	}
	return func() stage {
		s := new(checksStage)
		return stage{prepare: s.prepare, check: s.check, await: s.await}
	}
}

type checksStage struct {
	ran        bool
	afterYeses int // how many yeses the call had by then
	objections []objection
}

func (s *checksStage) prepare(*call) { s.ran = false }

func (s *checksStage) check(c *call) verdict {
	switch {
	case c.undecoded:
		return passed
	case !s.ran || s.afterYeses != c.noted().yeses:
		return waiting
	}
	return c.raise(CodeRule, s.objections)
}

// await stops at the first objection, unless that is only observed.
func (s *checksStage) await(c *call) verdict {
	s.ran, s.afterYeses = true, c.noted().yeses
	s.objections = s.objections[:0]
	goesOn := func() bool {
		return len(s.objections) == 0 || c.tool.mode(s.objections[len(s.objections)-1].gate).Observe
	}
	for _, v := range c.values.List {
		if m := &c.tool.Marks[v.Mark]; m.Confine != nil && goesOn() {
			if err := m.Confine(v.Text, m.Allowed); err != nil {
				s.objections = append(s.objections, objection{rule: m.Rule, gate: m.Rule, reason: m.Path + ": " + err.Error()})
			}
		}
	}
	for _, check := range c.frame.Checks {
		if !goesOn() {
			break
		}
		if err := check.Func(c.ctx); err != nil {
			s.objections = append(s.objections, objection{rule: check.Name, gate: "checks " + check.Name, reason: c.editError(c.shownText(err.Error()))})
		}
	}
	return passed
}
