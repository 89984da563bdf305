package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A Gate is one thing that a call must pass, or that it leaves behind.
type Gate struct {
	Stage, Text string
	// From names the base or the group that gives it, and is empty for the manifest's own keys.
	From string
	// Sign is how its refusal or its ask is told from the others. It is zero for what
	// stops no call.
	Sign Sign

	observed bool // by the mode of its origin; a rule may have its own
}

// A Sign is what a gate's verdicts have in common.
type Sign struct {
	Code guard.Code
	Rule string
	// Mentions is a part of the reason, where several gates have that code and rule.
	Mentions string
}

// Gates lists a tool's policy in the order of the stages.
func Gates(reg *model.Registry, t *policy.Tool) (list []Gate) {
	// Each returns the place of the gate's sign.
	addFrom := func(origin model.Origin, applies bool, stage, format string, args ...any) *Sign {
		if !applies {
			return new(Sign)
		}
		list = append(list, Gate{Stage: stage, Text: fmt.Sprintf(format, args...), From: source(origin, t.Tool), observed: origin.Observe})
		return &list[len(list)-1].Sign
	}
	add := func(applies bool, stage, format string, args ...any) *Sign {
		return addFrom(t.OriginIn(nil), applies, stage, format, args...)
	}
	// in is the origin of what states its mode by itself, or has none.
	in := func(l *model.Layer) model.Origin { return model.Origin{From: l, Mode: t.OriginIn(nil).Mode} }
	marks := t.Args.Places("args")

	addFrom(in(t.Origin("run.timeout").From), reg.Limits.Timeout > 0, "run", "ends after %s", reg.Limits.Timeout).
		is(guard.CodeRunEnded, "", "timed out")
	addFrom(t.Origin("run.denials"), reg.Limits.Denials > 0, "run", "halts after %d refusals", reg.Limits.Denials).
		is(guard.CodeRunEnded, "", "halted")
	add(t.Halt && !t.Observe, "run", "halts when this tool is refused")
	add(len(t.Roles) > 0, "roles", "one of %s", strings.Join(t.Roles, ", ")).
		is(guard.CodeRole, "", "roles ", strings.Join(t.Roles, ", "), ", which")
	for _, roles := range t.MoreRoles {
		addFrom(roles.Origin, true, "roles", "one of %s", strings.Join(roles.OneOf, ", ")).
			is(guard.CodeRole, "", "roles ", strings.Join(roles.OneOf, ", "), ", which")
	}
	for _, set := range t.Sets {
		addFrom(in(t.Origin("set "+set.Name).From), true, "decoding", "args.%s is set to %s", set.Name, set.Expr.Text).
			is(guard.CodeRule, "set", set.Name)
	}
	for _, m := range marks {
		add(m.Secret, "decoding", "%s is secret", m.Path)
	}
	for i, o := range slices.Concat(t.After, t.NotAfter) {
		key := map[bool]string{true: "after ", false: "not_after "}[i < len(t.After)]
		addFrom(t.Origin(key+o.Name()), true, "order", "%s %s", map[bool]string{true: "after", false: "not after"}[i < len(t.After)], keyed(o.Name(), o)).
			is(guard.CodeOrder, strings.TrimSpace(key), " ", keyed(o.Name(), o))
	}
	for _, r := range t.Rules {
		addFrom(in(r.From), true, "rules", "%s: %s if %s%s", r.ID, map[bool]string{true: "ask", false: "deny"}[r.Ask], strings.TrimSpace(r.Expr.Text), manner(r.Rule, t.Tool)+remembered(r.Remember)).
			is(guard.CodeRule, r.ID)
	}
	for _, m := range marks {
		if c := m.Commands; c != nil {
			addFrom(t.Origin("commands"), true, "rules", "%s is a command line: allow [%s], deny [%s], otherwise %s", m.Path, strings.Join(c.Allow, ", "), strings.Join(c.Deny, ", "), c.Otherwise()).
				is(guard.CodeRule, "commands", argument(m))
		}
	}
	for _, m := range marks {
		confines := func(l *model.List, rule, relation string) {
			if l != nil {
				addFrom(t.Origin(rule), true, "rules", "%s is %s %s", m.Path, relation, strings.Join(l.Entries, ", ")).
					is(guard.CodeRule, rule, argument(m))
			}
		}
		confines(m.Within, "within", "within")
		confines(cmp.Or(m.Within, new(model.List)).Except, "except", "none of")
		confines(m.Hosts, "hosts", "on the hosts")
	}
	for _, c := range t.Checks {
		addFrom(t.Origin("checks "+c.Name), true, "rules", "the check %s, in Go", c.Name)
	}
	for _, m := range marks {
		addFrom(t.Origin("origin"), m.Origin != "", "data flow", "%s has the origin %s", m.Path, m.Origin).
			is(guard.CodeFlow, "origin", argument(m))
		addFrom(t.Origin("links"), m.Links != "", "data flow", "each link in %s has the origin %s", m.Path, m.Links).
			is(guard.CodeFlow, "links", argument(m))
		addFrom(t.Origin("words"), m.Words != "", "data flow", "%s has the user's words, and at most one value of the kind %s", m.Path, m.Words).
			is(guard.CodeFlow, "words", argument(m))
	}
	addFrom(t.Origin("egress"), t.Egress != "", "data flow", "sends out at most %s data", t.Egress).
		is(guard.CodeFlow, "egress")
	addFrom(t.Origin("run.calls"), reg.Limits.Calls > 0, "limits", "%d calls of all tools in a run", reg.Limits.Calls).
		is(guard.CodeLimit, "calls", "all ", reg.Limits.Calls, " of its calls.")
	addFrom(t.Origin("limits.calls"), t.Limits.Calls > 0, "limits", "%d calls in a run", t.Limits.Calls).
		is(guard.CodeLimit, "calls", "all ", t.Limits.Calls, " of its calls of")
	addFrom(t.Origin("run.repeats"), reg.Limits.Repeats > 0, "limits", "%d equal calls in a run", reg.Limits.Repeats).
		is(guard.CodeLimit, "repeats")
	addFrom(t.Origin("limits.concurrent"), t.Limits.Concurrent > 0, "limits", "%d calls at once", t.Limits.Concurrent).
		is(guard.CodeLimit, "concurrent")
	addFrom(t.Origin("limits.rate"), t.Limits.Rate > 0, "limits", "%d calls in %s for each principal", t.Limits.Rate, t.Limits.RateWindow).
		is(guard.CodeLimit, "rate", t.Limits.Rate, " calls in ", t.Limits.RateWindow)
	for _, limit := range t.MoreLimits {
		over := map[string]string{"run.calls": "of all tools in a run", "limits.calls": "in a run", "limits.rate": fmt.Sprintf("in %s for each principal", limit.Window)}
		addFrom(limit.Origin, true, "limits", "%d calls %s", limit.Calls, over[limit.Gate]).
			is(guard.CodeLimit, strings.TrimPrefix(path.Ext(limit.Gate), "."), " ", limit.Calls, " ")
	}
	for _, s := range t.Spends {
		b := reg.Budgets[slices.IndexFunc(reg.Budgets, func(b *model.Budget) bool { return b.Name == s.Name })]
		terms := "max " + b.Max + ", per " + b.Per
		if b.Window > 0 {
			terms += ", window " + b.Window.String()
		}
		addFrom(t.Origin("spends "+s.Name), true, "budgets", "spends %s of %s (%s)", s.Expr.Text, s.Name, strings.TrimSuffix(terms+", max_share "+b.MaxShare, ", max_share ")).
			is(guard.CodeBudget, s.Name)
	}
	addFrom(t.Origin("approval"), t.RememberedCommands() != nil, "approval", "a yes may cover a command's leading words for the rest of the run")
	addFrom(t.Origin("approval"), t.AlwaysAsks(), "approval", "a human approves every call%s", remembered(t.Remember)).
		is(guard.CodeRule, "approval")
	addFrom(in(t.Origin("limits.timeout").From), t.Limits.Timeout > 0, "body", "times out after %s", t.Limits.Timeout)
	for _, r := range t.Ensures {
		addFrom(in(r.From), true, "ensures", "%s: %s%s", r.ID, strings.TrimSpace(r.Expr.Text), manner(r.Rule, t.Tool)).
			is(guard.CodePostcondition, r.ID)
	}
	for _, redaction := range t.Redact {
		addFrom(in(redaction.From), true, "result", "masks %s", redaction)
	}
	addFrom(in(t.Origin("limits.result").From), t.Limits.Result > 0, "result", "is cut at %d bytes", t.Limits.Result).
		is(guard.CodeLimit, "result")
	labeller := cmp.Or(t.Origin("secrecy").From, t.Origin("trust").From)
	addFrom(in(labeller), true, "labels", "the result is %s and %s", map[bool]string{true: "trusted", false: "untrusted"}[t.Trusted], cmp.Or(t.Secrecy, "public"))
	for _, m := range t.Result.Places("result") {
		add(m.Secret, "labels", "%s is secret", m.Path)
	}
	for _, v := range t.Vouches {
		addFrom(in(t.Origin("vouches "+v.Name).From), true, "labels", "vouches for %s as %s", v.Expr.Text, v.Name)
	}
	return list
}

func (s *Sign) is(code guard.Code, rule string, mentions ...any) {
	*s = Sign{code, rule, fmt.Sprint(mentions...)}
}

// source says where a gate comes from, with its mode if that is not the tool's.
func source(origin model.Origin, t *model.Tool) string {
	if origin == t.OriginIn(nil) {
		return ""
	}
	if origin.Mode == t.OriginIn(nil).Mode {
		return origin.From.String()
	}
	return origin.From.String() + manner(&model.Rule{Observe: &origin.Observe, Halt: &origin.Halt}, t)
}

// Line returns the gate with its source.
func (g Gate) Line() string {
	if g.From == "" {
		return g.Text
	}
	return g.Text + "; from " + g.From
}

func keyed(text string, o model.Order) string {
	return strings.TrimSuffix(text+" with the same "+o.Key.Name, " with the same ")
}

func manner(r *model.Rule, t *model.Tool) string {
	switch {
	case *cmp.Or(r.Observe, &t.Observe):
		return " (only observed)"
	case *cmp.Or(r.Halt, &t.Halt):
		return " (halts the run)"
	case t.Observe:
		return " (enforced)"
	case t.Halt:
		return " (the run goes on)"
	}
	return ""
}

func remembered(r *model.Remember) string {
	switch {
	case r == nil:
		return ""
	case len(r.Arguments) == 0:
		return "; a yes may cover the rest of the run"
	}
	return "; a yes may cover later calls with the same " + strings.Join(r.Names(), " and ")
}

// argument returns the first name on the path of a mark, which its verdicts mention.
func argument(m model.Place) string {
	path := strings.TrimPrefix(strings.TrimPrefix(m.Path, "args"), ".")
	return path[:strings.IndexAny(path+".", ".[")]
}
