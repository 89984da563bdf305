// Package toolargs reads a tool's arguments and their types from Go code: from
// mcp-go's options, from schemas written as structs, maps or JSON text, and from
// the struct that a typed handler takes.
//
// It lists an argument only where the code shows that the tool has it, and calls
// the list complete only where it could follow every part of the schema.
package toolargs

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Shape is what is known of a JSON value. A nil Shape is one of which the code
// says nothing at all.
type Shape struct {
	// Type is one of JSON Schema's, or empty for several or an unknown one.
	Type string
	// Items is the Type of an array's elements.
	Items string
	// Enum lists the values of a string, where the code shows them all.
	Enum []string
	// Fields are the properties that an object has.
	Fields map[string]*Shape
	// Complete is set if it has no others, apart from the doubtful ones.
	Complete bool
	// Sometimes marks a property that depends on something which is not known here.
	Sometimes bool

	doubtful []string // properties that only some paths give it
}

// maxDepth is how many levels of objects are read.
const maxDepth = 3

// Lacks reports whether the value is known to have no property of that name.
func (s *Shape) Lacks(name string) bool {
	return s != nil && s.Complete && s.Fields[name] == nil && !slices.Contains(s.doubtful, name)
}

// Field returns what is known of a property, which may be nil.
func (s *Shape) Field(name string) *Shape {
	if s == nil {
		return nil
	}
	return s.Fields[name]
}

// EnumOf returns the values of a property, or nil if it may have any.
func (s *Shape) EnumOf(name string) []string {
	if s.Field(name) == nil || slices.Contains(s.doubtful, name) {
		return nil
	}
	return s.Fields[name].Enum
}

// object returns an object that has no properties so far.
func object() *Shape { return &Shape{Type: "object", Fields: map[string]*Shape{}, Complete: true} }

// withField returns an object that has one property.
func withField(name string, field *Shape) *Shape {
	s := object()
	s.Fields[name] = field
	return s
}

// add gives s the properties of another part of its schema.
func (s *Shape) add(part *Shape) {
	if part == nil {
		return
	}
	for name, field := range part.Fields {
		s.Fields[name] = Either(s.Fields[name], field)
	}
	s.Complete = s.Complete && part.Complete
	s.doubtful = append(s.doubtful, part.doubtful...)
}

// Either returns what holds of a value that has one of two shapes.
func Either(a, b *Shape) *Shape {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	both := &Shape{Fields: map[string]*Shape{}, Complete: a.Complete && b.Complete, doubtful: slices.Concat(a.doubtful, b.doubtful)}
	both.Sometimes = a.Sometimes || b.Sometimes
	if a.Type == b.Type {
		both.Type = a.Type
	}
	if a.Items == b.Items {
		both.Items = a.Items
	}
	if a.Enum != nil && b.Enum != nil {
		both.Enum = slices.Concat(a.Enum, b.Enum)
	}
	for _, one := range []*Shape{a, b} {
		for name := range one.Fields {
			if a.Fields[name] == nil || b.Fields[name] == nil {
				both.doubtful = append(both.doubtful, name)
			} else if one == a {
				both.Fields[name] = Either(a.Fields[name], b.Fields[name])
			}
		}
	}
	return both
}

// Union is [Either] for the definitions of one name, of which the program picks
// one as it runs. It lists the properties that any of them has. A nil shape among
// others leaves the result incomplete.
func Union(shapes ...*Shape) (all *Shape) {
	for _, s := range shapes {
		all = Either(all, s)
	}
	if all == nil || len(shapes) == 1 {
		return all
	}
	union := &Shape{Type: all.Type, Fields: map[string]*Shape{}, Complete: all.Complete && !slices.Contains(shapes, nil), doubtful: all.doubtful}
	for _, s := range shapes {
		if s == nil {
			continue
		}
		for name, field := range s.Fields {
			merged := *Either(union.Fields[name], field)
			merged.Sometimes = merged.Sometimes || all.Fields[name] == nil
			union.Fields[name] = &merged
		}
	}
	return union
}

// oneType returns the one JSON type among names, null aside, or "".
func oneType(names []string) string {
	found := ""
	for _, name := range names {
		name = strings.ToLower(name)
		if name == "null" || name == "" || name == found {
			continue
		}
		if found != "" || !slices.Contains([]string{"string", "number", "integer", "boolean", "array", "object"}, name) {
			return ""
		}
		found = name
	}
	return found
}

// widening are the keywords, beside additionalProperties, that may bring an
// object further properties.
var widening = []string{"patternProperties", "allOf", "anyOf", "oneOf", "$ref"}

// FromJSON reads a JSON Schema.
func FromJSON(text []byte) *Shape { return fromJSON(text, 0) }

func fromJSON(text []byte, depth int) *Shape {
	// A keyword that does not decode stays empty, and so says nothing.
	var keywords, properties map[string]json.RawMessage
	var names []string
	_ = json.Unmarshal(text, &keywords)
	_ = json.Unmarshal(keywords["properties"], &properties)
	if json.Unmarshal(keywords["type"], &names) != nil {
		names = []string{strings.Trim(string(keywords["type"]), `"`)}
	}
	s := &Shape{Type: oneType(names)}
	if s.Type == "string" && json.Unmarshal(keywords["enum"], &s.Enum) != nil {
		s.Enum = nil
	}
	if s.Type == "array" && depth < maxDepth {
		s.Items = fromJSON(keywords["items"], depth+1).Type
	}
	if properties == nil || depth == maxDepth {
		return s
	}
	s.Fields = map[string]*Shape{}
	for name, property := range properties {
		s.Fields[name] = fromJSON(property, depth+1)
	}
	others := string(keywords["additionalProperties"])
	s.Complete = (others == "" || others == "false") && !slices.ContainsFunc(widening, func(keyword string) bool { return keywords[keyword] != nil })
	return s
}
