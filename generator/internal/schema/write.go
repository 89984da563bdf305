package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/ecma"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// A writer prints a graph of schemas. It inlines them, as some frameworks drop
// $defs, but for those that recur or are too large to repeat.
type writer struct {
	strings.Builder
	forRuntime bool // leave out the annotations but default

	sizes map[*model.Schema]int // 0 while a schema is being measured
	names map[*model.Schema]string
	taken map[string]bool
	defs  []*model.Schema
}

func write(root *model.Schema, forRuntime bool) string {
	w := &writer{forRuntime: forRuntime, sizes: map[*model.Schema]int{}, names: map[*model.Schema]string{}, taken: map[string]bool{}}
	w.measure(root)
	keywords := w.inlined(root)
	if w.defs != nil {
		defs := model.Keyword{Name: "$defs"}
		for _, def := range w.defs {
			defs.Keys = append(defs.Keys, w.names[def])
			defs.Schemas = append(defs.Schemas, &model.Schema{Keywords: def.Keywords})
		}
		keywords = append(slices.Clip(keywords), defs)
	}
	w.object(keywords)
	return w.String()
}

// measure returns how many schemas it takes to write s, and chooses the defs.
func (w *writer) measure(s *model.Schema) int {
	const mostRepeated = 100
	size, seen := w.sizes[s]
	if seen && (size == 0 || size > mostRepeated) && w.names[s] == "" {
		// The name goes into a URI, so it keeps to ASCII.
		name := unused(gospell.Exported(strings.Map(func(r rune) rune { return min(r, 0x7f) }, s.Name)), w.taken)
		w.names[s] = name
		w.taken[name] = true
		w.defs = append(w.defs, s)
	}
	if !seen {
		w.sizes[s], size = 0, 1
		for _, k := range s.Keywords {
			for _, inner := range k.Schemas {
				size += w.measure(inner)
			}
		}
		w.sizes[s] = size
	}
	if w.names[s] != "" {
		return 1
	}
	return size
}

// inlined returns the keywords of s, with those of its $ref in place of that.
func (w *writer) inlined(s *model.Schema) []model.Keyword {
	i := slices.IndexFunc(s.Keywords, func(k model.Keyword) bool { return k.Name == "$ref" })
	switch {
	case s.Never:
		return []model.Keyword{holding("not", &model.Schema{})}
	case i < 0:
		return s.Keywords
	}
	target := s.Keywords[i].Schemas[0]
	own := slices.Delete(slices.Clone(s.Keywords), i, i+1)
	if asserts(&model.Schema{Keywords: own}) {
		return schemaOf(append(own, holding("allOf", target))).Keywords
	}
	keywords := slices.Clone(w.use(target))
	for _, note := range own {
		if j := slices.IndexFunc(keywords, func(k model.Keyword) bool { return k.Name == note.Name }); j < 0 {
			keywords = append(keywords, note)
		} else if keywords[j].Note {
			keywords[j] = note
		}
	}
	return keywords
}

// use returns the keywords that stand for s inside another schema.
func (w *writer) use(s *model.Schema) []model.Keyword {
	if name := w.names[s]; name != "" {
		return []model.Keyword{plain("$ref", "#/$defs/"+name)}
	}
	return w.inlined(s)
}

func (w *writer) object(keywords []model.Keyword) {
	if w.forRuntime {
		keywords = slices.DeleteFunc(slices.Clone(keywords), func(k model.Keyword) bool { return k.Note && k.Name != "default" })
	}
	w.list('{', len(keywords), '}', func(i int) {
		w.key(keywords[i].Name)
		w.keyword(keywords[i])
	})
}

func (w *writer) keyword(k model.Keyword) {
	switch {
	case k.Name == "pattern":
		var expr string
		_ = json.Unmarshal(k.Value, &expr) // the parser took only a string
		w.Write(marshal(w.pattern(expr)))
	case k.Value != nil:
		w.Write(k.Value)
	case slices.Contains(schemaLists, k.Name):
		w.list('[', len(k.Schemas), ']', func(i int) { w.object(w.use(k.Schemas[i])) })
	case slices.Contains(schemaMaps, k.Name):
		w.list('{', len(k.Keys), '}', func(i int) {
			key := k.Keys[i]
			if k.Name == "patternProperties" {
				key = w.pattern(key)
			}
			w.key(key)
			w.object(w.use(k.Schemas[i]))
		})
	case k.Schemas[0].Never:
		w.WriteString("false")
	default:
		w.object(w.use(k.Schemas[0]))
	}
}

// pattern returns a regular expression in the syntax of whoever reads the schema.
func (w *writer) pattern(expr string) string {
	if w.forRuntime {
		return expr
	}
	return ecma.Pattern(expr)
}

func (w *writer) key(name string) {
	w.Write(marshal(name))
	w.WriteByte(':')
}

func (w *writer) list(open byte, n int, end byte, each func(i int)) {
	w.WriteByte(open)
	for i := range n {
		if i > 0 {
			w.WriteByte(',')
		}
		each(i)
	}
	w.WriteByte(end)
}
