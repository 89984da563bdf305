package celrt

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// The conversions take a dyn. None keeps it, so passing a typed value
// allocates nothing.

// Int is CEL's int().
func Int(v any) (int64, error) {
	switch v := v.(type) {
	case int64:
		return v, nil
	case uint64:
		return checked(int64(v), v <= math.MaxInt64, errOverflow)
	case float64:
		return checked(int64(v), v > math.MinInt64 && v < math.MaxInt64, errOverflow)
	case string:
		n, err := strconv.ParseInt(v, 10, 64)
		return checked(n, err == nil, "a string is not an int")
	case time.Time:
		return v.Unix(), nil
	case time.Duration:
		return int64(v), nil
	}
	return 0, errOperand
}

// Uint is CEL's uint().
func Uint(v any) (uint64, error) {
	switch v := v.(type) {
	case uint64:
		return v, nil
	case int64:
		return checked(uint64(v), v >= 0, errOverflow)
	case float64:
		return checked(uint64(v), v >= 0 && v < math.MaxUint64, errOverflow)
	case string:
		n, err := strconv.ParseUint(v, 10, 64)
		return checked(n, err == nil, "a string is not a uint")
	}
	return 0, errOperand
}

// Double is CEL's double().
func Double(v any) (float64, error) {
	if s, ok := v.(string); ok {
		f, err := strconv.ParseFloat(s, 64)
		return checked(f, err == nil, "a string is not a double")
	}
	return Number(v)
}

// Number returns a number of any type as a double.
func Number(v any) (float64, error) {
	switch v := v.(type) {
	case float64:
		return v, nil
	case int64:
		return float64(v), nil
	case uint64:
		return float64(v), nil
	}
	return 0, errOperand
}

// Widen returns the double with the same shortest decimal text as f, so that
// a float32 decoded from 0.1 equals the literal 0.1.
func Widen(f float32) float64 {
	var buf [32]byte
	wide, _ := strconv.ParseFloat(string(strconv.AppendFloat(buf[:0], float64(f), 'g', -1, 32)), 64) // its own text always parses
	return wide
}

// Bool is CEL's bool().
func Bool(v any) (bool, error) {
	if s, ok := v.(string); ok {
		b, err := strconv.ParseBool(s)
		return checked(b, err == nil, "a string is not a bool")
	}
	return As[bool](v)
}

// Bytes is CEL's bytes().
func Bytes(v any) ([]byte, error) {
	if s, ok := v.(string); ok {
		return []byte(s), nil
	}
	return As[[]byte](v)
}

// String is CEL's string().
func String(v any) (string, error) {
	switch v := v.(type) {
	case bool:
		return strconv.FormatBool(v), nil
	case int64:
		return strconv.FormatInt(v, 10), nil
	case uint64:
		return strconv.FormatUint(v, 10), nil
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 64), nil
	case []byte:
		return checked(string(v), utf8.Valid(v), "bytes are not UTF-8")
	case time.Time:
		return v.Format(time.RFC3339Nano), nil
	case time.Duration:
		return strconv.FormatFloat(v.Seconds(), 'f', -1, 64) + "s", nil
	}
	return As[string](v)
}

// Duration is CEL's duration().
func Duration(v any) (time.Duration, error) {
	if s, ok := v.(string); ok {
		d, err := time.ParseDuration(s)
		return checked(d, err == nil, "a string is not a duration")
	}
	return As[time.Duration](v)
}

// Timestamp is CEL's timestamp().
func Timestamp(v any) (time.Time, error) {
	switch v := v.(type) {
	case int64:
		return checked(time.Unix(v, 0).UTC(), firstSecond <= v && v <= lastSecond, errOverflow)
	case string:
		t, err := time.Parse(time.RFC3339, v)
		if err != nil || !strict(v) {
			return time.Time{}, Error("a string is not an RFC 3339 timestamp")
		}
		return inRange(t)
	}
	return As[time.Time](v)
}

// strict rejects what time.Parse accepts beyond RFC 3339: an hour of one
// digit, a decimal comma, and an offset of 24 hours or 60 minutes.
func strict(parsed string) bool {
	offset := parsed[len(parsed)-len("00:00"):]
	return parsed[len("2006-01-02T15")] == ':' && !strings.Contains(parsed, ",") &&
		(strings.HasSuffix(offset, "Z") || offset[:2] < "24" && offset[3:] < "60")
}

// As returns a dyn that has the type T, and fails for any other.
func As[T any](v any) (T, error) {
	typed, ok := v.(T)
	if !ok {
		return typed, errOperand
	}
	return typed, nil
}

func checked[T any](v T, ok bool, failure Error) (zero T, err error) {
	if !ok {
		return zero, failure
	}
	return v, nil
}
