// Package explain says of each gate that a replayed call met what it made of the call.
package explain

import (
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/report"
	"github.com/guardgen/guardgen/internal/replay"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A Step is one gate that a call met.
type Step struct {
	Stage string `json:"stage"`
	Gate  string `json:"gate"`
	// From names the base or the group that gives it, and is empty for the manifest's own keys.
	From    string  `json:"from"`
	Outcome Outcome `json:"outcome"`
}

// An Outcome is what a gate made of a call.
type Outcome string

// The outcomes.
const (
	Pass    Outcome = "pass"
	Ask     Outcome = "ask"
	Deny    Outcome = "deny"
	Skipped Outcome = "skipped" // replay cannot run it
	Applied Outcome = "applied" // it stops no call, and acted on this one's result
)

// Steps returns the gates that a call met, in order, up to one that refused it.
// The asks and the refusal are the pipeline's own. A gate before those has passed.
func Steps(reg *model.Registry, t *policy.Tool, call replay.Call, v replay.Verdict) []Step {
	steps := []Step{}
	var gates []report.Gate
	if t != nil {
		gates = withSchema(report.Gates(reg, t))
	}
	denies := func(g report.Gate) bool {
		return v.Verdict == guard.VerdictDeny && bears(g.Sign, v.Code, v.Rule, v.Reason)
	}
	refusing := slices.IndexFunc(gates, denies)
	if v.Verdict == guard.VerdictDeny && refusing < 0 {
		return []Step{{Stage: string(v.Code), Gate: v.Reason, Outcome: Deny}}
	}
	for i, g := range gates {
		step := Step{g.Stage, g.Text, g.From, Pass}
		switch {
		case i == refusing:
			step.Outcome = Deny
			return append(steps, step)
		case slices.ContainsFunc(v.Asks, func(a replay.Ask) bool { return bears(g.Sign, a.Code, a.Rule, a.Reason) }):
			step.Outcome = Ask
		case g.Stage == "ensures" && (call.Result == nil || call.Error != ""), g.Stage == "rules" && g.Sign == report.Sign{}:
			step.Outcome = Skipped
		case g.Stage == "labels" || g.Stage == "result":
			step.Outcome = Applied
		case g.Sign == report.Sign{}:
			continue
		}
		steps = append(steps, step)
	}
	return steps
}

// withSchema adds the gate that every tool has.
func withSchema(gates []report.Gate) []report.Gate {
	return report.WithDecoding(gates, report.Gate{Stage: "decoding", Text: "the arguments fit the schema", Sign: report.Sign{Code: guard.CodeInvalidArgs}})
}

func bears(sign report.Sign, code guard.Code, rule, reason string) bool {
	// The ask about a secret on its way out is that of egress.
	sameRule := sign.Rule == rule || sign.Rule == "egress" && rule == "secret"
	return sign.Code == code && sameRule && strings.Contains(reason, sign.Mentions)
}
