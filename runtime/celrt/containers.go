package celrt

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// NewMap returns the map of keys and values that alternate.
func NewMap(pairs ...any) (any, error) {
	m := make(map[any]any, len(pairs)/2)
	for pair := range slices.Chunk(pairs, 2) {
		switch pair[0].(type) {
		case bool, int64, uint64, string:
			m[pair[0]] = pair[1]
		default:
			return nil, errOperand
		}
	}
	return m, nil
}

// Size is size() on a dyn.
func Size(v any) (int64, error) {
	switch v := v.(type) {
	case string:
		return int64(utf8.RuneCountInString(v)), nil
	case []byte:
		return int64(len(v)), nil
	case []any:
		return int64(len(v)), nil
	case map[string]any:
		return int64(len(v)), nil
	case map[any]any:
		return int64(len(v)), nil
	}
	return 0, errOperand
}

// Index is container[key] on dyns.
func Index(container, key any) (any, error) {
	if list, ok := container.([]any); ok {
		f, err := Number(key)
		if err != nil || !isInt(f) {
			return nil, errIndex
		}
		return At(list, int64(f))
	}
	value, found, err := find(container, key)
	if err == nil && !found {
		return nil, errKey
	}
	return value, err
}

// Select is container.name on a dyn. The path names the field in a failure.
func Select(container any, name string, path Absent) (any, error) {
	value, found, _ := find(container, name)
	if !found {
		return nil, path
	}
	return value, nil
}

// Has is has(container.name) on a dyn. A scalar has no fields.
func Has(container any, name string) (bool, error) {
	if _, isList := container.([]any); isList {
		return false, errOperand
	}
	_, found, _ := find(container, name)
	return found, nil
}

// WrongCase is the failure to read the field at a path, whose key was also or
// only given in another case.
type WrongCase string

func (w WrongCase) Error() string {
	return string(w) + " is given with a key in the wrong case; write it as here"
}

// OneCase reports whether an untyped object has no key that differs from name
// only in case. It is true of any other value.
func OneCase(container any, name string) bool {
	object, _ := container.(map[string]any)
	for key := range object {
		if key != name && strings.EqualFold(key, name) {
			return false
		}
	}
	return true
}

// In is the operator in on dyns.
func In(v, container any) (bool, error) {
	if list, ok := container.([]any); ok {
		return slices.ContainsFunc(list, func(item any) bool { return Equal(v, item) }), nil
	}
	_, found, err := find(container, v)
	return found, err
}

// find looks up a key in a map. A number finds an equal one of another type.
func find(container, key any) (value any, found bool, err error) {
	switch m := container.(type) {
	case map[string]any:
		if name, ok := key.(string); ok {
			value, found = m[name]
		}
		return value, found, nil
	case map[any]any:
		switch key.(type) {
		case bool, string, int64, uint64:
			value, found = m[key]
			if found {
				return value, true, nil
			}
		}
		if n, err := Int(key); err == nil && Equal(n, key) {
			value, found = m[n]
		}
		if n, err := Uint(key); err == nil && Equal(n, key) && !found {
			value, found = m[n]
		}
		return value, found, nil
	}
	return nil, false, errOperand
}

// Range returns what a macro goes over: a list's items, or a map's keys in order.
func Range(v any) ([]any, error) {
	switch v := v.(type) {
	case map[string]any:
		keys := make([]any, len(v))
		for i, key := range Keys(v) {
			keys[i] = key
		}
		return keys, nil
	case map[any]any:
		return slices.SortedFunc(maps.Keys(v), func(a, b any) int {
			order, _ := compare(a, b) // read only for keys of one type, which always compare
			return cmp.Or(cmp.Compare(TypeOf(a).(Type), TypeOf(b).(Type)), order)
		}), nil
	}
	return As[[]any](v)
}
