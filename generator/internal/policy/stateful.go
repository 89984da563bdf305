package policy

import (
	"slices"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// markStateful finds the tools that cannot be called without a run: those
// whose policy reads one, and those whose calls some policy would miss.
func markStateful(reg *model.Registry, tools []*Tool) {
	observesAll := reg.Limits.Calls > 0 || reg.Limits.Repeats > 0 || reg.Limits.Denials > 0
	observed := map[*model.Tool]bool{}
	egress := false
	for _, t := range tools {
		for _, o := range slices.Concat(t.After, t.NotAfter) {
			t.Stateful = true
			for _, name := range o.Tools() {
				observed[reg.Tool(name)] = true
			}
		}
		for _, u := range t.uses {
			// Any tool taints a run by failing, so reading taint observes all.
			observesAll = observesAll || u.Calls || u.CountsAny || u.Tainted || u.Vouched
			t.Stateful = t.Stateful || u.Principal || u.Prompt || u.Roles || len(u.Counts) > 0
			for _, name := range u.Counts {
				observed[reg.Lookup(name)] = true
			}
		}
		observesAll = observesAll || t.Args.Marked(func(m model.Marks) bool { return len(m.Kinds()) > 0 })
		egress = egress || t.Egress != ""
	}
	for _, t := range tools {
		labels := t.Secrecy != "" || t.Result.Marked(func(m model.Marks) bool { return m.Secret })
		t.Stateful = t.Stateful || observesAll || observed[t.Tool] || t.Egress != "" || egress && labels ||
			t.Limits.Calls > 0 || t.Limits.Rate > 0 || len(t.Spends) > 0
	}
}
