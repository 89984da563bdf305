package resolve

import (
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// checkRemembered rejects an argument under remember that its tools do not declare.
// It would always be absent, so that one yes would cover every call.
func (r *resolver) checkRemembered() {
	owners := map[model.Ref][]*model.Tool{}
	var arguments []model.Ref
	for _, t := range r.reg.Tools {
		remembers := []*model.Remember{t.Remember}
		for _, rule := range slices.Concat(r.reg.Rules, t.Rules) {
			remembers = append(remembers, rule.Remember)
		}
		for _, remember := range slices.DeleteFunc(remembers, func(r *model.Remember) bool { return r == nil }) {
			for _, argument := range remember.Arguments {
				if owners[argument] == nil {
					arguments = append(arguments, argument)
				}
				owners[argument] = append(owners[argument], t)
			}
		}
	}
	for _, argument := range arguments {
		var declared []string
		for _, t := range owners[argument] {
			for _, f := range t.Args.Deref().Fields {
				declared = append(declared, f.Name)
			}
		}
		inBase := argument.Pos.File != r.reg.Manifest // and so written for other tools too
		if !inBase && !slices.Contains(declared, argument.Name) {
			r.Errorf(argument.Pos, "remember names %q, which is not a declared argument; %s", argument.Name, diag.Suggest(argument.Name, declared))
		}
	}
}
