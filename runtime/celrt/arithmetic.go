package celrt

import (
	"math"
	"time"
)

// The range of CEL's timestamps, the years 1 to 9999, in Unix seconds.
const firstSecond, lastSecond = -62135596800, 253402300799

// An Integer is CEL's int, uint or duration.
type Integer interface {
	int64 | uint64 | time.Duration
}

// Add returns a + b, unless it overflows.
func Add[T Integer](a, b T) (T, error) {
	if sum := a + b; (sum > a) == (b > 0) {
		return sum, nil
	}
	return 0, errOverflow
}

// Subtract returns a - b, unless it overflows.
func Subtract[T Integer](a, b T) (T, error) {
	if difference := a - b; (difference < a) == (b > 0) {
		return difference, nil
	}
	return 0, errOverflow
}

// Multiply returns a * b, unless it overflows.
func Multiply[T Integer](a, b T) (T, error) {
	if b == 0 {
		return 0, nil
	}
	product := a * b
	if back, err := Divide(product, b); err != nil || back != a {
		return 0, errOverflow
	}
	return product, nil
}

// Divide returns a / b, unless b is zero or the quotient overflows.
func Divide[T Integer](a, b T) (T, error) {
	if b == 0 {
		return 0, errDivideByZero
	}
	quotient := a / b
	if a < 0 && b < 0 && quotient < 0 {
		return 0, errOverflow
	}
	return quotient, nil
}

// Modulo returns a % b, and fails where [Divide] does.
func Modulo[T Integer](a, b T) (T, error) {
	quotient, err := Divide(a, b)
	if err != nil {
		return 0, err
	}
	return a - quotient*b, nil
}

// Negate returns -a, unless it overflows.
func Negate(a int64) (int64, error) { return Subtract(0, a) }

// Later returns t + d, unless that is out of range.
func Later(t time.Time, d time.Duration) (time.Time, error) { return inRange(t.Add(d)) }

// Earlier returns t - d, unless that is out of range.
func Earlier(t time.Time, d time.Duration) (time.Time, error) {
	if d == math.MinInt64 {
		return time.Time{}, errOverflow
	}
	return inRange(t.Add(-d))
}

// Between returns a - b, unless a duration cannot hold it.
func Between(a, b time.Time) (time.Duration, error) {
	if d := a.Sub(b); b.Add(d).Equal(a) {
		return d, nil
	}
	return 0, errOverflow
}

func inRange(t time.Time) (time.Time, error) {
	if t.Unix() < firstSecond || t.Unix() > lastSecond {
		return time.Time{}, errOverflow
	}
	return t, nil
}
