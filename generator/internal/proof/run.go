package proof

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// An effort says how closely a run looks. Any is sound.
type effort struct {
	// entersAll enters even the calls that seem to have nothing to do with the subject.
	entersAll bool
	// exact is the number of states that one place keeps apart before it forgets detail.
	exact int
}

var (
	quick    = effort{entersAll: false, exact: 8}
	thorough = effort{entersAll: true, exact: 96}
)

// A step on a large state counts as several.
const (
	// maxSteps bounds a run.
	maxSteps = 200_000
	// fewSteps bounds a run once the runs for its subject have taken maxTotal
	// together, and any in a program that has no guard.
	fewSteps = 4_000
	maxTotal = 3 * maxSteps
)

// A run explores the paths from the start of one function.
type run struct {
	*Prover
	subject Subject
	entry   *ssa.Function
	effort  effort
	given   *ssa.Parameter // the subject, where no instruction makes it
	// stopsAtFailure is set if only a run that passes is of use.
	stopsAtFailure bool
	// startsAtSubject skips the code of the entry before the subject is made.
	startsAtSubject bool

	// needed are the functions that cannot be skipped, since they lead to where
	// the subject is made or to a private variable.
	needed  map[*ssa.Function]bool
	private map[*ssa.Global]bool

	work      []*state
	steps     int
	limit     int // of steps
	ids       int
	variables map[any]int
	foreign   map[int]bool // the variables that start out released
	numbers   map[any]int
	seen      map[position]map[string]bool

	births           []*birth
	deferred         bool // a path went into a package that another survey judges
	returnsUnguarded bool
	tooLong          bool
}

// A birth is one stack of calls under which the subject is made.
type birth struct {
	context  int
	at       ssa.Instruction // the innermost of them in the user's code
	guards   []ssa.Instruction
	before   []ssa.Instruction
	failures []*Failure
}

func (p *Prover) newRun(subject Subject, entry *ssa.Function, effort effort) *run {
	r := &run{
		Prover: p, subject: subject, entry: entry, effort: effort, limit: maxSteps,
		private:   map[*ssa.Global]bool{},
		variables: map[any]int{},
		foreign:   map[int]bool{},
		numbers:   map[any]int{},
		seen:      map[position]map[string]bool{},
	}
	var needed []*ssa.Function
	if subject.At != nil {
		needed = append(needed, subject.At.Parent())
	}
	if isMain(entry) { // the run sees all that happens to a variable
		for global, users := range p.users {
			if !p.known[global.Pkg.Func("init")] {
				continue
			}
			if p.Mentions(global.Type()) || global.Type().String() == "*sync.Once" {
				r.private[global] = true
				needed = append(needed, users...)
			} else if global.Name() == "init$guard" {
				r.private[global] = true
			}
		}
	}
	r.needed = closure(needed, p.referrers)
	return r
}

func (r *run) passed() bool {
	return !slices.ContainsFunc(r.births, func(b *birth) bool { return len(b.failures) > 0 })
}

func (r *run) failed(cause Cause) bool {
	return slices.ContainsFunc(r.births, func(b *birth) bool { return b.failed(cause) })
}

func (b *birth) failed(cause Cause) bool {
	return slices.ContainsFunc(b.failures, func(f *Failure) bool { return f.Cause == cause })
}

func (r *run) explore() {
	// The first frame stands for the callers of the entry.
	s := &state{frames: []frame{{}}, heap: map[int]object{}, facts: map[int][]fact{}, listening: !isMain(r.entry)}
	r.push(s, call{callee: value{kind: function, fn: r.entry}}, nil)
	if isMain(r.entry) {
		r.push(s, call{callee: value{kind: function, fn: r.entry.Pkg.Func("init")}}, nil)
	}
	if r.given != nil {
		s.birth = r.birthAt(0, nil)
		s.top().values[r.given] = r.newSubject(s, r.given.Type())
	}
	if r.startsAtSubject {
		r.skipToSubject(s)
	}
	r.work = append(r.work, s)
	for len(r.work) > 0 {
		s, r.work = r.work[len(r.work)-1], r.work[:len(r.work)-1]
		r.steps += 1 + (len(s.heap)+len(s.facts))/16
		r.tooLong = r.tooLong || r.steps > r.limit
		if r.tooLong {
			break
		}
		switch f := s.top(); {
		case f.unwinding:
			r.unwindStep(s)
		case f.receiving:
			r.receive(s)
		case f.block != nil:
			f.next++
			r.step(s, f.block.Instrs[f.next-1])
		}
	}
	if r.tooLong {
		r.giveUp()
	}
}

// skipToSubject moves a path to where the subject is made, knowing nothing of
// what came before.
func (r *run) skipToSubject(s *state) {
	block := r.subject.At.Block()
	index := slices.Index(block.Instrs, r.subject.At)
	s.top().block, s.top().next = block, index
	earlier := slices.Clone(block.Instrs[:index])
	for above := block.Idom(); above != nil; above = above.Idom() {
		earlier = append(earlier, above.Instrs...)
	}
	for _, instr := range earlier {
		if v, ok := instr.(ssa.Value); ok {
			s.top().values[v] = r.fresh()
		}
	}
}

func (r *run) giveUp() {
	if len(r.births) == 0 {
		var at ssa.Instruction
		if r.subject.At != nil && r.own[r.subject.At.Parent()] {
			at = r.subject.At
		}
		r.birthAt(0, at)
	}
	for _, b := range r.births {
		b.failures = append(b.failures, &Failure{Cause: TooLong, At: b.at})
	}
}

// resume goes on with a path after an instruction has given its result.
func (r *run) resume(s *state, instr ssa.Value, v value) {
	if instr != nil {
		r.set(s, instr, v)
	}
	r.work = append(r.work, s)
}

func (r *run) set(s *state, instr ssa.Value, v value) {
	v = v.typed(instr.Type())
	if v.kind == unknown && v.id == 0 {
		v = r.fresh()
	}
	s.top().values[instr] = v
}

// number gives a small identity to anything that can be compared.
func (r *run) number(key any) int {
	if r.numbers[key] == 0 {
		r.numbers[key] = len(r.numbers) + 1
	}
	return r.numbers[key]
}

// here returns the innermost step of a path that is in the user's code.
func (r *run) here(s *state) ssa.Instruction {
	for _, f := range slices.Backward(s.frames) {
		if f.block != nil && f.next > 0 && r.own[f.block.Parent()] {
			return f.block.Instrs[f.next-1]
		}
	}
	return nil
}

// bear forks off the path on which this step makes the subject.
func (r *run) bear(s *state) *state {
	born := s.fork()
	born.birth = r.birthAt(s.top().context, r.here(s))
	return born
}

func (r *run) birthAt(context int, at ssa.Instruction) *birth {
	for _, b := range r.births {
		if b.context == context {
			return b
		}
	}
	b := &birth{context: context, at: at}
	r.births = append(r.births, b)
	return b
}

// newSubject returns the subject as a t, which may be something that holds it.
func (r *run) newSubject(s *state, t types.Type) value {
	if results, ok := t.(*types.Tuple); ok {
		return tuple(r.newSubject(s, results.At(0).Type()))
	}
	if r.subject.Server && !r.Guardable(t) {
		return r.wrap(s, value{kind: subject})
	}
	return value{kind: subject}
}

func (r *run) wrap(s *state, parts ...value) value {
	return value{kind: wrapper, id: r.allocate(s, object{content: tuple(parts...)}).id}
}

// fail ends a path.
func (r *run) fail(s *state, cause Cause) *Failure {
	failure := &Failure{Cause: cause, At: r.here(s)}
	if s.birth == nil { // it could have been made later
		r.tooLong = true
		return failure
	}
	s.birth.failures = append(s.birth.failures, failure)
	if r.stopsAtFailure {
		r.work = nil
	}
	return failure
}

// pause is a step at which code out of sight runs, and with it any callback.
func (r *run) pause(s *state, cause Cause) {
	if s.exposed {
		r.fail(s, cause)
		return
	}
	s.forgetShared(true)
	if len(s.callbacks) > 0 && !r.isNew(s) {
		return
	}
	if s.exposed { // forgetting detail released it
		r.fail(s, Lost)
		return
	}
	older := 0
	for i, f := range slices.Backward(s.frames) {
		if f.callback {
			// The callback may wait here while the code that it interrupted goes on.
			older = min(f.older, len(s.callbacks))
			waiting := s.fork()
			waiting.popTo(i)
			r.pause(waiting, Lost)
			break
		}
	}
	for _, c := range s.callbacks[older:] {
		other := s.fork()
		r.push(other, c, nil)
		other.top().callback, other.top().older = true, len(s.callbacks)
		r.work = append(r.work, other)
	}
	r.work = append(r.work, s)
}

// leave returns from the running function.
func (r *run) leave(s *state, results []value) {
	f := *s.top()
	if len(s.frames) == 2 && !f.callback {
		r.finish(s, results)
		return
	}
	if f.callback {
		r.release(s, tuple(results...))
		if s.exposed {
			r.fail(s, r.leaving(s, f.block.Parent()))
			return
		}
	}
	s.popTo(len(s.frames) - 1)
	switch {
	case f.callback:
		r.pause(s, Lost)
		return
	case f.result != nil && len(results) == 1:
		r.set(s, f.result, results[0])
	case f.result != nil:
		r.set(s, f.result, tuple(results...))
	}
	if r.isNew(s) {
		r.work = append(r.work, s)
	}
}

// leaving says how a path fails when a callback gives the subject away.
func (r *run) leaving(s *state, callback *ssa.Function) Cause {
	if s.frames[len(s.frames)-2].block == nil {
		return Leaves
	}
	if params := callback.Signature.Params(); s.listening && params.Len() == 1 && params.At(0).Type().String() == "*net/http.Request" {
		return Served
	}
	return Lost
}

// finish returns from the entry, to callers that are out of sight.
func (r *run) finish(s *state, results []value) {
	if isMain(r.entry) {
		return
	}
	failed := false
	if n := len(results); n > 0 && r.entry.Signature.Results().At(n-1).Type().String() == "error" {
		isNil, known := r.isNil(s, results[n-1])
		failed = known && !isNil
	}
	if failed && s.birth != nil && (r.given != nil || len(r.above(r.entry)) == 0) {
		return // such callers are trusted to stop on an error
	}
	r.returnsUnguarded = true
	r.release(s, tuple(results...))
	if s.exposed {
		r.fail(s, Leaves)
		return
	}
	s.popTo(1)
	r.pause(s, Leaves)
}
