// Package ledger adds up amounts as exact decimals over sliding windows.
package ledger

import (
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// An Amount counts units of 10⁻¹⁸ in 128 bits, so it holds up to about 3·10²⁰.
// Sums saturate at the top, where no budget admits them.
type Amount struct{ hi, lo uint64 }

const (
	places = 18
	unit   = 1e18
)

var (
	// One is the amount that a call counts toward a rate.
	One = Amount{lo: unit}

	top = Amount{math.MaxUint64, math.MaxUint64}

	errNegative = errors.New("the amount is negative")
	errNoNumber = errors.New("the amount is not a finite number")
)

// FromInt returns n as an Amount.
func FromInt(n int64) (Amount, error) {
	if n < 0 {
		return Amount{}, errNegative
	}
	return product(uint64(n), unit), nil
}

// FromFloat returns the decimal that f is written as, so that 0.1 is one
// tenth. Digits past the last place round up.
func FromFloat(f float64) (Amount, error) {
	if f >= 0 && f < 1e9 {
		// A decimal of at most 15 digits that reads back as f is its shortest text.
		if micros := int64(f*1e6 + 0.5); float64(micros)/1e6 == f {
			return product(uint64(micros), unit/1e6), nil
		}
	}
	switch {
	case f < 0:
		return Amount{}, errNegative
	case math.IsNaN(f) || math.IsInf(f, 0):
		return Amount{}, errNoNumber
	case f >= 1e21:
		return top, nil
	case f < 1.0/unit:
		return Amount{lo: 1}, nil
	}
	var text [64]byte
	return parse(strconv.AppendFloat(text[:0], f, 'f', -1, 64))
}

// Parse reads plain decimal text, with no sign or exponent.
func Parse(text string) (Amount, error) { return parse([]byte(text)) }

func parse(text []byte) (Amount, error) {
	var a Amount
	decimals, lost := -1, false
	for _, c := range text {
		switch {
		case c == '.' && decimals < 0:
			decimals = 0
		case c < '0' || c > '9':
			return Amount{}, errNoNumber
		case decimals == places:
			lost = lost || c != '0'
		default:
			a = a.timesTen().Add(Amount{lo: uint64(c - '0')})
			if decimals >= 0 {
				decimals++
			}
		}
	}
	if len(text) == 0 {
		return Amount{}, errNoNumber
	}
	for range places - max(decimals, 0) {
		a = a.timesTen()
	}
	if lost {
		a = a.Add(Amount{lo: 1})
	}
	return a, nil
}

func product(a, b uint64) Amount {
	hi, lo := bits.Mul64(a, b)
	return Amount{hi, lo}
}

// times returns a·n in 192 bits.
func (a Amount) times(n uint64) (over uint64, rest Amount) {
	low, high := product(a.lo, n), product(a.hi, n)
	middle, carry := bits.Add64(low.hi, high.lo, 0)
	return high.hi + carry, Amount{middle, low.lo}
}

func (a Amount) timesTen() Amount {
	if over, rest := a.times(10); over == 0 {
		return rest
	}
	return top
}

// Add returns a + b.
func (a Amount) Add(b Amount) Amount {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	hi, carry := bits.Add64(a.hi, b.hi, carry)
	if carry != 0 {
		return top
	}
	return Amount{hi, lo}
}

// Sub returns a − b, or zero if b is the greater.
func (a Amount) Sub(b Amount) Amount {
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	hi, borrow := bits.Sub64(a.hi, b.hi, borrow)
	if borrow != 0 {
		return Amount{}
	}
	return Amount{hi, lo}
}

// AtMost reports whether a ≤ b.
func (a Amount) AtMost(b Amount) bool { return a.hi < b.hi || a.hi == b.hi && a.lo <= b.lo }

// Share returns the part of a that share, which is at most One, stands for.
// It rounds down.
func (a Amount) Share(share Amount) Amount {
	if share == One {
		return a
	}
	return a.part(share)
}

func (a Amount) part(share Amount) Amount {
	over, rest := a.times(share.lo)
	hi, remainder := bits.Div64(over, rest.hi, unit)
	lo, _ := bits.Div64(remainder, rest.lo, unit)
	return Amount{hi, lo}
}

// String returns the amount as plain decimal text.
func (a Amount) String() string {
	n := new(big.Int).SetUint64(a.hi)
	digits := n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(a.lo)).String()
	digits = strings.Repeat("0", max(0, places+1-len(digits))) + digits
	point := len(digits) - places
	return strings.TrimSuffix(digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".")
}

// Float returns the nearest float64.
func (a Amount) Float() float64 {
	f, _ := strconv.ParseFloat(a.String(), 64) // String writes a valid number
	return f
}

// MarshalText implements [encoding.TextMarshaler].
func (a Amount) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Amount) UnmarshalText(text []byte) (err error) {
	*a, err = parse(text)
	return err
}
