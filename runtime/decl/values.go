package decl

import (
	"strings"
	"unicode"

	"github.com/guardgen/guardgen/runtime/codec"
)

// Values collects the marked values of one call, as text.
type Values struct {
	List []Value
	Err  error // why some value could not be read
}

// A Value stands under the mark with that index in Tool.Marks.
type Value struct {
	Mark int
	Text string
}

// Text adds a string, or a number's canonical text, under a mark.
func (vs *Values) Text(mark int, text string) { vs.List = append(vs.List, Value{mark, text}) }

// Any adds each string and number inside an untyped value.
func (vs *Values) Any(mark int, v any) {
	v, err := codec.Normalize(v)
	if err != nil {
		vs.Err = err
		return
	}
	codec.Scalars(v, func(text string, _ bool) { vs.Text(mark, text) })
}

// AnyAndKeys is Any, and gives each key inside the value to Key.
func (vs *Values) AnyAndKeys(mark int, v any) {
	if vs.Any(mark, v); vs.Err == nil {
		vs.keys(mark, codec.Value(v))
	}
}

func (vs *Values) keys(mark int, v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			vs.keys(mark, item)
		}
	case map[string]any:
		for key, member := range codec.Sorted(v, codec.StringKey) {
			vs.Key(mark, key)
			vs.keys(mark, member)
		}
	}
}

// Key adds the key of an untyped member, unless it reads as the name of a field,
// which no URL, mail address or path with a separator does.
func (vs *Values) Key(mark int, key string) {
	if strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' && r != '-' }) {
		vs.Text(mark, key)
	}
}
