package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/decl"
)

// planSet fills in the arguments that the guard sets, before any stage decodes
// them. A call that sends one, or for which one has no value, is refused whatever
// the mode.
func planSet(t *tool) plan {
	if len(t.code.Sets) == 0 {
		return nil
	}
	return func() stage {
		var refusal *Refusal
		return stage{
			prepare: func(c *call) { refusal = fillArguments(c) },
			check: func(c *call) verdict {
				if refusal != nil {
					return c.reject(refusal)
				}
				return passed
			},
		}
	}
}

func fillArguments(c *call) *Refusal {
	halt := c.tool.Halt && !c.tool.Observe
	invalid := func(err error) *Refusal { return &Refusal{Code: CodeInvalidArgs, Reason: err.Error(), Halt: halt} }
	sent, err := sentArguments(c)
	if err != nil {
		return invalid(err)
	}
	for _, set := range c.frame.Sets {
		if err := takeOut(sent, set.Argument, c.source == typedCall); err != nil {
			c.note().sentSet = true
			return invalid(err)
		}
	}
	for _, set := range c.frame.Sets {
		value, refusal := evaluateSet(c, set)
		if refusal != nil {
			refusal.Halt = halt
			return refusal
		}
		sent[set.Argument] = value
	}
	var filled bytes.Buffer
	enc := json.NewEncoder(&filled)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(sent); err != nil {
		return invalid(err)
	}
	if c.source != typedCall {
		c.raw = filled.Bytes()
		return nil
	}
	own := c.tool.newFrame(nil) // so that nothing is written through the caller's pointers
	c.reader.Reset(filled.Bytes(), codec.Options{MaxBytes: math.MaxInt, MaxDepth: codec.Deepest})
	own.Decode(&c.reader)
	if err := c.reader.Finish(); err != nil {
		return invalid(err)
	}
	c.frame.typed.takeArgs(own.typed)
	return nil
}

// sentArguments returns the members of the call's arguments, each as it was sent.
func sentArguments(c *call) (sent map[string]json.RawMessage, err error) {
	text := bytes.TrimSpace(c.raw)
	if c.source == typedCall {
		text, err = c.encodeArgs(false)
	} else if len(text) > 0 {
		_, err = codec.Parse(text, c.reg.decoding) // which refuses a repeated key
	}
	if err != nil {
		return nil, err
	}
	if len(text) > 0 && json.Unmarshal(text, &sent) != nil {
		return nil, errors.New("the arguments must be a JSON object")
	}
	if sent == nil {
		sent = map[string]json.RawMessage{}
	}
	return sent, nil
}

// zeros are the JSON of the values that a typed call leaves in a field.
var zeros = []string{`""`, "0", "false", "null", "[]", "{}", `"0s"`, `"0001-01-01T00:00:00Z"`}

// takeOut fails if a call has sent an argument. Case does not count, as it does
// not for a handler that uses encoding/json.
func takeOut(sent map[string]json.RawMessage, argument string, typed bool) error {
	if typed && slices.Contains(zeros, string(sent[argument])) {
		delete(sent, argument)
	}
	for name := range sent {
		if strings.EqualFold(name, argument) {
			return fmt.Errorf("%s is filled in by the application; leave it out", argument)
		}
	}
	return nil
}

func evaluateSet(c *call, set decl.Set) (json.RawMessage, *Refusal) {
	c.run.mu.Lock()
	defer c.run.mu.Unlock()
	c.missedRun = false
	value, err := set.Value()
	var text []byte
	if err == nil {
		text, err = json.Marshal(value)
	}
	switch {
	case c.missedRun:
		return nil, &Refusal{Code: CodeNoRun, Rule: "set", Reason: needsRun}
	case set.NeedsPrincipal && c.run.principal == "":
		return nil, &Refusal{Code: CodeNoRun, Rule: "set", Reason: needsPrincipal}
	case err != nil:
		return nil, &Refusal{Code: CodeRule, Rule: "set", Reason: fmt.Sprintf("The application cannot fill in %s: %v.", set.Argument, err)}
	}
	return text, nil
}

// setArguments returns the names of the arguments that the guard fills in.
func (t *tool) setArguments() (names []string) {
	for _, set := range t.code.Sets {
		names = append(names, set.Argument)
	}
	return names
}

// Shown returns another definition of the tool's arguments, such as a framework's
// own schema, without those that the guard sets.
func (t ToolInfo) Shown(schema json.RawMessage) json.RawMessage {
	var keywords map[string]json.RawMessage
	if len(t.Set) == 0 || json.Unmarshal(schema, &keywords) != nil || keywords == nil {
		return schema
	}
	var properties map[string]json.RawMessage
	if json.Unmarshal(keywords["properties"], &properties) == nil {
		for _, name := range t.Set {
			delete(properties, name)
		}
		keywords["properties"], _ = json.Marshal(properties) // what was decoded encodes
	}
	var required []string
	if json.Unmarshal(keywords["required"], &required) == nil {
		required = slices.DeleteFunc(required, func(name string) bool { return slices.Contains(t.Set, name) })
		keywords["required"], _ = json.Marshal(required)
	}
	for _, combiner := range []string{"allOf", "anyOf", "oneOf"} {
		var forms []json.RawMessage
		if json.Unmarshal(keywords[combiner], &forms) == nil {
			for i, form := range forms {
				forms[i] = t.Shown(form)
			}
			keywords[combiner], _ = json.Marshal(forms)
		}
	}
	shown, _ := json.Marshal(keywords)
	return shown
}
