package toolspec

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A node is a JSON Schema, which is any JSON object.
type node = map[string]any

func sortedKeys(n node) []string { return slices.Sorted(maps.Keys(n)) }

// stringsOf returns a string, or the strings of a list.
func stringsOf(v any) []string {
	if one, ok := v.(string); ok {
		return []string{one}
	}
	items, _ := v.([]any)
	var found []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			found = append(found, text)
		}
	}
	return found
}

// nodesOf returns the schemas of a list, but for true and false.
func nodesOf(v any) []node {
	items, _ := v.([]any)
	var found []node
	for _, item := range items {
		if sub, ok := item.(node); ok {
			found = append(found, sub)
		}
	}
	return found
}

// listOf returns items in the form that decoded JSON has.
func listOf[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

func propertiesOf(n node) node {
	properties, _ := n["properties"].(node)
	return properties
}

func hasType(n node, name string) bool { return slices.Contains(stringsOf(n["type"]), name) }

func jsonText(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // it was decoded from JSON
	return strings.TrimSpace(text.String())
}

// describe adds a remark to the description of n.
func describe(n node, remark string) {
	description, _ := n["description"].(string)
	n["description"] = strings.TrimSpace(description + " " + remark)
}

// describeKeywords moves each keyword for which moves holds into the description.
func describeKeywords(n node, moves func(keyword string) bool) {
	var remarks []string
	for _, key := range sortedKeys(n) {
		if !moves(key) {
			continue
		}
		if !strings.HasPrefix(key, "$") {
			remarks = append(remarks, key+": "+jsonText(n[key]))
		}
		delete(n, key)
	}
	if len(remarks) > 0 {
		describe(n, "("+strings.Join(remarks, ", ")+")")
	}
}

// rewrite returns a copy of n with f applied to each of its subschemas.
func rewrite(n node, f func(node) node) node {
	apply := func(v any) any {
		if sub, ok := v.(node); ok {
			return f(sub)
		}
		return v
	}
	out := node{}
	for _, key := range sortedKeys(n) {
		value := n[key]
		switch key {
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			members, _ := value.(node)
			copied := node{}
			for _, name := range sortedKeys(members) {
				copied[name] = apply(members[name])
			}
			value = copied
		case "anyOf", "oneOf", "allOf", "prefixItems":
			branches, _ := value.([]any)
			copied := make([]any, len(branches))
			for i, branch := range branches {
				copied[i] = apply(branch)
			}
			value = copied
		case "items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames":
			value = apply(value)
		}
		out[key] = value
	}
	return out
}

// visit calls f for each subschema of n.
func visit(n node, f func(node)) {
	rewrite(n, func(sub node) node {
		f(sub)
		return sub
	})
}

// target returns the schema that a reference points to, or nil.
func target(root node, ref string) node {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil
	}
	var at any = root
	for _, key := range strings.Split(pointer, "/")[1:] {
		list, _ := at.([]any)
		object, _ := at.(node)
		at = object[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
		if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(list) {
			at = list[i]
		}
	}
	found, _ := at.(node)
	return found
}

// inline replaces each reference by its target. One that recurs accepts any
// object, or anything. So do all after a bound, since a few references that
// each use the next twice would fill the memory.
func inline(root node) node {
	left := 2000
	var expand func(n node, within []string) node
	expand = func(n node, within []string) node {
		n = maps.Clone(n)
		delete(n, "$defs")
		delete(n, "definitions")
		out := rewrite(n, func(sub node) node { return expand(sub, within) })
		ref, ok := n["$ref"].(string)
		if !ok {
			return out
		}
		delete(out, "$ref")
		merged := node{}
		if left > 0 && !slices.Contains(within, ref) {
			left--
			merged = expand(target(root, ref), append(slices.Clip(within), ref))
		} else if hasType(target(root, ref), "object") {
			merged["type"] = "object"
		}
		maps.Copy(merged, out)
		return merged
	}
	return expand(root, []string{"#"})
}
