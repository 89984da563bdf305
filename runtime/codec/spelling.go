package codec

import (
	"strings"
	"time"
)

// An outerText is where reading goes on after a value that came as JSON text.
type outerText struct {
	text      string
	at, depth int
}

// unwrap goes into a string that holds the object or array that an argument must
// be, as some clients send it, and reports whether there was one.
func (r *Reader) unwrap(bracket byte) bool {
	if r.result || r.depth == 0 || r.peek() != '"' {
		return false
	}
	start := r.at
	inner := strings.Trim(r.string(), " \t\r\n")
	if r.fault != nil {
		return false
	}
	if inner == "" || inner[0] != bracket {
		r.at = start
		return false
	}
	r.outer = append(r.outer, outerText{r.text, r.at, r.depth})
	r.text, r.at = inner, 0
	return true
}

// rewrap leaves such a string, if its value has just ended.
func (r *Reader) rewrap() {
	last := len(r.outer) - 1
	outer := r.outer[last]
	if outer.depth != r.depth || r.fault != nil {
		return
	}
	if r.at < len(r.text) {
		r.fail("has more text after the JSON value; send exactly one value")
		return
	}
	r.text, r.at, r.outer = outer.text, outer.at, r.outer[:last]
}

// holdsJSON reports whether a string may be an object or an array as JSON text.
func holdsJSON(s string) bool {
	s = strings.TrimLeft(s, " \t\r\n")
	return s != "" && (s[0] == '{' || s[0] == '[')
}

// BlankText reads an empty string for an optional argument that cannot be empty,
// and reports whether it did. For a tool that only reads, the argument then counts
// as absent. For any other it is refused, since "" may be meant to clear something.
func (r *Reader) BlankText() bool {
	if r.result || !r.Blank() {
		return false
	}
	if !r.readOnly {
		r.fail("cannot be empty; give it a value, or the key may be left out")
	}
	return true
}

// ReadDuration reads a string such as "1h30m", or a whole number of nanoseconds.
func ReadDuration[T ~int64](r *Reader, v *T) {
	if start := r.at; r.peek() == '"' {
		text := r.string()
		if _, isNumber := parseDecimal(text); !isNumber {
			d, err := time.ParseDuration(text)
			if err != nil {
				r.fail(`must be a duration with a unit, such as "30s" or "1h30m"`)
			}
			*v = T(d)
			return
		}
		r.at = start
	}
	ReadInt(r, v)
}
