package codec

import (
	"fmt"
	"strings"
)

const (
	defaultMaxBytes = 4 << 20
	defaultMaxDepth = 64

	// keptBuffer is the largest scratch space that stays with a pooled value.
	keptBuffer = 64 << 10

	blanks uint64 = 1<<' ' | 1<<'\n' | 1<<'\t' | 1<<'\r'
)

// Options say how a Reader treats its input.
type Options struct {
	// MaxBytes bounds the input's size, and MaxDepth its nesting. Zero means
	// 4 MiB and 64 levels.
	MaxBytes, MaxDepth int
	// Result is set for a tool's result, which may be any JSON value and may
	// hold keys that its schema lacks. Otherwise the input is a tool's
	// arguments, for which empty text and null stand for {}.
	Result bool
	// ReadOnly is set for the arguments of a tool with no effects. See [Reader.BlankText].
	ReadOnly bool
}

// A Reader reads one JSON text. After the first error every read does nothing,
// and Finish returns that error.
//
// It copies the input once, and the strings that it returns are parts of that
// copy: clone one to keep it for long.
type Reader struct {
	text     string
	at       int
	depth    int
	maxDepth int
	result   bool
	readOnly bool
	outer    []outerText
	fault    *fault
	scratch  []byte
	spare    []string
}

// Reset starts reading data, of which r keeps no reference.
func (r *Reader) Reset(data []byte, opts Options) {
	if opts.MaxBytes == 0 {
		opts.MaxBytes = defaultMaxBytes
	}
	if opts.MaxDepth == 0 {
		opts.MaxDepth = defaultMaxDepth
	}
	r.at = 0
	r.depth = 0
	r.maxDepth = min(opts.MaxDepth, Deepest)
	r.result = opts.Result
	r.fault = nil
	r.readOnly, r.outer = opts.ReadOnly, nil
	if len(data) > opts.MaxBytes {
		r.text = ""
		r.fail(fmt.Sprintf("is larger than %d bytes; send less", opts.MaxBytes))
		return
	}
	r.text, r.spare = string(data), nil
	if !opts.Result && r.peek() != '{' {
		if rest := strings.Trim(r.text, " \t\r\n"); rest == "" || rest == "null" {
			r.text, r.at = "{}", 0
		}
	}
}

// Finish returns the first error, or one for text after the value, and lets go
// of the input.
func (r *Reader) Finish() error {
	r.peek()
	if r.at < len(r.text) {
		r.fail("has more text after the JSON value; send exactly one value")
	}
	f := r.fault
	r.text, r.at, r.fault, r.spare, r.outer = "", 0, nil, nil, nil
	if cap(r.scratch) > keptBuffer {
		r.scratch = nil
	}
	if f != nil {
		return f
	}
	return nil
}

// Null reads a null if one comes next, and reports whether it did.
func (r *Reader) Null() bool { return r.peek() == 'n' && r.word("null") }

// Refuse makes err, unless it is nil, the error for the value just read.
func (r *Reader) Refuse(err error) {
	if err != nil {
		r.stop(asFault(err))
	}
}

// Conceal follows the reading of a secret value. See the function [Conceal].
func (r *Reader) Conceal() {
	if r.fault != nil {
		r.fault.conceal()
	}
}

// peek skips white space and returns the next byte, or 0 at the end.
func (r *Reader) peek() byte {
	for ; uint(r.at) < uint(len(r.text)); r.at++ {
		if c := r.text[r.at]; c > ' ' || blanks>>c&1 == 0 {
			return c
		}
	}
	return 0
}

// take reads c if it is the very next byte, as it mostly is.
func (r *Reader) take(c byte) bool {
	if uint(r.at) < uint(len(r.text)) && r.text[r.at] == c {
		r.at++
		return true
	}
	return false
}

func (r *Reader) word(word string) bool {
	if !strings.HasPrefix(r.text[r.at:], word) {
		return false
	}
	r.at += len(word)
	return true
}

// enter reads the bracket that opens an object or an array.
func (r *Reader) enter(bracket byte, what string) bool {
	if r.peek() != bracket && !r.unwrap(bracket) {
		r.mismatch(what)
		return false
	}
	r.depth++
	if r.depth > r.maxDepth {
		r.fail(fmt.Sprintf("is nested more than %d levels deep; send a flatter value", r.maxDepth))
		return false
	}
	r.at++
	return true
}

// more reads what stands before an element: a comma, nothing before the
// first, or the closing bracket, for which it returns false.
func (r *Reader) more(first bool, bracket byte) bool {
	switch c := r.peek(); {
	case c == bracket:
		r.at++
		r.depth--
		if len(r.outer) > 0 {
			r.rewrap()
		}
		return false
	case first:
		return true
	case c == ',':
		r.at++
		return true
	}
	r.malformed("a comma or " + string(bracket))
	return false
}

func (r *Reader) stop(f *fault) {
	if r.fault == nil {
		r.fault = f
	}
	r.at = len(r.text)
}

func (r *Reader) fail(problem string) { r.stop(&fault{problem: problem}) }

func (r *Reader) malformed(want string) {
	if r.at >= len(r.text) {
		r.fail("is cut short; send the whole JSON value")
		return
	}
	r.fail(fmt.Sprintf("is not valid JSON: want %s at byte %d", want, r.at))
}

// mismatch reports that the next value is not of the wanted type.
func (r *Reader) mismatch(want string) {
	var got string
	switch c := r.peek(); {
	case c == '"':
		got = "a string"
	case c == '{':
		got = "an object"
	case c == '[':
		got = "an array"
	case c == '-' || isDigit(c):
		got = "a number"
	case r.word("true") || r.word("false"):
		got = "a boolean"
	case r.word("null"):
		got = "null"
	default:
		r.malformed(want)
		return
	}
	r.fail("must be " + want + ", not " + got)
}

// Must returns the value of JSON text that the generator has checked, such as
// a default. It panics if read refuses the text.
func Must[T any](read func(*Reader, *T), text string) T {
	var r Reader
	var v T
	r.Reset([]byte(text), Options{MaxBytes: len(text), MaxDepth: Deepest, Result: true})
	read(&r, &v)
	if err := r.Finish(); err != nil {
		panic(fmt.Errorf("codec: reading a generated value: %w", err))
	}
	return v
}

// New points p at a new zero value and returns that pointer.
func New[P ~*T, T any](p *P) *T {
	v := new(T)
	*p = v
	return v
}
