package codec

import (
	"cmp"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// A decimal is the exact value of a JSON number: the digits of head and then
// tail, which have no leading or trailing zero, times ten to the exp. The two
// parts are those around the point, so that parsing allocates nothing.
type decimal struct {
	negative   bool
	head, tail string
	exp        int
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

// scanDecimal reads the JSON number at the start of s, and returns its length
// in bytes, or 0 if there is none or its exponent has over nine digits.
func scanDecimal(s string) (d decimal, length int) {
	rest, negative := strings.CutPrefix(s, "-")
	d.head, rest = cutDigits(rest)
	if d.head == "" || d.head[0] == '0' && len(d.head) > 1 {
		return decimal{}, 0
	}
	if fraction, ok := strings.CutPrefix(rest, "."); ok {
		d.tail, rest = cutDigits(fraction)
		if d.tail == "" {
			return decimal{}, 0
		}
	}
	if rest != "" && rest[0]|0x20 == 'e' {
		var ok bool
		d.exp, rest, ok = cutExponent(rest[1:])
		if !ok {
			return decimal{}, 0
		}
	}
	d.tail = strings.TrimRight(d.tail, "0")
	d.exp -= len(d.tail)
	switch {
	case d.head == "0":
		d.head, d.tail = "", strings.TrimLeft(d.tail, "0")
	case d.tail == "":
		trimmed := strings.TrimRight(d.head, "0")
		d.head, d.exp = trimmed, d.exp+len(d.head)-len(trimmed)
	}
	d.negative = negative
	if d.size() == 0 {
		d = decimal{}
	}
	return d, len(s) - len(rest)
}

func cutExponent(s string) (exp int, rest string, ok bool) {
	s, negative := strings.CutPrefix(s, "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	digits, rest := cutDigits(s)
	for i := range len(digits) {
		if exp >= 1e8 {
			return 0, "", false
		}
		exp = exp*10 + int(digits[i]-'0')
	}
	if negative {
		exp = -exp
	}
	return exp, rest, digits != ""
}

func parseDecimal(s string) (decimal, bool) {
	d, length := scanDecimal(s)
	return d, length > 0 && length == len(s)
}

func (d decimal) size() int { return len(d.head) + len(d.tail) }

func (d decimal) whole() bool { return d.exp >= 0 }

func (d decimal) digit(i int) uint64 {
	if i < len(d.head) {
		return uint64(d.head[i] - '0')
	}
	return uint64(d.tail[i-len(d.head)] - '0')
}

// scaled returns the digits followed by zeros as an integer, if that fits.
func (d decimal) scaled(zeros int) (n uint64, ok bool) {
	for i := range d.size() + zeros {
		var digit uint64
		if i < d.size() {
			digit = d.digit(i)
		}
		if n > (math.MaxUint64-digit)/10 {
			return 0, false
		}
		n = n*10 + digit
	}
	return n, true
}

func (d decimal) uint64() (uint64, bool) {
	if d.negative || !d.whole() {
		return 0, false
	}
	return d.scaled(d.exp)
}

func (d decimal) int64() (int64, bool) {
	if !d.whole() {
		return 0, false
	}
	n, ok := d.scaled(d.exp)
	if d.negative {
		return -int64(n), ok && n <= 1<<63
	}
	return int64(n), ok && n <= math.MaxInt64
}

// smallFloat converts d where one exact operation does it.
func (d decimal) smallFloat() (float64, bool) {
	if d.size() > 15 || d.exp < -22 || d.size()+d.exp > 15 {
		return 0, false
	}
	n, _ := d.scaled(max(d.exp, 0))
	f := float64(n) / math.Pow10(max(-d.exp, 0))
	if d.negative {
		f = -f
	}
	return f, true
}

func (d decimal) sign() int {
	if d.negative {
		return -1
	}
	return min(d.size(), 1)
}

func (d decimal) compare(e decimal) int {
	if d.sign() != e.sign() {
		return cmp.Compare(d.sign(), e.sign())
	}
	order := cmp.Compare(d.size()+d.exp, e.size()+e.exp)
	for i := 0; order == 0 && i < min(d.size(), e.size()); i++ {
		order = cmp.Compare(d.digit(i), e.digit(i))
	}
	return d.sign() * cmp.Or(order, cmp.Compare(d.size(), e.size()))
}

// multipleOf needs a step above zero whose digits fit in 64 bits.
func (d decimal) multipleOf(step decimal) bool {
	modulus, ok := step.scaled(0)
	if d.size() == 0 || d.exp < step.exp || !ok || modulus == 0 {
		return d.size() == 0
	}
	var rem uint64
	// More than 64 zeros add no factor of two or five that a modulus can have.
	for i := range d.size() + min(d.exp-step.exp, 64) {
		hi, lo := bits.Mul64(rem, 10)
		if i < d.size() {
			var carry uint64
			lo, carry = bits.Add64(lo, d.digit(i), 0)
			hi += carry
		}
		rem = bits.Rem64(hi, lo, modulus)
	}
	return rem == 0
}

// text writes d with an exponent only if it would take more than mostZeros
// zeros to do without.
func (d decimal) text(mostZeros int) string {
	sign, digits, point := "", d.head+d.tail, d.size()+d.exp
	if d.negative {
		sign = "-"
	}
	switch {
	case digits == "":
		return "0"
	case d.exp > mostZeros || -point > mostZeros:
		return sign + digits + "e" + strconv.Itoa(d.exp)
	case d.whole():
		return sign + digits + strings.Repeat("0", d.exp)
	case point > 0:
		return sign + digits[:point] + "." + digits[point:]
	}
	return sign + "0." + strings.Repeat("0", -point) + digits
}

// NumberText returns n as canonical decimal text: no exponent, no trailing
// zero after a point, and no minus sign before 0.
func NumberText[N int64 | uint64 | float64](n N) string {
	switch {
	case n == 0:
		return "0"
	case N(1)/2 != 0:
		return strconv.FormatFloat(float64(n), 'f', -1, 64)
	case n < 0:
		return strconv.FormatInt(int64(n), 10)
	}
	return strconv.FormatUint(uint64(n), 10)
}
