package proof

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// callAt evaluates the operands of a call. A method of a known type becomes a function.
func (r *run) callAt(s *state, site ssa.CallInstruction) call {
	common := site.Common()
	c := call{site: site, callee: r.value(s, common.Value), args: r.values(s, common.Args)}
	if !common.IsInvoke() {
		return c
	}
	receiver := c.callee
	if receiver.kind == box {
		prog := r.entry.Prog
		selection := prog.MethodSets.MethodSet(receiver.typ).Lookup(common.Method.Pkg(), common.Method.Name())
		if selection != nil && prog.MethodValue(selection) != nil {
			return call{site, value{kind: function, fn: prog.MethodValue(selection)}, slices.Concat(receiver.parts, c.args)}
		}
	}
	c.callee, c.args = value{}, slices.Insert(c.args, 0, receiver)
	return c
}

// call runs a call. Its result goes to result, unless that is nil.
func (r *run) call(s *state, c call, result ssa.Value) {
	common := c.site.Common()
	builtin, isBuiltin := common.Value.(*ssa.Builtin)
	fn := c.callee.fn
	switch {
	case isBuiltin:
		r.builtin(s, builtin.Name(), c, result)
	case c.callee.kind == zero || common.IsInvoke() && c.callee.kind == unknown && c.args[0].kind == zero:
		r.unwind(s)
	case c.site == r.subject.At && (!r.subject.Server || !s.reaches(c.values())):
		r.release(s, tuple(c.args...))
		r.resume(s, result, r.other(s, c))
	case c.callee.kind == function && r.Followed(fn):
		r.enter(s, c, result)
	case c.callee.kind == function && isInitializer(fn):
		r.resume(s, nil, value{})
	case c.callee.kind == function:
		r.callOutside(s, c, valueflow.Object(fn), result)
	case c.callee.kind == wrapper && !s.reaches(c.callee) && len(c.args) == 1: // an option of the framework
		r.apply(s, Configures, c, result)
	case common.IsInvoke() && !r.follows(common.Method.Pkg()):
		r.callOutside(s, c, common.Method, result)
	default:
		r.callUnknown(s, c, result)
	}
}

// other returns what the subject's call makes when that is not the one to follow.
func (r *run) other(s *state, c call) value {
	if c.site.Common().Signature().Results().Len() == 1 {
		return r.notNil(s)
	}
	return value{}
}

// enter runs a function that is in sight, or skips it if that loses little.
func (r *run) enter(s *state, c call, result ssa.Value) {
	fn := c.callee.fn
	depth := 0
	for _, f := range s.frames {
		if f.block != nil && f.block.Parent() == fn {
			depth++
		}
	}
	matters := r.effort.entersAll || r.needed[fn] || s.exposed || s.reaches(c.values()) || r.Mentions(fn.Signature) ||
		isModel(fn) || r.mayGoOnAfterPanic(s, fn)
	switch {
	case matters && depth < 2:
		r.push(s, c, result)
		r.work = append(r.work, s)
	case r.needed[fn] && s.birth != nil && isMain(r.entry):
		r.fail(s, Lost)
	default:
		c.args = slices.Concat(c.callee.parts, c.args)
		r.apply(s, Anything, c, result)
	}
}

func (r *run) push(s *state, c call, result ssa.Value) {
	fn, caller := c.callee.fn, s.top()
	type stack struct {
		caller position
		fn     *ssa.Function
	}
	context := r.number(stack{position{context: caller.context, block: caller.block, next: caller.next}, fn})
	s.frames = append(s.frames, frame{block: fn.Blocks[0], values: map[ssa.Value]value{}, context: context, result: result})
	for i, param := range fn.Params {
		r.set(s, param, tuple(c.args...).part(i))
	}
	for i, free := range fn.FreeVars {
		r.set(s, free, tuple(c.callee.parts...).part(i))
	}
}

// callUnknown calls a function value or a method that the path does not know.
// Where the subject is at stake, it tries each function that it may be.
func (r *run) callUnknown(s *state, c call, result ssa.Value) {
	if results := c.site.Common().Signature().Results(); len(c.args) == 0 && results.Len() > 0 && r.IsTools(results.At(0).Type()) {
		r.apply(s, Keeps, c, result)
		return
	}
	if !s.reaches(tuple(c.args...)) || !r.own[c.site.Parent()] {
		c.args = append(slices.Clip(c.args), c.callee)
		r.apply(s, Anything, c, result)
		return
	}
	callees, complete := r.Callees(c.site)
	switch {
	case !complete && r.Open != nil:
		r.deferred = true
	case !complete:
		r.apply(s, Anything, c, result)
	case len(callees) == 0:
		r.apply(s, Configures, c, result)
	}
	if !complete {
		return
	}
	for _, fn := range callees {
		known := c
		known.callee = value{kind: function, fn: fn}
		r.call(s.fork(), known, result)
		for _, kept := range s.callbacks { // its free variables may be private
			if kept.callee.fn == fn {
				known.callee = kept.callee
				r.call(s.fork(), known, result)
			}
		}
	}
}

func (r *run) callOutside(s *state, c call, fn *types.Func, result ssa.Value) {
	if fn == nil {
		r.apply(s, Anything, c, result)
		return
	}
	if r.callModel(s, c, fn, result) || r.callStandard(s, c, fn, result) {
		return
	}
	effect, standard := standardEffect(fn)
	if !standard {
		effect = r.Effect(fn, r.subject)
	}
	r.apply(s, effect, c, result)
}

// apply runs a call by its effect alone.
func (r *run) apply(s *state, effect Effect, c call, result ssa.Value) {
	args := tuple(c.args...)
	if result != nil {
		r.set(s, result, value{})
	}
	switch effect {
	case Exits:
		return
	case Copies:
		if s.reaches(args) {
			s.guardMet = true
			s.birth.guards = append(s.birth.guards, r.here(s))
		}
	case Guards:
		if r.applyGuard(s, c) {
			return
		}
	case Makes:
		r.release(s, args)
		s.forgetShared(false)
		failed := s.fork()
		r.resume(failed, result, tuple(value{kind: zero}, r.notNil(failed)))
		r.resume(s, result, tuple(r.notNil(s), value{kind: zero}))
		return
	case Wraps:
		if result != nil {
			r.set(s, result, r.wrapped(s, c, result.Type()))
		}
	case Configures:
		if args.part(0).kind != subject {
			r.apply(s, r.configuring(s, args.part(0)), c, result)
			return
		}
		// What it is given runs only once it serves.
		s.birth.before = append(s.birth.before, c.site)
	case Serves:
		if held, found := s.find(args, map[place]bool{}); found {
			failure := r.fail(s, Served)
			if s.guardMet {
				failure.Copy = held.copied
			}
			return
		}
		r.release(s, args)
		r.pause(s, Lost)
		return
	case Keeps, Routes, Listens, Anything:
		r.handOver(s, effect, args)
		return
	}
	r.work = append(r.work, s)
}

// configuring returns the effect of configuring something other than the subject.
func (r *run) configuring(s *state, target value) Effect {
	if target.kind == wrapper && s.reaches(target) {
		return Reads
	}
	return Keeps
}

func (r *run) wrapped(s *state, c call, t types.Type) value {
	if results, ok := t.(*types.Tuple); ok && results.Len() > 0 {
		return tuple(r.wrapped(s, c, results.At(0).Type()))
	}
	if _, basic := t.Underlying().(*types.Basic); basic || t.String() == "error" {
		return value{}
	}
	return r.wrap(s, c.args...)
}

// applyGuard reports whether the path ends, with the subject guarded.
func (r *run) applyGuard(s *state, c call) (done bool) {
	params := c.site.Common().Signature().Params()
	for i, arg := range c.args {
		// A receiver, which comes first, is not among the parameters.
		if index := i - len(c.args) + params.Len(); index >= 0 && !r.Mentions(params.At(index).Type()) {
			continue
		}
		if s.reaches(arg) {
			s.birth.guards = append(s.birth.guards, r.here(s))
		}
		done = r.guard(s, arg) || done
	}
	return done
}

func (r *run) handOver(s *state, effect Effect, args value) {
	r.release(s, args)
	takesCode := slices.ContainsFunc(args.parts, func(v value) bool { return v.kind == function })
	switch {
	case effect == Listens || effect == Routes && s.listening:
		s.listening = true
		r.pause(s, Served)
	case effect == Anything || effect == Keeps && takesCode && !s.exposed:
		r.pause(s, Lost)
	default:
		s.forgetShared(false)
		r.work = append(r.work, s)
	}
}

// start runs a go statement.
func (r *run) start(s *state, c call) {
	if fn := c.callee.fn; c.callee.kind == function && !r.Followed(fn) && valueflow.Object(fn) != nil {
		effect, standard := standardEffect(valueflow.Object(fn))
		if !standard {
			effect = r.Effect(valueflow.Object(fn), r.subject)
		}
		if effect == Serves || effect == Listens {
			r.apply(s, effect, c, nil)
			return
		}
	}
	// Whatever it runs may listen.
	s.listening = s.listening || c.callee.kind != function || r.mayListen(c.callee.fn)
	r.releaseCall(s, c)
	r.pause(s, Lost)
}

// postpone runs a defer statement. One in a loop may run at any time after.
func (r *run) postpone(s *state, c call) {
	f := s.top()
	if slices.ContainsFunc(f.defers, func(old call) bool { return old.site == c.site }) {
		r.releaseCall(s, c)
	} else {
		f.defers = append(slices.Clip(f.defers), c)
	}
	r.work = append(r.work, s)
}

func (r *run) runDefers(s *state) {
	f := s.top()
	if len(f.defers) == 0 {
		r.work = append(r.work, s)
		return
	}
	last := f.defers[len(f.defers)-1]
	f.defers = f.defers[:len(f.defers)-1]
	f.next-- // come back for the others
	if len(s.frames) == 2 && !f.callback && unlocks(last) {
		r.work = append(r.work, s) // the end of the run is a pause too
		return
	}
	r.call(s, last, nil)
}

func (r *run) builtin(s *state, name string, c call, result ssa.Value) {
	switch name {
	case "append":
		r.resume(s, result, r.concat(s, c.site, c.args))
	case "len":
		if isChannel(c.site.Common().Args[0].Type()) {
			r.resume(s, result, value{})
		} else {
			r.resume(s, result, r.lengthOf(s, c.args[0]))
		}
	case "delete":
		r.update(s, c.args[0], c.args[1])
	case "ssa:wrapnilchk":
		r.resume(s, result, c.args[0])
	case "recover":
		r.resume(s, result, r.recovered(s))
	case "cap", "min", "max", "print", "println":
		r.apply(s, Reads, c, result)
	case "close":
		r.pause(s, Lost)
	default:
		r.apply(s, Keeps, c, result)
	}
}
