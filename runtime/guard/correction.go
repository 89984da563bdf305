package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/decl"
)

// A Correction is the text of a JSON object, such as `{"amount": 80}`, whose members
// replace arguments of the call that is approved. The corrected call passes every
// stage again, and the model is told of the change.
type Correction string

// MarshalJSON writes the object itself.
func (c Correction) MarshalJSON() ([]byte, error) {
	if json.Valid([]byte(c)) {
		return []byte(c), nil
	}
	return json.Marshal(string(c))
}

// UnmarshalJSON takes any JSON, and null as no correction.
func (c *Correction) UnmarshalJSON(text []byte) error {
	if string(text) != "null" {
		*c = Correction(text)
	}
	return nil
}

// ErrInvalidAnswer marks an answer that its request does not allow.
var ErrInvalidAnswer = errors.New("guard: invalid answer")

// Check reports why the request cannot take an answer's correction. An approver
// calls it to tell the person at once; the guard would refuse the call.
func (r Request) Check(answer Answer) error {
	_, err := r.changes(answer)
	return err
}

// changes returns the members of an answer's correction that differ from what the
// request shows. So a secret that is sent back as it was shown keeps its value.
func (r Request) changes(answer Answer) (changes map[string]json.RawMessage, _ error) {
	if answer.Correction == "" {
		return nil, nil
	}
	if !answer.Approved || answer.Remember {
		return nil, fmt.Errorf("%w: a correction goes with a yes to this one call", ErrInvalidAnswer)
	}
	text := []byte(answer.Correction)
	_, err := codec.Parse(text, codec.Options{}) // which refuses a repeated key
	var shown map[string]json.RawMessage
	if err != nil || json.Unmarshal(text, &changes) != nil || json.Unmarshal(r.Args, &shown) != nil {
		return nil, fmt.Errorf(`%w: a correction is a JSON object, such as {"amount": 80}`, ErrInvalidAnswer)
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if sameJSON(changes[name], shown[name]) {
			delete(changes, name)
		} else if !slices.Contains(r.Correctable, name) {
			return nil, fmt.Errorf("%w: %q cannot be corrected; those that can are %q", ErrInvalidAnswer, clip(name), r.Correctable)
		}
	}
	return changes, nil
}

func sameJSON(a, b []byte) bool {
	decode := func(text []byte) (value any, ok bool) {
		dec := json.NewDecoder(bytes.NewReader(text))
		dec.UseNumber()
		ok = dec.Decode(&value) == nil
		return value, ok
	}
	first, firstOK := decode(a)
	second, secondOK := decode(b)
	return firstOK && secondOK && reflect.DeepEqual(first, second)
}

// correctable names the arguments that an approver may replace. A secret is left
// out, since an answer is stored and logged. A typed call has none, since its
// result has no room to tell its caller.
func (c *call) correctable(args, shownArgs []byte) (names []string) {
	var values, shown map[string]json.RawMessage
	if c.source == typedCall || json.Unmarshal(args, &values) != nil || json.Unmarshal(shownArgs, &shown) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		holdsSecret := c.tool.hasMark(func(m decl.Mark) bool {
			return m.Secret && (m.Path == name || strings.HasPrefix(m.Path, name+".") || strings.HasPrefix(m.Path, name+"["))
		})
		if !holdsSecret && sameJSON(values[name], shown[name]) && !slices.Contains(c.tool.setArguments(), name) {
			names = append(names, name)
		}
	}
	return names
}

// correct starts the call afresh, as if it had been sent with the changes.
func (c *call) correct(args []byte, changes map[string]json.RawMessage) error {
	var sent map[string]json.RawMessage
	if err := json.Unmarshal(args, &sent); err != nil {
		return err
	}
	for _, name := range c.tool.setArguments() {
		delete(sent, name)
	}
	maps.Copy(sent, changes)
	raw, err := objectText(sent)
	if err != nil {
		return err
	}
	if c.notes.corrected == nil {
		c.notes.corrected = map[string]json.RawMessage{}
	}
	maps.Copy(c.notes.corrected, changes)

	c.raw, c.canonical = raw, c.canonical[:0]
	c.values = decl.Values{}
	c.notes.invalid = nil
	c.frame.typed.clear()
	for _, prepare := range c.stages.preparing {
		prepare(c)
	}
	return nil
}

func objectText(members map[string]json.RawMessage) ([]byte, error) {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(members)
	return bytes.TrimSpace(text.Bytes()), err
}

// notice tells the model of a correction. It is empty if there was none.
func (c *call) notice() string {
	corrected := c.noted().corrected
	if corrected == nil {
		return ""
	}
	text, _ := objectText(corrected) // what was decoded encodes
	return c.shownText(fmt.Sprintf("A human corrected these arguments of the call, in place of the ones that you sent: %s.", text))
}

// Notice is what the model must be told beside the call's result or its body's
// error, if an approver has corrected the call.
func (p *Pass) Notice() string { return p.notice }

// withNotice puts a notice before a result, or before a body's error. A refusal
// holds it already.
func withNotice(notice string, result []byte, err error) ([]byte, error) {
	_, isRefusal := errors.AsType[*Refusal](err)
	switch {
	case notice == "" || isRefusal:
		return result, err
	case err != nil:
		return nil, fmt.Errorf("%s\n%w", notice, err)
	}
	return TextResult(notice + "\n" + Result{Content: result}.Text()).Content, nil
}
