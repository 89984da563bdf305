package agentguard

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A node is a JSON Schema, which is any JSON object.
type node = map[string]any

// Schema decodes the schema of a tool's arguments. It always has properties,
// which some providers insist on.
func Schema(text json.RawMessage) (map[string]any, error) {
	var root node
	if len(text) > 0 {
		if err := json.Unmarshal(text, &root); err != nil {
			return nil, fmt.Errorf("its schema is not a JSON object: %w", err)
		}
	}
	schema := node{"type": "object", "properties": node{}}
	maps.Copy(schema, root)
	return schema, nil
}

// An Object is a schema in the parts that frameworks take apart.
type Object struct {
	Properties map[string]any
	Required   []string
	// Rest holds the other keywords, but for type.
	Rest map[string]any
}

// Split takes a schema apart.
func Split(text json.RawMessage) (Object, error) {
	root, err := Schema(text)
	return split(root), err
}

// Inline is Split for a framework that drops the rest, and $defs with it. Each
// reference is replaced by its target, and a recursive one accepts anything.
func Inline(text json.RawMessage) (Object, error) {
	root, err := Schema(text)
	if err != nil {
		return Object{}, err
	}
	return split(inline(root, root, []string{"#"})), nil
}

func split(root node) Object {
	o := Object{Required: names(root["required"]), Rest: root}
	o.Properties, _ = root["properties"].(node)
	for _, key := range []string{"type", "properties", "required"} {
		delete(root, key)
	}
	return o
}

func names(list any) []string {
	items, _ := list.([]any)
	found := []string{}
	for _, item := range items {
		if name, ok := item.(string); ok {
			found = append(found, name)
		}
	}
	return found
}

func inline(n, root node, within []string) node {
	out := rewrite(n, func(sub node) node { return inline(sub, root, within) })
	ref, ok := n["$ref"].(string)
	if !ok {
		return out
	}
	delete(out, "$ref")
	if slices.Contains(within, ref) {
		return out
	}
	target := root
	for _, key := range strings.Split(ref, "/")[1:] {
		target, _ = target[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)].(node)
	}
	merged := inline(target, root, append(slices.Clip(within), ref))
	maps.Copy(merged, out)
	return merged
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
	for key, value := range n {
		switch key {
		case "properties", "patternProperties", "$defs", "definitions":
			members, _ := value.(node)
			copied := node{}
			for name, member := range members {
				copied[name] = apply(member)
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
