package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
)

// A Gate is one thing that a call must pass, or that it leaves behind.
type Gate struct{ Stage, Text string }

// gates lists a tool's policy in the order of the stages.
func gates(reg *model.Registry, t *policy.Tool) (list []Gate) {
	add := func(applies bool, stage, format string, args ...any) {
		if applies {
			list = append(list, Gate{stage, fmt.Sprintf(format, args...)})
		}
	}
	marks := t.Args.Places("args")

	add(reg.Limits.Timeout > 0, "run", "ends after %s", reg.Limits.Timeout)
	add(reg.Limits.Denials > 0, "run", "halts after %d refusals", reg.Limits.Denials)
	add(t.Halt && !t.Observe, "run", "halts when this tool is refused")
	add(len(t.Roles) > 0, "roles", "one of %s", strings.Join(t.Roles, ", "))
	for _, m := range marks {
		add(m.Secret, "decoding", "%s is secret", m.Path)
	}
	for i, o := range slices.Concat(t.After, t.NotAfter) {
		add(true, "order", "%s %s", map[bool]string{true: "after", false: "not after"}[i < len(t.After)], keyed(o.Tool.Name, o))
	}
	for _, r := range t.Rules {
		add(true, "rules", "%s: %s if %s%s", r.ID, map[bool]string{true: "ask", false: "deny"}[r.Ask], strings.TrimSpace(r.Expr.Text), manner(r.Rule, t.Tool)+remembered(r.Remember))
	}
	for _, m := range marks {
		for key, l := range []*model.List{m.Within, m.Hosts} {
			if l != nil {
				add(true, "rules", "%s is %s %s", m.Path, []string{"within", "on the hosts"}[key], strings.Join(l.Entries, ", "))
			}
		}
	}
	for _, c := range t.Checks {
		add(true, "rules", "the check %s, in Go", c.Name)
	}
	for _, m := range marks {
		add(m.Origin != "", "data flow", "%s has the origin %s", m.Path, m.Origin)
		add(m.Links != "", "data flow", "each link in %s has the origin %s", m.Path, m.Links)
		add(m.Words != "", "data flow", "%s has the user's words, and at most one value of the kind %s", m.Path, m.Words)
	}
	add(t.Egress != "", "data flow", "sends out at most %s data", t.Egress)
	add(reg.Limits.Calls > 0, "limits", "%d calls of all tools in a run", reg.Limits.Calls)
	add(t.Limits.Calls > 0, "limits", "%d calls in a run", t.Limits.Calls)
	add(reg.Limits.Repeats > 0, "limits", "%d equal calls in a run", reg.Limits.Repeats)
	add(t.Limits.Concurrent > 0, "limits", "%d calls at once", t.Limits.Concurrent)
	add(t.Limits.Rate > 0, "limits", "%d calls in %s for each principal", t.Limits.Rate, t.Limits.RateWindow)
	for _, s := range t.Spends {
		b := reg.Budgets[slices.IndexFunc(reg.Budgets, func(b *model.Budget) bool { return b.Name == s.Name })]
		terms := "max " + b.Max + ", per " + b.Per
		if b.Window > 0 {
			terms += ", window " + b.Window.String()
		}
		add(true, "budgets", "spends %s of %s (%s)", s.Expr.Text, s.Name, strings.TrimSuffix(terms+", max_share "+b.MaxShare, ", max_share "))
	}
	add(t.Approval, "approval", "a human approves every call%s", remembered(t.Remember))
	add(t.Limits.Timeout > 0, "body", "times out after %s", t.Limits.Timeout)
	for _, r := range t.Ensures {
		add(true, "ensures", "%s: %s%s", r.ID, strings.TrimSpace(r.Expr.Text), manner(r.Rule, t.Tool))
	}
	add(true, "labels", "the result is %s and %s", map[bool]string{true: "trusted", false: "untrusted"}[t.Trusted], cmp.Or(t.Secrecy, "public"))
	for _, m := range t.Result.Places("result") {
		add(m.Secret, "labels", "%s is secret", m.Path)
	}
	for _, v := range t.Vouches {
		add(true, "labels", "vouches for %s as %s", v.Expr.Text, v.Name)
	}
	return list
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
