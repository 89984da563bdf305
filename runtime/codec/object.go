package codec

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/guardgen/guardgen/runtime/spell"
)

// Keys are the declared keys of an object. A key's number is its index in
// Required followed by Optional.
type Keys struct{ Required, Optional []string }

// variant returns the declared key that equals key if case is ignored.
func (k *Keys) variant(key string) (string, bool) {
	for _, list := range [...][]string{k.Required, k.Optional} {
		for _, declared := range list {
			if strings.EqualFold(key, declared) {
				return declared, true
			}
		}
	}
	return "", false
}

// CheckExtra checks a key among an open object's undeclared properties, which
// must not pass for a declared one.
func (k *Keys) CheckExtra(key string) error {
	if !utf8.ValidString(key) {
		return Invalid("has a key that is not valid UTF-8 text")
	}
	if declared, ok := k.variant(key); ok {
		return &fault{quotes: true, problem: fmt.Sprintf("has the undeclared key %s; use the declared %q", quoteKey(key), declared)}
	}
	return nil
}

func repeatedKey(key string) *fault {
	return &fault{quotes: true, problem: "repeats the key " + quoteKey(key) + "; give it once"}
}

func miscasedKey(key, declared string) *fault {
	return &fault{quotes: true, problem: fmt.Sprintf("has the key %s in the wrong case; write %q", quoteKey(key), declared)}
}

func unknownKey(key string, declared []string) *fault {
	fix := "it takes no keys"
	if nearest, likely := spell.Nearest(key, declared); likely {
		fix = fmt.Sprintf("did you mean %q?", nearest)
	} else if len(declared) > 0 {
		fix = fmt.Sprintf("remove it, or use a valid key, of which the nearest is %q", nearest)
	}
	return &fault{quotes: true, problem: "has the unknown key " + quoteKey(key) + "; " + fix}
}

func missingKeys(keys []string) *fault {
	if len(keys) == 1 {
		return &fault{problem: fmt.Sprintf("lacks the required key %q; add it", keys[0])}
	}
	return &fault{problem: fmt.Sprintf("lacks the required keys %q; add them", keys)}
}

// An Object reads the members of one JSON object:
//
//	o := r.Object(&keys)
//	for o.Next() {
//		switch o.Key {
//		case "name":
//			o.Required(0)
//			codec.ReadString(r, &v.Name)
//		default:
//			o.Unknown()
//		}
//	}
type Object struct {
	Key string // the key that Next read

	r       *Reader
	keys    *Keys
	started bool
	inValue bool // an error now belongs to Key's value, not to the object
	seen    uint64
	beyond  map[int]bool // the keys seen whose numbers do not fit in seen
}

var noKeys Keys

// Object starts reading an object.
func (r *Reader) Object(keys *Keys) Object {
	r.enter('{', "an object")
	return Object{r: r, keys: keys}
}

// Next reads a key and reports whether there was one. At the end of the object
// it checks that every required key was there.
func (o *Object) Next() bool {
	r := o.r
	if r.fault != nil {
		if o.inValue {
			r.fault = r.fault.under(o.Key)
		}
		return false
	}
	if (!o.started || !r.comma()) && !r.more(!o.started, '}') {
		if n := len(o.keys.Required); n > 64 || ^o.seen&(1<<n-1) != 0 {
			o.require()
		}
		return false
	}
	if r.peek() != '"' {
		r.malformed("a key in double quotes")
		return false
	}
	if o.Key = r.quoted(); r.peek() != ':' {
		r.malformed("a colon")
		return false
	}
	r.at++
	o.started, o.inValue = true, true
	return true
}

func (o *Object) require() {
	var missing []string
	for i, key := range o.keys.Required {
		if o.seen&(1<<i) == 0 && !o.beyond[i] {
			missing = append(missing, key)
		}
	}
	if missing != nil {
		o.r.stop(missingKeys(missing))
	}
}

func (o *Object) refuseKey(f *fault) {
	o.inValue = false
	o.r.stop(f)
}

// Required notes that Key is the declared key with the number, once only.
func (o *Object) Required(number int) {
	if bit := uint64(1) << uint(number); bit&^o.seen != 0 {
		o.seen |= bit
	} else {
		o.noteBeyond(number)
	}
}

func (o *Object) noteBeyond(number int) {
	if number < 64 || o.beyond[number] {
		o.refuseKey(repeatedKey(o.Key))
		return
	}
	if o.beyond == nil {
		o.beyond = map[int]bool{}
	}
	o.beyond[number] = true
}

// Optional is [Object.Required] for an optional key. It reads a null, and
// reports whether some other value is left to read.
func (o *Object) Optional(number int) bool {
	o.Required(number)
	return !o.r.Null()
}

// NotBlank is [Object.Optional] for a type of which "" is no value, such as a
// number. It reads "" as it does null.
func (o *Object) NotBlank(number int) bool { return o.Optional(number) && !o.r.Blank() }

// Blank reads an empty string if one comes next, and reports whether it did.
func (r *Reader) Blank() bool { return r.peek() == '"' && r.word(`""`) }

// Unknown handles a key that a closed object does not declare.
func (o *Object) Unknown() {
	switch {
	case o.r.result:
		o.r.value()
	case o.distinct():
		o.refuseKey(unknownKey(o.Key, slices.Concat(o.keys.Required, o.keys.Optional)))
	}
}

// distinct refuses an undeclared key that a reader which ignores case, as
// encoding/json does, would take for a declared one.
func (o *Object) distinct() bool {
	declared, ok := o.keys.variant(o.Key)
	if ok {
		o.refuseKey(miscasedKey(o.Key, declared))
	}
	return !ok
}

// ReadExtra reads the value of a key that an open object does not declare.
func ReadExtra[E any](o *Object, extra *map[string]E, read func(*Reader, *E)) {
	if _, repeated := (*extra)[o.Key]; repeated {
		o.refuseKey(repeatedKey(o.Key))
		return
	}
	if !o.r.result && !o.distinct() {
		return
	}
	if *extra == nil {
		*extra = map[string]E{}
	}
	var e E
	read(o.r, &e)
	(*extra)[o.Key] = e
}
