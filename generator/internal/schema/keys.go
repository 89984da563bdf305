package schema

import (
	"encoding/json"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// KeysOf returns the keys that t's schema spells out, and whether it describes
// members under keys of the sender's choosing. It looks at t's own keys, and if
// t is untyped also at those of all that lies inside.
func KeysOf(t *model.Type) (declared []string, chosen bool) {
	inside := func(s *model.Schema) (next []*model.Schema) {
		for _, k := range s.Keywords {
			if typesHeld(t) == anyType || k.Name == "$ref" || k.Name == "allOf" {
				next = append(next, k.Schemas...)
			}
		}
		return next
	}
	for _, s := range reach([]*model.Schema{newDescriber(false).value(t)}, inside) {
		for _, k := range s.Keywords {
			switch k.Name {
			case "properties":
				declared = append(declared, k.Keys...)
			case "propertyNames":
				declared = append(declared, listed(k.Schemas[0])...)
			case "patternProperties":
				chosen = true
			case "additionalProperties":
				chosen = chosen || !k.Schemas[0].Never && asserts(k.Schemas[0])
			}
		}
	}
	slices.Sort(declared)
	return slices.Compact(declared), chosen
}

// listed returns the strings of a schema's enum.
func listed(s *model.Schema) (texts []string) {
	for _, k := range s.Keywords {
		var values []json.RawMessage
		switch k.Name {
		case "enum":
			values = elements(k.Value)
		case "const":
			values = append(values, k.Value)
		}
		for _, v := range values {
			if v[0] == '"' {
				texts = append(texts, unquote(v))
			}
		}
	}
	return texts
}
