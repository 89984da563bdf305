package toolspec

import (
	"maps"
	"slices"
)

// withOneType returns n, which is fitted, as Genkit's Gemini plugin can convert
// it. Null moves into the description, and a union of objects becomes one.
//
// A value that still has several types gets them as an anyOf of the Go type
// []map[string]any. Of that type alone the plugin takes the first branch, and
// other plugins send them all.
func withOneType(n node) node {
	choices, nullable := alternatives(n)
	isObject := func(choice node) bool { return choice["type"] == "object" }
	if objects := slices.DeleteFunc(slices.Clone(choices), func(c node) bool { return !isObject(c) }); len(objects) > 1 {
		merged := mergeDescribed(node{"anyOf": listOf(objects)})
		if description, ok := n["description"].(string); ok {
			describe(merged, description)
		}
		choices = append([]node{merged}, slices.DeleteFunc(choices, isObject)...)
	}
	for i, choice := range choices {
		choices[i] = withTypedParts(choice)
	}
	if nullable {
		describe(choices[0], "(may be null)")
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return node{"anyOf": choices}
}

// alternatives returns at least one schema, each of one type, that between them
// take what n does, apart from null.
func alternatives(n node) (choices []node, nullable bool) {
	shared := maps.Clone(n)
	delete(shared, "anyOf")
	branches := nodesOf(n["anyOf"])
	if len(branches) > 0 && hasType(n, "object") {
		return []node{mergeDescribed(n)}, hasType(n, "null")
	}
	for _, branch := range branches {
		if branch["type"] == "null" {
			nullable = true
			continue
		}
		inner, innerNullable := alternatives(overlay(shared, branch).(node))
		choices = append(choices, inner...)
		nullable = nullable || innerNullable
	}
	if len(choices) > 0 {
		return choices, nullable
	}
	for _, name := range typesOf(n) {
		choice := overlay(shared, node{"type": name}).(node)
		if len(choices) > 0 {
			delete(choice, "description")
		}
		choices = append(choices, choice)
	}
	return choices, nullable || hasType(n, "null")
}

// typesOf returns the types other than null that n declares or implies.
func typesOf(n node) []string {
	declared := slices.DeleteFunc(stringsOf(n["type"]), func(name string) bool { return name == "null" })
	switch {
	case len(declared) > 0:
		return declared
	case n["properties"] != nil:
		return []string{"object"}
	case n["items"] != nil:
		return []string{"array"}
	case len(stringsOf(n["enum"])) > 0 || hasType(n, "null"):
		return []string{"string"}
	}
	return []string{"string", "number", "boolean", "object"}
}

// withTypedParts converts the items and properties of n, which has one type.
func withTypedParts(n node) node {
	n = maps.Clone(n)
	if items, ok := n["items"].(node); ok && n["type"] == "array" {
		n["items"] = withOneType(items)
	} else {
		delete(n, "items")
	}
	properties := node{}
	if n["type"] == "object" {
		for name, property := range propertiesOf(n) {
			properties[name] = withOneType(asNode(property))
		}
		n["properties"] = properties
	} else {
		delete(n, "properties")
	}
	// Gemini refuses to require a property that is not declared.
	required := slices.DeleteFunc(stringsOf(n["required"]), func(name string) bool { return properties[name] == nil })
	delete(n, "required")
	if len(required) > 0 {
		n["required"] = listOf(required)
	}
	describeKeywords(n, func(key string) bool { return key == "enum" && n["type"] != "string" })
	return n
}

// hasSeveralTypes reports whether withOneType left a choice of types in n.
func hasSeveralTypes(n node) bool {
	if _, several := n["anyOf"].([]node); several {
		return true
	}
	parts := append(slices.Collect(maps.Values(propertiesOf(n))), n["items"])
	return slices.ContainsFunc(nodesOf(parts), hasSeveralTypes)
}
