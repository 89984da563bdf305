package guard

import (
	"slices"
	"strings"
)

// planRoles refuses a run that has none of the tool's roles.
func planRoles(t *tool) plan {
	if len(t.Roles) == 0 {
		return nil
	}
	set := t.reg.declareRoles(t.Roles)
	return stateless(stage{check: func(c *call) verdict {
		if c.handle != nil && c.handle.roleSet&set != 0 || hasOneOf(c.handle.currentRoles(), t.Roles) {
			return passed
		}
		return c.deny(t.Enforcement, CodeRole, "", lacksRoles(t.Roles))
	}})
}

// planMoreRoles refuses a run that lacks a role of each list that a group adds.
func planMoreRoles(t *tool) plan {
	if len(t.MoreRoles) == 0 {
		return nil
	}
	return stateless(stage{check: func(c *call) verdict {
		for _, list := range t.MoreRoles {
			if !hasOneOf(c.handle.currentRoles(), list.OneOf) && c.deny(list.Enforcement, CodeRole, "", lacksRoles(list.OneOf)) != passed {
				return refused
			}
		}
		return passed
	}})
}

func lacksRoles(roles []string) string {
	return "This tool needs one of the roles " + strings.Join(roles, ", ") + ", which this run lacks. Do not call it again."
}

// permits reports whether no enforced list of roles would refuse a run.
func (t *tool) permits(roles []string) bool {
	for _, list := range t.MoreRoles {
		if !list.Observe && !hasOneOf(roles, list.OneOf) {
			return false
		}
	}
	return t.Observe || len(t.Roles) == 0 || hasOneOf(roles, t.Roles)
}

func hasOneOf(roles, wanted []string) bool {
	return slices.ContainsFunc(roles, func(role string) bool { return slices.Contains(wanted, role) })
}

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
