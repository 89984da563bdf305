package toolspec

import (
	"slices"
	"strings"
)

// A strictMode is what a provider takes when it binds the model to a schema.
type strictMode struct {
	keywords, formats []string
	most              size
	// refusedInConstants are the characters that no enum or const may hold.
	refusedInConstants string
}

// KeepsNull is the $comment on a property for which null does not mean absent.
const KeepsNull = "null differs from leaving this key out"

// structural keywords change which shapes are valid, so they cannot be left out.
var structural = strings.Fields("allOf oneOf not if prefixItems patternProperties dependentSchemas definitions")

// convert returns root with every property required, and null allowed for an
// optional one, which the guard reads as absent. It fails if root has no such
// form, as with an open object, or is too large.
func (m *strictMode) convert(root node) (strict node, ok bool) {
	ok = true
	var tighten func(node) node
	tighten = func(n node) node {
		n = rewrite(n, tighten)
		ok = m.tighten(n) && ok
		return n
	}
	strict = tighten(root)
	var found size
	found.add(strict, 0)
	return strict, ok && found.within(m.most)
}

// tighten converts n in place, but not its subschemas.
func (m *strictMode) tighten(n node) (ok bool) {
	if n["oneOf"] != nil && n["anyOf"] == nil {
		n["anyOf"] = n["oneOf"]
		delete(n, "oneOf")
	}
	if slices.ContainsFunc(structural, func(key string) bool { return n[key] != nil }) {
		return false
	}
	constants := slices.Concat(stringsOf(n["enum"]), stringsOf(n["const"]))
	if strings.ContainsAny(strings.Join(constants, ""), m.refusedInConstants) {
		return false
	}
	ref, refers := n["$ref"].(string)
	if refers && ref != "#" && (!strings.HasPrefix(ref, "#/$defs/") || strings.Count(ref, "/") > 2) {
		return false
	}
	if refers && len(n) > 1 { // a reference may have no siblings
		if n["anyOf"] != nil || n["type"] != nil {
			return false
		}
		delete(n, "$ref")
		n["anyOf"] = []any{node{"$ref": ref}}
	}
	describeKeywords(n, func(key string) bool {
		format, _ := n[key].(string)
		return !slices.Contains(m.keywords, key) || key == "format" && !slices.Contains(m.formats, format)
	})

	switch {
	case hasType(n, "object"):
		return n["additionalProperties"] == false && requireAll(n)
	case hasType(n, "array"):
		_, typed := n["items"].(node)
		return typed
	}
	return n["type"] != nil || n["anyOf"] != nil || n["$ref"] != nil
}

func requireAll(object node) (ok bool) {
	properties := asNode(object["properties"])
	required := stringsOf(object["required"])
	for name, property := range properties {
		if _, typed := property.(node); !typed {
			return false
		}
		if !slices.Contains(required, name) {
			properties[name] = node{"anyOf": []any{property, node{"type": "null"}}}
		}
	}
	object["properties"] = properties
	object["required"] = listOf(sortedKeys(properties))
	return true
}

// A size is the measures of a schema that strict mode bounds.
type size struct {
	properties, enumValues int
	// depth counts nested objects and arrays.
	depth int
	// text is the length of all names of properties and definitions, and all constants.
	text int
	// longEnumText is the greatest length of an enum of more than longEnum values.
	longEnumText int
}

const longEnum = 250

func (s *size) add(n node, depth int) {
	if hasType(n, "object") || hasType(n, "array") {
		depth++
	}
	s.depth = max(s.depth, depth)
	s.properties += len(propertiesOf(n))
	values, _ := n["enum"].([]any)
	s.enumValues += len(values)
	enumText := len(strings.Join(stringsOf(values), ""))
	if len(values) > longEnum {
		s.longEnumText = max(s.longEnumText, enumText)
	}
	others := slices.Concat(sortedKeys(propertiesOf(n)), sortedKeys(asNode(n["$defs"])), stringsOf(n["const"]))
	s.text += enumText + len(strings.Join(others, ""))
	visit(n, func(sub node) { s.add(sub, depth) })
}

func (s *size) within(most size) bool {
	return s.properties <= most.properties && s.enumValues <= most.enumValues && s.depth <= most.depth &&
		s.text <= most.text && s.longEnumText <= most.longEnumText
}
