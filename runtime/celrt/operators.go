package celrt

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"time"
)

// A Type is the result of CEL's type().
type Type string

// TypeOf is CEL's type().
func TypeOf(v any) any {
	switch v.(type) {
	case nil:
		return Type("null_type")
	case bool:
		return Type("bool")
	case int64:
		return Type("int")
	case uint64:
		return Type("uint")
	case float64:
		return Type("double")
	case string:
		return Type("string")
	case []byte:
		return Type("bytes")
	case time.Time:
		return Type("google.protobuf.Timestamp")
	case time.Duration:
		return Type("google.protobuf.Duration")
	case []any:
		return Type("list")
	case Type:
		return Type("type")
	}
	return Type("map")
}

// Equal is == on dyns. Numbers are compared by value, whatever their types.
func Equal(a, b any) bool {
	switch x := a.(type) {
	case nil, bool, string, Type:
		return a == b
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, Equal)
	case map[string]any:
		return equalMaps(x, b)
	case map[any]any:
		return equalMaps(x, b)
	}
	order, err := Order(a, b)
	return err == nil && order == 0
}

func equalMaps[K comparable](a map[K]any, b any) bool {
	if size, err := Size(b); err != nil || size != int64(len(a)) || TypeOf(b) != Type("map") {
		return false
	}
	for key, x := range a {
		if y, found, _ := find(b, key); !found || !Equal(x, y) {
			return false
		}
	}
	return true
}

// Order compares two dyns. The result stands to zero as a does to b, so it is
// NaN if either is.
func Order(a, b any) (float64, error) {
	if isNaN(a) || isNaN(b) {
		_, err := compare(a, a) // fails if a's type has no order
		return math.NaN(), err
	}
	order, err := compare(a, b)
	return float64(order), err
}

func isNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

func compare(a, b any) (int, error) {
	switch x := a.(type) {
	case string:
		y, err := As[string](b)
		return cmp.Compare(x, y), err
	case []byte:
		y, err := As[[]byte](b)
		return bytes.Compare(x, y), err
	case time.Time:
		y, err := As[time.Time](b)
		return x.Compare(y), err
	case time.Duration:
		y, err := As[time.Duration](b)
		return cmp.Compare(x, y), err
	case bool:
		y, err := As[bool](b)
		return cmp.Compare(bit(x), bit(y)), err
	case int64:
		if order, ok := compareIntegers(x, b); ok {
			return order, nil
		}
	case uint64:
		if order, ok := compareIntegers(x, b); ok {
			return order, nil
		}
	}
	x, errX := Number(a)
	y, errY := Number(b)
	return cmp.Compare(x, y), cmp.Or(errX, errY)
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// compareIntegers orders by sign first; within one sign the bits are in order.
func compareIntegers[T int64 | uint64](x T, b any) (order int, ok bool) {
	switch y := b.(type) {
	case int64:
		return cmp.Or(bit(y < 0)-bit(x < 0), cmp.Compare(uint64(x), uint64(y))), true
	case uint64:
		return cmp.Or(-bit(x < 0), cmp.Compare(uint64(x), y)), true
	}
	return 0, false
}

// Adapt returns an integer literal as the type of number that other is.
func Adapt(literal int64, other any) any {
	switch other.(type) {
	case float64:
		return float64(literal)
	case uint64:
		if literal >= 0 {
			return uint64(literal)
		}
	}
	return literal
}

// Apply is one of the operators + - * / % on dyns.
func Apply(a any, op byte, b any) (any, error) {
	switch x := a.(type) {
	case int64:
		return applyInteger(x, op, b)
	case uint64:
		return applyInteger(x, op, b)
	case float64:
		return applyDouble(x, op, b)
	case time.Time:
		return applyTime(x, op, b)
	case time.Duration:
		if y, ok := b.(time.Time); ok && op == '+' {
			return Later(y, x)
		}
		if op == '+' || op == '-' {
			return applyInteger(x, op, b)
		}
	case string:
		if y, ok := b.(string); ok && op == '+' {
			return x + y, nil
		}
	case []byte:
		if y, ok := b.([]byte); ok && op == '+' {
			return slices.Concat(x, y), nil
		}
	case []any:
		if y, ok := b.([]any); ok && op == '+' {
			return slices.Concat(x, y), nil
		}
	}
	return nil, errOperand
}

func applyInteger[T Integer](x T, op byte, b any) (any, error) {
	switch y, ok := b.(T); {
	case !ok:
		return nil, errOperand
	case op == '+':
		return Add(x, y)
	case op == '-':
		return Subtract(x, y)
	case op == '*':
		return Multiply(x, y)
	case op == '/':
		return Divide(x, y)
	default:
		return Modulo(x, y)
	}
}

func applyDouble(x float64, op byte, b any) (any, error) {
	switch y, ok := b.(float64); {
	case !ok || op == '%':
		return nil, errOperand
	case op == '+':
		return x + y, nil
	case op == '-':
		return x - y, nil
	case op == '*':
		return x * y, nil
	default:
		return x / y, nil
	}
}

func applyTime(x time.Time, op byte, b any) (any, error) {
	if y, ok := b.(time.Time); ok && op == '-' {
		return Between(x, y)
	}
	switch y, ok := b.(time.Duration); {
	case ok && op == '+':
		return Later(x, y)
	case ok && op == '-':
		return Earlier(x, y)
	}
	return nil, errOperand
}

// Minus is unary - on a dyn.
func Minus(v any) (any, error) {
	switch v := v.(type) {
	case int64:
		return Negate(v)
	case time.Duration:
		return Subtract(0, v)
	case float64:
		return -v, nil
	}
	return nil, errOperand
}

// Clock is getHours(), getMinutes(), getSeconds() or getMilliseconds(), by
// unit: all of a duration, or that part of a timestamp's time of day in UTC.
func Clock(v any, unit time.Duration) (int64, error) {
	switch v := v.(type) {
	case time.Duration:
		return int64(v / unit), nil
	case time.Time:
		v = v.UTC()
		switch unit {
		case time.Hour:
			return int64(v.Hour()), nil
		case time.Minute:
			return int64(v.Minute()), nil
		case time.Second:
			return int64(v.Second()), nil
		}
		return int64(v.Nanosecond()) / int64(unit), nil
	}
	return 0, errOperand
}
