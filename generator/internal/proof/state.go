package proof

import (
	"go/constant"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A state is one path, at one step.
type state struct {
	frames    []frame
	heap      map[int]object
	facts     map[int][]fact // by the id of an unknown
	callbacks []call         // released, and so free to run at any pause

	birth     *birth // nil until the subject is made
	exposed   bool   // the subject is released
	listening bool   // an HTTP server may be running
	guardMet  bool   // a copy of the subject is guarded
}

// A frame is one running function.
type frame struct {
	block   *ssa.BasicBlock
	next    int // the index of the next instruction
	values  map[ssa.Value]value
	defers  []call
	context int // the same for equal stacks of calls

	// unwinding marks a function that a panic has stopped, and panicking one that
	// has not recovered from it.
	unwinding, panicking bool
	// receiving marks a function whose last step waits for a channel's value.
	receiving bool
	// callback marks a function that code out of sight runs, and older counts
	// the callbacks that there were when it started.
	callback bool
	older    int
	// result is where the caller wants the result, or nil.
	result ssa.Value
}

// A call is a function value or a method, together with its arguments.
type call struct {
	site   ssa.CallInstruction // nil for a callback
	callee value               // or the receiver of a method in an interface
	args   []value
}

func (c call) values() value { return tuple(append([]value{c.callee}, c.args...)...) }

// An object is a variable, or the elements of a slice or a map.
type object struct {
	content value
	// shared are the parts that are released. What they hold is good until the
	// next pause.
	shared []path
	// foreign is the type of an object that an unknown pointer points to.
	foreign types.Type

	size    int             // of a list that is not open
	open    bool            // the list has unknown elements too, and no known order
	keys    []value         // of a map, one for each element
	grownBy ssa.Instruction // the append that made it
}

func (o object) isShared(at path) bool { return slices.ContainsFunc(o.shared, at.within) }

// A fact says that an unknown equals a constant, or does not.
type fact struct {
	constant constant.Value
	equal    bool
}

func (s *state) top() *frame { return &s.frames[len(s.frames)-1] }

func (s *state) fork() *state {
	other := *s
	other.frames = slices.Clone(s.frames)
	other.top().values = maps.Clone(s.top().values)
	other.heap = maps.Clone(s.heap)
	other.facts = maps.Clone(s.facts)
	other.callbacks = slices.Clone(s.callbacks)
	return &other
}

// popTo leaves the frames from an index on. Forks share the values of all but
// their top frames.
func (s *state) popTo(index int) {
	s.frames = s.frames[:index]
	s.top().values = maps.Clone(s.top().values)
}

func (s *state) learn(id int, f fact) {
	if id != 0 {
		s.facts[id] = append(slices.Clip(s.facts[id]), f)
	}
}

// equals says whether an unknown equals a constant, if the path has decided that.
func (s *state) equals(id int, c constant.Value) (equal, known bool) {
	for _, f := range s.facts[id] {
		if sameConstant(f.constant, c) {
			return f.equal, true
		}
		if f.equal {
			return false, true
		}
	}
	return false, false
}

// reaches reports whether v leads to the subject.
func (s *state) reaches(v value) bool {
	if s.birth == nil {
		return false
	}
	_, found := s.find(v, map[place]bool{})
	return found
}

type place struct {
	id int
	at path
}

func (s *state) find(v value, seen map[place]bool) (value, bool) {
	switch v.kind {
	case subject:
		return v, true
	case pointer, gap, wrapper, cursor:
		if seen[place{v.id, v.path}] {
			return value{}, false
		}
		seen[place{v.id, v.path}] = true
		o := s.heap[v.id]
		return s.find(tuple(o.content.get(v.path), tuple(o.keys...)), seen)
	}
	for _, part := range v.parts {
		if held, found := s.find(part, seen); found {
			return held, true
		}
	}
	return value{}, false
}
