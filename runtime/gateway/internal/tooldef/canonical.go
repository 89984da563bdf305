package tooldef

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
)

// noConstraint holds, as JSON, the value with which a keyword says nothing.
var noConstraint = map[string]string{
	"required": "[]", "allOf": "[]", "examples": "[]", "prefixItems": "[]", "dependencies": "{}",
	"properties": "{}", "patternProperties": "{}", "dependentRequired": "{}", "dependentSchemas": "{}", "$defs": "{}", "definitions": "{}",
	"propertyNames": "{}", "minLength": "0", "minItems": "0", "minProperties": "0", "minContains": "1",
	"uniqueItems": "false", "deprecated": "false", "readOnly": "false", "writeOnly": "false", "nullable": "false",
	"title": `""`, "description": `""`, "pattern": `""`, "exclusiveMinimum": "false", "exclusiveMaximum": "false",
}

var (
	// knownDraft matches the drafts that agree on every keyword but those of draftMatters.
	knownDraft   = regexp.MustCompile(`^https?://json-schema\.org/(draft-0[67]|draft/2019-09|draft/2020-12)/schema#?$`)
	draftMatters = regexp.MustCompile(`"(\$recursiveRef|\$dynamicRef|prefixItems|additionalItems|dependen\w+|unevaluated\w+|m..Contains)":|"items":\[`)
	refIntoList  = regexp.MustCompile(`"\$ref":"[^"]*Of/`)
)

// canonical returns one spelling for schemas that JSON Schema does not tell apart.
func canonical(schema any) any {
	besideRef := constrainsBesideRef(schema)
	schema = writtenOut(schema)
	text := encode(schema)
	c := canon{
		draftMatters:     besideRef || draftMatters.Match(text),
		branchOrder:      refIntoList.Match(text),
		tracksEvaluation: bytes.Contains(text, []byte(`"unevaluated`)),
	}
	return rewrite(schema, c.spell)
}

// A canon knows what in the whole schema gives a spelling a meaning after all.
type canon struct {
	draftMatters     bool
	branchOrder      bool // a $ref names a branch by its number
	tracksEvaluation bool // so that allowing every property differs from silence
}

func (c canon) spell(schema any) any {
	if schema == true {
		return object{}
	}
	s, ok := schema.(object)
	if !ok {
		return schema
	}
	delete(s, "$comment")
	c.spellDraft(s)
	joinTypes(s)
	c.sortSets(s)
	if types, ok := s["type"].([]any); ok && len(types) == 1 {
		s["type"] = types[0]
	}
	if value, ok := s["const"]; ok && s["enum"] == nil {
		s["enum"] = []any{value}
		delete(s, "const")
	}
	for key, value := range s {
		if value == 0.0 { // so that -0 is 0
			s[key] = 0.0
		}
		silent, ok := noConstraint[key]
		if !c.tracksEvaluation && (key == "additionalProperties" || key == "items" || key == "additionalItems") {
			silent, ok = "{}", true
		}
		if ok && string(encode(value)) == silent {
			delete(s, key)
		}
	}
	if not, ok := s["not"].(object); ok && len(not) == 0 && len(s) == 1 {
		return false
	}
	return unwrap(s)
}

// joinTypes writes an anyOf of bare types as a list of types.
func joinTypes(s object) {
	branches, _ := s["anyOf"].([]any)
	var types []any
	for _, branch := range branches {
		if b, _ := branch.(object); len(b) == 1 && kindOf(b["type"]) == "string" {
			types = append(types, b["type"])
		}
	}
	if s["type"] == nil && len(types) > 0 && len(types) == len(branches) {
		s["type"] = types
		delete(s, "anyOf")
	}
}

// unwrap merges an allOf of one schema with the annotations beside it.
func unwrap(s object) any {
	parts, _ := s["allOf"].([]any)
	if len(parts) != 1 || !onlyAnnotates(s, "allOf") {
		return s
	}
	inner, ok := parts[0].(object)
	merged := maps.Clone(s)
	delete(merged, "allOf")
	maps.Copy(merged, inner)
	if !ok || len(merged) < len(s)-1+len(inner) { // a keyword is in both
		return s
	}
	return merged
}

func (c canon) spellDraft(s object) {
	uri, _ := s["$schema"].(string)
	draft := knownDraft.FindStringSubmatch(uri)
	switch {
	case draft == nil:
	case !c.draftMatters || draft[1] == "draft/2020-12": // MCP's default
		delete(s, "$schema")
	default:
		s["$schema"] = draft[1]
	}
}

func (c canon) sortSets(s object) {
	sets := []string{"required", "enum", "type", "examples"}
	if !c.branchOrder {
		sets = append(sets, "anyOf", "allOf")
	}
	for _, key := range sets {
		if list, ok := s[key].([]any); ok {
			s[key] = asSet(list)
		}
	}
	if list, ok := s["oneOf"].([]any); ok && !c.branchOrder { // a repeated branch has a meaning here
		s["oneOf"] = slices.SortedFunc(slices.Values(list), compareJSON)
	}
	if given, ok := s["dependentRequired"].(object); ok {
		sorted := object{}
		for name, others := range given {
			sorted[name] = asSet(stringsOf(others))
		}
		s["dependentRequired"] = sorted
	}
}

func compareJSON(a, b any) int { return bytes.Compare(encode(a), encode(b)) }

func asSet(list []any) []any {
	list = slices.Clone(list)
	slices.SortFunc(list, compareJSON)
	return slices.CompactFunc(list, func(a, b any) bool { return compareJSON(a, b) == 0 })
}
