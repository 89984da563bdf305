package changes

import (
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/logic"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/generator/internal/replay"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A judge ranks the edited conditions of one registry.
type judge struct {
	after   *registry
	engines *engines
}

// condition notes the edit of a rule's or a postcondition's expression.
func (r recorder) condition(what string, was, is *model.Rule) {
	before := strings.TrimSpace(was.Expr.Text)
	after := strings.TrimSpace(is.Expr.Text)
	if before == after {
		return
	}
	direction, witness := Unknown, traceLine("")
	if r.judge != nil {
		direction, witness = r.judge.rank(was.Expr, is)
	}
	if direction != same {
		r.noteWith(witness, direction, "%s goes from `%s` to `%s`", what, before, after)
	}
}

// same is the direction of an edit that changes no verdict.
const same Direction = ""

// How many tools of a top-level rule, and how many examples of each, are tried as witnesses.
const mostTools, mostExamples = 50, 40

// rank compares a rule with what it would be if it still had its old expression.
// Both are read under the new schemas, whose own changes are ranked apart.
func (j *judge) rank(old model.Expr, rule *model.Rule) (Direction, traceLine) {
	tighter, doubtful, tried := false, false, 0
	for _, t := range j.after.tools {
		all := slices.Concat(t.Rules, t.RuledOut, t.Ensures)
		i := slices.IndexFunc(all, func(r policy.Rule) bool { return r.Rule == rule })
		if i < 0 {
			continue
		}
		earlier := all[i].Program.Instead(old)
		if earlier == nil {
			doubtful = true
			continue
		}
		before := gateOf(t, policy.Rule{Rule: rule, Program: earlier})
		after := gateOf(t, all[i])
		tighter = tighter || logic.Loosens(after, before)
		if !logic.Loosens(before, after) {
			continue
		}
		doubtful = true
		tried++
		if tried > mostTools {
			break
		}
		if witness := j.witness(t, rule, before, after); witness != "" {
			return Looser, witness
		}
	}
	switch {
	case doubtful:
		return Unknown, ""
	case tighter:
		return Tighter, ""
	}
	return same, ""
}

func gateOf(t *policy.Tool, r policy.Rule) logic.Gate {
	g := logic.Gate{Condition: r.Program.Condition}
	switch {
	case slices.ContainsFunc(t.Ensures, func(e policy.Rule) bool { return e.Rule == r.Rule }):
		g.Kind = logic.DenyUnless
	case r.Ask:
		g.Kind = logic.AskIf
	}
	// A tool that only observes lets invalid arguments through to a rule that enforces.
	g.Unchecked = t.Observe && r.Observe != nil && !*r.Observe
	return g
}

// witness returns a trace that the compiled policies show to be looser, or "".
func (j *judge) witness(t *policy.Tool, rule *model.Rule, before, after logic.Gate) traceLine {
	var others []logic.Gate
	for _, other := range t.Rules {
		if other.Rule != rule {
			others = append(others, gateOf(t, other))
		}
	}
	tried := 0
	for facts := range logic.Examples(before, after, others) {
		line := traceOf(j.after.Registry, t.Tool, facts)
		if j.isLooser(line, rule.ID) {
			return line
		}
		tried++
		if tried == mostExamples || j.engines.err != nil {
			break
		}
	}
	return ""
}

var strictness = []guard.Verdict{guard.VerdictAllow, guard.VerdictAsk, guard.VerdictDeny}

// isLooser reports whether the new policy decides a trace's last call more loosely,
// where the rule with an id stopped it before.
func (j *judge) isLooser(line traceLine, id string) bool {
	for trace := range replay.Traces("", strings.NewReader(string(line)), func(diag.Diagnostic) {}) {
		before, after, err := j.engines.decide(trace.Trace)
		last := len(trace.Calls) - 1
		return err == nil && slices.Contains(before[last].Fired, id) &&
			slices.Index(strictness, after[last].Verdict) < slices.Index(strictness, before[last].Verdict)
	}
	return false
}
