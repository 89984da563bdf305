package agentguard

import (
	"encoding/json"
	"maps"

	"github.com/guardgen/guardgen/runtime/toolspec"
)

// Schema decodes the schema of a tool's arguments, in a form that is fit for
// [toolspec.Any] provider.
func Schema(text json.RawMessage) (map[string]any, error) {
	spec, err := toolspec.Any.Fit(text)
	return spec.Schema, err
}

// Strict is Schema for [toolspec.OpenAI], and reports whether its strict mode
// takes the result.
func Strict(text json.RawMessage) (schema map[string]any, strict bool, err error) {
	spec, err := toolspec.OpenAI.Fit(text)
	return spec.Schema, spec.Strict, err
}

// An Object is a schema in the parts that frameworks take apart.
type Object struct {
	Properties map[string]any
	Required   []string
	// Rest holds the other keywords, but for type.
	Rest map[string]any
}

// Split is Schema, taken apart.
func Split(text json.RawMessage) (Object, error) {
	root, err := Schema(text)
	return split(root), err
}

// Inline is Split for a framework that drops the rest, and $defs with it. Each
// reference is replaced by its target, and a recursive one is left open.
func Inline(text json.RawMessage) (Object, error) {
	spec, err := toolspec.Any.Inlined().Fit(text)
	return split(spec.Schema), err
}

func split(root map[string]any) Object {
	o := Object{Required: []string{}, Rest: maps.Clone(root)}
	o.Properties, _ = root["properties"].(map[string]any)
	required, _ := root["required"].([]any)
	for _, item := range required {
		if name, ok := item.(string); ok {
			o.Required = append(o.Required, name)
		}
	}
	for _, key := range []string{"type", "properties", "required"} {
		delete(o.Rest, key)
	}
	return o
}

// Shown returns a framework's own schema of an existing tool's arguments, without
// those that the guard sets. If it cannot read the schema, it fails.
func Shown[S any](g Guard, name string, schema S) (shown S, err error) {
	info, _ := g.reg.Lookup(name)
	if len(info.Set) == 0 {
		return schema, nil
	}
	text, err := json.Marshal(schema)
	if err != nil {
		return shown, err
	}
	err = json.Unmarshal(info.Shown(text), &shown)
	return shown, err
}
