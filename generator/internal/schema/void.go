package schema

import (
	"strings"

	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// reportNegation reports an entry of within that is written as an exclusion.
// One of hosts is no host name, and so an error.
func (p *parser) reportNegation(key, entry *yamldoc.Node) {
	if key.Text == "within" && strings.HasPrefix(entry.Text, "!") {
		p.diags.Voidf(entry.Pos, "within "+entry.Text, "%q excludes nothing, as within takes it for a directory whose name starts with !; "+
			"list what to refuse under except, relative to the directory, as in {within: [ws], except: [.env]}", entry.Text)
	}
}

// reportTestedMarks reports the marks under not or if. A mark takes no part in
// whether a schema matches, so neither keyword can test it.
func (b *Builder) reportTestedMarks(s sub) {
	if b.diags.Failed() { // on a value with a Go type such a mark is an error, which says more
		return
	}
	fixes := map[string]string{
		"within": "put the allowed directories under within, and what to refuse under except beside it",
		"except": "put it beside within on the value itself",
		"hosts":  "list the allowed hosts under hosts on the value itself, or deny the others in a rule",
	}
	for _, n := range reach(s.nodes, (*node).children) {
		for _, m := range n.marks {
			fix, subject := "put it on the value itself, or remove it", s.name+" "+m.name
			if m.list != nil {
				fix = fixes[m.name]
				subject = subject + " " + strings.Join(m.list.Entries, " ")
			}
			b.diags.Voidf(m.pos, subject, "%s cannot be tested by %s: it holds for the value all the same, and counts as matched; %s", m.name, s.name, fix)
		}
	}
}
