package replay

import (
	"encoding/json"
	"fmt"
	"slices"
)

// An object matches keys exactly, where a struct would also take those that
// differ in case. It keeps the first error.
type object struct {
	fields map[key]view
	err    error
}

func (o *object) read(name key, shape string, into any) {
	if raw := o.fields[name]; raw != nil && o.err == nil && json.Unmarshal(raw, into) != nil {
		o.err = fmt.Errorf("%q must be %s", name, shape)
	}
}

// readList counts a list before it spends memory on the items.
func (o *object) readList(name key, shape string, into any) {
	var items []skipped
	if len(o.fields[name]) > maxItems {
		o.read(name, shape, &items)
	}
	if len(items) > maxItems {
		o.err = fmt.Errorf("%q has more than %d items; split the run", name, maxItems)
	}
	o.read(name, shape, into)
}

// A key is one that a trace or a call has. All others decode as "", so that any
// number of them takes no memory.
type key string

var keys = []key{"id", "prompt", "principal", "roles", "tainted", "calls", "tool", "args", "result", "error", "time"}

func (k *key) UnmarshalText(text []byte) error {
	if i := slices.Index(keys, key(text)); i >= 0 {
		*k = keys[i]
	}
	return nil
}

// A view is a [json.RawMessage] that refers to the input of [json.Unmarshal]. A
// copy at each level would hold a long line several times over.
type view []byte

func (v *view) UnmarshalJSON(text []byte) error {
	*v = text
	return nil
}

// unquoted is the text of a JSON string, likewise with no copy unless it has escapes.
type unquoted []byte

func (u *unquoted) UnmarshalText(text []byte) error {
	*u = text
	return nil
}

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }
