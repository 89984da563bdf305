package proof

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// maxKnown is the number of elements above which a list is not followed.
const maxKnown = 64

// list returns the slice or map that v is, if its elements are followed.
func (s *state) list(v value) (object, bool) {
	if v.kind == zero {
		return object{content: tuple()}, true
	}
	o := s.heap[v.id]
	return o, (v.kind == pointer || v.kind == cursor) && v.path == "" && len(o.shared) == 0 && o.size <= maxKnown
}

// elements returns the known elements of a list.
func (o object) elements() []value {
	if o.open {
		return slices.Clone(o.content.parts)
	}
	elements := make([]value, o.size)
	for i := range elements {
		elements[i] = o.content.part(i)
	}
	return elements
}

func listOf(elements []value) object { return object{content: tuple(elements...), size: len(elements)} }

// opened forgets the order of a list, and the elements that do not matter: all
// but those that lead to the subject, its keys in maps, and the first of each function.
func (r *run) opened(s *state, o object) object {
	var elements, keys []value
	for i, element := range o.elements() {
		first := element.kind == function && !slices.ContainsFunc(elements, func(v value) bool { return v.fn == element.fn })
		isKey := s.selects(element) && isFirst(elements, element)
		if !first && !isKey && !s.reaches(element) {
			r.release(s, element)
			continue
		}
		elements = append(elements, element)
		if i < len(o.keys) {
			keys = append(keys, o.keys[i])
		}
	}
	return object{content: tuple(elements...), keys: keys, open: true, grownBy: o.grownBy}
}

func isFirst(earlier []value, v value) bool {
	return !slices.ContainsFunc(earlier, func(old value) bool { return same(old, v) })
}

// selects reports whether some map has the subject under a key.
func (s *state) selects(key value) bool {
	for _, o := range s.heap {
		if entries, sure := o.matches(key); sure && s.reaches(o.content.part(entries[0])) {
			return true
		}
	}
	return false
}

// concat returns a new slice with the elements of others.
func (r *run) concat(s *state, site ssa.Instruction, lists []value) value {
	var elements []value
	open := false
	for _, v := range lists {
		o, ok := s.list(v)
		switch {
		case ok:
			elements = append(elements, o.elements()...)
			open = open || o.open || o.grownBy == site
		case v.kind == subject:
			return v
		default:
			r.release(s, v)
			open = true
		}
	}
	o := listOf(elements)
	o.grownBy = site
	if open || o.size > maxKnown {
		o = r.opened(s, o)
	}
	return r.allocate(s, o)
}

func (r *run) slice(s *state, instr *ssa.Slice) value {
	v := r.value(s, instr.X)
	if v.kind == subject || v.kind == zero {
		return v
	}
	o, ok := s.list(v)
	low, high := 0, o.size
	if instr.Low != nil && ok {
		low, ok = r.value(s, instr.Low).integer()
	}
	if instr.High != nil && ok {
		high, ok = r.value(s, instr.High).integer()
	}
	if _, isArray := instr.X.Type().Underlying().(*types.Pointer); isArray && (v.id < 0 || o.size == 0) {
		ok = false // its size is not recorded
	}
	switch {
	case ok && (instr.Low == nil && instr.High == nil || !o.open && low == 0 && high == o.size):
		return v
	case ok && low < high && r.Mentions(instr.Type()) && !s.reaches(v): // the subject may yet be put in both
	case ok && !o.open && low <= high && high <= o.size:
		return r.allocate(s, listOf(o.elements()[low:high]))
	}
	r.release(s, v)
	return r.fresh()
}

func (r *run) lengthOf(s *state, v value) value {
	o, ok := s.list(v)
	switch {
	case !ok:
		return r.fresh()
	case o.open:
		return value{kind: length, id: v.id}
	}
	return integer(o.size)
}

// indexAddr forks the path for each element that an index may select.
func (r *run) indexAddr(s *state, instr *ssa.IndexAddr) {
	v, index := r.value(s, instr.X), r.value(s, instr.Index)
	element := func(i int) value { return value{kind: pointer, id: v.id, path: v.path.to(i)} }
	o, followed := s.list(v)
	n, constant := index.integer()
	_, isArray := instr.X.Type().Underlying().(*types.Pointer)
	switch {
	case v.kind == subject || v.kind == wrapper:
		r.resume(s, instr, v)
	case v.kind == zero: // it panics
	case v.kind == pointer && constant && n >= 0 && n < maxKnown && (isArray || followed && !o.open):
		if isArray || n < o.size {
			r.resume(s, instr, element(n))
		}
	case followed && o.open && constant && n == 0 && isPhi(instr.Index): // the first turn of a loop that tests at its end
		next, _ := s.advances(value{kind: cursor, id: v.id})
		for _, c := range next {
			other := s.fork()
			other.top().values[instr.Index] = c
			r.indexAddr(other, instr)
		}
	case followed && index.kind == cursor && index.id == v.id && index.at >= 0:
		r.resume(s, instr, element(index.at))
	case followed && index.kind == cursor && index.id == v.id && index.at == inGap:
		r.resume(s, instr, value{kind: gap, id: v.id, at: inGap})
	case followed && (o.open || o.size > 0 && (o.content.refers() || r.Mentions(instr.Type()))):
		for i := range o.elements() {
			r.resume(s.fork(), instr, element(i))
		}
		if o.open {
			r.resume(s, instr, value{kind: gap, id: v.id})
		}
	case v.kind == unknown && !isArray && r.Mentions(instr.Type()):
		r.resume(s, instr, r.unknownElement(s, r.pointer(s, instr.X), index))
	default:
		r.release(s, v)
		r.resume(s, instr, r.fresh())
	}
}

// unknownElement returns the address of an element of a slice that is not known.
// The same index gives the same address, until another is asked for.
func (r *run) unknownElement(s *state, list, index value) value {
	o := s.heap[list.id]
	if _, sure := o.matches(index); !sure || o.content.part(0).id == 0 {
		o.keys, o.content = []value{index}, tuple(r.fresh())
		s.heap[list.id] = o
	}
	return o.content.part(0)
}

// fillsGap reports whether a list can get one more known element where an address
// points. The loop that is there, if any, has then been at that element. With any
// other loop under way, that cannot be told.
func (s *state) fillsGap(to value) bool {
	var loops []ssa.Value
	for _, f := range s.frames {
		for key, v := range f.values {
			if v.kind == cursor && v.id == to.id {
				loops = append(loops, key)
			}
		}
	}
	if to.at != inGap {
		return len(loops) == 0
	}
	index := len(s.heap[to.id].content.parts)
	if len(loops) != 1 || s.top().values[loops[0]].at != inGap || index >= maxKnown {
		return false
	}
	s.top().values[loops[0]] = value{kind: cursor, id: to.id, visited: s.top().values[loops[0]].visited | 1<<index, at: index}
	return true
}

func isPhi(v ssa.Value) bool {
	_, ok := v.(*ssa.Phi)
	return ok
}

// advances returns where a cursor can go next, and whether it can be at the end.
// It meets each known element once, and any number of others in between.
func (s *state) advances(from value) (next []value, end bool) {
	o := s.heap[from.id]
	for i := range o.elements() {
		if from.visited&(1<<i) == 0 {
			next = append(next, value{kind: cursor, id: from.id, visited: from.visited | 1<<i, at: i})
		}
	}
	end = len(next) == 0
	if o.open {
		next = append(next, value{kind: cursor, id: from.id, visited: from.visited, at: inGap})
	}
	return next, end
}

// next is one turn of a range over a map.
func (r *run) next(s *state, instr *ssa.Next) {
	from := r.value(s, instr.Iter)
	o, ok := s.list(from)
	if !ok {
		r.resume(s, instr, tuple(r.fresh(), r.fresh(), from.part(0)))
		return
	}
	next, end := s.advances(from)
	for _, c := range next {
		other := s.fork()
		other.top().values[instr.Iter] = c
		if c.at == inGap {
			r.resume(other, instr, tuple(boolean(true)))
		} else {
			r.resume(other, instr, tuple(boolean(true), o.keys[c.at], o.content.part(c.at)))
		}
	}
	if end {
		r.resume(s, instr, tuple(boolean(false)))
	}
}

// matches returns the entries of a map that a key may select, and whether it
// surely selects the only one.
func (o object) matches(key value) (entries []int, sure bool) {
	for i, have := range o.keys {
		if same(have, key) && (key.kind == literal || key.id != 0) {
			return []int{i}, true
		}
		if have.kind != literal || key.kind != literal {
			entries = append(entries, i)
		}
	}
	return entries, false
}

func (r *run) lookup(s *state, instr *ssa.Lookup) {
	found := func(s *state, v, ok value) {
		if instr.CommaOk {
			v = tuple(v, ok)
		}
		r.resume(s, instr, v)
	}
	m := r.pointer(s, instr.X)
	o, ok := s.list(m)
	if !ok {
		if m.kind == pointer { // released, but good until the next pause
			o = s.heap[m.id]
			if entries, sure := o.matches(r.value(s, instr.Index)); sure {
				found(s, o.content.part(entries[0]), r.fresh())
				return
			}
		}
		found(s, m.part(0), r.fresh())
		return
	}
	key := r.value(s, instr.Index)
	entries, sure := o.matches(key)
	for _, i := range entries {
		other := s.fork()
		if have := o.keys[i]; key.kind == unknown && have.kind == literal { // the next lookup agrees with this one
			equal, known := s.equals(key.id, have.constant)
			if known && !equal {
				continue
			}
			sure = sure || known
			other.learn(key.id, fact{have.constant, true})
			s.learn(key.id, fact{have.constant, known})
		}
		found(other, o.content.part(i), boolean(true))
	}
	switch {
	case sure:
	case o.open:
		found(s, r.fresh(), r.fresh())
	default:
		found(s, value{kind: zero}, boolean(false))
	}
}

// update sets an entry of a map, or with no value deletes it.
func (r *run) update(s *state, m, key value, to ...value) {
	if m.kind == zero {
		r.work = append(r.work, s)
		return
	}
	o, ok := s.list(m)
	if !ok || len(o.keys) == maxKnown || key.refers() {
		r.release(s, tuple(m, key, tuple(to...)))
		if m.kind == pointer && len(to) > 0 { // only the latest entry is sure
			s.heap[m.id] = object{content: tuple(to...), keys: []value{key}, shared: []path{""}, foreign: s.heap[m.id].foreign}
		} else if m.kind == pointer {
			s.heap[m.id] = object{shared: []path{""}}
		}
		r.work = append(r.work, s)
		return
	}
	if key.kind != literal {
		o = r.opened(s, o)
	}
	replace := func(s *state, from, end int) {
		changed := listOf(append(slices.Delete(o.elements(), from, end), to...))
		changed.keys, changed.open = slices.Delete(slices.Clone(o.keys), from, end), o.open
		if len(to) > 0 {
			changed.keys = append(changed.keys, key)
		}
		if from < end && len(to) > 0 { // in place, for the sake of a range
			changed.content, changed.keys = o.content.with(path("").to(from), to[0]), o.keys
		}
		s.heap[m.id] = changed
		r.work = append(r.work, s)
	}
	entries, sure := o.matches(key)
	for _, i := range entries {
		replace(s.fork(), i, i+1)
	}
	if !sure {
		replace(s, 0, 0)
	}
}
