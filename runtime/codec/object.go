package codec

// An Object reads the members of one JSON object:
//
//	o := r.Object(&keys)
//	for o.Next() {
//		switch o.Key {
//		case "name":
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
	likely  uint // the number of the key that probably comes next; 0 only at the start
	seen    uint64
	beyond  map[int]bool // the keys seen whose numbers do not fit in seen
}

var noKeys Keys

// Object starts reading an object.
func (r *Reader) Object(keys *Keys) Object {
	r.enter('{', "an object")
	return Object{r: r, keys: keys}
}

// Next reads a key and reports whether there was one. It refuses a declared key
// that comes twice, and at the end of the object, a required one that never came.
func (o *Object) Next() bool {
	r, n := o.r, o.likely
	if guesses, text, at := o.keys.guesses, r.text, r.at; n < uint(len(guesses)) && at >= 0 && at < len(text)-16 {
		g, ahead, bit := &guesses[n], text[at:at+16], uint64(1)<<(n&63)
		if word(ahead)&g.masks[0] == g.words[0] && word(ahead[8:])&g.masks[1] == g.words[1] && o.seen&bit == 0 {
			r.at, o.Key, o.seen, o.likely = at+g.size, g.key, o.seen|bit, n+1
			o.started, o.inValue = true, true
			return true
		}
	}
	return o.scan()
}

// scan is Next for any text.
func (o *Object) scan() bool {
	r := o.r
	if r.fault != nil {
		if o.inValue {
			r.fault = r.fault.under(o.Key)
		}
		return false
	}
	if (!o.started || !r.take(',')) && !r.more(!o.started, '}') {
		if n := len(o.keys.required); n > 64 || ^o.seen&(1<<n-1) != 0 {
			o.require()
		}
		return false
	}
	if r.peek() != '"' {
		r.malformed("a key in double quotes")
		return false
	}
	o.Key = r.string()
	if r.peek() != ':' {
		r.malformed("a colon")
		return false
	}
	r.at++
	o.started, o.inValue = true, true
	number := o.keys.number(o.Key)
	o.likely = max(uint(number+1), 1)
	if number >= 0 && !o.see(number) {
		o.refuseKey(repeatedKey(o.Key))
		return false
	}
	return true
}

// see notes a declared key, and reports whether it is the first time.
func (o *Object) see(number int) (first bool) {
	if number < 64 {
		first = o.seen&(1<<number) == 0
		o.seen |= 1 << number
		return first
	}
	if o.beyond == nil {
		o.beyond = map[int]bool{}
	}
	first, o.beyond[number] = !o.beyond[number], true
	return first
}

func (o *Object) require() {
	var missing []string
	for i, key := range o.keys.required {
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

// Blank reads an empty string if one comes next, and reports whether it did.
func (r *Reader) Blank() bool { return r.peek() == '"' && r.word(`""`) }

// Unknown handles a key that a closed object does not declare.
func (o *Object) Unknown() {
	switch {
	case o.r.result:
		o.r.value()
	case o.distinct():
		o.refuseKey(unknownKey(o.Key, o.keys.declared))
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
