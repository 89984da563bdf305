package guard

import (
	"context"
	"encoding/json"
)

// A Screen looks at a call that policy has not denied, and may turn it into an
// ask or a deny. An error refuses the call.
type Screen interface {
	Screen(ctx context.Context, call Screened) (Finding, error)
}

// Screened is what a [Screen] sees.
type Screened struct {
	Prompt      string
	Tool        string
	Description string
	Effect      Effect
	Sends       bool            // the tool has an egress level
	Args        json.RawMessage // with secrets redacted
}

// A Finding is a screen's verdict. The zero Finding changes nothing, and
// neither does an allow.
type Finding struct {
	Verdict Verdict
	Rule    string // names the screen
	Reason  string
}

func (c *Call) screen() {
	c.screened = true
	for _, s := range c.reg.screens {
		finding, err := s.Screen(c.ctx, Screened{
			Prompt: c.notes.prompt, Tool: c.name, Description: c.tool.Description,
			Effect: c.tool.effect(), Sends: c.tool.sends(), Args: c.shownArgs(),
		})
		if err != nil {
			c.refusal = internal("A screen", err)
			return
		}
		if finding.Verdict != "" && finding.Verdict != VerdictAllow {
			c.notes.screens = append(c.notes.screens, objection{finding.Rule, finding.Reason, finding.Verdict == VerdictAsk})
		}
	}
}
