package codec

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

type signed interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64
}

type unsigned interface {
	~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type float interface{ ~float32 | ~float64 }

// number reads a number, or a string that holds one.
func (r *Reader) number(what string) (decimal, string) {
	if r.peek() == '"' {
		text := r.string()
		d, ok := parseDecimal(text)
		if !ok {
			r.fail("must be " + what + ", not a string")
		}
		return d, text
	}
	start := r.at
	d, length := scanDecimal(r.text[start:])
	switch c := r.peek(); {
	case length > 0:
		r.at += length
	case c == '-' || isDigit(c):
		r.malformed("a number")
	default:
		r.mismatch(what)
	}
	return d, r.text[start : start+length]
}

// smallInt reads the common spelling of an integer: up to 18 digits.
func (r *Reader) smallInt() (int64, bool) {
	if c := r.peek(); c < '1' || c > '9' {
		return 0, false
	}
	s := r.text
	n, i := digits(s, r.at, 0)
	if i-r.at > 18 || i < len(s) && (s[i] == '.' || s[i]|0x20 == 'e') {
		return 0, false
	}
	r.at = i
	return n, true
}

// ReadInt reads a whole number in the range of T.
func ReadInt[T signed](r *Reader, v *T) {
	n, ok := r.smallInt()
	if !ok {
		d, _ := r.number("an integer")
		n, ok = d.int64()
	}
	*v = T(n)
	if !ok || int64(*v) != n {
		most := T(math.MaxInt8)
		for most<<1|1 > most {
			most = most<<1 | 1
		}
		r.fail(fmt.Sprintf("must be an integer from %d to %d", -int64(most)-1, int64(most)))
	}
}

// ReadUint reads a whole number in the range of T.
func ReadUint[T unsigned](r *Reader, v *T) {
	d, _ := r.number("an integer")
	n, ok := d.uint64()
	*v = T(n)
	if !ok || uint64(*v) != n {
		r.fail(fmt.Sprintf("must be an integer from 0 to %d", uint64(^T(0))))
	}
}

func floatBits[T float]() int {
	if tiny := math.SmallestNonzeroFloat64; T(tiny) == 0 {
		return 32
	}
	return 64
}

func (r *Reader) float(bitSize int) (float64, decimal) {
	d, text := r.number("a number")
	if f, ok := d.smallFloat(); ok && bitSize == 64 {
		return f, d
	}
	f, err := strconv.ParseFloat(text, bitSize)
	if err != nil {
		r.fail("is too large a number; send a smaller one")
	}
	return f, d
}

// ReadFloat reads a number as the nearest value of T.
func ReadFloat[T float](r *Reader, v *T) {
	if floatBits[T]() == 64 {
		if f, ok := r.smallFloat(); ok {
			*v = T(f)
			return
		}
	}
	f, _ := r.float(floatBits[T]())
	*v = T(f)
}

// smallFloat reads the common spelling of a number: no sign or exponent, and so
// few digits that one division is exact.
func (r *Reader) smallFloat() (float64, bool) {
	if c := r.peek(); c < '1' || c > '9' {
		return 0, false
	}
	s, start := r.text, r.at
	n, end := digits(s, start, 0)
	scale := 1.0
	if point := end; end < len(s) && s[end] == '.' {
		n, end = digits(s, point+1, n)
		if end == point+1 {
			return 0, false
		}
		scale = powersOfTen[(end-point-1)%len(powersOfTen)]
	}
	if end-start >= len(powersOfTen) || end < len(s) && s[end]|0x20 == 'e' {
		return 0, false
	}
	r.at = end
	return float64(n) / scale, true
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// digits appends to n the digits that stand in s from i on, and returns where
// they end. Too many of them overflow.
func digits(s string, i int, n int64) (_ int64, end int) {
	for ; uint(i) < uint(len(s)) && isDigit(s[i]); i++ {
		n = n*10 + int64(s[i]-'0')
	}
	return n, i
}

// ReadExactFloat is [ReadFloat] for a value that is passed on as JSON. It
// refuses a whole number that would come out as another, such as a long id.
func ReadExactFloat[T ~float64](r *Reader, v *T) {
	f, d := r.float(64)
	*v = T(f)
	if d.whole() && math.Abs(f) >= 1<<53 && !r.result && !printsAs(f, d) {
		r.fail("has more digits than a 64-bit float holds; send a shorter number")
	}
}

func printsAs(f float64, d decimal) bool {
	printed, ok := parseDecimal(strconv.FormatFloat(f, 'e', -1, 64))
	return ok && printed.compare(d) == 0
}

// ReadBool reads a boolean, or a string that holds one.
func ReadBool[T ~bool](r *Reader, v *T) {
	r.peek()
	switch {
	case r.word("true") || r.word(`"true"`):
		*v = true
	case r.word("false") || r.word(`"false"`):
		*v = false
	default:
		r.mismatch("true or false")
	}
}

// ReadTime reads an RFC 3339 date and time.
func ReadTime(r *Reader, v *time.Time) {
	s := r.string()
	if !IsDateTime(s) || v.UnmarshalText([]byte(strings.ToUpper(s))) != nil {
		r.fail(FormatProblem("date-time"))
	}
}

// ReadBytes reads a base64 string.
func ReadBytes[T ~[]byte](r *Reader, v *T) {
	if r.result && r.Null() {
		return
	}
	b, err := base64.StdEncoding.DecodeString(r.string())
	*v = b
	if err != nil {
		r.fail("must be base64 text, with padding")
	}
}

// raw reads any value and returns a copy of its text.
func (r *Reader) raw() []byte {
	r.peek()
	start := r.at
	r.value()
	if r.fault != nil {
		return nil
	}
	return []byte(r.text[start:r.at])
}

// ReadRaw reads any value and keeps its text.
func ReadRaw[T ~[]byte](r *Reader, v *T) { *v = r.raw() }

// ReadCustom reads a type that has JSON or text methods of its own. The value
// reaches them only after it has passed as JSON by the Reader's rules.
func ReadCustom[T any](r *Reader, v *T) {
	if u, ok := any(v).(json.Unmarshaler); ok {
		if raw := r.raw(); raw != nil {
			r.Refuse(u.UnmarshalJSON(raw))
		}
	} else if u, ok := any(v).(encoding.TextUnmarshaler); ok {
		if text := r.string(); r.fault == nil {
			r.Refuse(u.UnmarshalText([]byte(text)))
		}
	} else if raw := r.raw(); raw != nil {
		r.Refuse(json.Unmarshal(raw, v))
	}
}
