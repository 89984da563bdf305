package tooldef

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The keywords that hold other schemas.
var (
	holdsSchema  = strings.Fields("additionalProperties unevaluatedProperties propertyNames items additionalItems unevaluatedItems contains not if then else")
	holdsList    = strings.Fields("allOf anyOf oneOf prefixItems items")
	holdsByName  = strings.Fields("properties patternProperties dependentSchemas $defs definitions")
	holdsAnyJSON = []string{"const", "default"}
)

// rewrite returns a copy of a schema in which f has replaced each schema, from
// the inside out. f may change the object that it is given.
func rewrite(schema any, f func(schema any) any) any {
	given, ok := schema.(object)
	if !ok {
		return f(schema)
	}
	copied := maps.Clone(given)
	for key, value := range given {
		list, isList := value.([]any)
		named, isObject := value.(object)
		switch {
		case isList && slices.Contains(holdsList, key):
			list = slices.Clone(list)
			for i, item := range list {
				list[i] = rewrite(item, f)
			}
			copied[key] = list
		case isObject && slices.Contains(holdsByName, key):
			named = maps.Clone(named)
			for name, item := range named {
				named[name] = rewrite(item, f)
			}
			copied[key] = named
		case value != nil && slices.Contains(holdsSchema, key):
			copied[key] = rewrite(value, f)
		}
	}
	return f(copied)
}

// objectSchema returns a mended schema, and whether it can be of an object. A
// missing schema, like one with no type, takes any object.
func objectSchema(schema any) (object, bool) {
	list, isList := schema.([]any)
	if schema == nil || schema == true || isList && len(list) == 0 {
		schema = object{}
	}
	mended, ok := rewrite(schema, mend).(object)
	if !ok {
		return nil, false
	}
	types, _ := mended["type"].([]any)
	if mended["type"] != nil && mended["type"] != "object" && !slices.Contains(types, any("object")) {
		return nil, false
	}
	mended["type"] = "object"
	// MCP takes only objects here, though JSON Schema also has true and false.
	properties, _ := mended["properties"].(object)
	for name, property := range properties {
		if property == false {
			properties[name] = object{"not": object{}}
		} else if kindOf(property) != "object" {
			properties[name] = object{}
		}
	}
	return mended, true
}

// mend undoes what encoders do to an empty value: null for a list, as in Go, and
// a list for an object, as in PHP.
func mend(schema any) any {
	if list, ok := schema.([]any); ok && len(list) == 0 {
		return object{}
	}
	s, ok := schema.(object)
	if !ok {
		return schema
	}
	for key, value := range s {
		switch {
		case value == nil && !slices.Contains(holdsAnyJSON, key):
			delete(s, key)
		case slices.Contains(holdsByName, key) && kindOf(value) != "object":
			s[key] = object{}
		case key == "required" && kindOf(value) == "array":
			s[key] = stringsOf(value)
		case key == "required":
			delete(s, key)
		case key == "x-mcp-header": // it routes requests to the upstream's own address
			delete(s, key)
		}
	}
	return s
}

// outputSchema returns a mended schema, if clients can compile it. The
// TypeScript client compiles each one as it lists, and one failure fails the list.
func outputSchema(schema any) (object, bool) {
	given, _ := schema.(object)
	mended, ok := objectSchema(schema)
	if !ok || given["type"] != "object" {
		return nil, false
	}
	rewrite(mended, func(part any) any {
		ok = ok && compiles(part, mended)
		return part
	})
	return mended, ok
}

var keywordKinds = map[string][]string{
	"number":  strings.Fields("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties"),
	"string":  strings.Fields("pattern format $ref $id"),
	"array":   strings.Fields("enum allOf anyOf oneOf"),
	"boolean": strings.Fields("uniqueItems nullable"),
	"object":  strings.Fields("dependencies"),
	"null":    strings.Fields("id"), // draft 4's, which is an error in later ones
}

var typeNames = []any{"null", "boolean", "object", "array", "number", "integer", "string"}

// compiles looks at one schema's own keywords.
func compiles(schema any, root object) bool {
	s, ok := schema.(object)
	if !ok {
		return kindOf(schema) == "boolean"
	}
	for kind, keywords := range keywordKinds {
		if slices.ContainsFunc(keywords, func(key string) bool { return s[key] != nil && kindOf(s[key]) != kind }) {
			return false
		}
	}
	types, isList := s["type"].([]any)
	if !isList && s["type"] != nil {
		types = []any{s["type"]}
	}
	if slices.ContainsFunc(types, func(name any) bool { return !slices.Contains(typeNames, name) }) {
		return false
	}
	if values, ok := s["enum"].([]any); ok && len(values) == 0 || s["nullable"] != nil && len(types) == 0 {
		return false
	}
	if ref, ok := s["$ref"].(string); ok && target(ref, root) == nil {
		return false
	}
	byPattern, _ := s["patternProperties"].(object)
	pattern, _ := s["pattern"].(string)
	patterns := append(slices.Collect(maps.Keys(byPattern)), pattern)
	return !slices.ContainsFunc(patterns, func(p string) bool { return !portable(p) })
}

// ecma matches a pattern that is made only of what ECMA-262 has in its Unicode mode.
var ecma = regexp.MustCompile(`^(?:` + ecmaEscape +
	`|\[(?:` + ecmaEscape + `|\\-|[^\\\]])*\]` +
	`|\{\d+(?:,\d*)?\}` +
	`|\((?:\?[:=!]|\?<[=!])?` +
	`|[^\\\[\]{}()]|\))*$`)

const ecmaEscape = `\\(?:[dDsSwWbBfnrtv^$\\.*+?()\[\]{}|/]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|[pP]\{[A-Z][a-z]?\})`

var (
	lookaround    = strings.NewReplacer("(?=", "(?:", "(?!", "(?:", "(?<=", "(?:", "(?<!", "(?:")
	unicodeEscape = regexp.MustCompile(`\\u([[:xdigit:]]{4})`)
	otherGroup    = regexp.MustCompile(`(?:^|[^\\])\(\?[^:]`)
)

// portable reports whether JavaScript is sure to compile a pattern.
func portable(pattern string) bool {
	inGo := unicodeEscape.ReplaceAllString(lookaround.Replace(pattern), `\x{$1}`)
	_, err := regexp.Compile(inGo)
	return err == nil && ecma.MatchString(pattern) && !otherGroup.MatchString(inGo)
}
