package decl

import (
	"encoding/json"
	"math"

	"github.com/guardgen/guardgen/runtime/codec"
)

// WholeKey adds an order's key that may hold more than strings and numbers,
// from the arguments that encode writes. Each item of a list is a key, and any
// other value is one. Absent is the JSON that stands for the argument when it
// is not given.
func (vs *Values) WholeKey(mark int, argument, absent string, encode func(*codec.Writer)) {
	var w codec.Writer
	encode(&w)
	value, err := member(&w, argument, absent)
	if err != nil {
		vs.Err = err
		return
	}
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	for _, item := range items {
		switch item.(type) {
		case nil, bool, []any, map[string]any:
			text, _ := json.Marshal(item)      // what was parsed encodes, with sorted keys
			vs.Text(mark, "\xff"+string(text)) // no valid string starts so
		default:
			vs.Any(mark, item)
		}
	}
}

// member returns one member of the object that w holds, as an untyped value.
func member(w *codec.Writer, name, absent string) (any, error) {
	text, err := w.Bytes()
	if err != nil {
		return nil, err
	}
	unbounded := codec.Options{MaxBytes: math.MaxInt, MaxDepth: codec.Deepest, Result: true}
	object, err := codec.Parse(text, unbounded)
	if value := codec.Members(object)[name]; value != nil || absent == "" || err != nil {
		return value, err
	}
	return codec.Parse([]byte(absent), unbounded)
}
