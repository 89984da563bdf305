package schema

import (
	"cmp"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/model"
)

type exportKey struct {
	node   *node
	merged bool
}

var never = &model.Schema{Never: true}

// export returns n as standard JSON Schema, with the manifest's defaults
// written out. A merged schema shares its object with others, which close it.
func (b *Builder) export(n *node, merged bool) *model.Schema {
	if n.types == 0 {
		return never
	}
	key := exportKey{n, merged && !n.imported}
	if s := b.exported[key]; s != nil {
		return s
	}
	s := &model.Schema{Name: cmp.Or(n.name, n.hint)}
	b.exported[key] = s

	var keywords []model.Keyword
	if names := n.types.names(); n.types != anyType && len(names) == 1 {
		keywords = append(keywords, plain("type", names[0]))
	} else if n.types != anyType {
		keywords = append(keywords, plain("type", names))
	}
	for _, v := range n.values {
		keywords = append(keywords, v.keyword())
	}
	parts := reach([]*node{n}, func(n *node) []*node { return n.all("allOf") })
	alias := len(n.subs) == 1 && len(n.all("allOf")) == 1 && !n.shapes() && !n.closed
	closes := !merged && !alias && closedByDefault(parts)
	shared := merged || slices.ContainsFunc(parts, func(n *node) bool { return len(n.properties) > 0 })
	for _, sub := range n.subs {
		if alias {
			keywords = append(keywords, holding("$ref", b.export(sub.nodes[0], merged)))
		} else {
			keywords = append(keywords, b.exportSub(sub, shared || sub.name == "allOf"))
		}
	}
	keywords = append(keywords, b.exportProperties(n, parts, closes)...)
	keywords = append(keywords, docNote(n.doc)...)
	if n.fallback != nil && !slices.ContainsFunc(n.marks, func(m mark) bool { return m.name == "secret" }) {
		keywords = append(keywords, model.Keyword{Name: "default", Value: n.fallback.JSON(), Note: true})
		f := &model.Field{Type: untypedBy(s), Default: n.fallback.JSON()}
		b.checkDefault(f, n.fallback.Pos, n.dialect)
		b.checks = append(b.checks, func() {
			s.Keywords = slices.DeleteFunc(s.Keywords, func(k model.Keyword) bool { return k.Name == "default" && f.Default == nil })
		})
	}
	s.Keywords = schemaOf(append(keywords, n.notes...)).Keywords
	return s
}

func untypedBy(s *model.Schema) *model.Type {
	return &model.Type{Constraints: model.Constraints{Also: []*model.Schema{s}}}
}

func (b *Builder) exportProperties(n *node, parts []*node, closes bool) (keywords []model.Keyword) {
	properties := model.Keyword{Name: "properties"}
	for _, prop := range n.properties {
		properties.Keys = append(properties.Keys, prop.key.Text)
		properties.Schemas = append(properties.Schemas, b.export(prop.node, false))
	}
	if closes {
		properties = withKeys(properties, parts)
		keywords = append(keywords, holding("additionalProperties", never))
	}
	var required []string
	for _, key := range n.required {
		required = append(required, key.Text)
	}
	if required != nil {
		keywords = slices.Insert(keywords, 0, plain("required", required))
	}
	if properties.Keys != nil {
		keywords = slices.Insert(keywords, 0, properties)
	}
	return keywords
}

// withKeys adds to properties, with no constraint, the other keys of parts.
func withKeys(properties model.Keyword, parts []*node) model.Keyword {
	for _, key := range declaredKeys(parts) {
		if !slices.Contains(properties.Keys, key.Text) {
			properties.Keys = append(properties.Keys, key.Text)
			properties.Schemas = append(properties.Schemas, &model.Schema{})
		}
	}
	return properties
}

// exportOthers returns the keywords that stand beside the patternProperties of
// a struct, and speak of the keys that it does not match.
func (b *Builder) exportOthers(n *node, parts []*node) []model.Keyword {
	others := never
	if given := n.all("additionalProperties"); given != nil {
		others = b.export(given[0], false)
		parts = []*node{{properties: n.properties}}
	} else if !closedByDefault(parts) {
		return nil
	}
	return []model.Keyword{withKeys(model.Keyword{Name: "properties"}, parts), holding("additionalProperties", others)}
}

func (b *Builder) exportSub(s sub, merged bool) model.Keyword {
	k := model.Keyword{Name: s.name, Keys: s.keys}
	for _, n := range s.nodes {
		k.Schemas = append(k.Schemas, b.export(n, merged && slices.Contains([]string{"allOf", "anyOf", "oneOf"}, s.name)))
	}
	return k
}

func (v value) keyword() model.Keyword {
	if choices := elements(v.json); v.name == "enum" && len(choices) == 1 {
		return model.Keyword{Name: "const", Value: choices[0]}
	}
	return model.Keyword{Name: v.name, Value: v.json}
}

// schemaOf returns the schema with the keywords. One that is there twice goes
// under allOf the second time, and a repeated annotation is dropped.
func schemaOf(keywords []model.Keyword) *model.Schema {
	s, allOf := &model.Schema{}, holding("allOf")
	for _, k := range keywords {
		switch {
		case k.Name == "allOf":
			allOf.Schemas = append(allOf.Schemas, k.Schemas...)
		case !slices.ContainsFunc(s.Keywords, func(have model.Keyword) bool {
			return have.Name == k.Name || have.Name == "enum" && k.Name == "const" || have.Name == "const" && k.Name == "enum"
		}):
			s.Keywords = append(s.Keywords, k)
		case !k.Note:
			allOf.Schemas = append(allOf.Schemas, &model.Schema{Keywords: []model.Keyword{k}})
		}
	}
	if allOf.Schemas != nil {
		s.Keywords = append(s.Keywords, allOf)
	}
	return s
}

func plain(name string, v any) model.Keyword { return model.Keyword{Name: name, Value: marshal(v)} }

func holding(name string, schemas ...*model.Schema) model.Keyword {
	return model.Keyword{Name: name, Schemas: schemas}
}

func docNote(doc string) []model.Keyword {
	if doc == "" {
		return nil
	}
	return []model.Keyword{{Name: "description", Value: marshal(doc), Note: true}}
}
