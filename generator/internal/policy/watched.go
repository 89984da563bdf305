package policy

import (
	"slices"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/celrt"
)

// Watched returns the tools to compare with a running server's: the external
// ones whose entry names an argument. Each has the arguments that its own
// expressions read and its entry does not declare. A gateway has none, as it
// holds its upstreams to its snapshot.
func Watched(reg *model.Registry, tools []*Tool) map[string][]string {
	watched := map[string][]string{}
	for _, t := range tools {
		if t.Source != model.External || t.Pattern() || len(reg.Upstreams) > 0 {
			continue
		}
		var undeclared []string
		for _, expr := range t.Own() {
			for _, read := range expr.Program.Uses.Reads {
				if len(read.Path) == 1 && read.Path[0] != celrt.Each && read.Path[0] != celrt.EachValue && t.Args.Deref().Field(read.Path[0]) == nil {
					undeclared = append(undeclared, read.Path[0])
				}
			}
		}
		if len(undeclared)+len(t.Args.Deref().Fields) > 0 {
			slices.Sort(undeclared)
			watched[t.Name] = slices.Compact(undeclared)
		}
	}
	return watched
}

// Own returns the expressions of the tool's own entry, each with its id, budget
// or kind in the place of a rule's id.
func (t *Tool) Own() []Rule {
	own := slices.Concat(t.Rules[len(t.Rules)-len(t.Tool.Rules):], t.Ensures)
	own = slices.DeleteFunc(own, func(r Rule) bool { return r.From != nil })
	for _, named := range slices.Concat(t.Spends, t.Vouches) {
		own = append(own, Rule{&model.Rule{ID: named.Name, Pos: named.Pos}, named.Program})
	}
	return own
}
