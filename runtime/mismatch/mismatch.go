// Package mismatch compares policy with the schemas of a running MCP server's
// tools, and logs what differs. It covers the tools whose arguments
// 'guardgen check' cannot read from the code. It is for generated code;
// programs have no need of it.
package mismatch

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Watch compares each tool once. It is safe for concurrent use.
type Watch struct {
	pending sync.Map // from a tool's name to the undeclared arguments that its rules read
}

// New watches the named tools. Each has the arguments that its rules read and
// its entry does not declare.
func New(tools map[string][]string) *Watch {
	w := new(Watch)
	for name, reads := range tools {
		w.pending.Store(name, reads)
	}
	return w
}

// Pending reports whether a tool has yet to be compared.
func (w *Watch) Pending(name string) bool {
	_, pending := w.pending.Load(name)
	return pending
}

// Compare logs a warning to [slog.Default] for each difference between a tool's
// policy and its definition, whose JSON is an entry of tools/list. A nil
// definition only ends the wait for one.
func (w *Watch) Compare(reg *guard.Registry, name string, definition any) {
	reads, pending := w.pending.LoadAndDelete(name)
	if !pending {
		return
	}
	var policy schema
	var live struct{ InputSchema schema }
	info, _ := reg.Lookup(name)
	text, err := json.Marshal(definition)
	if err != nil || json.Unmarshal(text, &live) != nil || json.Unmarshal(info.InputSchema, &policy) != nil {
		return // what is no schema says nothing of the arguments
	}
	for _, difference := range differences(policy, reads.([]string), live.InputSchema) {
		slog.Warn("guard: policy-mismatch: "+difference+"; correct guardgen.yaml", "tool", name)
	}
}

type schema struct {
	Properties map[string]json.RawMessage
	// These may bring further properties.
	AdditionalProperties, PatternProperties, AllOf, AnyOf, OneOf json.RawMessage
	Ref                                                          json.RawMessage `json:"$ref"`
}

// listsAll reports whether the schema means to list every argument. Most leave
// additionalProperties out, and still do.
func (s schema) listsAll() bool {
	open := s.AdditionalProperties != nil && string(s.AdditionalProperties) != "false"
	return s.Properties != nil && !open && len(s.PatternProperties)+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf)+len(s.Ref) == 0
}

func differences(policy schema, reads []string, live schema) (found []string) {
	for _, name := range append(slices.Sorted(maps.Keys(policy.Properties)), reads...) {
		declared := typeOf(policy.Properties[name])
		actual := typeOf(live.Properties[name])
		switch {
		case live.Properties[name] == nil && live.listsAll():
			found = append(found, fmt.Sprintf("policy names the argument %q, and the tool has only %q", name, slices.Sorted(maps.Keys(live.Properties))))
		case Types(declared, actual):
			found = append(found, fmt.Sprintf("policy gives the argument %q the type %s, and the tool gives it %s", name, declared, actual))
		}
	}
	return found
}

// typeOf returns the one type other than null that a schema names, or "".
func typeOf(text json.RawMessage) string {
	var one struct{ Type string }
	if json.Unmarshal(text, &one) == nil {
		return one.Type
	}
	var several struct{ Type []string }
	_ = json.Unmarshal(text, &several) // anything else names no type
	names := slices.DeleteFunc(several.Type, func(name string) bool { return name == "null" })
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

// Types reports whether two JSON types disagree. The empty one stands for any.
// Integers and numbers agree, as many tools have only the one word for both.
func Types(a, b string) bool {
	numeric := func(name string) bool { return name == "integer" || name == "number" }
	return a != b && a != "" && b != "" && (!numeric(a) || !numeric(b))
}
