package schema

import (
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
	"github.com/guardgen/guardgen/runtime/shell"
)

func (p *parser) commands(v *yamldoc.Node) *model.Commands {
	c := &model.Commands{Pos: v.Pos}
	var allow []*yamldoc.Node
	r := yamldoc.Reader{List: p.diags}
	entries := func(list *yamldoc.Node, key string) (texts []string) {
		for _, item := range r.Items(list, key) {
			err := shell.CheckEntry(item.Text)
			switch {
			case err != nil:
				p.diags.Errorf(item.Pos, "%s: %v", key, err)
			case strings.HasPrefix(item.Text, "params."):
				p.diags.Errorf(item.Pos, "%s takes no param; list the commands themselves", key)
			case key == "allow":
				allow = append(allow, item)
			}
			texts = append(texts, item.Text)
		}
		return texts
	}
	r.Object(v, "commands", yamldoc.Keys{
		"allow":     func(n *yamldoc.Node) { c.Allow = entries(n, "allow") },
		"deny":      func(n *yamldoc.Node) { c.Deny = entries(n, "deny") },
		"otherwise": func(n *yamldoc.Node) { c.DenyOthers = r.Choice(n, "otherwise", "ask", "deny") == "deny" },
	})
	if slices.ContainsFunc(c.Deny, func(entry string) bool { return shell.CheckEntry(entry) != nil }) {
		return c
	}
	for _, entry := range allow {
		if why := shell.Void(entry.Text, c.Deny); why != "" {
			p.diags.Voidf(entry.Pos, "allow "+entry.Text, "%q allows nothing: %s; remove the entry", entry.Text, why)
		} else if why := shell.Caution(entry.Text); why != "" {
			p.diags.Warnf(entry.Pos, "%q allows more than it shows: %s; add the words that name what it may run, or remove the entry", entry.Text, why)
		}
	}
	return c
}

// putCommands puts commands on a value that holds whole lines.
func (b *Builder) putCommands(t *model.Type, m mark) {
	if t.Commands != nil && t.Commands.Pos != m.commands.Pos {
		b.diags.Errorf(m.pos, "this value already has commands from %v; give it just one", t.Commands.Pos)
	}
	t.Commands = m.commands
}

// putExcept adds except to the within that t already has.
func (b *Builder) putExcept(t *model.Type, m mark) {
	if t.Within == nil {
		b.diags.Errorf(m.pos, "except is relative to the directories of within, and this value has none; add within beside it")
		return
	}
	t.Within = new(*t.Within) // other uses of a type share the list
	t.Within.Except = joinLists(t.Within.Except, m.list)
	for _, pattern := range m.list.Values {
		for _, dir := range t.Within.Values {
			if below, ok := strings.CutPrefix(pattern, strings.TrimSuffix(dir, "/")+"/"); ok && dir != "." {
				b.diags.Warnf(m.pos, "a pattern is relative to each directory, so %q means %s/%s; did you mean %q?", pattern, dir, pattern, below)
			}
		}
	}
}

// joinLists returns the entries of both lists. The first may be nil.
func joinLists(first, second *model.List) *model.List {
	if first == nil || first.Pos == second.Pos {
		return second
	}
	return &model.List{
		Pos:     first.Pos,
		Values:  slices.Concat(first.Values, second.Values),
		Params:  slices.Concat(first.Params, second.Params),
		Entries: slices.Concat(first.Entries, second.Entries),
	}
}
