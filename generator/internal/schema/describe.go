package schema

import (
	"encoding/json"
	"go/types"
	"math"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/toolspec"
)

// JSON returns the JSON Schema that a tool advertises for t.
func JSON(t *model.Type) []byte {
	if t.Deref().Kind == model.Object && !t.Nullable {
		t = t.Deref()
	}
	d := newDescriber(false)
	d.forModel = true
	return []byte(write(d.of(t), false))
}

// Accepts returns t's schema less its annotations, or "" if t is nil.
func Accepts(t *model.Type) string {
	if t == nil {
		return ""
	}
	return write(newDescriber(false).of(t), true)
}

// Residue returns the schema for what t's other constraints leave to check, as
// text for the runtime, or "" if they leave nothing.
func Residue(t *model.Type) string {
	also := slices.Clone(t.Also)
	if t.UniqueItems && (t.Len > 0 || !Scalar(t.Elem)) {
		also = append(also, schemaOf([]model.Keyword{plain("uniqueItems", true)}))
	}
	if !slices.ContainsFunc(also, asserts) {
		return ""
	}
	return write(conjoin(nil, also), true)
}

func asserts(s *model.Schema) bool {
	return s.Never || slices.ContainsFunc(s.Keywords, func(k model.Keyword) bool { return !k.Note })
}

// conjoin returns the schema that has the keywords and also matches the others.
func conjoin(keywords []model.Keyword, others []*model.Schema) *model.Schema {
	// These keywords change the meaning of their neighbours.
	entangled := func(k model.Keyword) bool {
		return slices.Contains([]string{"properties", "patternProperties", "additionalProperties", "prefixItems", "items", "$ref"}, k.Name)
	}
	bare := !asserts(&model.Schema{Keywords: keywords})
	for _, s := range others {
		switch {
		case len(others) == 1 && bare:
			keywords = append(keywords, holding("$ref", s))
		case len(others) == 1 && !s.Never && !slices.ContainsFunc(s.Keywords, entangled):
			keywords = append(keywords, s.Keywords...)
		default:
			keywords = append(keywords, holding("allOf", s))
		}
	}
	return schemaOf(keywords)
}

// A describer turns types into schemas.
type describer struct {
	// exact adds the limits of Go's widest types, which models need not read.
	exact bool
	// forModel shows a duration as text.
	forModel bool
	done     map[*model.Type]*model.Schema
}

func newDescriber(exact bool) *describer {
	return &describer{exact: exact, done: map[*model.Type]*model.Schema{}}
}

// of returns t's schema where it is an item, a map's value or a result.
func (d *describer) of(t *model.Type) *model.Schema {
	return d.orNull(t, t.Nullable || t.Kind == model.Pointer)
}

func (d *describer) orNull(t *model.Type, nullable bool) *model.Schema {
	t = t.Deref()
	s := d.value(t)
	switch {
	case !nullable || typesHeld(t) == anyType:
		return s
	case Scalar(t) && t.Enum == nil && t.Also == nil && !t.Duration:
		return schemaOf(slices.Concat([]model.Keyword{plain("type", (typesHeld(t) | nullType).names())}, s.Keywords[1:]))
	}
	return schemaOf([]model.Keyword{holding("anyOf", s, schemaOf([]model.Keyword{plain("type", "null")}))})
}

func (d *describer) value(t *model.Type) *model.Schema {
	if s := d.done[t]; s != nil {
		return s
	}
	s := &model.Schema{Name: t.Name}
	if named, ok := t.Go.(*types.Named); ok {
		s.Name = named.Obj().Name()
	}
	d.done[t] = s
	if t.Duration && d.forModel {
		s.Keywords = durationSchema(t)
		return s
	}
	var keywords []model.Keyword
	if set := typesHeld(t); set != anyType {
		keywords = append(keywords, plain("type", set.names()[0]))
	}
	keywords = slices.Concat(keywords, docNote(t.Doc), d.shape(t), constraints(t), t.Notes)
	s.Keywords = conjoin(keywords, t.Also).Keywords
	return s
}

// shape returns the keywords that follow from t's Go type.
func (d *describer) shape(t *model.Type) (keywords []model.Keyword) {
	add := func(name string, v any) { keywords = append(keywords, plain(name, v)) }
	switch t.Kind {
	case model.Int, model.Uint:
		return d.integerRange(t)
	case model.Float:
		if most := math.MaxFloat64; d.exact {
			if t.Bits == 32 {
				most = math.MaxFloat32
			}
			add("minimum", -most)
			add("maximum", most)
		}
	case model.Time:
		add("format", "date-time")
		if d.exact {
			add("pattern", `^.{17}[0-5]`) // no leap second
		}
	case model.Bytes:
		add("contentEncoding", "base64")
		if d.exact {
			add("pattern", `^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?$`)
		}
	case model.Custom:
		if t.Unmarshals == model.TextMethod {
			add("type", "string")
		} else if t.Go.String() == "encoding/json.Number" {
			add("type", "number")
		}
	case model.Array:
		keywords = append(keywords, holding("items", d.of(t.Elem)))
		if t.Len > 0 {
			add("minItems", t.Len)
			add("maxItems", t.Len)
		}
	case model.Map:
		return d.mapShape(t)
	case model.Object:
		return d.objectShape(t)
	}
	return keywords
}

// integerRange returns the ends of a Go type's range that are tighter than its
// constraints.
func (d *describer) integerRange(t *model.Type) (keywords []model.Keyword) {
	floor, ceiling, least, most := Range(t)
	narrow := d.exact || t.Bits != 0 && t.Bits != 64
	if t.Enum == nil && (narrow || t.Kind == model.Uint) && least.Cmp(floor) == 0 && string(t.Minimum) != floor.String() {
		keywords = append(keywords, plain("minimum", floor))
	}
	if t.Enum == nil && narrow && most.Cmp(ceiling) == 0 && string(t.Maximum) != ceiling.String() {
		keywords = append(keywords, plain("maximum", ceiling))
	}
	return keywords
}

func (d *describer) mapShape(t *model.Type) []model.Keyword {
	keywords := []model.Keyword{holding("additionalProperties", d.of(t.Elem))}
	switch {
	case t.Key == nil:
	case t.Key.Kind == model.Int || t.Key.Kind == model.Uint:
		digits := map[model.Kind]string{model.Int: `^-?[0-9]+$`, model.Uint: `^[0-9]+$`}[t.Key.Kind]
		keywords = append(keywords, holding("propertyNames", schemaOf([]model.Keyword{plain("pattern", digits)})))
	case t.Key.Enum != nil:
		keywords = append(keywords, holding("propertyNames", d.value(t.Key)))
	}
	return keywords
}

func (d *describer) objectShape(t *model.Type) []model.Keyword {
	properties := model.Keyword{Name: "properties"}
	var required []string
	for _, f := range t.Fields {
		s := d.orNull(f.Type, f.Type.Nullable || WritesNull(t, f))
		if f.Quoted && !d.exact {
			s = schemaOf([]model.Keyword{plain("type", "string")})
		}
		doc, fallback := f.Doc, f.Default
		if held := f.Type.Deref(); held.Duration && d.forModel {
			doc, fallback = durationDoc(doc, held), durationText(fallback)
		}
		notes := slices.Concat(docNote(doc), f.Notes)
		if f.KeepsNull {
			notes = slices.Insert(notes, 0, model.Keyword{Name: "$comment", Value: marshal(toolspec.KeepsNull), Note: true})
		}
		if f.Default != nil && !f.Type.Marked(func(m model.Marks) bool { return m.Secret }) {
			notes = slices.Insert(notes, 0, model.Keyword{Name: "default", Value: fallback, Note: true})
		}
		properties.Keys = append(properties.Keys, f.Name)
		properties.Schemas = append(properties.Schemas, conjoin(notes, []*model.Schema{s}))
		if !f.Optional {
			required = append(required, f.Name)
		}
	}
	keywords := []model.Keyword{properties}
	if required != nil {
		keywords = append(keywords, plain("required", required))
	}
	if t.Extra == nil {
		return append(keywords, holding("additionalProperties", never))
	}
	if t.Extra.Kind != model.Any || slices.ContainsFunc(t.Extra.Also, asserts) {
		return append(keywords, holding("additionalProperties", d.of(t.Extra)))
	}
	return keywords
}

// WritesNull reports whether an absent field is written as null, as
// encoding/json writes a pointer whose tag does not omit it.
func WritesNull(owner *model.Type, f *model.Field) bool {
	return owner.Go != nil && f.Optional && f.Type.Kind == model.Pointer && !f.OmitEmpty && !f.OmitZero && !f.KeepsNull
}

func constraints(t *model.Type) (keywords []model.Keyword) {
	if t.Enum != nil {
		keywords = append(keywords, value{name: "enum", json: marshal(t.Enum)}.keyword())
	}
	for i, bound := range []json.Number{t.Minimum, t.Maximum, t.ExclusiveMinimum, t.ExclusiveMaximum, t.MultipleOf} {
		if bound != "" {
			keywords = append(keywords, plain(boundKeywords[i], bound))
		}
	}
	for i, count := range []*int{t.MinLength, t.MaxLength, t.MinItems, t.MaxItems} {
		if count != nil {
			keywords = append(keywords, plain(countKeywords[i], *count))
		}
	}
	if t.Pattern != "" {
		keywords = append(keywords, plain("pattern", t.Pattern))
	}
	if t.Format != "" {
		keywords = append(keywords, plain("format", t.Format))
	}
	if t.UniqueItems {
		keywords = append(keywords, plain("uniqueItems", true))
	}
	return keywords
}
