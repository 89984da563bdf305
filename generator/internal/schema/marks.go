package schema

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// A mark is one policy key on a schema.
type mark struct {
	name string
	pos  diag.Pos
	kind string      // origin, links, words
	list *model.List // within, except, hosts

	commands *model.Commands
}

var kindName = regexp.MustCompile(`^[\pL\d_][\pL\d_.:/-]*$`)

func (p *parser) mark(n *node, key, v *yamldoc.Node) {
	m := mark{name: key.Text, pos: key.Pos}
	switch {
	case m.name == "secret":
		if !p.is(n, key, v, yamldoc.Bool) || v.Text == "false" {
			return
		}
	case n.result:
		p.diags.Errorf(key.Pos, "%s applies to arguments, not to a result; remove it, or use vouches to trust a result's values", m.name)
		return
	case m.name == "commands":
		m.commands = p.commands(v)
	case m.name == "within" || m.name == "except" || m.name == "hosts":
		m.list = p.list(key, v)
	case v.Kind != yamldoc.String || !kindName.MatchString(v.Text):
		p.diags.Errorf(v.Pos, "%s must name a kind of value in one word, such as account; correct it", m.name)
		return
	default:
		m.kind = v.Text
	}
	n.marks = append(n.marks, m)
}

func (p *parser) list(key, v *yamldoc.Node) *model.List {
	list, items := &model.List{Pos: v.Pos}, v.Items
	if v.Kind == yamldoc.String && strings.HasPrefix(v.Text, "params.") {
		items = []*yamldoc.Node{v}
	} else if len(items) == 0 {
		p.diags.Errorf(v.Pos, "%s must be a list with at least one entry, or a param such as params.allowed; correct it", key.Text)
	}
	for _, item := range items {
		list.Entries = append(list.Entries, item.Text)
		p.reportNegation(key, item)
		if item.Kind != yamldoc.String || item.Text == "" {
			p.diags.Errorf(item.Pos, "an entry of %s must be text that is not empty; correct it", key.Text)
		} else if name, ok := strings.CutPrefix(item.Text, "params."); ok {
			list.Params = append(list.Params, model.Ref{Name: name, Pos: item.Pos})
		} else {
			list.Values = append(list.Values, item.Text)
		}
	}
	return list
}

// putMarks puts n's own marks on t. A use of a type may replace its kinds, but
// the forms of a union must agree, as a value is checked whatever form it has.
func (b *Builder) putMarks(t *model.Type, n *node) {
	for _, m := range n.marks {
		switch m.name {
		case "secret":
			t.Secret = true
			continue
		case "origin":
			b.putKind(t, &t.Origin, m)
		case "links":
			b.putKind(t, &t.Links, m)
		case "words":
			b.putKind(t, &t.Words, m)
		case "within":
			b.putList(&t.Within, m)
		case "hosts":
			b.putList(&t.Hosts, m)
		case "commands":
			b.putCommands(t, m)
		case "except":
			continue
		}
		b.checks = append(b.checks, func() { b.checkMark(t, m) })
	}
	for _, m := range n.marks {
		if m.name == "except" {
			b.putExcept(t, m)
		}
	}
}

func (b *Builder) putKind(t *model.Type, slot *string, m mark) {
	if t.Kind == model.Any && *slot != "" && *slot != m.kind {
		b.diags.Errorf(m.pos, "this untyped value already has %s: %s; give it one kind", m.name, *slot)
	}
	*slot = m.kind
}

func (b *Builder) putList(slot **model.List, m mark) {
	if *slot != nil && (*slot).Pos != m.list.Pos {
		b.diags.Errorf(m.pos, "this value already has %s from %v; give it one list", m.name, (*slot).Pos)
	}
	*slot = cmp.Or(*slot, m.list)
}

// markKeys puts the marks of a propertyNames on the keys of t.
func (b *Builder) markKeys(t *model.Type, names *node) {
	if !marked(names) {
		return
	}
	key := copyOf(cmp.Or(t.Key, &model.Type{Kind: model.String}))
	for _, form := range reach([]*node{names}, (*node).children) {
		b.putMarks(key, form)
	}
	t.Key = key
	b.checks = append(b.checks, func() {
		switch {
		case key.Secret:
			b.diags.Errorf(names.pos, "keys alone cannot be secret; put secret on the whole object")
		case t.Kind == model.Object && t.Extra == nil:
			b.diags.Errorf(names.pos, "this object is closed, so it has no keys to check; open it with additionalProperties, or remove propertyNames")
		}
	})
}

// checkMark reports a mark that would cover no value.
func (b *Builder) checkMark(t *model.Type, m mark) {
	covered, what := []model.Kind{model.String, model.Any, model.Raw, model.Custom}, "strings"
	if m.name == "origin" {
		covered = append(covered, model.Int, model.Uint, model.Float, model.Time, model.Bytes)
		what = "strings and numbers"
	}
	covers := func(t *model.Type) bool { return slices.Contains(covered, t.Kind) }
	// Keys count only where the sender chooses them.
	inside := func(t *model.Type) []*model.Type {
		values := *t
		values.Key = nil
		if t.Kind == model.Map || t.Extra != nil {
			if listed, _ := KeysOf(t); t.Kind != model.Map || listed == nil {
				values.Key = cmp.Or(t.Key, &model.Type{Kind: model.String})
			}
		}
		return values.Inside()
	}
	if !slices.ContainsFunc(reach([]*model.Type{t}, inside), covers) {
		b.diags.Errorf(m.pos, "%s applies to %s, and this %v holds none; move it or remove it", m.name, what, typesHeld(t))
	}
}

func marked(nodes ...*node) bool {
	return slices.ContainsFunc(reach(nodes, (*node).children), func(n *node) bool { return n.marks != nil })
}

// markUntyped puts on an Any the marks of n, of every form that n allows, and
// of what lies inside those. Outer holds the schemas around n.
func (b *Builder) markUntyped(t *model.Type, n *node, outer []*node) {
	if !marked(n) {
		return
	}
	const deepest = 16
	if slices.Contains(outer, n) || len(outer) > deepest { // too many places to list, so cover them all
		for _, inner := range reach([]*node{n}, (*node).children) {
			b.putMarks(t, inner)
			if names := inner.all("propertyNames"); marked(names...) {
				b.diags.Errorf(names[0].pos, "a policy key cannot stand under propertyNames in a recursive or very deep union; put it on the whole value")
			}
		}
		return
	}
	outer = append(slices.Clip(outer), n)
	inside := func(slot **model.Type, n *node) {
		if marked(n) {
			*slot = copyOf(*slot)
			b.markUntyped(*slot, n, outer)
		}
	}
	for _, form := range n.inPlace() {
		b.markUntyped(t, form, outer)
	}
	b.putMarks(t, n)
	for _, item := range n.all("items", "prefixItems", "contains") {
		inside(&t.Elem, item)
	}
	for _, member := range n.all("additionalProperties", "patternProperties") {
		inside(&t.Extra, member)
	}
	for _, names := range n.all("propertyNames") {
		b.markKeys(t, names)
	}
	for _, prop := range n.properties {
		if marked(prop.node) {
			inside(&ownField(t, prop.key).Type, prop.node)
		}
	}
}

// ownField returns a copy of a field that t alone holds, which for an Any is
// added if need be.
func ownField(t *model.Type, key *yamldoc.Node) *model.Field {
	t.Fields = slices.Clone(t.Fields)
	i := slices.IndexFunc(t.Fields, func(f *model.Field) bool { return f.Name == key.Text })
	if i < 0 {
		i = len(t.Fields)
		t.Fields = append(t.Fields, &model.Field{Name: key.Text, Pos: key.Pos, Optional: true})
	}
	f := *t.Fields[i]
	t.Fields[i] = &f
	return &f
}
