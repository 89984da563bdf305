package celrt

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/guardgen/guardgen/runtime/codec"
)

// maxDepth stops a value that contains itself.
const maxDepth = 1000

// Dyn returns an untyped argument or result as a dyn, in which whole numbers
// are ints. A value of any other Go type stands for its JSON. Dyn never
// changes v, and copies only the lists and maps that differ.
func Dyn(v any) (any, error) {
	v, _, err := dyn(v, 0)
	return v, err
}

func dyn(v any, depth int) (_ any, changed bool, err error) {
	if depth > maxDepth {
		return nil, false, Error("a value nests too deeply")
	}
	switch typed := v.(type) {
	case nil, bool, string, int64:
		return v, false, nil
	case float64:
		if isInt(typed) {
			return int64(typed), true, nil
		}
		return v, false, nil
	case json.Number:
		v, err = number(string(typed))
		return v, true, err
	case []any:
		for i, item := range typed {
			item, differs, err := dyn(item, depth+1)
			if err != nil {
				return nil, false, err
			}
			if differs && !changed {
				typed, changed = slices.Clone(typed), true
				v = typed
			}
			if differs {
				typed[i] = item
			}
		}
		return v, changed, nil
	case map[string]any:
		for key, item := range typed {
			item, differs, err := dyn(item, depth+1)
			if err != nil {
				return nil, false, err
			}
			if differs && !changed {
				typed, changed = maps.Clone(typed), true
			}
			if differs {
				typed[key] = item
			}
		}
		return typed, changed, nil
	}
	v, err = codec.Normalize(v)
	if err != nil {
		return nil, false, Error("a value cannot be read as JSON")
	}
	v, _, err = dyn(v, depth+1)
	return v, true, err
}

func isInt(f float64) bool { return f == math.Trunc(f) && f >= math.MinInt64 && f < math.MaxInt64 }

func number(text string) (any, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n, nil
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return nil, errOverflow
	case isInt(f):
		return int64(f), nil
	}
	return f, nil
}
