package agentguard

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

var (
	// strictKeywords and strictFormats are what OpenAI's strict mode takes.
	strictKeywords = strings.Fields(`type title description enum const properties required additionalProperties items anyOf
		$ref $defs pattern format multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minItems maxItems`)
	strictFormats = strings.Fields("date-time time date duration email hostname ipv4 ipv6 uuid")
	// structural keywords change which shapes are valid, so they cannot be left out.
	structural = strings.Fields("allOf oneOf not if prefixItems patternProperties dependentSchemas definitions")
)

// Strict returns a schema in the form that OpenAI's strict mode needs: every
// property is required, and an optional one may be null, which the guard reads
// as absent. A constraint that the mode lacks moves into the description, and
// the guard still enforces it. A schema that has no such form, as one with an
// open object, comes back as it is, with strict false.
func Strict(text json.RawMessage) (schema map[string]any, strict bool, err error) {
	root, err := Schema(text)
	if err != nil {
		return nil, false, err
	}
	strict = root["anyOf"] == nil && root["oneOf"] == nil
	if converted := tighten(root, &strict); strict {
		return converted, true, nil
	}
	return root, false, nil
}

func tighten(n node, possible *bool) node {
	n = rewrite(n, func(sub node) node { return tighten(sub, possible) })
	if n["oneOf"] != nil && n["anyOf"] == nil {
		n["anyOf"] = n["oneOf"]
		delete(n, "oneOf")
	}
	if ref := n["$ref"]; ref != nil && len(n) > 1 { // a reference may have no siblings
		delete(n, "$ref")
		*possible = *possible && n["anyOf"] == nil && n["type"] == nil
		n["anyOf"] = []any{node{"$ref": ref}}
	}
	describeLoose(n, possible)

	switch is := func(kind string) bool { return n["type"] == kind || slices.Contains(names(n["type"]), kind) }; {
	case is("object"):
		*possible = *possible && n["additionalProperties"] == false
		requireAll(n, possible)
	case is("array"):
		_, typed := n["items"].(node)
		*possible = *possible && typed
	case n["type"] == nil && n["anyOf"] == nil && n["$ref"] == nil:
		*possible = false
	}
	return n
}

// describeLoose moves the keywords that strict mode lacks into the description.
func describeLoose(n node, possible *bool) {
	var notes []string
	for _, key := range slices.Sorted(maps.Keys(n)) {
		format, _ := n[key].(string)
		if slices.Contains(strictKeywords, key) && (key != "format" || slices.Contains(strictFormats, format)) {
			continue
		}
		*possible = *possible && !slices.Contains(structural, key)
		if !strings.HasPrefix(key, "$") {
			notes = append(notes, key+": "+JSON(n[key]))
		}
		delete(n, key)
	}
	if len(notes) > 0 {
		description, _ := n["description"].(string)
		n["description"] = strings.TrimSpace(description + " (" + strings.Join(notes, ", ") + ")")
	}
}

func requireAll(object node, possible *bool) {
	properties, _ := object["properties"].(node)
	required, all := names(object["required"]), []any{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		_, typed := properties[name].(node)
		*possible = *possible && typed
		if all = append(all, name); !slices.Contains(required, name) {
			properties[name] = node{"anyOf": []any{properties[name], node{"type": "null"}}}
		}
	}
	if properties == nil {
		object["properties"] = node{}
	}
	object["required"] = all
}
