package toolspec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Spec is a tool's arguments as a provider takes them.
type Spec struct {
	// Schema is an object, and always has properties.
	Schema map[string]any
	// Strict is set if the provider can bind the model to Schema.
	Strict bool
	// Remark says what the root of Schema cannot. It belongs in the tool's description.
	Remark string
	// Problems are what could not be fitted, each with its fix.
	Problems []string
}

// rootRefuses are the keywords, beside the combiners, that may not stand at the root.
var rootRefuses = []string{"not", "enum", "const", "if", "then", "else"}

// Fit returns the schema of a tool's arguments in a form that p takes. A
// constraint that p lacks moves into a description.
func (p *Provider) Fit(schema json.RawMessage) (Spec, error) {
	var root node
	if len(schema) > 0 {
		if err := json.Unmarshal(schema, &root); err != nil {
			return Spec{}, fmt.Errorf("its schema is not a JSON object: %w", err)
		}
	}
	union := combines(root)
	if p.inline || union {
		root = inline(root)
	}
	var remarks []string
	if union {
		root, remarks = mergeObject(root)
	}
	root = overlay(node{"properties": node{}}, root).(node)
	root["type"] = "object"
	refused := node{}
	for _, key := range rootRefuses {
		if root[key] != nil {
			refused[key] = root[key]
		}
		delete(root, key)
	}
	if len(refused) > 0 {
		remarks = append(remarks, "The arguments must also fit this schema: "+jsonText(refused))
	}

	spec := Spec{Schema: p.fit(root), Remark: strings.Join(remarks, " "), Problems: p.problems(root)}
	if p.oneType {
		spec.Schema = withOneType(spec.Schema)
	}
	// Strict mode has the model send every property, which a union may forbid, and
	// null for one that it would leave out.
	if p.strict != nil && len(remarks) == 0 && !strings.Contains(jsonText(root), KeepsNull) {
		if strict, ok := p.strict.convert(spec.Schema); ok {
			spec.Schema, spec.Strict = strict, true
		}
	}
	return spec, nil
}

// Inlined returns p for a framework that drops the definitions of a schema.
func (p *Provider) Inlined() *Provider {
	inlined := *p
	inlined.inline = true
	return &inlined
}

func (p *Provider) fit(n node) node {
	if p.keywords != nil || p.oneType {
		n = plainer(n)
	}
	n = rewrite(n, p.fit)
	if hasType(n, "array") && n["items"] == nil {
		n["items"] = node{}
	}
	if values, ok := n["enum"].([]any); ok && p.plainEnums && hasType(n, "null") && len(values) > 1 {
		n["enum"] = slices.DeleteFunc(slices.Clone(values), func(value any) bool { return value == nil })
	}
	describeKeywords(n, func(key string) bool { return !p.takes(key, n[key]) })
	return n
}

func (p *Provider) takes(keyword string, value any) bool {
	text, _ := value.(string)
	switch {
	case keyword == "pattern" && p.refusedPatterns != nil && p.refusedPatterns.MatchString(text):
		return false
	case keyword == "patternProperties" && p.refusedPatterns != nil && slices.ContainsFunc(sortedKeys(asNode(value)), p.refusedPatterns.MatchString):
		return false
	case keyword == "enum" && p.plainEnums:
		values, _ := value.([]any)
		return !slices.ContainsFunc(values, isOddConstant)
	case keyword == "format" && p.formats != nil:
		return slices.Contains(p.formats, text)
	}
	return p.keywords == nil || slices.Contains(p.keywords, keyword)
}

func isOddConstant(value any) bool {
	text, _ := value.(string)
	_, isNumber := value.(float64)
	return !isNumber && text == ""
}

// plainer returns n, which has no references, in the keywords that every subset has.
func plainer(n node) node {
	n = maps.Clone(n)
	for _, part := range nodesOf(n["allOf"]) {
		if hasType(n, "object") || propertiesOf(part) != nil {
			n = mergeDescribed(n)
			break
		}
		delete(n, "allOf")
		n = overlay(plainer(part), n).(node)
	}
	if n["oneOf"] != nil && n["anyOf"] == nil {
		n["anyOf"] = n["oneOf"]
		delete(n, "oneOf")
	}
	if value, ok := n["const"]; ok {
		n["enum"] = []any{value}
		delete(n, "const")
	}
	if properties := maps.Clone(propertiesOf(n)); properties != nil {
		maps.DeleteFunc(properties, func(_ string, property any) bool { return property == false })
		for name, property := range properties {
			properties[name] = asNode(property)
		}
		n["properties"] = properties
	}
	if n["items"] != nil {
		n["items"] = asNode(n["items"])
	}
	if n["anyOf"] != nil {
		n["anyOf"] = listOf(nodesOf(n["anyOf"]))
	}
	return n
}

// asNode returns a subschema, or for true or a tuple the one that takes anything.
func asNode(schema any) node {
	if n, ok := schema.(node); ok {
		return n
	}
	return node{}
}

// mergeDescribed is mergeObject, with the remarks in the description.
func mergeDescribed(n node) node {
	merged, remarks := mergeObject(n)
	merged["type"] = "object"
	for _, remark := range remarks {
		describe(merged, remark)
	}
	return merged
}

func (p *Provider) problems(root node) (problems []string) {
	for _, name := range sortedKeys(propertiesOf(root)) {
		if p.argNames != nil && !p.argNames.MatchString(name) {
			problems = append(problems, fmt.Sprintf("%s refuses every request that offers it, since the name of the argument %q does not match %s; rename the argument", p.Name, name, p.argNames))
		}
		if p.oneType && hasSeveralTypes(withOneType(p.fit(asNode(propertiesOf(root)[name])))) {
			problems = append(problems, fmt.Sprintf("%s is shown only one of the types that the argument %q can hold; if you use Gemini, give it one type", p.Name, name))
		}
	}
	return problems
}
