// Package proof shows that a server, or an agent's tools, meet the guard on
// every path before a model can reach them.
//
// It runs the program's SSA form on abstract values. A run follows one
// subject: wherever the [Subject] is made, the path forks into "this is the
// one" and "it is a later one". A branch that cannot be decided forks too. A
// path succeeds when the subject is guarded or nothing refers to it any more.
//
// # Why it is sound
//
// Every step keeps one invariant: a value that the run does not know is not
// the subject and does not lead to it, unless the path is marked as exposed.
// Whatever a run forgets, be it an argument of code that is not followed or a
// detail that is dropped to make a loop end, is first released. Released memory
// may change at any pause, a released function may run at any pause, and
// releasing the subject marks the path. A pause is a step at which other code
// can run: a call that is not followed, a go statement, a wait, or the end of
// the run. An exposed path fails at its next pause. So the subject either is
// seen wherever it goes, or fails the proof; and only a guard whose argument is
// known to be the subject counts. Lost precision, and running out of steps, can
// thus fail a proof but never pass one.
//
// A run starts at the function that makes the subject and assumes nothing about
// its arguments or the rest of memory, so it covers every call of that
// function. That is why a guard at construction is provable in a program of any
// size. If the run fails, each function that refers to this one must pass
// instead, and so on up to each main, whose run starts with its packages'
// initializers.
//
// The argument assumes that the program has no data race, that it does not get
// at the subject through reflection, unsafe, a second slice of one array or a
// pointer into a slice that it has sorted since, that [Config.Effect] and the
// models are right about the code that is not followed, and that such code does
// not panic for the program to recover.
package proof

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// An Effect is what a function that is not followed does with its arguments.
type Effect int

// The effects.
const (
	// Anything may keep its arguments, and run whatever was released.
	Anything Effect = iota
	// Reads neither keeps nor changes its arguments.
	Reads
	// Keeps may keep or change its arguments, and runs no code of the program.
	Keeps
	// Routes is Keeps until the program listens, and then Listens.
	Routes
	// Listens serves whatever was released.
	Listens
	// Configures changes its first argument, in which it keeps the others.
	Configures
	// Wraps returns something that holds its arguments.
	Wraps
	// Serves lets a model reach its arguments.
	Serves
	// Guards guards its arguments in place.
	Guards
	// Copies returns guarded copies of its arguments.
	Copies
	// Makes is Keeps, and returns either something that is not nil or an error.
	Makes
	// Exits ends the program.
	Exits
)

// Config describes a program.
type Config struct {
	// Funcs are the user's functions.
	Funcs []*ssa.Function
	// Followed reports whether the body of a function is run. Beside the user's
	// functions, that may be those of a library.
	Followed func(*ssa.Function) bool
	// Effect describes any other function, in a proof about the subject.
	Effect func(*types.Func, Subject) Effect
	// Callees returns what a call of an unknown function value may run, and
	// whether that is all that could serve an argument.
	Callees func(ssa.CallInstruction) ([]*ssa.Function, bool)
	// Guardable reports the types that a guard takes in place.
	Guardable func(types.Type) bool
	// IsTools reports the type of the generated Tools. A function value that takes
	// nothing and returns them, as one from sync.OnceValues does, is trusted not to serve.
	IsTools func(types.Type) bool
	// Guardless says that nothing in the program guards, so that a run can only
	// find out how the subject fails.
	Guardless bool
	// Open reports functions that have callers which another survey judges.
	// It is nil for a whole program.
	Open func(*ssa.Function) bool
}

// A Subject is what must be guarded.
type Subject struct {
	// At is the call or conversion whose result it is, or the store of it.
	At ssa.Instruction
	// Server is true if guarding one reference to it guards them all. Tools are
	// guarded only in the configuration that the guard is given.
	Server bool
	// Early is true if the guard covers it only when it is stored first.
	Early bool
}

// A Cause is how a path fails.
type Cause int

// The causes, from the most to the least certain.
const (
	// Served means that a model can reach the subject.
	Served Cause = iota
	// Leaves means that callers which are not in sight get the subject.
	Leaves
	// Dropped means that no path guards the subject, though none serves it.
	Dropped
	// Lost means that the subject goes where it cannot be followed.
	Lost
	// TooLong means that the run had too many paths.
	TooLong
)

// A Failure is a path on which the subject is not shown to be guarded.
type Failure struct {
	Cause Cause
	// At is the last step of the path in the user's code.
	At ssa.Instruction
	// Copy is the store that copied a configuration before it was guarded, or nil.
	Copy ssa.Instruction
}

// A Verdict is about the subjects that one place in the user's code makes.
type Verdict struct {
	// At is Subject.At, or the user's call that leads to it in a library. It is
	// nil if a library makes the subject with no such call.
	At ssa.Instruction
	// Failure is nil if every path is guarded.
	Failure *Failure
	// Guards are the calls that guard it on some path.
	Guards []ssa.Instruction
	// Before are the calls that configure it before it is guarded.
	Before []ssa.Instruction
	// HandedOut are the Open functions that return it unguarded.
	HandedOut []*ssa.Function
	// ServedBy are the Open functions that serve it unguarded.
	ServedBy []*ssa.Function
}

// A Prover proves things about one program.
type Prover struct {
	Config
	*index
	live      map[*ssa.Function]liveness
	mentioned map[types.Type]bool
}

// New returns a Prover for a program.
func New(config Config) *Prover {
	followed := config.Followed
	config.Followed = func(fn *ssa.Function) bool { return isModel(fn) || followed(fn) }
	return &Prover{Config: config, index: newIndex(config), live: map[*ssa.Function]liveness{}, mentioned: map[types.Type]bool{}}
}

// Prove judges a subject. One in the user's code has exactly one verdict.
func (p *Prover) Prove(subject Subject) []*Verdict {
	c := &climb{Prover: p, subject: subject, tried: map[*ssa.Function]bool{}}
	if p.own[subject.At.Parent()] {
		c.verdict(subject.At)
	}
	if !c.guardedAtOnce() {
		c.from(subject.At.Parent())
	}
	for _, v := range c.verdicts {
		if v.Failure == nil && len(v.Guards)+len(v.HandedOut) == 0 && !c.deferred {
			v.fail(&Failure{Cause: Dropped, At: v.At})
		}
	}
	return c.verdicts
}

// EffectOn says what fn does to a server that one of its parameters is or
// holds: it Guards it on every path that does not return an error, Serves it on
// some path, or else Reads it, as far as can be told.
func (p *Prover) EffectOn(fn *ssa.Function, param *ssa.Parameter) Effect {
	r := p.newRun(Subject{Server: true}, fn, thorough)
	r.given = param
	r.explore()
	effect := Guards
	for _, b := range r.births {
		if b.failed(Served) {
			return Serves
		}
		if len(b.guards) == 0 || r.returnsUnguarded {
			effect = Reads
		}
	}
	return effect
}

// A climb looks for functions whose runs together cover all that make a subject.
type climb struct {
	*Prover
	subject  Subject
	tried    map[*ssa.Function]bool
	verdicts []*Verdict
	steps    int
	deferred bool // some path is left to a survey that sees more
}

// guardedAtOnce tries a run that starts where the subject is made, so that no
// amount of code before that can make it too long. It would not know of deferred calls.
func (c *climb) guardedAtOnce() bool {
	fn := c.subject.At.Parent()
	if !c.own[fn] || !c.subject.Server || c.Guardless || isMain(fn) || c.Open != nil || fn.Recover != nil {
		return false
	}
	r := c.newRun(c.subject, fn, quick)
	r.startsAtSubject, r.limit = true, fewSteps
	r.explore()
	if !r.passed() || len(r.births) != 1 || len(r.births[0].guards) == 0 {
		return false
	}
	c.accept(r)
	return true
}

func (c *climb) from(fn *ssa.Function) {
	if c.tried[fn] {
		return
	}
	c.tried[fn] = true
	above := c.above(fn)
	if !c.own[fn] {
		for _, next := range above {
			c.from(next)
		}
		return
	}

	r := c.newRun(c.subject, fn, quick)
	c.explore(r)
	if !r.passed() && !c.Guardless && (len(above) == 0 || !r.failed(Leaves)) {
		second := c.newRun(c.subject, fn, thorough)
		second.stopsAtFailure = len(above) > 0 && c.Open == nil
		c.explore(second)
		if !second.failed(TooLong) {
			r = second
		}
	}
	if c.Open != nil && c.Open(fn) {
		c.publish(r)
	}
	if r.passed() || len(above) == 0 {
		c.accept(r)
		return
	}
	for _, next := range above {
		c.from(next)
	}
}

func (c *climb) explore(r *run) {
	if c.Guardless || c.steps > maxTotal {
		r.limit = fewSteps
	}
	r.explore()
	c.steps += r.steps
}

// accept takes the outcome of a run as final.
func (c *climb) accept(r *run) {
	open := c.Open != nil && c.Open(r.entry)
	c.deferred = c.deferred || r.deferred
	for _, b := range r.births {
		v := c.verdict(b.at)
		v.Guards = append(v.Guards, b.guards...)
		v.Before = append(v.Before, b.before...)
		for _, failure := range b.failures {
			if open && failure.Cause != Served {
				c.deferred = true
			} else {
				v.fail(failure)
			}
		}
		// All that a program does is in sight, so there a spare one does no harm.
		if len(b.guards)+len(b.failures) == 0 && !r.deferred && !c.runs[r.entry] {
			v.fail(&Failure{Cause: Dropped, At: b.at})
		}
	}
}

// publish records what the callers of an Open function need to know.
func (c *climb) publish(r *run) {
	for _, b := range r.births {
		v := c.verdict(b.at)
		switch {
		case b.failed(Served):
			v.ServedBy = append(v.ServedBy, r.entry)
		case b.failed(Leaves):
			v.HandedOut = append(v.HandedOut, r.entry)
		}
	}
}

func (c *climb) verdict(at ssa.Instruction) *Verdict {
	for _, v := range c.verdicts {
		if v.At == at {
			return v
		}
	}
	v := &Verdict{At: at}
	c.verdicts = append(c.verdicts, v)
	return v
}

func (v *Verdict) fail(failure *Failure) {
	if v.Failure == nil || failure.Cause < v.Failure.Cause {
		v.Failure = failure
	}
}
