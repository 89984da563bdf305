package codec

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Parse reads JSON text as an untyped value, which is made of the decoded
// forms: nil, bool, string, float64, int64, [json.Number], []any and
// map[string]any. A number is a float64 if that keeps its value, or else an
// int64 if that does, or else a json.Number.
func Parse(data []byte, opts Options) (any, error) {
	var r Reader
	r.Reset(data, opts)
	v := r.value()
	if err := r.Finish(); err != nil {
		return nil, err
	}
	return v, nil
}

// ReadAny reads an untyped value as [Parse] does. T is an empty interface.
func ReadAny[T any](r *Reader, v *T) { *v, _ = r.value().(T) }

func (r *Reader) value() any {
	switch c := r.peek(); {
	case c == '"':
		return r.string()
	case c == '{':
		m := map[string]any{}
		o := r.Object(&noKeys)
		for o.Next() {
			if _, repeated := m[o.Key]; repeated {
				o.refuseKey(repeatedKey(o.Key))
			}
			m[o.Key] = r.value()
		}
		return m
	case c == '[':
		var list []any
		ReadSlice(r, &list, ReadAny)
		return list
	case c == '-' || isDigit(c):
		return untypedNumber(r.number("a number"))
	case r.word("true"):
		return true
	case r.word("false"):
		return false
	case !r.word("null"):
		r.malformed("a value")
	}
	return nil
}

func untypedNumber(d decimal, text string) any {
	if f, ok := d.smallFloat(); ok {
		return f
	}
	f, err := strconv.ParseFloat(text, 64)
	kept := err == nil && printsAs(f, d)
	if n, ok := d.int64(); ok && (!kept || f >= 1<<63 || int64(f) != n) {
		return n
	}
	if kept {
		return f
	}
	return json.Number(text)
}

// decimalOf returns the value of a number in a decoded form.
func decimalOf(v any) (decimal, bool) {
	switch v := v.(type) {
	case float64:
		return parseDecimal(strconv.FormatFloat(v, 'e', -1, 64))
	case int64:
		return parseDecimal(strconv.FormatInt(v, 10))
	case json.Number:
		return parseDecimal(string(v))
	}
	return decimal{}, false
}

// Normalize returns any Go value in the decoded forms that [Parse] lists, or
// an error if JSON cannot carry it. It never changes v, and copies only the
// parts of it that are in some other form.
func Normalize(v any) (any, error) {
	normal, _, f := normalize(v, 0)
	if f != nil {
		return nil, f
	}
	return normal, nil
}

func normalize(value any, depth int) (normal any, changed bool, f *fault) {
	if depth > Deepest {
		return nil, false, asFault(TooDeep())
	}
	switch v := value.(type) {
	case nil, bool, int64:
	case int:
		return int64(v), true, nil
	case string:
		if !utf8.ValidString(v) {
			f = &fault{problem: notUTF8}
		}
	case float64:
		if !Finite(v) {
			f = &fault{problem: notFinite}
		}
	case []any:
		return normalizeList(value, v, depth)
	case map[string]any:
		return normalizeMap(value, v, depth)
	case json.RawMessage:
		if len(v) == 0 {
			return nil, true, nil
		}
		return reparse(v)
	default:
		text, err := json.Marshal(v)
		if err != nil { // its text may hold the value
			return nil, false, &fault{problem: fmt.Sprintf("is a %T that cannot be written as JSON", v)}
		}
		return reparse(text)
	}
	return value, false, f
}

func reparse(text []byte) (normal any, changed bool, f *fault) {
	normal, err := Parse(text, Options{MaxBytes: math.MaxInt, MaxDepth: Deepest, Result: true})
	if err != nil {
		f = asFault(err)
	}
	return normal, true, f
}

func normalizeList(boxed any, list []any, depth int) (any, bool, *fault) {
	var changed []any
	for i, item := range list {
		normal, differs, f := normalize(item, depth+1)
		if f != nil {
			return nil, false, f.under(i)
		}
		if differs {
			if changed == nil {
				changed = slices.Clone(list)
			}
			changed[i] = normal
		}
	}
	if changed != nil {
		return changed, true, nil
	}
	return boxed, false, nil
}

func normalizeMap(boxed any, m map[string]any, depth int) (any, bool, *fault) {
	var changed map[string]any
	for key, item := range m {
		normal, differs, f := normalize(item, depth+1)
		if f != nil {
			return nil, false, f.under(key)
		}
		if !utf8.ValidString(key) {
			return nil, false, &fault{problem: "has a key that is not valid UTF-8 text"}
		}
		if differs {
			if changed == nil {
				changed = maps.Clone(m)
			}
			changed[key] = normal
		}
	}
	if changed != nil {
		return changed, true, nil
	}
	return boxed, false, nil
}

// Value is [Normalize] for a value that has passed validation. If JSON cannot
// carry it after all, Value panics, so that no check is skipped in silence.
func Value(v any) any {
	normal, err := Normalize(v)
	if err != nil {
		panic(Conceal(err))
	}
	return normal
}

// Items returns the items of an untyped array, or nil for any other value.
func Items(v any) []any {
	list, _ := Value(v).([]any)
	return list
}

// Members returns the members of an untyped object, or nil for any other value.
func Members(v any) map[string]any {
	m, _ := Value(v).(map[string]any)
	return m
}

// Sorted yields a map's keys, as text, and values in order of key, so that what
// is said about the first of them is the same each time.
func Sorted[M ~map[K]E, K comparable, E any](m M, spell func(K) (string, bool)) iter.Seq2[string, E] {
	return func(yield func(string, E) bool) {
		byText := make(map[string][]E, len(m))
		for key, value := range m {
			text, _ := spell(key)
			byText[text] = append(byText[text], value)
		}
		for _, text := range slices.Sorted(maps.Keys(byText)) {
			for _, value := range byText[text] {
				if !yield(text, value) {
					return
				}
			}
		}
	}
}

// Scalars calls yield with each string and number inside an untyped value,
// in order. A number comes as canonical decimal text, and the keys of objects
// are left out. Like [Value], it panics on what JSON cannot carry.
func Scalars(v any, yield func(text string, number bool)) { scalars(Value(v), yield) }

func scalars(value any, yield func(text string, number bool)) {
	switch v := value.(type) {
	case string:
		yield(v, false)
	case []any:
		for _, item := range v {
			scalars(item, yield)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			scalars(v[key], yield)
		}
	default:
		if d, ok := decimalOf(v); ok {
			const floatZeros = 324 // as many as NumberText can write
			yield(d.text(floatZeros), true)
		}
	}
}

// AllKeys returns the keys at every depth of an untyped value, in order. A value
// that JSON cannot carry has none, and is refused where its scalars are read.
func AllKeys(v any) []string {
	normal, _ := Normalize(v)
	return appendKeys(nil, normal)
}

func appendKeys(keys []string, value any) []string {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			keys = appendKeys(keys, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			keys = appendKeys(append(keys, key), v[key])
		}
	}
	return keys
}

// LikeField reports whether a key reads as the name of a field, which no URL,
// mail address or path with a separator does.
func LikeField(key string) bool {
	return !strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' && r != '-' })
}
