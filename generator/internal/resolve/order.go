package resolve

import (
	"slices"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// checkChoices rejects an entry of after that lists several tools, none of
// which can be called first. checkReachable covers the entries that name one.
func (r *resolver) checkChoices() {
	callable := map[string]bool{}
	unmet := func(o model.Order) bool {
		return !slices.ContainsFunc(o.Tools(), func(name string) bool { return callable[name] || r.reg.Tool(name) == nil })
	}
	for grew := true; grew; {
		grew = false
		for _, t := range r.reg.Tools {
			if !callable[t.Name] && !slices.ContainsFunc(t.After, unmet) {
				callable[t.Name], grew = true, true
			}
		}
	}
	for _, t := range r.reg.Tools {
		for _, o := range t.After {
			forbidden := func(name string) bool {
				return slices.ContainsFunc(t.NotAfter, func(not model.Order) bool {
					return not.Tool.Name == name && (not.Key.Name == "" || not.Key.Name == o.Key.Name)
				})
			}
			switch {
			case len(o.Or) == 0:
			case unmet(o):
				r.Errorf(o.Tool.Pos, "after forms a cycle through each of these tools, so %s can never be called; remove one step", t.Name)
			case len(slices.DeleteFunc(o.Tools(), forbidden)) == 0:
				r.Errorf(o.Tool.Pos, "%s can never be called: not_after forbids each tool that its after lists; remove one of the two", t.Name)
			}
		}
	}
}
