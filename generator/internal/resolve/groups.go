package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/matching"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/spell"
)

// matchGroups returns the groups of each tool, those of the bases first.
func (r *resolver) matchGroups() map[*model.Tool][]*manifest.Group {
	groups := map[*model.Tool][]*manifest.Group{}
	var sought []string // the tags that groups look for
	for _, p := range r.policies {
		for _, g := range p.Groups {
			if g.Match.Text == "" { // the manifest's reader has said why
				continue
			}
			match := matching.Compile(g.Match, r.List)
			if match == nil {
				continue
			}
			matched := false
			for _, t := range r.reg.Tools {
				if r.matches(g, match, t) {
					groups[t] = append(groups[t], g)
					matched = true
				}
			}
			if !matched && !g.Layer.InBase() {
				r.Errorf(g.Match.Locate(0), "this group matches no tool, so its gates guard nothing; correct match, tag a tool, or remove the group")
			}
			sought = append(sought, match.Tags...)
			r.checkMatchedNames(g, match)
		}
	}
	r.checkTags(sought)
	return groups
}

// matches decides a group for one entry. The names under a pattern share their
// gates, so it must come out the same for all of them.
func (r *resolver) matches(g *manifest.Group, match *matching.Condition, t *model.Tool) bool {
	nameFor := map[bool]string{}
	for _, name := range r.namesUnder(t, match.Words) {
		holds, err := match.Holds(name, t.Effect, t.Tags)
		if err != nil {
			r.Errorf(g.Match.Locate(0), "match cannot be evaluated for tool %q: %v; correct it", t.Name, err)
		}
		nameFor[holds] = cmp.Or(nameFor[holds], name)
	}
	if len(nameFor) > 1 {
		r.Errorf(t.Pos, "%q covers %s, which the group at %s matches, and %s, which it does not; give the names that it matches an entry of their own",
			t.Name, nameFor[true], g.Layer.Pos, nameFor[false])
	}
	return nameFor[true] != ""
}

// mostPairedWords bounds the names that are made of two words.
const mostPairedWords = 32

// namesUnder returns the names by which to try an entry: its own, or for a
// pattern those that can be made of the words in a condition.
func (r *resolver) namesUnder(t *model.Tool, words []string) []string {
	if !t.Pattern() || slices.Contains(words, t.Name) { // a condition may name the entry itself
		return []string{t.Name}
	}
	names := []string{strings.ReplaceAll(t.Name, "*", "…")}
	var parts []string
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		parts = append(parts, word, word+"…", "…"+word, "…"+word+"…")
		for _, other := range words[:min(len(words), mostPairedWords)] {
			parts = append(parts, word+"…"+other)
		}
	}
	for _, part := range parts {
		for _, name := range []string{part, strings.ReplaceAll(t.Name, "*", part)} {
			if r.reg.Lookup(name) == t {
				names = append(names, name)
			}
		}
	}
	return names
}

// checkMatchedNames rejects a name in the manifest's own group that no tool has.
func (r *resolver) checkMatchedNames(g *manifest.Group, match *matching.Condition) {
	for _, name := range match.Names {
		if !g.Layer.InBase() && r.reg.Lookup(name.Name) == nil {
			r.Errorf(name.Pos, "no tool is named %q; %s", name.Name, diag.Suggest(name.Name, r.reg.Names()))
		}
	}
}

// checkTags reports a tag that keeps a tool out of a group by a slip of spelling.
func (r *resolver) checkTags(sought []string) {
	for _, t := range r.reg.Tools {
		for _, tag := range t.Tags {
			near, likely := spell.Nearest(tag, sought)
			if likely && !slices.Contains(t.Tags, near) && !slices.Contains(sought, tag) {
				r.Warnf(t.Pos, "tool %q has the tag %q, and a group looks for %q; correct it, if they are meant to be one", t.Name, tag, near)
			}
		}
	}
}

// A gatherer gives one tool the gates of its groups and of the bases.
type gatherer struct {
	*resolver
	tool *model.Tool
	own  model.Tool // as its entry has it
}

// gather adds all gates but the marks, which must wait for the tool's types.
func (r *resolver) gather(t *model.Tool, groups []*manifest.Group, keys map[string]diag.Pos) gatherer {
	g := gatherer{r, t, *t}
	t.Origins = map[string]model.Origin{}
	t.Rules, t.Ensures, t.Redact = nil, nil, nil
	for _, p := range r.policies {
		g.addRedactions(p.Redact, p.Layer)
	}
	_, statesTrust := keys["trust"]
	distrusted := statesTrust && !t.Trusted
	for _, group := range groups {
		g.addGates(group)
		g.addLabels(group)
		if _, states := group.Keys["trust"]; states && !distrusted {
			t.Trusted, distrusted = group.Tool.Trusted, !group.Tool.Trusted
			t.Origins["trust"] = t.OriginIn(group.Layer)
		}
	}
	t.Rules = append(t.Rules, g.own.Rules...)
	t.Ensures = append(t.Ensures, g.own.Ensures...)
	g.addRedactions(g.own.Redact, nil)
	g.addLimits(groups)
	for _, spend := range t.Spends {
		g.placeSpend(spend.Name)
	}
	return g
}

// note records that a layer gives the tool a gate. If it had that gate already, the
// stricter mode holds.
func (g gatherer) note(gate string, had bool, l *model.Layer) {
	origin := g.tool.OriginIn(l)
	if !had || origin.Strictness() > g.tool.Origin(gate).Strictness() {
		g.tool.Origins[gate] = origin
	}
}

func (g gatherer) addGates(group *manifest.Group) {
	t, adds, l := g.tool, &group.Tool, group.Layer
	t.Rules = append(t.Rules, adds.Rules...)
	t.Ensures = append(t.Ensures, adds.Ensures...)
	g.addRedactions(adds.Redact, l)
	if len(adds.Roles) > 0 {
		t.MoreRoles = append(t.MoreRoles, model.RoleList{Origin: t.OriginIn(l), OneOf: adds.Roles})
	}
	if adds.Approval {
		g.note("approval", t.Approval, l)
		t.Remember = narrowest(t.Approval, t.Remember, imposedBy(l, adds.Remember))
		t.Approval = true
	}
	for _, check := range adds.Checks {
		had := slices.ContainsFunc(t.Checks, func(c model.Check) bool { return c.Name == check.Name })
		g.note("checks "+check.Name, had, l)
		if !had {
			t.Checks = append(t.Checks, check)
		}
	}
	for _, o := range adds.After {
		if l.InBase() {
			o = g.declaredChoices(o)
		}
		if o.Name() != t.Name { // the first step is often in the group too
			g.addOrder("after", &t.After, o, l)
		}
	}
	for _, o := range adds.NotAfter {
		if !l.InBase() || g.reg.Lookup(o.Tool.Name) != nil { // a tool that is not declared is never called
			g.addOrder("not_after", &t.NotAfter, o, l)
		}
	}
	for _, spend := range adds.Spends {
		g.addNamed("spends", &t.Spends, spend, l)
	}
	for _, set := range adds.Sets {
		g.addNamed("set", &t.Sets, set, l)
	}
}

// narrowest returns how far a yes reaches once a group asks for approval too: no
// further than either of the two lets it.
func narrowest(asks bool, had, added *model.Remember) *model.Remember {
	if !asks {
		return added
	}
	if had == nil || added == nil {
		return nil
	}
	both := &model.Remember{Arguments: slices.Clone(had.Arguments), Imposed: slices.Concat(had.Imposed, added.Imposed)}
	for _, argument := range added.Arguments {
		if !slices.Contains(had.Names(), argument.Name) {
			both.Arguments = append(both.Arguments, argument)
		}
	}
	for _, name := range both.Names() {
		if !slices.Contains(had.Names(), name) || !slices.Contains(added.Names(), name) {
			both.Imposed = append(both.Imposed, name)
		}
	}
	return both
}

// imposedBy returns a group's remember. That of a base asks about every call,
// whatever commands the manifest allows.
func imposedBy(l *model.Layer, remember *model.Remember) *model.Remember {
	if remember == nil || !l.InBase() {
		return remember
	}
	return &model.Remember{Arguments: remember.Arguments, Imposed: remember.Names()}
}

// declaredChoices drops from an order the tools that the manifest lacks, unless that leaves none.
func (g gatherer) declaredChoices(o model.Order) model.Order {
	declared := slices.DeleteFunc(append([]model.Ref{o.Tool}, o.Or...), func(tool model.Ref) bool { return g.reg.Tool(tool.Name) == nil })
	if len(declared) > 0 {
		o.Tool, o.Or = declared[0], declared[1:]
	}
	return o
}

func (g gatherer) addOrder(key string, orders *[]model.Order, o model.Order, l *model.Layer) {
	sameTool := func(other model.Order) bool { return other.Name() == o.Name() }
	g.note(key+" "+o.Name(), slices.ContainsFunc(*orders, sameTool), l)
	if !slices.ContainsFunc(*orders, func(other model.Order) bool { return sameTool(other) && other.Key.Name == o.Key.Name }) {
		*orders = append(*orders, o)
	}
}

// addNamed adds an expression of which a tool has one for each name.
func (g gatherer) addNamed(key string, list *[]model.Named, added model.Named, l *model.Layer) {
	i := slices.IndexFunc(*list, func(n model.Named) bool { return n.Name == added.Name })
	g.note(key+" "+added.Name, i >= 0, l)
	if i < 0 {
		*list = append(*list, added)
	} else if first := (*list)[i]; strings.TrimSpace(first.Expr.Text) != strings.TrimSpace(added.Expr.Text) {
		g.Errorf(first.Pos, "tool %q gets %s for %s from the group at %s, which cannot be changed; remove this one, or make the two equal", g.tool.Name, key, added.Name, l.Pos)
	}
}

// placeSpend gives a spend the mode of the files that declare its budget.
func (g gatherer) placeSpend(budget string) {
	_, had := g.tool.Origins["spends "+budget]
	for _, l := range g.budgetLayers[budget] {
		if l != nil || had {
			g.note("spends "+budget, had, l)
			had = true
		}
	}
}

func (g gatherer) addLabels(group *manifest.Group) {
	t, adds, l := g.tool, &group.Tool, group.Layer
	level := func(name string) int { return max(slices.Index(model.Levels, name), 0) }
	if level(adds.Secrecy) > level(t.Secrecy) {
		t.Secrecy, t.Origins["secrecy"] = adds.Secrecy, t.OriginIn(l)
	}
	if adds.Egress != "" {
		g.note("egress", t.Egress != "", l)
		if t.Egress == "" || level(adds.Egress) < level(t.Egress) {
			t.Egress = adds.Egress
		}
	}
	for _, vouch := range adds.Vouches {
		g.addNamed("vouches", &t.Vouches, vouch, l)
	}
}

func (g gatherer) addRedactions(added []model.Redaction, l *model.Layer) {
	for _, redaction := range added {
		if !slices.ContainsFunc(g.tool.Redact, func(had model.Redaction) bool { return had.String() == redaction.String() }) {
			redaction.From = l
			g.tool.Redact = append(g.tool.Redact, redaction)
		}
	}
}

// checkSets requires each argument that the guard sets to be declared.
func (r *resolver) checkSets(t *model.Tool) {
	for _, set := range t.Sets {
		if from := t.Origin("set " + set.Name).From; t.Args.Deref().Field(set.Name) == nil && from != nil {
			r.Errorf(t.Pos, "the group at %s sets the argument %q, which tool %q does not declare; add it to the tool's args", from.Pos, set.Name, t.Name)
		}
	}
}
