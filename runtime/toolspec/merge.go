package toolspec

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// combiners are the keywords that make one schema of several.
var combiners = []string{"$ref", "allOf", "anyOf", "oneOf"}

func combines(n node) bool {
	return slices.ContainsFunc(combiners, func(key string) bool { return n[key] != nil })
}

// mergeObject returns one object with the properties of all the parts and
// branches of n, which has no references. It requires what every branch does.
// The remarks tell the model what the branches were.
func mergeObject(n node) (merged node, remarks []string) {
	merged = maps.Clone(n)
	properties := node{}
	maps.Copy(properties, propertiesOf(n))
	required := stringsOf(n["required"])

	parts := nodesOf(n["allOf"])
	for i, part := range parts {
		var inner []string
		parts[i], inner = mergeObject(part)
		remarks = append(remarks, inner...)
	}
	for _, key := range []string{"anyOf", "oneOf"} {
		branches := slices.DeleteFunc(nodesOf(n[key]), func(b node) bool { return b["type"] != nil && !hasType(b, "object") })
		if len(branches) > 0 {
			union, remark := mergeBranches(branches, key)
			parts = append(parts, union)
			remarks = append(remarks, remark...)
		}
	}
	for _, part := range parts {
		required = append(required, stringsOf(part["required"])...)
		for name, property := range propertiesOf(part) {
			properties[name] = overlay(property, properties[name])
		}
	}

	for _, key := range combiners {
		delete(merged, key)
	}
	merged["properties"] = properties
	if len(required) > 0 {
		merged["required"] = listOf(slices.Compact(slices.Sorted(slices.Values(required))))
	}
	return merged, remarks
}

// overlay returns the keywords of two schemas that both apply. Those of top win.
func overlay(bottom, top any) any {
	over, ok := top.(node)
	if !ok {
		return bottom
	}
	under, _ := bottom.(node)
	both := node{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

func mergeBranches(branches []node, keyword string) (union node, remarks []string) {
	choices := map[string][]any{}
	var required, forms []string
	for i, branch := range branches {
		branch, _ = mergeObject(branch)
		for name, property := range propertiesOf(branch) {
			known := slices.ContainsFunc(choices[name], func(other any) bool { return reflect.DeepEqual(other, property) })
			if !known && property != false {
				choices[name] = append(choices[name], property)
			}
		}
		needs := stringsOf(branch["required"])
		if i == 0 {
			required = needs
		}
		required = slices.DeleteFunc(required, func(name string) bool { return !slices.Contains(needs, name) })
		forms = append(forms, formOf(branch))
	}
	properties := node{}
	for name, schemas := range choices {
		properties[name] = anyOf(schemas)
	}
	if len(forms) > 1 {
		count := map[string]string{"anyOf": "at least one", "oneOf": "exactly one"}[keyword]
		remarks = []string{"Use " + count + " of these forms: " + strings.Join(forms, " or ") + "."}
	}
	return node{"properties": properties, "required": listOf(required)}, remarks
}

// anyOf returns a schema for any of several. Constants become one enum.
func anyOf(schemas []any) any {
	if len(schemas) == 1 {
		return schemas[0]
	}
	var constants []any
	for _, schema := range nodesOf(schemas) {
		if text, ok := constantOf(schema).(string); ok {
			constants = append(constants, text)
		}
	}
	if len(constants) == len(schemas) {
		return node{"type": "string", "enum": constants}
	}
	return node{"anyOf": schemas}
}

// constantOf returns the one value that a schema takes, or nil.
func constantOf(n node) any {
	if values, _ := n["enum"].([]any); len(values) == 1 {
		return values[0]
	}
	return n["const"]
}

// formOf writes an object briefly, as {kind: "card", number, note (optional)}.
func formOf(object node) string {
	required := stringsOf(object["required"])
	names := slices.Concat(sortedKeys(propertiesOf(object)), required)
	slices.Sort(names)
	var members []string
	for _, name := range slices.Compact(names) {
		member := name
		if property, _ := propertiesOf(object)[name].(node); constantOf(property) != nil {
			member += ": " + jsonText(constantOf(property))
		}
		if !slices.Contains(required, name) {
			member += " (optional)"
		}
		members = append(members, member)
	}
	return "{" + strings.Join(members, ", ") + "}"
}
