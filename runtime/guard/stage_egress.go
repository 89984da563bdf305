package guard

import (
	"fmt"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
	"github.com/guardgen/guardgen/runtime/internal/redact"
)

// planEgress asks before a tool carries out more than it may.
func planEgress(t *tool) plan {
	if !t.sends() {
		return nil
	}
	most := t.level(t.Egress)
	return stateless(stage{check: func(c *call) verdict {
		if c.undecoded {
			return passed
		}
		if level := c.run.Secrecy; level > most {
			c.ask(t.mode("egress"), Ask{
				Code: CodeFlow, Rule: "egress", grant: provenance.Sum("egress", level.String()),
				Reason: fmt.Sprintf("This run has read %s data, and this tool may send out at most %s data.", level, most),
			})
		}
		if c.run.HasSecrets() && mayHoldSecret(c) {
			c.ask(t.mode("egress"), Ask{Code: CodeFlow, Rule: "secret", Reason: "The arguments may hold a secret from an earlier result, and this tool sends them out."})
		}
		return passed
	}})
}

func mayHoldSecret(c *call) bool {
	secrets := c.run.Secrets()
	text, err := c.encodeArgs(false)
	_, found := redact.JSON(text, secrets)
	return found || err != nil || secrets.Overflowed
}
