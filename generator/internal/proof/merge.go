package proof

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A position is a step of the program under one stack of calls.
type position struct {
	context int
	block   *ssa.BasicBlock
	next    int
	born    bool
}

// maxCoarse is the number of states that one position may have after it has
// forgotten all that it can.
const maxCoarse = 256

// isNew reports whether a path is worth going on with: its subject is not gone,
// and no path has been at this position in the same state. The more states a
// position has had, the less detail it keeps, so that every loop ends.
func (r *run) isNew(s *state) bool {
	f := s.top()
	here := position{f.context, f.block, f.next, s.birth != nil}
	if r.seen[here] == nil {
		r.seen[here] = map[string]bool{}
	}
	seen := r.seen[here]
	if len(seen) >= r.effort.exact {
		clear(s.facts)
	}
	if len(seen) >= 2*r.effort.exact {
		r.coarsen(s)
	}
	if len(seen) >= 2*r.effort.exact+maxCoarse {
		r.tooLong = true
		return false
	}
	summary, alive := r.summarize(s)
	if seen[summary] || s.birth != nil && !alive && !s.exposed && r.given == nil {
		return false
	}
	seen[summary] = true
	return true
}

// coarsen releases and forgets all that does not lead to the subject.
func (r *run) coarsen(s *state) {
	visited := map[int]bool{}
	var coarse func(v value) value
	inObject := func(id int) {
		if !visited[id] {
			visited[id] = true
			content := coarse(s.heap[id].content)
			o := s.heap[id]
			o.content = content
			s.heap[id] = o
		}
	}
	coarse = func(v value) value {
		switch {
		case v.kind == record && (v.guarded || s.reaches(v)):
			return v.mapped(coarse)
		case v.kind == function && !s.reaches(v) && r.needed[v.fn]:
			return v.mapped(coarse)
		case v.kind == cursor || v.kind == length || v.kind == pointer && v.id < 0:
			return v
		case !s.reaches(v):
			r.release(s, v)
			return value{}
		case v.kind == pointer || v.kind == wrapper:
			inObject(v.id)
		}
		return v.mapped(coarse)
	}
	for i := range s.frames {
		f := &s.frames[i]
		f.values = maps.Clone(f.values)
		for _, key := range r.ordered(f.values) {
			f.values[key] = coarse(f.values[key])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.heap)) {
		if id < 0 && s.heap[id].content.kind != literal {
			inObject(id)
		}
	}
}

func (r *run) ordered(values map[ssa.Value]value) []ssa.Value {
	keys := slices.Collect(maps.Keys(values))
	slices.SortFunc(keys, func(a, b ssa.Value) int {
		return cmp.Or(cmp.Compare(a.Pos(), b.Pos()), cmp.Compare(a.Name(), b.Name()))
	})
	return keys
}

// A summary spells a state so that two which differ only in their ids, or in
// what nothing refers to, are spelled alike.
type summary struct {
	run     *run
	state   *state
	text    []byte
	renamed map[int]int
	alive   bool
}

// summarize also drops the objects and facts that nothing refers to.
func (r *run) summarize(s *state) (text string, alive bool) {
	m := &summary{run: r, state: s, renamed: map[int]int{}}
	m.flags(s.exposed, s.listening, s.guardMet)
	if s.birth != nil {
		m.number(s.birth.context)
	}
	for _, f := range s.frames {
		m.number(len(f.values), len(f.defers), f.older)
		m.flags(f.unwinding, f.panicking, f.receiving)
		for _, key := range r.ordered(f.values) {
			m.number(r.number(key))
			m.value(f.values[key])
		}
		for _, c := range f.defers {
			m.value(c.values())
		}
	}
	for _, c := range s.callbacks {
		m.value(c.values())
	}
	for id := -1; id >= -len(r.variables); id-- {
		o, ok := s.heap[id]
		if ok && (o.content.kind != unknown || o.content.id != 0 || !r.foreign[id]) {
			m.id(id)
		}
	}
	maps.DeleteFunc(s.heap, func(id int, _ object) bool { return m.renamed[id] == 0 })
	maps.DeleteFunc(s.facts, func(id int, _ []fact) bool { return m.renamed[id] == 0 })
	r.steps += len(m.text) / 128
	return string(m.text), m.alive
}

func (m *summary) number(numbers ...int) {
	for _, n := range numbers {
		m.text = binary.AppendVarint(m.text, int64(n))
	}
}

func (m *summary) flags(flags ...bool) {
	bits := 0
	for i, flag := range flags {
		if flag {
			bits |= 1 << i
		}
	}
	m.number(bits)
}

func (m *summary) string(text string) {
	m.number(len(text))
	m.text = append(m.text, text...)
}

func (m *summary) value(v value) {
	m.alive = m.alive || v.kind == subject
	m.number(int(v.kind), len(v.parts))
	m.flags(v.negated, v.zeroed, v.guarded, v.constant != nil)
	if v.constant != nil {
		m.string(v.constant.ExactString())
	}
	switch v.kind {
	case function:
		m.number(m.run.number(v.fn))
	case box:
		m.number(m.run.number(v.typ))
	case pointer:
		m.string(string(v.path))
	case cursor, gap:
		m.number(int(v.visited), v.at)
	}
	m.id(v.id)
	for _, part := range v.parts {
		m.value(part)
	}
}

func (m *summary) id(id int) {
	if id == 0 || m.renamed[id] != 0 {
		m.number(m.renamed[id])
		return
	}
	m.renamed[id] = len(m.renamed) + 1
	m.number(m.renamed[id], min(id, 0), len(m.state.facts[id]))
	for _, f := range m.state.facts[id] {
		m.value(value{kind: literal, constant: f.constant, negated: f.equal})
	}
	o, ok := m.state.heap[id]
	m.flags(ok, o.open, o.grownBy != nil)
	if ok {
		m.number(o.size, len(o.shared))
		for _, shared := range o.shared {
			m.string(string(shared))
		}
		m.value(o.content)
		m.value(tuple(o.keys...))
	}
}
