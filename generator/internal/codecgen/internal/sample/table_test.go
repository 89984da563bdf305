package sample

import (
	"cmp"
	"regexp"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/runtime/codec"
)

type codecs[T any] struct {
	decode func(*codec.Reader, *T)
	check  func(v *T, decoded bool) error
	encode func(*codec.Writer, *T)
}

// validate checks a value as a typed call does.
func (c codecs[T]) validate(v *T) error { return c.check(v, false) }

func newCodecs[T any](decode func(*codec.Reader, *T), validate func(*T, bool) error, encode func(*codec.Writer, *T)) codecs[T] {
	return codecs[T]{decode, validate, encode}
}

func (c codecs[T]) read(input string, opts codec.Options) (v T, err error) {
	var r codec.Reader
	r.Reset([]byte(input), opts)
	c.decode(&r, &v)
	if err := r.Finish(); err != nil {
		return v, err
	}
	err = c.check(&v, true)
	if err == nil && c.validate(&v) != nil {
		panic("a decoded value passes only because it was decoded")
	}
	return v, err
}

func (c codecs[T]) write(v T, redact bool) string {
	w := codec.Writer{Redact: redact}
	c.encode(&w, &v)
	text, err := w.Bytes()
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// pass returns what the input is read as, redacted, or else the error.
func (c codecs[T]) pass(input string, opts codec.Options) string {
	v, err := c.read(input, opts)
	if err != nil {
		return err.Error()
	}
	return c.write(v, true)
}

var defaults = regexp.MustCompile(`,?("speed":"slow"|"codes":\[1,2\])`)

// orders leaves out the defaults that every order gets.
func orders(input string, opts codec.Options) string {
	return strings.Replace(defaults.ReplaceAllString(order.pass(input, opts), ""), "{,", "{", 1)
}

func nested(depth int) string {
	return `{"free":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

func TestDecodingTable(t *testing.T) {
	for _, c := range []struct {
		pass        func(string, codec.Options) string
		opts        codec.Options
		input, want string
	}{
		// Nothing at all, and absent values.
		{pass: order.pass, input: "", want: `{"speed":"slow","codes":[1,2]}`},
		{pass: order.pass, input: " null\n", want: `{"speed":"slow","codes":[1,2]}`},
		{pass: order.pass, input: `{"id":null,"price":"","gift":"","speed":"","codes":null,"ref":""}`, want: `{"speed":"slow","codes":[1,2]}`},
		{pass: order.pass, input: `{"speed":"next-day","codes":[]}`},
		{pass: payment.pass, input: "null", want: `the input lacks the required keys ["recipient" "amount" "currency"]; add them`},
		{pass: payment.pass, input: `{"amount":null}`, want: "amount must be a number, not null"},
		{pass: payment.pass, input: `{"amount":""}`, want: "amount must be a number, not a string"},
		{input: `{"lines":[{"sku":"ab","note":null}]}`, want: `{"lines":[{"sku":"ab","count":1}]}`},
		{input: `{"first":{"sku":"ab","count":2,"note":""}}`},

		// Spellings.
		{input: `{"id":5.0,"price":"0.07","gift":"true"}`, want: `{"id":5,"price":0.07,"gift":true}`},
		{input: `{"id":1e2}`, want: `{"id":100}`},
		{input: `{"id":"-9007199254740993"}`, want: `{"id":-9007199254740993}`},
		{input: `{"id":-9223372036854775808}`},
		{input: `{"id":9223372036854775808}`, want: "id must be an integer from -9223372036854775808 to 9223372036854775807"},
		{input: `{"id":5.5}`, want: "id must be an integer from -9223372036854775808 to 9223372036854775807"},
		{input: `{"id":" 5"}`, want: "id must be an integer, not a string"},
		{input: `{"gift":1}`, want: "gift must be true or false, not a number"},
		{input: `{"price":1e999}`, want: "price is too large a number; send a smaller one"},
		{input: `{"ref":"123"}`},
		{input: `{"ref":"12"}`, want: `{"ref":12}`},
		{input: `{"ref":"ab"}`, want: "ref must match one of the allowed forms; for form 1, it must be of type integer; for form 2, it must be at least 3 characters long"},
		{input: `{"via":{"kind":"mail","to":"a","tries":"5"}}`, want: `{"via":"[redacted]"}`},
		{input: `{"free":[9007199254740993,123456789012345678901234567890,0.10000000000000000001,1.50]}`, want: `{"free":[9007199254740993,123456789012345678901234567890,0.10000000000000000001,1.5]}`},
		{pass: everything.pass, input: `{"name":"","small":128}`, want: "small must be an integer from -128 to 127"},
		{pass: everything.pass, input: `{"name":"","id":-1}`, want: "id must be an integer from 0 to 65535"},

		// Keys.
		{input: `{"id":1,"\u0069d":2}`, want: `the input repeats the key "id"; give it once`},
		{input: `{"id":null,"id":2}`, want: `the input repeats the key "id"; give it once`},
		{input: `{"free":[{"a":{"b":1,"b":1}}]}`, want: `free[0].a repeats the key "b"; give it once`},
		{input: `{"ID":1}`, want: `the input has the key "ID" in the wrong case; write "id"`},
		{input: `{"lines":[{"skus":"ab"}]}`, want: `lines[0] has the unknown key "skus"; did you mean "sku"?`},
		{pass: remote.pass, input: `{"liſt":[]}`, want: `the input has the key "liſt" in the wrong case; write "list"`},
		{pass: remote.pass, input: `{"x":1,"x":1}`, want: `the input repeats the key "x"; give it once`},
		{pass: everything.pass, input: `{"name":"","by_int":{"1":"a","01":"b"}}`, want: `by_int repeats the key "01"; give it once`},
		{input: `{"ID":1,"other":{}}`, opts: codec.Options{Result: true}, want: "{}"},

		// Broken text.
		{input: `{"id":1`, want: "the input is cut short; send the whole JSON value"},
		{input: `{"email":"a`, want: "email is cut short; send the whole JSON value"},
		{input: `{"id":1,}`, want: "the input is not valid JSON: want a key in double quotes at byte 8"},
		{input: `{}{}`, want: "the input has more text after the JSON value; send exactly one value"},
		{input: "{}\x00", want: "the input has more text after the JSON value; send exactly one value"},
		{input: "{\"free\":\"\xff\"}", want: "free must be valid UTF-8 text"},
		{input: `{"free":"\ud83d"}`, want: "free holds a lone surrogate; send the whole character"},
		{input: `{"free":"\ud83d\ude00\u0000"}`, want: `{"free":"😀\u0000"}`},
		{input: `[]`, want: "the input must be an object, not an array"},

		// Size.
		{input: nested(64)},
		{input: nested(65), want: "free" + strings.Repeat("[0]", 15) + "… is nested more than 64 levels deep; send a flatter value"},
		{input: nested(65), opts: codec.Options{MaxDepth: 65}},
		{input: strings.Repeat(" ", 4<<20+1), want: "the input is larger than 4194304 bytes; send less"},
		{input: `{"id":1}`, opts: codec.Options{MaxBytes: 7}, want: "the input is larger than 7 bytes; send less"},

		// Constraints.
		{input: `{"price":0.075}`, want: "price must be a multiple of 0.01"},
		{input: `{"speed":"fast"}`, want: `speed must be one of "slow", "next-day"`},
		{input: `{"due":"2026-02-30T00:00:00Z"}`, want: "due must be an RFC 3339 date and time, such as 2026-01-31T09:30:00Z"},
		{input: `{"codes":[1,1.0]}`, want: "codes must not hold the same item twice"},
		{input: `{"payees":["DE89370400440532013000"]}`, want: "payees[0] must be at most 20 characters long"},
		{input: `{"by_name":{"a b":{"sku":"é"}}}`, want: `by_name["a b"].sku must be at least 2 characters long`},
		{input: `{"merged":{"sku":"ab","count":2,"extra":true}}`},
		{input: `{"range":{"to":1}}`, want: `range lacks the required key "from"; add it`},

		// Optional fields of a Go struct that are not pointers.
		{pass: search.pass, input: `{}`, want: `{"limit":10,"exact":true}`},
		{pass: search.pass, input: `{"limit":3,"exact":false}`},
		{pass: search.pass, input: `{"limit":0}`, want: "limit must be at least 1"},
		{pass: search.pass, input: `{"offset":0}`, want: "offset must be at least 5"},

		// Secrets.
		{input: `{"pin":"1234"}`, want: `{"pin":"[redacted]"}`},
		{input: `{"pin":"12345"}`, want: `pin must match the pattern ^\d{4}$`},
		{pass: search.pass, input: `{"key":"open sesame"}`, want: "key is not valid; compare it with the schema"},
		{pass: search.pass, input: `{"env":{"sesame":10}}`, want: "env must be at most 9"},
		{pass: search.pass, input: `{"env":{"sesame":1,"sesame":1}}`, want: "env is not valid; compare it with the schema"},

		// An external handler gets what was sent.
		{pass: remote.pass, input: `{}`},
		{pass: remote.pass, input: `{"wei":100000000000000000000000}`},
		{pass: remote.pass, input: `{"size":null,"at":"2026-01-31t09:30:00.000z","list":[],"a":null,"b":12345678901234567890}`},
		{pass: remote.pass, input: `{"path":null,"size":"","list":[{"sku":"ab","note":null}]}`, want: `{"list":[{"sku":"ab","note":null}]}`},
		{pass: remote.pass, input: `{"size":9007199254740993}`, want: "size has more digits than a 64-bit float holds; send a shorter number"},
	} {
		if c.pass == nil {
			c.pass = orders
		}
		if got, want := c.pass(c.input, c.opts), cmp.Or(c.want, c.input); got != want {
			t.Errorf("%.100s\n got %.300s\nwant %.300s", c.input, got, want)
		}
	}
}
