package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// keywordTypes says of which values a keyword speaks. The rest speak of all.
var keywordTypes = map[string]typeSet{
	"minimum": numberType, "maximum": numberType, "exclusiveMinimum": numberType, "exclusiveMaximum": numberType, "multipleOf": numberType,
	"minLength": stringType, "maxLength": stringType, "pattern": stringType, "format": stringType,
	"minItems": arrayType, "maxItems": arrayType, "uniqueItems": arrayType, "items": arrayType, "prefixItems": arrayType,
	"contains": arrayType, "minContains": arrayType, "maxContains": arrayType,
	"minProperties": objectType, "maxProperties": objectType, "properties": objectType, "additionalProperties": objectType,
	"patternProperties": objectType, "propertyNames": objectType, "dependentSchemas": objectType,
}

// typesHeld returns the JSON types of t's values, null aside.
func typesHeld(t *model.Type) typeSet {
	switch t.Deref().Kind {
	case model.Bool:
		return booleanType
	case model.Int, model.Uint:
		return integerType
	case model.Float:
		return numberType
	case model.String, model.Time, model.Bytes:
		return stringType
	case model.Array:
		return arrayType
	case model.Map, model.Object:
		return objectType
	default:
		return anyType
	}
}

// Scalar reports whether Go compares t's values as JSON does.
func Scalar(t *model.Type) bool {
	return slices.Contains([]model.Kind{model.Bool, model.Int, model.Uint, model.Float, model.String}, t.Kind)
}

// constrain adds to a typed t what parts say of the value itself, the first of
// them having the last word. What they say of its insides is the caller's job.
func (b *Builder) constrain(t *model.Type, parts []*node) {
	for _, n := range slices.Backward(parts) {
		t.Doc = cmp.Or(n.doc, t.Doc)
		t.Notes = slices.Concat(n.notes, t.Notes)
		b.putMarks(t, n)
		if len(n.properties) > 0 {
			b.applies(t, n, value{name: "properties", pos: n.pos})
		}
		var rest []model.Keyword
		for _, v := range n.values {
			if b.applies(t, n, v) && !b.absorb(t, n, v) {
				rest = append(rest, v.keyword())
			}
		}
		for _, s := range n.subs {
			if b.applies(t, n, value{name: s.name, pos: s.pos}) {
				rest = append(rest, b.leftover(t, n, s, parts)...)
			}
		}
		if rest != nil {
			t.Also = append(t.Also, schemaOf(rest))
		}
	}
	if len(parts) > 0 && !parts[0].imported {
		b.checkRanges(t, parts)
	}
}

// applies reports whether a keyword speaks of t's values. In a manifest, one
// that does not is a mistake.
func (b *Builder) applies(t *model.Type, n *node, v value) bool {
	set := cmp.Or(keywordTypes[v.name], anyType)
	if set&typesHeld(t) == 0 && !n.imported {
		b.diags.Errorf(v.pos, "%s applies to the type %v, and this is of type %v; remove it or change the type", v.name, set, typesHeld(t))
	}
	return set&typesHeld(t) != 0
}

// leftover returns what remains to check of a keyword that holds schemas.
func (b *Builder) leftover(t *model.Type, n *node, s sub, parts []*node) []model.Keyword {
	if s.conjuncts() != nil || s.name == "items" || s.name == "additionalProperties" {
		return nil
	}
	if Scalar(t) {
		for _, form := range reach(s.nodes, (*node).inPlace) {
			b.putMarks(t, form)
		}
		if choices := s.choices(); choices != nil {
			b.absorb(t, s.nodes[0], value{"enum", s.pos, marshal(choices)})
			return nil
		}
	} else if s.name == "propertyNames" {
		b.markKeys(t, s.nodes[0])
		if marked(s.nodes...) && !asserts(b.export(s.nodes[0], false)) {
			return nil
		}
	} else if marked(s.nodes...) {
		b.diags.Errorf(s.pos, "a policy key cannot stand under the %s of a value that has a Go type; put it on that value or on its own properties", s.name)
	}
	rest := []model.Keyword{b.exportSub(s, t.Kind == model.Object)}
	if s.name == "patternProperties" {
		rest = append(rest, b.exportOthers(n, parts)...)
	}
	return rest
}

// choices returns the values of a union that only lists them, or else nil.
func (s sub) choices() (choices []json.RawMessage) {
	for _, form := range s.nodes {
		if s.name != "anyOf" && s.name != "oneOf" || len(form.values) != 1 || form.values[0].name != "enum" || form.subs != nil {
			return nil
		}
		for _, v := range elements(form.values[0].json) {
			if typesOf(marshal([]any{v}), false)&form.types == 0 || slices.ContainsFunc(choices, equalTo(v)) {
				return nil
			}
			choices = append(choices, v)
		}
	}
	return choices
}

func equalTo(a json.RawMessage) func(json.RawMessage) bool {
	return func(b json.RawMessage) bool { return bytes.Equal(a, b) }
}

// absorb moves a keyword into t's constraints, if they have room for it.
func (b *Builder) absorb(t *model.Type, n *node, v value) bool {
	if t.Kind == model.Time || t.Kind == model.Bytes {
		return t.Kind == model.Time && v.name == "format" && unquote(v.json) == "date-time"
	}
	switch v.name {
	case "enum":
		return Scalar(t) && b.narrow(t, n, v)
	case "minimum":
		return tighten(&t.Minimum, v, 1)
	case "exclusiveMinimum":
		return tighten(&t.ExclusiveMinimum, v, 1)
	case "maximum":
		return tighten(&t.Maximum, v, -1)
	case "exclusiveMaximum":
		return tighten(&t.ExclusiveMaximum, v, -1)
	case "minLength":
		return tightenCount(&t.MinLength, v, 1)
	case "maxLength":
		return tightenCount(&t.MaxLength, v, -1)
	case "minItems":
		return tightenCount(&t.MinItems, v, 1)
	case "maxItems":
		return tightenCount(&t.MaxItems, v, -1)
	case "multipleOf":
		return occupy(&t.MultipleOf, json.Number(v.json))
	case "pattern":
		return occupy(&t.Pattern, unquote(v.json))
	case "format":
		return occupy(&t.Format, unquote(v.json))
	case "uniqueItems":
		t.UniqueItems = true
		return true
	}
	return false
}

func occupy[T ~string](slot *T, v T) bool {
	*slot = cmp.Or(*slot, v)
	return *slot == v
}

// tighten keeps the bound that lies further in the direction.
func tighten(slot *json.Number, v value, direction int) bool {
	if old := rational(string(*slot)); old == nil || rational(string(v.json)).Cmp(old) == direction {
		*slot = json.Number(v.json)
	}
	return true
}

func tightenCount(slot **int, v value, direction int) bool {
	if n, _ := strconv.Atoi(string(v.json)); *slot == nil || cmp.Compare(n, **slot) == direction {
		*slot = &n
	}
	return true
}

// narrow limits a scalar type to the values of an enum, unless that leaves none.
func (b *Builder) narrow(t *model.Type, n *node, v value) bool {
	var kept []json.RawMessage
	seen, before := map[string]bool{}, map[string]bool{}
	for _, old := range t.Enum {
		before[string(asValueOf(t, old))] = true
	}
	for _, listed := range elements(v.json) {
		switch choice := asValueOf(t, listed); {
		case choice == nil && !n.imported && string(listed) != "null":
			b.diags.Errorf(v.pos, "%s is not a value of this %v; correct it, or put text in quotes", listed, typesHeld(t))
		case choice != nil && !seen[string(choice)] && (t.Enum == nil || before[string(choice)]):
			seen[string(choice)], kept = true, append(kept, choice)
		}
	}
	if kept == nil && t.Enum != nil && !n.imported {
		b.diags.Errorf(v.pos, "none of these values is one that the type allows; choose from %s", marshal(t.Enum))
	}
	if kept != nil {
		t.Enum = kept
	}
	return kept != nil
}

// checkRanges reports bounds that no value meets.
func (b *Builder) checkRanges(t *model.Type, parts []*node) {
	report := func(set typeSet, format string, args ...any) {
		pos := t.Pos
		for _, n := range slices.Backward(parts) {
			for _, v := range n.values {
				if keywordTypes[v.name] == set {
					pos = v.pos
				}
			}
		}
		b.diags.Errorf(pos, "impossible range: "+format+"; widen it", args...)
	}
	if t.MinLength != nil && t.MaxLength != nil && *t.MinLength > *t.MaxLength {
		report(stringType, "minLength %d is above maxLength %d", *t.MinLength, *t.MaxLength)
	}
	if t.MinItems != nil && t.MaxItems != nil && *t.MinItems > *t.MaxItems {
		report(arrayType, "minItems %d is above maxItems %d", *t.MinItems, *t.MaxItems)
	}
	for i, low := range []json.Number{t.Minimum, t.ExclusiveMinimum} {
		for j, high := range []json.Number{t.Maximum, t.ExclusiveMaximum} {
			if l, h := rational(string(low)), rational(string(high)); l != nil && h != nil && l.Cmp(h)+min(i+j, 1) > 0 {
				report(numberType, "no number meets both %s %s and %s %s", boundKeywords[2*i], low, boundKeywords[2*j+1], high)
				return
			}
		}
	}
	if t.Kind == model.Int || t.Kind == model.Uint {
		if _, _, least, most := Range(t); least.Cmp(most) > 0 {
			report(numberType, "no integer of this type is at least %v and at most %v", least, most)
		}
	}
}
