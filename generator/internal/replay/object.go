package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// An object matches keys exactly, where a struct would also take those that
// differ in case. It keeps the first error.
type object struct {
	fields map[key]view
	err    error
}

func (o *object) read(name key, shape string, into any) {
	if raw := o.fields[name]; raw != nil && o.err == nil && json.Unmarshal(raw, into) != nil {
		o.err = fmt.Errorf("%q must be %s", name, shape)
	}
}

// readList counts a list before it spends memory on the items.
func (o *object) readList(name key, shape string, into any) {
	var items []skipped
	if len(o.fields[name]) > maxItems {
		o.read(name, shape, &items)
	}
	if len(items) > maxItems {
		o.err = fmt.Errorf("%q has more than %d items; split the run", name, maxItems)
	}
	o.read(name, shape, into)
}

// A key is one that a trace or a call has. All others decode as "", so that any
// number of them takes no memory.
type key string

var keys = []key{"id", "prompt", "principal", "roles", "claims", "tainted", "calls", "tool", "args", "result", "error", "time"}

func (k *key) UnmarshalText(text []byte) error {
	if i := slices.Index(keys, key(text)); i >= 0 {
		*k = keys[i]
	}
	return nil
}

// A view is a [json.RawMessage] that refers to the input of [json.Unmarshal]. A
// copy at each level would hold a long line several times over.
type view []byte

func (v *view) UnmarshalJSON(text []byte) error {
	*v = text
	return nil
}

// unquoted is the text of a JSON string.
type unquoted []byte

// UnmarshalJSON repairs nothing: bytes that are not UTF-8 stay, and a lone
// surrogate becomes such a byte, so that the guard refuses the text.
func (u *unquoted) UnmarshalJSON(quoted []byte) error {
	text := make([]byte, 0, len(quoted))
	for rest := quoted[1 : len(quoted)-1]; ; {
		plain, escape, found := bytes.Cut(rest, []byte(`\`))
		text = append(text, plain...)
		if !found {
			*u = text
			return nil
		}
		if escape[0] != 'u' {
			text = append(text, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, escape[0])])
			rest = escape[1:]
			continue
		}
		c := codeUnit(escape[1:])
		rest = escape[5:]
		if utf16.IsSurrogate(c) && bytes.HasPrefix(rest, []byte(`\u`)) {
			if pair := utf16.DecodeRune(c, codeUnit(rest[2:])); pair != utf8.RuneError {
				c, rest = pair, rest[6:]
			}
		}
		if utf16.IsSurrogate(c) {
			text = append(text, 0xff)
		} else {
			text = utf8.AppendRune(text, c)
		}
	}
}

func codeUnit(hex []byte) rune {
	n, _ := strconv.ParseUint(string(hex[:4]), 16, 16) // encoding/json has checked it
	return rune(n)
}

// A moment is a time in RFC 3339, which lets its letters be in lower case. As in
// logs and databases, a space may stand for the T, and an offset may be +0100 or +01.
type moment time.Time

func (m *moment) UnmarshalText(text []byte) error {
	date, clock, _ := strings.Cut(strings.Replace(strings.ToUpper(string(text)), " ", "T", 1), "T")
	if i := strings.LastIndexAny(clock, "+-"); i >= 0 {
		offset := clock[i:]
		switch {
		case len(offset) == len("+01"):
			offset += ":00"
		case len(offset) == len("+0100"):
			offset = offset[:3] + ":" + offset[3:]
		}
		clock = strings.TrimSuffix(clock[:i], " ") + offset
	}
	return (*time.Time)(m).UnmarshalText([]byte(date + "T" + clock))
}

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }
