package policyfit

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/spell"
)

// reviewParamDirs reports an exclusion in the default of a param that within reads.
func (r *review) reviewParamDirs(t *model.Tool) {
	for part := range t.Args.Parts() {
		if part.Within == nil {
			continue
		}
		for _, ref := range part.Within.Params {
			param, dirs := r.reg.Params.Field(ref.Name), []string{""}
			if json.Unmarshal(param.Default, &dirs[0]) != nil {
				_ = json.Unmarshal(param.Default, &dirs) // with no default there is no entry
			}
			if i := slices.IndexFunc(dirs, func(dir string) bool { return strings.HasPrefix(dir, "!") }); i >= 0 {
				r.report(diag.VoidPolicy, "", "params."+ref.Name, param.Pos,
					"%q excludes nothing, as within takes it for a directory whose name starts with !; list what to refuse under except, beside within", dirs[i])
			}
		}
	}
}

// reviewKinds reports a kind that is vouched for and never asked about, if a
// kind of nearly that name is asked about and never vouched for.
func (r *review) reviewKinds() {
	asked, vouched := map[string]bool{}, map[string]bool{}
	for _, t := range r.reg.Tools {
		for part := range t.Args.Parts() {
			for _, kind := range part.Kinds() {
				asked[kind] = true
			}
		}
		for _, v := range t.Vouches {
			vouched[v.Name] = true
		}
	}
	unmet := slices.DeleteFunc(slices.Sorted(maps.Keys(asked)), func(kind string) bool { return kind == "user" || vouched[kind] })
	for _, t := range r.reg.Tools {
		for _, v := range t.Vouches {
			if near, likely := spell.Nearest(v.Name, unmet); likely && !asked[v.Name] {
				r.report(diag.VoidPolicy, t.Name, "vouches "+v.Name, v.Pos, "no origin or links has the kind %q, so vouching for it allows nothing; did you mean %q?", v.Name, near)
			}
		}
	}
}
