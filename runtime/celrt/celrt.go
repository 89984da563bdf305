// Package celrt holds the operations that compiled CEL expressions call where
// Go's own differ from CEL's. It is for generated code; programs have no need
// of it.
//
// A value with no static type, a "dyn", is nil, bool, int64, uint64, float64,
// string, []byte, time.Time, time.Duration, [Type], []any, map[string]any or
// map[any]any, with dyns inside. [Dyn] makes one from an untyped argument.
//
// No error of this package holds an operand, which may be secret.
package celrt

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// Error is the reason why an expression has no value.
type Error string

func (e Error) Error() string { return string(e) }

// The failures that do not depend on the expression's text.
const (
	ErrNull Error = "a value is null"

	errOverflow     Error = "a number or a time is out of range"
	errDivideByZero Error = "division by zero"
	errIndex        Error = "a list has no item at the index"
	errKey          Error = "a map has no such key"
	errOperand      Error = "a value has the wrong type for its operation"
)

// Absent is the failure to read the field at a path.
type Absent string

func (a Absent) Error() string { return string(a) + " is absent" }

// Missing reads a field that the tool does not have.
func Missing(path Absent) (any, error) { return nil, path }

// And is false if any operand is, even if others fail.
func And(operands ...func() (bool, error)) (bool, error) { return search(operands, evaluate, false) }

// Or is true if any operand is, even if others fail.
func Or(operands ...func() (bool, error)) (bool, error) { return search(operands, evaluate, true) }

// All is false if the test is for any item, even if it fails for others.
func All[T any](items []T, test func(T) (bool, error)) (bool, error) {
	return search(items, test, false)
}

// Exists is true if the test is for any item, even if it fails for others.
func Exists[T any](items []T, test func(T) (bool, error)) (bool, error) {
	return search(items, test, true)
}

func evaluate(operand func() (bool, error)) (bool, error) { return operand() }

func search[T any](items []T, test func(T) (bool, error), decisive bool) (bool, error) {
	var failure error
	for _, item := range items {
		switch outcome, err := test(item); {
		case err == nil && outcome == decisive:
			return decisive, nil
		case failure == nil:
			failure = err
		}
	}
	return failure == nil && !decisive, failure
}

// At returns a list's item.
func At[T any](list []T, index int64) (item T, err error) {
	if index < 0 || index >= int64(len(list)) {
		return item, errIndex
	}
	return list[index], nil
}

// Get returns a map's value.
func Get[K comparable, V any](m map[K]V, key K) (V, error) {
	value, ok := m[key]
	if !ok {
		return value, errKey
	}
	return value, nil
}

// HasKey reports whether a map holds a key.
func HasKey[K comparable, V any](m map[K]V, key K) bool {
	_, ok := m[key]
	return ok
}

// Keys returns a map's keys in order, so that macros give the same result
// every time.
func Keys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// IsZero reports whether a value that Go may be unable to compare is zero.
func IsZero[T any](v T) bool { return reflect.ValueOf(&v).Elem().IsZero() }
