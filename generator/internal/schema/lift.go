package schema

import (
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// A lift is one entry under the manifest's key lift: a keyword of an imported
// schema that the guard is not to enforce.
type lift struct {
	keyword string
	used    bool
}

// A rejection is a keyword of an imported schema that cannot be enforced. It is
// reported unless the manifest lifts it wherever it applies.
type rejection struct {
	diag.Diagnostic
	keyword string
	lifted  bool
}

// These say what a value is, and so cannot be lifted.
var structuralKeywords = []string{"type", "properties", "items", "$ref", "allOf"}

// readLifts reads one keyword, or a list of them.
func (b *Builder) readLifts(n *node, v *yamldoc.Node) {
	entries := v.Items
	if len(entries) == 0 {
		entries = []*yamldoc.Node{v}
	}
	for _, entry := range entries {
		if entry.Kind != yamldoc.String || slices.Contains(structuralKeywords, entry.Text) {
			b.diags.Errorf(entry.Pos, "lift must list constraints of the saved schema, such as [format] or [additionalProperties]; correct it")
			continue
		}
		l := &lift{keyword: entry.Text}
		n.lifts = append(n.lifts, l)
		b.checks = append(b.checks, func() {
			if !l.used {
				b.diags.Errorf(entry.Pos, "no schema from a file under schemas has %s here, so there is nothing to lift; correct it or remove it", l.keyword)
			}
		})
	}
}

// A lifter loosens an imported schema where the manifest says so. It copies what
// it changes, since other places may refer to the same schema.
type lifter struct {
	*Builder
	done map[[2]*node]*node
}

// inner is loosened for a property, an item or a map's value, which the manifest
// may also allow to be null.
func (l *lifter) inner(n, edit *node) *node {
	n = l.loosened(n, edit)
	l.reportLooserBounds(n, edit)
	saysNull := edit.nullable || edit.allowed() != anyType && edit.acceptsNull()
	if !saysNull || n.acceptsNull() {
		return n
	}
	either := l.newNode(n.pos, n.dialect)
	either.doc, either.subs = n.doc, []sub{l.orNull(n)}
	return either
}

// orNull returns the union of a schema and null.
func (b *Builder) orNull(n *node) sub {
	null := b.newNode(n.pos, n.dialect)
	null.types = nullType
	return sub{name: "anyOf", pos: n.pos, nodes: []*node{n, null}}
}

// loosened returns n without what edit lifts or replaces, or n itself if that is nothing.
func (l *lifter) loosened(n, edit *node) *node {
	pair := [2]*node{n, edit}
	if done := l.done[pair]; done != nil {
		return done
	}
	l.done[pair] = n // ends a recursion

	c := l.copyNode(n)
	changed := false
	for _, part := range flatten(edit) {
		for _, lifted := range part.lifts {
			if c.drop(lifted.keyword) {
				lifted.used, changed = true, true
			}
		}
		for _, keyword := range replacedBy(part, c) {
			changed = c.drop(keyword) || changed
		}
	}
	swap := func(slot **node, with *node) {
		changed = changed || *slot != with
		*slot = with
	}
	for _, s := range c.subs {
		for i := range s.nodes {
			switch s.name {
			case "allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas":
				swap(&s.nodes[i], l.loosened(s.nodes[i], edit))
			case "items", "additionalProperties":
				for _, part := range flatten(edit) {
					for _, inside := range part.all(s.name) {
						swap(&s.nodes[i], l.inner(s.nodes[i], inside))
					}
				}
			}
		}
	}
	for _, part := range flatten(edit) {
		for _, prop := range part.properties {
			if i := slices.IndexFunc(c.properties, func(p property) bool { return p.key.Text == prop.key.Text }); i >= 0 {
				swap(&c.properties[i].node, l.inner(c.properties[i].node, prop.node))
			}
		}
	}
	if changed {
		l.done[pair] = c
	}
	return l.done[pair]
}

func (b *Builder) copyNode(n *node) *node {
	c := *n
	b.lastID++
	c.id, c.knownTypes, c.knownNull = b.lastID, nil, nil
	c.values = slices.Clone(n.values)
	c.notes = slices.Clone(n.notes)
	c.rejected = slices.Clone(n.rejected)
	c.properties = slices.Clone(n.properties)
	c.subs = slices.Clone(n.subs)
	for i := range c.subs {
		c.subs[i].nodes = slices.Clone(c.subs[i].nodes)
	}
	return &c
}

// replacedBy returns the keywords of n that cannot hold together with edit's own.
func replacedBy(edit, n *node) (keywords []string) {
	if format := edit.format(); format != "" && format != n.format() {
		keywords = append(keywords, "format")
	}
	if edit.value("pattern") != nil && n.value("pattern") == nil { // n's may be one that cannot be enforced
		keywords = append(keywords, "pattern")
	}
	isFalse := func(n *node) bool { return n.types == 0 }
	others := edit.all("additionalProperties")
	if others != nil && !isFalse(others[0]) && slices.ContainsFunc(n.all("additionalProperties"), isFalse) {
		keywords = append(keywords, "additionalProperties")
	}
	return keywords
}

func (n *node) value(keyword string) *value {
	if i := slices.IndexFunc(n.values, func(v value) bool { return v.name == keyword }); i >= 0 {
		return &n.values[i]
	}
	return nil
}

// format returns n's format, enforced or not.
func (n *node) format() string {
	for _, note := range n.notes {
		if note.Name == "format" {
			return unquote(note.Value)
		}
	}
	if v := n.value("format"); v != nil {
		return unquote(v.json)
	}
	return ""
}

// drop removes a keyword, and reports whether n had it.
func (n *node) drop(keyword string) (had bool) {
	is := func(name string) bool {
		same := name == keyword || name == "enum" && keyword == "const"
		had = had || same
		return same
	}
	n.values = slices.DeleteFunc(n.values, func(v value) bool { return is(v.name) })
	n.subs = slices.DeleteFunc(n.subs, func(s sub) bool { return is(s.name) })
	n.notes = slices.DeleteFunc(n.notes, func(k model.Keyword) bool { return is(k.Name) })
	n.rejected = slices.DeleteFunc(n.rejected, func(r *rejection) bool {
		r.lifted = r.lifted || r.keyword == keyword
		return is(r.keyword)
	})
	if n.required != nil && is("required") {
		n.required = nil
	}
	return had
}

// reportLooserBounds reports a bound of the manifest's that the saved one makes void.
func (b *Builder) reportLooserBounds(n, edit *node) {
	outward := map[string]int{
		"maximum": 1, "exclusiveMaximum": 1, "maxLength": 1, "maxItems": 1, "maxProperties": 1,
		"minimum": -1, "exclusiveMinimum": -1, "minLength": -1, "minItems": -1, "minProperties": -1,
	}
	for _, own := range edit.values {
		for _, part := range flatten(n) {
			saved := part.value(own.name)
			if saved == nil || outward[own.name] == 0 || rational(string(own.json)).Cmp(rational(string(saved.json))) != outward[own.name] {
				continue
			}
			b.diags.Voidf(own.pos, own.name+" "+string(own.json), "%s %s changes nothing, as the saved schema's %s still holds; add lift: [%s] to replace that, or remove this",
				own.name, own.json, saved.json, own.name)
		}
	}
}

// reportRejections reports those of a parser's rejections that still matter to root.
func (p *parser) reportRejections(root *node) {
	var held []*rejection
	for _, n := range reach([]*node{root}, (*node).children) {
		held = append(held, n.rejected...)
	}
	for _, r := range p.rejections {
		if !r.lifted || slices.Contains(held, r) {
			p.diags.Add(r.Diagnostic)
		}
	}
}
