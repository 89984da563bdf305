// Package tooldef reads a tool's definition as servers really send it. It mends
// what would make a client reject the whole list, and says when two definitions
// mean the same.
package tooldef

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
)

// A Definition is a tool as tools/list gives it, whatever its keys.
type Definition map[string]any

type object = map[string]any

// Text returns the string under a key, or "".
func (d Definition) Text(key string) string {
	text, _ := d[key].(string)
	return text
}

// Name returns the tool's name.
func (d Definition) Name() string { return d.Text("name") }

// JSON returns the definition with its keys in order.
func (d Definition) JSON() json.RawMessage { return encode(d) }

func encode(value any) []byte {
	text, _ := json.Marshal(value) // it was decoded from JSON
	return text
}

// Unservable returns why the gateway cannot offer the tool, or "".
func (d Definition) Unservable() string {
	execution, _ := d["execution"].(object)
	_, hasObject := objectSchema(d["inputSchema"])
	switch {
	case d.Name() == "":
		return "it has no name"
	case !hasObject:
		return "its inputSchema is not of an object"
	case execution["taskSupport"] == "required":
		return "it can be called only as a task, and the gateway passes on no tasks"
	}
	return ""
}

// Served returns what a client is shown of a tool that is not [Definition.Unservable],
// and names the keys that had to be mended. It leaves out _meta and every key
// that the gateway does not know.
func (d Definition) Served() (served Definition, mended []string) {
	served = Definition(pick(d, "string", "name", "title", "description"))
	served["inputSchema"], _ = objectSchema(d["inputSchema"])
	if schema, ok := outputSchema(d["outputSchema"]); ok {
		served["outputSchema"] = schema
	}
	if given, ok := d["annotations"].(object); ok {
		annotations := pick(given, "boolean", slices.Collect(maps.Keys(defaultHints))...)
		maps.Copy(annotations, pick(given, "string", "title"))
		served["annotations"] = annotations
	}
	if icons := servedIcons(d["icons"]); len(icons) > 0 {
		served["icons"] = icons
	}
	for _, key := range []string{"inputSchema", "outputSchema"} {
		if !slices.Equal(encode(d[key]), encode(served[key])) {
			mended = append(mended, key)
		}
	}
	return served, mended
}

// defaultHints are what MCP takes each hint to be when it is absent.
var defaultHints = map[string]bool{"readOnlyHint": false, "destructiveHint": true, "idempotentHint": false, "openWorldHint": true}

// pick returns those of the keys that hold a value of some kind, other than "".
func pick(from object, kind string, keys ...string) object {
	picked := object{}
	for _, key := range keys {
		if value := from[key]; kindOf(value) == kind && value != "" {
			picked[key] = value
		}
	}
	return picked
}

func kindOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		return "number"
	case []any:
		return "array"
	case object:
		return "object"
	}
	return "null"
}

// stringsOf returns the strings in a list.
func stringsOf(value any) []any {
	list, _ := value.([]any)
	return slices.DeleteFunc(append([]any{}, list...), func(item any) bool { return kindOf(item) != "string" })
}

func servedIcons(value any) (icons []any) {
	list, _ := value.([]any)
	for _, item := range list {
		given, _ := item.(object)
		icon := pick(given, "string", "src", "mimeType")
		if sizes := stringsOf(given["sizes"]); len(sizes) > 0 {
			icon["sizes"] = sizes
		}
		if theme := given["theme"]; theme == "light" || theme == "dark" {
			icon["theme"] = theme
		}
		if icon["src"] != nil {
			icons = append(icons, icon)
		}
	}
	return icons
}

// A Digest is equal for definitions that mean the same.
type Digest [sha256.Size]byte

// Digest covers all that is served of the tool but its name.
func (d Definition) Digest() Digest {
	meaning, _ := d.Served()
	delete(meaning, "name")
	for _, key := range []string{"inputSchema", "outputSchema"} {
		meaning[key] = canonical(meaning[key])
	}
	annotations := object{}
	given, _ := meaning["annotations"].(object)
	for key, value := range given {
		if byDefault, isHint := defaultHints[key]; !isHint || value != byDefault {
			annotations[key] = value
		}
	}
	meaning["annotations"] = annotations
	return sha256.Sum256(meaning.JSON())
}
