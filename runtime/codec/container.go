package codec

import (
	"encoding"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// item reads up to the array's element with the index, and reports whether
// there is one.
func (r *Reader) item(index int) bool {
	if r.fault != nil {
		r.fault = r.fault.under(index - 1)
		return false
	}
	return r.more(index == 0, ']')
}

// ReadSlice reads an array. An empty one gives a slice that is not nil.
func ReadSlice[S ~[]E, E any](r *Reader, v *S, read func(*Reader, *E)) {
	if r.result && r.Null() || !r.enter('[', "an array") {
		return
	}
	s := S{}
	for i := 0; i > 0 && r.take(',') || r.item(i); i++ {
		if i == cap(s) {
			s = append(make(S, 0, max(4, 2*i)), s...)
		}
		s = s[:i+1]
		read(r, &s[i])
	}
	*v = s
}

// ReadArray reads an array of exactly len(v) items.
func ReadArray[E any](r *Reader, v []E, read func(*Reader, *E)) {
	var items []E
	ReadSlice(r, &items, read)
	if len(items) != len(v) {
		r.fail(fmt.Sprintf("must have exactly %d items", len(v)))
	}
	copy(v, items)
}

// ReadMap reads an object. An empty one gives a map that is not nil.
func ReadMap[M ~map[K]E, K comparable, E any](r *Reader, v *M, parse func(string, *K) bool, read func(*Reader, *E)) {
	if r.result && r.Null() {
		return
	}
	var zero struct {
		key  K
		elem E
	}
	m, entry := M{}, zero
	o := r.Object(&noKeys)
	for o.Next() {
		entry = zero
		if !parse(o.Key, &entry.key) {
			o.refuseKey(&fault{quotes: true, problem: "has the key " + quoteKey(o.Key) + ", which is not of the type that its keys have"})
		} else if _, repeated := m[entry.key]; repeated {
			o.refuseKey(repeatedKey(o.Key))
		} else {
			read(r, &entry.elem)
			m[entry.key] = entry.elem
		}
	}
	*v = m
}

// ParseStringKey parses a map's key for [ReadMap].
func ParseStringKey[K ~string](text string, key *K) bool {
	*key = K(text)
	return true
}

// ParseIntKey parses a map's key for [ReadMap].
func ParseIntKey[K signed](text string, key *K) bool {
	n, err := strconv.ParseInt(text, 10, 64)
	*key = K(n)
	return err == nil && int64(*key) == n
}

// ParseUintKey parses a map's key for [ReadMap].
func ParseUintKey[K unsigned](text string, key *K) bool {
	n, err := strconv.ParseUint(text, 10, 64)
	*key = K(n)
	return err == nil && uint64(*key) == n
}

// ParseTextKey parses a map's key for [ReadMap] with its UnmarshalText method.
func ParseTextKey[K any](text string, key *K) bool {
	u, ok := any(key).(encoding.TextUnmarshaler)
	return ok && u.UnmarshalText([]byte(text)) == nil
}

// StringKey spells a map's key for [WriteMap].
func StringKey[K ~string](key K) (string, bool) { return string(key), true }

// IntKey spells a map's key for [WriteMap].
func IntKey[K signed](key K) (string, bool) { return strconv.FormatInt(int64(key), 10), true }

// UintKey spells a map's key for [WriteMap].
func UintKey[K unsigned](key K) (string, bool) { return strconv.FormatUint(uint64(key), 10), true }

// TextKey spells a map's key for [WriteMap] with its MarshalText method.
func TextKey[K any](key K) (string, bool) {
	m, ok := any(&key).(encoding.TextMarshaler)
	if !ok {
		return "", false
	}
	text, err := m.MarshalText()
	return string(text), err == nil
}

// WriteSlice writes an array, which is empty for a nil slice.
func WriteSlice[S ~[]E, E any](w *Writer, v S, write func(*Writer, *E)) {
	if !w.enter('[') {
		return
	}
	for i := range v {
		if i > 0 {
			w.buf = append(w.buf, ',')
		}
		write(w, &v[i])
	}
	w.leave(']')
}

// WriteMap writes an object in order of key, which is empty for a nil map.
func WriteMap[M ~map[K]E, K comparable, E any](w *Writer, v M, spell func(K) (string, bool), write func(*Writer, *E)) {
	if w.Object() {
		writeMembers(w, v, spell, write)
		w.End()
	}
}

// WriteExtra writes an open object's undeclared properties, in order of key.
func WriteExtra[E any](w *Writer, extra map[string]E, write func(*Writer, *E)) {
	writeMembers(w, extra, StringKey, write)
}

func writeMembers[M ~map[K]E, K comparable, E any](w *Writer, v M, spell func(K) (string, bool), write func(*Writer, *E)) {
	type member struct {
		key   string
		value E
	}
	members := make([]member, 0, len(v))
	for key, value := range v {
		text, ok := spell(key)
		if !ok {
			w.fail(Invalid("holds a map key that cannot be written as text"))
		}
		members = append(members, member{text, value})
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	for i := range members {
		write(w.Key(members[i].key), &members[i].value)
	}
}
