package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// A Group adds the gates of its Entry to each tool that it matches.
type Group struct {
	*Entry
	Layer *model.Layer
	Match model.Expr
}

// groups reads the groups of a file. Prefix starts the id of a rule that has none.
func (r reader) groups(n *yamldoc.Node, prefix string) (groups []*Group) {
	for i, item := range r.Items(n, "groups") {
		g := &Group{Entry: &Entry{Keys: map[string]diag.Pos{}}}
		for _, p := range item.Pairs {
			g.Keys[p.Key.Text] = p.Key.Pos
		}
		known := r.gateKeys(g.Entry, fmt.Sprintf("%sgroup-%d-", prefix, i+1))
		maps.Copy(known, keys{
			"match": func(n *yamldoc.Node) { g.Match = r.expr(n, "match") },
			"args":  func(n *yamldoc.Node) { g.Args, g.Tool.Sets = r.groupArgs(n) },
		})
		r.Object(item, "a group", known, "match")
		isGate := func(p yamldoc.Pair) bool {
			return !slices.Contains([]string{"match", "mode", "on_refusal"}, p.Key.Text)
		}
		if item.Kind == yamldoc.Map && !slices.ContainsFunc(item.Pairs, isGate) {
			r.Errorf(item.Pos, "this group has no gate, and its mode holds only for its own gates; add one, such as approval or roles, or remove the group")
		}
		g.Layer = &model.Layer{Group: i + 1, Pos: item.Pos, Observe: g.Observe, Halt: g.Halt}
		groups = append(groups, g)
	}
	return groups
}

// groupArgs parts a group's args into their marks and the expressions under set.
func (r reader) groupArgs(n *yamldoc.Node) (marks *yamldoc.Node, sets []model.Named) {
	later := func(*yamldoc.Node) {} // set is read below, and a mark with the schemas
	known := keys{
		"set": later, "secret": later, "origin": later, "links": later, "words": later,
		"within": later, "except": later, "hosts": later, "commands": later,
	}
	marks = new(*n)
	marks.Pairs = nil
	for _, p := range r.Pairs(n, "args") {
		r.Object(p.Value, "an argument of a group, whose schema each tool declares", known)
		if len(p.Value.Pairs) == 0 {
			r.Errorf(p.Key.Pos, "the group does nothing to the argument %q; give it set or a mark, such as origin, or remove it", p.Key.Text)
		}
		valid := *p.Value
		valid.Pairs = slices.DeleteFunc(slices.Clone(valid.Pairs), func(mark yamldoc.Pair) bool { return known[mark.Key.Text] == nil })
		marks.Pairs = append(marks.Pairs, yamldoc.Pair{Key: p.Key, Value: &valid})
	}
	return r.withoutSets(marks)
}

// withoutSets parts a tool's args, which may be nil, into their schemas and the
// expressions under set.
func (r reader) withoutSets(args *yamldoc.Node) (schemas *yamldoc.Node, sets []model.Named) {
	if args == nil {
		return nil, nil
	}
	schemas = new(*args)
	schemas.Pairs = slices.Clone(args.Pairs)
	for i, p := range args.Pairs {
		set := p.Value.Get("set")
		if set == nil || p.Key.Text == "$defs" {
			continue
		}
		sets = append(sets, model.Named{Ref: model.Ref{Name: p.Key.Text, Pos: set.Pos}, Expr: r.expr(set, "set")})
		rest := *p.Value
		rest.Pairs = slices.DeleteFunc(slices.Clone(rest.Pairs), func(p yamldoc.Pair) bool { return p.Value == set })
		schemas.Pairs[i].Value = &rest
	}
	return schemas, sets
}

func (r reader) tags(n *yamldoc.Node) (tags []string) {
	for _, ref := range r.names(n, "tags") {
		tags = append(tags, ref.Name)
	}
	return tags
}

func (r reader) redactions(n *yamldoc.Node) (list []model.Redaction) {
	for _, item := range r.Items(n, "redact") {
		if item.Kind != yamldoc.Map {
			list = append(list, model.Redaction{Kind: r.Choice(item, "an entry of redact", "credentials", "email", "card")})
			continue
		}
		if len(item.Pairs) != 1 {
			r.Errorf(item.Pos, "an entry of redact has either pattern or field; write {pattern: '…'} or {field: NAME}, each as an entry of its own")
		}
		r.Object(item, "an entry of redact", keys{
			"pattern": func(n *yamldoc.Node) { list = append(list, model.Redaction{Kind: "pattern", Text: r.pattern(n)}) },
			"field": func(n *yamldoc.Node) {
				list = append(list, model.Redaction{Kind: "field", Text: r.name(n, "field").Name})
			},
		})
	}
	return list
}

func (r reader) pattern(n *yamldoc.Node) string {
	text := r.Text(n, "pattern")
	switch pattern, err := regexp.Compile(text); {
	case err != nil:
		r.Errorf(n.Pos, "the pattern is not RE2 (%v); correct it, in single quotes and with no lookaround or backreference", err)
	case n.Kind == yamldoc.String && pattern.MatchString(""):
		r.Errorf(n.Pos, "the pattern matches empty text; make it need at least one character, as with + in place of *")
	}
	return text
}
