package changes

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// invokeTimeout is the life of a run under guard.Invoke with no limits.timeout.
const invokeTimeout = 300 * time.Second

func (r recorder) registry(before, after *model.Registry) {
	// Where one side has no tools, they are all that there is to say of policy.
	if len(before.Tools) > 0 && len(after.Tools) > 0 {
		r.shared(before, after)
	}
	r.surface(before, after)
	for _, name := range union(before.Names(), after.Names()) {
		// A name with no entry of its own may fall under a pattern.
		switch was, is, r := before.Lookup(name), after.Lookup(name), r.about("tool "+name); {
		case was == nil:
			r.note(Looser, "is a new %s tool", is.Effect)
		case is == nil && heirs(was, after) != nil:
			r.note(Unknown, "is removed, and some of its names may now fall under %s", strings.Join(heirs(was, after), " or "))
		case is == nil:
			r.note(Tighter, "is removed")
		default:
			if was.Name != is.Name {
				r.note(Unknown, "is now under the entry %s and not %s, whose limits and order count other calls", is.Name, was.Name)
			}
			r.tool(was, is)
			r.tags(was, is, after.Rules)
		}
	}
}

func (r recorder) shared(before, after *model.Registry) {
	run := r.about("each run")
	limit(run, "limits.calls", before.Limits.Calls, after.Limits.Calls)
	limit(run, "limits.repeats", before.Limits.Repeats, after.Limits.Repeats)
	limit(run, "limits.denials", before.Limits.Denials, after.Limits.Denials)
	if before.Limits.Timeout == 0 && after.Limits.Timeout > invokeTimeout {
		run.note(Looser, "limits.timeout goes from none, which under guard.Invoke is %s, to %s", invokeTimeout, after.Limits.Timeout)
	} else {
		limit(run, "limits.timeout", before.Limits.Timeout, after.Limits.Timeout)
	}

	all := r.about("all tools")
	all.enforcement("", before.Observe, after.Observe, before.Halt, after.Halt)
	all.rules("rule", before.Rules, after.Rules)
	all.value("flow: strict", before.StrictFlow, after.StrictFlow, looserIf(before.StrictFlow))
	all.value("the name, under which a store keeps the budgets,", before.Name, after.Name, Unknown)
	members(all, "adapter", before.Adapters, after.Adapters, func(a model.Ref) string { return a.Name }, Unknown, nil)
	members(all, "registrar", before.Registrars, after.Registrars, func(g model.Registrar) string { return fmt.Sprint(g.Func.Name, " ", g.NameArg) }, Tighter, nil)
	members(all, "budget", before.Budgets, after.Budgets, func(b *model.Budget) string { return b.Name }, Tighter, func(was, is *model.Budget) {
		r := r.about("budget " + is.Name)
		r.value("max", was.Max, is.Max, looserIf(less(was.Max, is.Max)))
		r.value("max_share", cmp.Or(was.MaxShare, "1"), cmp.Or(is.MaxShare, "1"), looserIf(less(cmp.Or(was.MaxShare, "1"), cmp.Or(is.MaxShare, "1"))))
		scopes := []string{"run", "principal", "global"}
		r.value("per", was.Per, is.Per, looserIf(slices.Index(scopes, is.Per) < slices.Index(scopes, was.Per)))
		r.value("window", window(was), window(is), looserIf(was.Window == 0 || is.Window != 0 && is.Window < was.Window))
	})
	all.claims(before, after)
	params := func(reg *model.Registry) []*model.Field { return cmp.Or(reg.Params, new(model.Type)).Fields }
	members(all, "param", params(before), params(after), func(f *model.Field) string { return f.Name }, Unknown, func(was, is *model.Field) {
		r := r.about("param " + is.Name)
		r.value("the default", string(was.Default), string(is.Default), Unknown)
		r.value("optional", was.Optional, is.Optional, Unknown)
		r.value("the schema", schema.Accepts(was.Type), schema.Accepts(is.Type), Unknown)
		members(r, "secret", secrets(was.Type, is.Name), secrets(is.Type, is.Name), itself, Tighter, nil)
	})
}

func window(b *model.Budget) string {
	if b.Window == 0 {
		return ""
	}
	return b.Window.String()
}

// less compares decimal text.
func less(a, b string) bool {
	x, okX := new(big.Rat).SetString(a)
	y, okY := new(big.Rat).SetString(b)
	return okX && okY && x.Cmp(y) < 0
}

func (r recorder) enforcement(of string, wasObserved, isObserved, halted, halts bool) {
	mode := map[bool]string{false: "enforce", true: "observe"}
	onRefusal := map[bool]string{false: "continue", true: "halt"}
	r.value("mode"+of, mode[wasObserved], mode[isObserved], looserIf(isObserved))
	r.value("on_refusal"+of, onRefusal[halted], onRefusal[halts], looserIf(halted))
}

func (r recorder) tool(was, is *model.Tool) {
	r.enforcement("", was.Observe, is.Observe, was.Halt, is.Halt)
	r.value("effect", was.Effect, is.Effect, Unknown)
	r.value("its body", body(was), body(is), Unknown)
	r.value("remote, which lets an entry stand with no registration,", was.Remote, is.Remote, looserIf(is.Remote))
	if was.Description != is.Description {
		r.note(Unknown, "its description, which the model reads, changes")
	}
	r.layers(was, is)
	r.schema("args", was.Args, is.Args, map[[2]*model.Type]bool{})
	order := func(o model.Order) string { return strings.TrimSuffix(o.Tool.Name+" by "+o.Key.Name, " by ") }
	r.after(was.After, is.After)
	members(r, "not_after", was.NotAfter, is.NotAfter, order, Tighter, nil)
	r.rules("rule", was.Rules, is.Rules)
	members(r, "check", was.Checks, is.Checks, func(c model.Check) string { return c.Name }, Tighter, nil)
	r.value("approval: always", was.AlwaysAsks(), is.AlwaysAsks(), looserIf(was.AlwaysAsks()))
	if was.Approval && is.Approval || !was.AlwaysAsks() && !is.AlwaysAsks() {
		r.remember(" of approval", was.Remember, is.Remember)
	}
	r.toolLimits(was.Limits, is.Limits)
	r.expressions("spending of", was.Spends, is.Spends, Tighter)
	r.rules("postcondition", was.Ensures, is.Ensures)

	r.value("trust in its result", was.Trusted, is.Trusted, looserIf(is.Trusted))
	level := func(name string) int { return slices.Index(model.Levels, name) }
	r.value("secrecy", cmp.Or(was.Secrecy, "public"), cmp.Or(is.Secrecy, "public"), looserIf(level(is.Secrecy) < level(was.Secrecy)))
	r.value("egress", was.Egress, is.Egress, looserIf(is.Egress == "" || was.Egress != "" && level(is.Egress) > level(was.Egress)))
	r.expressions("vouching for", was.Vouches, is.Vouches, Looser)
	members(r, "secret", secrets(was.Result, "result"), secrets(is.Result, "result"), itself, Tighter, nil)
	if schema.Accepts(was.Result) != schema.Accepts(is.Result) {
		r.note(Unknown, "the schema of its result, which the model and policy read, changes")
	}
}

func (r recorder) toolLimits(was, is model.ToolLimits) {
	limit(r, "limits.calls", was.Calls, is.Calls)
	limit(r, "limits.concurrent", was.Concurrent, is.Concurrent)
	limit(r, "limits.timeout", was.Timeout, is.Timeout)
	rate := func(l model.ToolLimits) string {
		return strings.TrimPrefix(fmt.Sprint(l.Rate, "/", l.RateWindow), "0/0s")
	}
	switch {
	case was.Rate != 0 && is.Rate >= was.Rate && is.RateWindow <= was.RateWindow:
		r.value("limits.rate", rate(was), rate(is), Looser)
	case is.Rate != 0 && is.Rate <= was.Rate && is.RateWindow >= was.RateWindow:
		r.value("limits.rate", rate(was), rate(is), Tighter)
	default:
		r.gate("limits.rate", rate(was), rate(is))
	}
}

func (r recorder) rules(what string, before, after []*model.Rule) {
	members(r, what, before, after, func(rule *model.Rule) string { return rule.ID }, Tighter, func(was, is *model.Rule) {
		of := " of " + what + " " + is.ID
		verdict := map[bool]string{false: "deny", true: "ask"}
		r.value("the verdict"+of, verdict[was.Ask], verdict[is.Ask], looserIf(is.Ask))
		r.condition("the condition"+of, was, is)
		r.remember(of, was.Remember, is.Remember)
		if was.Reason != is.Reason && was.Ask == is.Ask {
			r.note(Unknown, "the reason%s, which the model or an approver reads, changes", of)
		}
		// A rule that stops setting a key follows its tool, which may go either way.
		own := func(key string, was, is *bool, words [2]string) {
			show := func(b *bool) string {
				return map[bool]string{false: words[0], true: words[1]}[*b]
			}
			switch {
			case was != nil && is != nil:
				r.value(key+of, show(was), show(is), looserIf(show(is) == "observe" || show(is) == "continue"))
			case is != nil:
				r.note(looserIf(show(is) == "observe" || show(is) == "continue"), "%s%s is set to %s", key, of, show(is))
			case was != nil:
				r.note(looserIf(show(was) == "enforce" || show(was) == "halt"), "%s%s is no longer set to %s", key, of, show(was))
			}
		}
		own("mode", was.Observe, is.Observe, [2]string{"enforce", "observe"})
		own("on_refusal", was.Halt, is.Halt, [2]string{"continue", "halt"})
	})
	// The first rule that denies says whether the run halts.
	if slices.ContainsFunc(before, func(rule *model.Rule) bool { return rule.Halt != nil }) && !slices.Equal(kept(before, after), kept(after, before)) {
		r.note(Unknown, "the order of the %ss, which differ in on_refusal, changes", what)
	}
}

// remember compares how far a yes can reach. Each argument that must be equal
// narrows it.
func (r recorder) remember(of string, was, is *model.Remember) {
	switch {
	case was != nil && is != nil:
		members(r, "in remember"+of+",", was.Names(), is.Names(), itself, Tighter, nil)
	case is != nil:
		r.note(Looser, "remember%s is added, so one yes can cover later calls", of)
	case was != nil:
		r.note(Tighter, "remember%s is dropped", of)
	}
}

// kept returns the ids of those rules that others has too, in order.
func kept(rules, others []*model.Rule) (ids []string) {
	for _, rule := range rules {
		if slices.ContainsFunc(others, func(other *model.Rule) bool { return other.ID == rule.ID }) {
			ids = append(ids, rule.ID)
		}
	}
	return ids
}

func (r recorder) expressions(what string, before, after []model.Named, joining Direction) {
	members(r, what, before, after, func(n model.Named) string { return n.Name }, joining, func(was, is model.Named) {
		r.expression(what+" "+is.Name, was.Expr, is.Expr)
	})
}

func (r recorder) expression(what string, was, is model.Expr) {
	r.value(what, "`"+strings.TrimSpace(was.Text)+"`", "`"+strings.TrimSpace(is.Text)+"`", Unknown)
}

func secrets(t *model.Type, root string) (paths []string) {
	for _, place := range t.Places(root) {
		if place.Secret {
			paths = append(paths, place.Path)
		}
	}
	return paths
}
