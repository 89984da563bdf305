package guard

import "slices"

// A roleSet has a bit for each of the first 64 roles that a registry's tools
// name. Two sets that meet share a role. Two that do not may still share a later
// one, so only a comparison of names can refuse a call.
type roleSet uint64

// declareRoles returns a tool's roles as a set, and gives bits to new ones.
func (r *Registry) declareRoles(roles []string) roleSet {
	for _, role := range roles {
		if len(r.roles) < 64 && !slices.Contains(r.roles, role) {
			r.roles = append(r.roles, role)
		}
	}
	return r.setOf(roles)
}

func (r *Registry) setOf(roles []string) (set roleSet) {
	for _, role := range roles {
		if i := slices.Index(r.roles, role); i >= 0 {
			set |= 1 << i
		}
	}
	return set
}

// newHandle returns a Run that has a copy of the roles, and nothing else yet.
func (r *Registry) newHandle(roles []string) *Run {
	return &Run{roles: slices.Clone(roles), roleSet: r.setOf(roles)}
}

func (h *Run) hasAny(set roleSet) bool { return h != nil && h.roleSet&set != 0 }

func (t *tool) admits(roles []string) bool {
	return len(t.Roles) == 0 || slices.ContainsFunc(roles, func(role string) bool { return slices.Contains(t.Roles, role) })
}
