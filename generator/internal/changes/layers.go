package changes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// This file compares what bases and groups give a tool. It goes by the outcome, so
// a gate that only moves from one file to another is no change.

func (r recorder) claims(before, after *model.Registry) {
	claims := func(reg *model.Registry) []*model.Field { return cmp.Or(reg.Claims, new(model.Type)).Fields }
	members(r, "claim", claims(before), claims(after), func(f *model.Field) string { return f.Name }, Unknown, func(was, is *model.Field) {
		r.about("claim "+is.Name).value("the schema", schema.Accepts(was.Type), schema.Accepts(is.Type), Unknown)
	})
}

func (r recorder) layers(was, is *model.Tool) {
	members(r, "redaction of", was.Redact, is.Redact, model.Redaction.String, Tighter, nil)
	r.expressions("the guard's setting of the argument", was.Sets, is.Sets, Tighter)
	limit(r, "limits.result", was.Limits.Result, is.Limits.Result)
	r.roleLists(was, is)

	r.furtherLimits(was, is, Looser, "dropped")
	r.furtherLimits(is, was, Tighter, "added")
	for _, gate := range union(slices.Collect(maps.Keys(was.Origins)), slices.Collect(maps.Keys(is.Origins))) {
		before, after := was.Origin(gate), is.Origin(gate)
		followsTool := before.Mode == was.OriginIn(nil).Mode && after.Mode == is.OriginIn(nil).Mode
		if !followsTool {
			r.value("the mode of "+gate, modeName(before.Mode), modeName(after.Mode), looserIf(after.Strictness() < before.Strictness()))
		}
	}
}

// tags compares a tool's tags, by which the switch finds it. What they do through
// groups shows in its gates, but a rule that reads them may go either way.
func (r recorder) tags(was, is *model.Tool, shared []*model.Rule) {
	joining := Tighter
	if slices.ContainsFunc(slices.Concat(shared, is.Rules, is.Ensures), func(rule *model.Rule) bool { return strings.Contains(rule.Expr.Text, "tags") }) {
		joining = Unknown
	}
	members(r, "the tag", was.Tags, is.Tags, itself, joining, nil)
}

// furtherLimits notes those of one side that no limit of the other side implies.
func (r recorder) furtherLimits(of, other *model.Tool, d Direction, verb string) {
	others := append(slices.Clip(other.MoreLimits),
		model.Limit{Origin: other.Origin("limits.calls"), Gate: "limits.calls", Calls: other.Limits.Calls},
		model.Limit{Origin: other.Origin("limits.rate"), Gate: "limits.rate", Calls: other.Limits.Rate, Window: other.Limits.RateWindow})
	for _, limit := range of.MoreLimits {
		implies := func(o model.Limit) bool {
			return o.Gate == limit.Gate && o.Calls > 0 && o.Calls <= limit.Calls && o.Window >= limit.Window && o.Strictness() >= limit.Strictness()
		}
		if !slices.ContainsFunc(others, implies) {
			amount := strings.TrimSuffix(fmt.Sprint(limit.Calls, "/", limit.Window), "/0s")
			r.note(d, "%s of %s (%s) is %s", limit.Gate, amount, modeName(limit.Mode), verb)
		}
	}
}

func modeName(m model.Mode) string { return []string{"observe", "enforce", "halt"}[m.Strictness()] }

// roleLists compares the lists of roles, each of which a call must pass.
func (r recorder) roleLists(was, is *model.Tool) {
	if len(was.MoreRoles)+len(is.MoreRoles) == 0 {
		r.allowed("roles", was.Roles, is.Roles)
		return
	}
	lists := func(t *model.Tool) []model.RoleList {
		if len(t.Roles) == 0 {
			return t.MoreRoles
		}
		return append(slices.Clip(t.MoreRoles), model.RoleList{Origin: t.OriginIn(nil), OneOf: t.Roles})
	}
	report := func(some, others []model.RoleList, d Direction, verb string) {
		for _, list := range some {
			implies := func(other model.RoleList) bool {
				return other.Strictness() >= list.Strictness() && len(union(other.OneOf, list.OneOf)) == len(list.OneOf)
			}
			if !slices.ContainsFunc(others, implies) {
				r.note(d, "the need for one of the roles %s (%s) is %s", listed(list.OneOf), modeName(list.Mode), verb)
			}
		}
	}
	report(lists(was), lists(is), Looser, "dropped")
	report(lists(is), lists(was), Tighter, "added")
}
