package proof

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

func (r *run) fresh() value {
	r.ids++
	return value{id: r.ids}
}

func (r *run) notNil(s *state) value {
	v := r.fresh()
	s.learn(v.id, fact{equal: false})
	return v
}

func (r *run) allocate(s *state, o object) value {
	id := r.fresh().id
	s.heap[id] = o
	return value{kind: pointer, id: id}
}

// variable returns the address of a package variable, or of anything else that
// has one name in the whole program. Such objects have negative ids.
func (r *run) variable(s *state, name any, private bool) value {
	if r.variables[name] == 0 {
		r.variables[name] = -1 - len(r.variables)
	}
	id := r.variables[name]
	r.foreign[id] = !private
	if _, ok := s.heap[id]; !ok {
		s.heap[id] = object{shared: []path{""}}
		if private {
			s.heap[id] = object{content: value{kind: zero}}
		}
	}
	return value{kind: pointer, id: id}
}

// address gives an unknown pointer of type t an object to point to.
func (r *run) address(s *state, v value, t types.Type) value {
	if v.kind != unknown {
		return v
	}
	if v.id == 0 {
		v = r.fresh()
	}
	if _, ok := s.heap[v.id]; !ok {
		s.heap[v.id] = object{shared: []path{""}, foreign: t}
	}
	return value{kind: pointer, id: v.id}
}

func (r *run) load(s *state, from value, t types.Type) value {
	switch from.kind {
	case pointer:
		o := s.heap[from.id]
		v := o.content.get(from.path)
		if v.kind == unknown && v.id == 0 { // the next load gives the same
			v = r.fresh()
			o.content = o.content.with(from.path, v)
			s.heap[from.id] = o
		}
		return v
	case subject, wrapper:
		return r.inside(s, from, t)
	}
	return r.fresh()
}

// inside returns a part, of type t, of something whose layout is not known.
func (r *run) inside(s *state, whole value, t types.Type) value {
	_, basic := t.Underlying().(*types.Basic)
	switch {
	case basic || r.subject.Server && !r.Mentions(t) && !types.IsInterface(t):
		return r.fresh()
	case r.subject.Server && r.Guardable(t) && s.reaches(whole):
		return value{kind: subject}
	}
	return whole
}

func (r *run) store(s *state, to, v value) {
	o := s.heap[to.id]
	if (to.kind == gap || to.kind == wrapper) && len(o.shared) == 0 && s.reaches(v) && s.fillsGap(to) {
		o.content = tuple(append(slices.Clip(o.content.parts), v)...)
		s.heap[to.id] = o
		return
	}
	if to.kind != pointer {
		r.release(s, v)
		return
	}
	if o.guards(to.path) && !r.subject.Early && s.reaches(v) { // the guard covers what is added later
		s.guardMet = true
		v = value{}
	}
	o.content = o.content.with(to.path, v)
	s.heap[to.id] = o
	for _, shared := range o.shared {
		if to.path.within(shared) {
			r.forgetAliases(s, to)
			r.release(s, v)
		} else if shared.within(to.path) {
			r.release(s, o.content.get(shared))
		}
	}
}

// guards reports whether a path lies in a configuration that is guarded.
func (o object) guards(at path) bool {
	v := o.content
	for _, index := range at {
		if v.guarded {
			return true
		}
		v = v.part(int(index))
	}
	return false
}

// forgetAliases forgets what a store to shared memory may change under another name.
func (r *run) forgetAliases(s *state, to value) {
	written := s.heap[to.id].foreign
	for id, o := range s.heap {
		if id == to.id || !o.isShared(to.path) || written == nil && o.foreign == nil {
			continue
		}
		if written == nil || o.foreign == nil || types.Identical(written, o.foreign) {
			if o.content.get(to.path).kind != subject || written != nil && o.foreign != nil {
				o.content = o.content.with(to.path, value{})
				s.heap[id] = o
			}
		}
	}
}

// release hands a value to code or memory that the run does not follow.
func (r *run) release(s *state, v value) {
	switch v.kind {
	case subject:
		s.exposed = true
	case pointer, gap, wrapper:
		o := s.heap[v.id]
		if o.isShared(v.path) {
			return
		}
		o.shared = append(slices.Clip(o.shared), v.path)
		s.heap[v.id] = o
		r.release(s, o.content.get(v.path))
		r.release(s, tuple(o.keys...))
	case function:
		r.releaseCall(s, call{callee: v})
	case box:
		for _, method := range r.methods(r.entry.Prog, v.typ, v.iface) {
			if r.needed[method] {
				r.keep(s, call{callee: value{kind: function, fn: method}, args: v.parts})
			}
		}
		r.release(s, v.parts[0])
	default:
		for _, part := range v.parts {
			r.release(s, part)
		}
	}
}

// releaseCall lets code out of sight make a call whenever it likes. The call is
// kept to be run where that tells more than releasing all that it can reach.
func (r *run) releaseCall(s *state, c call) {
	fn := c.callee.fn
	switch {
	case c.callee.kind == function && r.Followed(fn) && (r.needed[fn] || s.reaches(c.values()) || r.mayGetSubject(c)):
		r.keep(s, c)
	case c.callee.kind == function:
		r.release(s, tuple(slices.Concat(c.callee.parts, c.args)...))
	default:
		r.release(s, c.values())
	}
}

// mayGetSubject reports whether a close look at a call is due, since the subject
// may yet be put in what it captures or is given.
func (r *run) mayGetSubject(c call) bool {
	fn := c.callee.fn
	captures := slices.ContainsFunc(fn.FreeVars, func(v *ssa.FreeVar) bool { return r.Mentions(v.Type()) })
	takesChannel := slices.ContainsFunc(fn.Params, func(v *ssa.Parameter) bool { return isChannel(v.Type()) && r.Mentions(v.Type()) })
	return r.effort.entersAll && (captures || takesChannel && len(c.args) > 0)
}

// keep adds a callback. Of several with one function, only the latest and those
// that lead to the subject keep their values, so that loops end.
func (r *run) keep(s *state, c call) {
	has := func(c call) bool {
		return slices.ContainsFunc(s.callbacks, func(old call) bool { return same(old.values(), c.values()) })
	}
	if has(c) {
		return
	}
	s.callbacks = append(s.callbacks, c)
	for i, old := range s.callbacks[:len(s.callbacks)-1] {
		held := tuple(slices.Concat(old.callee.parts, old.args)...)
		if old.callee.fn != c.callee.fn || len(held.parts) == 0 || s.reaches(held) {
			continue
		}
		bare := call{callee: value{kind: function, fn: c.callee.fn}}
		if has(bare) {
			s.callbacks = slices.Delete(s.callbacks, i, i+1)
		} else {
			s.callbacks[i] = bare
		}
		r.release(s, held)
		return
	}
}

// forgetShared forgets what released memory holds: all of it, or only what is
// not a reference.
func (s *state) forgetShared(all bool) {
	var forget func(v value) value
	forget = func(v value) value {
		if all || !v.refers() && (v.kind != unknown || s.heap[v.id].foreign == nil) {
			return value{}
		}
		if v.kind == record {
			v = v.mapped(forget)
			v.zeroed = false
		}
		return v
	}
	for id, o := range s.heap {
		for _, shared := range o.shared {
			o.content = o.content.with(shared, forget(o.content.get(shared)))
			s.heap[id] = o
		}
	}
}

// guard applies a Guard function to one argument, and reports whether that is
// the end of the subject.
func (r *run) guard(s *state, arg value) (done bool) {
	if r.subject.Server {
		// Only a function of another package guards what its argument holds.
		return arg.kind == subject || r.Open != nil && s.reaches(arg)
	}
	if arg.kind != pointer && arg.kind != wrapper {
		return arg.kind == subject
	}
	var cleared func(v value) value
	cleared = func(v value) value {
		if v.kind == record {
			return v.mapped(cleared)
		}
		if s.reaches(v) {
			s.guardMet = true
			return value{}
		}
		return v
	}
	config := cleared(s.heap[arg.id].content.get(arg.path)).asRecord()
	config.guarded = true
	o := s.heap[arg.id]
	o.content = o.content.with(arg.path, config)
	s.heap[arg.id] = o
	return false
}
