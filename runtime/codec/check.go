package codec

import (
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// Deepest bounds the nesting of every value, whatever the Options say. It is
// what stops a Go value that contains itself.
const Deepest = 10000

const notFinite = "must be a finite number"

// TooDeep returns the error for a value that is nested beyond [Deepest].
func TooDeep() error {
	return Invalid(fmt.Sprintf("is nested more than %d levels deep, or contains itself", Deepest))
}

// Finite reports whether v is neither NaN nor an infinity.
func Finite[T float](v T) bool { return v-v == 0 }

// ValidText reports whether v is UTF-8.
func ValidText[T ~string](v T) bool { return validText(string(v)) }

// ValidTime reports whether RFC 3339 can express v.
func ValidTime(v time.Time) bool {
	const day = 24 * 60 * 60
	_, offset := v.Zone()
	year := v.Year()
	return 0 <= year && year <= 9999 && -day < offset && offset < day
}

// CheckAny returns an error if JSON cannot carry an untyped value.
func CheckAny(v any) error {
	_, err := Normalize(v)
	return err
}

// Shorter reports whether v has fewer than n code points.
func Shorter[T ~string](v T, n int) bool {
	return len(v)/utf8.UTFMax < n && utf8.RuneCountInString(string(v)) < n
}

// Longer reports whether v has more than n code points.
func Longer[T ~string](v T, n int) bool {
	return len(v) > n && utf8.RuneCountInString(string(v)) > n
}

// Multiple reports whether v, as the decimal that JSON would hold, is a whole
// multiple of step. So 0.07 is a multiple of 0.01.
func Multiple[T signed | unsigned | float](v T, step string) bool {
	var buf [32]byte
	var text []byte
	switch tiny := 1e-300; {
	case T(1)/2 == 0 && v < 0:
		text = strconv.AppendInt(buf[:0], int64(v), 10)
	case T(1)/2 == 0:
		text = strconv.AppendUint(buf[:0], uint64(v), 10)
	case T(tiny) == 0:
		text = strconv.AppendFloat(buf[:0], float64(v), 'e', -1, 32)
	default:
		text = strconv.AppendFloat(buf[:0], float64(v), 'e', -1, 64)
	}
	d, ok := parseDecimal(string(text))
	by, _ := parseDecimal(step)
	return ok && d.multipleOf(by)
}

// Unique reports whether no two items are equal.
func Unique[S ~[]E, E comparable](items S) bool {
	const fewEnoughToSearch = 32
	if len(items) <= fewEnoughToSearch {
		for i, item := range items {
			if slices.Contains(items[:i], item) {
				return false
			}
		}
		return true
	}
	seen := make(map[E]struct{}, len(items))
	for _, item := range items {
		seen[item] = struct{}{}
	}
	return len(seen) == len(items)
}

// IsZero reports whether v is the zero value of its type.
func IsZero[T comparable](v T) bool {
	var zero T
	return v == zero
}

// Detach points p at a copy of its value and returns that pointer, so that a
// default can be filled in without changing what the caller holds.
func Detach[P ~*T, T any](p *P) *T {
	v := new(T)
	if *p != nil {
		*v = **p
	}
	*p = v
	return v
}
