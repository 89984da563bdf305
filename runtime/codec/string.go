package codec

import (
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte

	notUTF8 = "must be valid UTF-8 text"
)

// word returns the first eight bytes of s. It compiles to one load.
func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// special sets the high bit of the first byte that is a quote, a backslash or
// a control character. Subtracting does that for a byte that was zero, or below
// a space, and a borrow can only disturb the bytes after it.
func special(w uint64) uint64 {
	quote, backslash, control := (w^'"'*eachByte)-eachByte, (w^'\\'*eachByte)-eachByte, w-' '*eachByte
	return (quote | backslash | control) &^ w & highBits
}

// notPlain is special, for a byte beyond ASCII too. Flipping one bit makes a
// quote the first byte after the control characters.
func notPlain(w uint64) uint64 {
	return (((w ^ 0x02*eachByte) - 0x21*eachByte) | ((w ^ '\\'*eachByte) - eachByte) | w) & highBits
}

// validText is utf8.ValidString, made quicker for short ASCII text: its loads
// overlap, so that it needs no loop.
func validText(s string) bool {
	var seen uint64
	switch n := len(s); {
	case n > 64:
		seen = highBits
	case n >= 32:
		tail := s[n-32:]
		seen = word(s[:8]) | word(s[8:16]) | word(s[16:24]) | word(s[24:32]) | word(tail[:8]) | word(tail[8:16]) | word(tail[16:24]) | word(tail[24:32])
	case n >= 16:
		seen = word(s[:8]) | word(s[8:16]) | word(s[n-16:n-8]) | word(s[n-8:n])
	case n >= 8:
		seen = word(s) | word(s[n-8:n])
	case n >= 4:
		seen = uint64(s[0] | s[1] | s[2] | s[3] | s[n-3] | s[n-2] | s[n-1])
	case n > 0:
		seen = uint64(s[0] | s[n/2] | s[n-1])
	}
	return seen&highBits == 0 || utf8.ValidString(s)
}

// plainRun returns the index of the first quote, backslash or control
// character from i on, or len(s). Ascii is false if it may have passed a byte
// that is not ASCII.
func plainRun(s string, i int) (end int, ascii bool) {
	var seen uint64
	for ; i+8 <= len(s); i += 8 {
		w := word(s[i : i+8])
		seen |= w
		if found := special(w); found != 0 {
			return i + bits.TrailingZeros64(found)/8, seen&highBits == 0
		}
	}
	for ; i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\'; i++ {
		seen |= uint64(s[i])
	}
	return i, seen&highBits == 0
}

// string reads a string.
func (r *Reader) string() string {
	if r.peek() != '"' {
		r.mismatch("a string")
		return ""
	}
	s, start := r.text, r.at+1
	for i := start; i >= 0 && i < len(s)-7; i += 8 { // the common case: ASCII with no escape
		if found := notPlain(word(s[i : i+8])); found != 0 {
			i += bits.TrailingZeros64(found) / 8
			if s[i] != '"' {
				return r.unusual(start, i)
			}
			r.at = i + 1
			return s[start:i]
		}
	}
	return r.unusual(start, start)
}

// unusual goes on with a string that is plain ASCII from start to from.
func (r *Reader) unusual(start, from int) string {
	end, ascii := plainRun(r.text, from)
	if end == len(r.text) || r.text[end] != '"' {
		return r.escaped(start, end)
	}
	s := r.text[start:end]
	r.at = end + 1
	if !ascii && !utf8.ValidString(s) {
		r.fail(notUTF8)
	}
	return s
}

// escaped goes on with a string whose first plain run is not its end.
func (r *Reader) escaped(start, end int) string {
	s, buf := r.text, r.scratch[:0]
	for {
		buf = append(buf, s[start:end]...)
		r.at = end
		switch {
		case end < len(s) && s[end] == '"':
			r.at, r.scratch = end+1, buf
			if !utf8.Valid(buf) {
				r.fail(notUTF8)
			}
			return string(buf)
		case end < len(s) && s[end] != '\\':
			r.fail(`holds a raw control character; escape it, as in \n`)
			return ""
		case end+1 >= len(s):
			r.at = len(s)
			r.malformed("a quote")
			return ""
		case s[end+1] == 'u':
			buf = utf8.AppendRune(buf, r.codePoint())
		case unescaped[s[end+1]] != 0:
			buf = append(buf, unescaped[s[end+1]])
			r.at += 2
		default:
			r.malformed(`an escape such as \\ or \n`)
			return ""
		}
		start = r.at
		end, _ = plainRun(s, start)
	}
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// codePoint reads one \u escape, or two that make a surrogate pair.
func (r *Reader) codePoint() rune {
	c := r.codeUnit()
	if !utf16.IsSurrogate(c) {
		return c
	}
	if strings.HasPrefix(r.text[r.at:], `\u`) {
		if pair := utf16.DecodeRune(c, r.codeUnit()); pair != utf8.RuneError {
			return pair
		}
	}
	r.fail("holds a lone surrogate; send the whole character")
	return 0
}

func (r *Reader) codeUnit() rune {
	const width = len(`\u0000`)
	if r.at+width <= len(r.text) {
		if n, err := strconv.ParseUint(r.text[r.at+2:r.at+width], 16, 16); err == nil {
			r.at += width
			return rune(n)
		}
	}
	r.malformed(`four hexadecimal digits after \u`)
	return 0
}

// ReadString reads a string.
func ReadString[T ~string](r *Reader, v *T) { *v = T(r.string()) }

// spareStrings returns room for the strings that lists and pointers hold. One
// allocation serves several of them, within one text.
func (r *Reader) spareStrings() []string {
	if len(r.spare) == 0 {
		r.spare = make([]string, 4)
	}
	return r.spare
}

// ReadOptionalString reads a string, and points v at it.
func ReadOptionalString(r *Reader, v **string) {
	room := r.spareStrings()
	room[0] = r.string()
	*v, r.spare = &room[0], room[1:]
}

// ReadStrings is [ReadSlice] for plain strings.
func ReadStrings(r *Reader, v *[]string) {
	if r.result && r.Null() || !r.enter('[', "an array") {
		return
	}
	room := r.spareStrings()
	s := room[:0]
	for more := r.more(true, ']'); more; more = r.take(',') || r.item(len(s)) {
		s = append(s, r.string())
	}
	*v, r.spare = s[:len(s):len(s)], room[min(len(s), len(room)):]
}

// ReadQuoted reads a string that holds a JSON string, which is how a string
// field crosses JSON when its tag has the "string" option.
func ReadQuoted[T ~string](r *Reader, v *T) {
	text := r.string()
	inner := Reader{text: text}
	ReadString(&inner, v)
	if inner.Finish() != nil || text[0] != '"' || text[len(text)-1] != '"' {
		r.fail("must be a string that holds a JSON string, quotes included")
	}
}

// appendString appends s as a JSON string, with U+FFFD for what is not UTF-8.
func appendString(buf []byte, s string) []byte {
	buf = append(buf, '"')
	for s != "" {
		end, ascii := plainRun(s, 0)
		if run := s[:end]; ascii || utf8.ValidString(run) {
			buf = append(buf, run...)
		} else {
			buf = append(buf, string([]rune(run))...)
		}
		if end == len(s) {
			break
		}
		const hex = "0123456789abcdef"
		c := s[end]
		if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			buf = append(buf, '\\', `"\bfnrt`[i])
		} else {
			buf = append(buf, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
		s = s[end+1:]
	}
	return append(buf, '"')
}
