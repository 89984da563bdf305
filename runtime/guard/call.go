package guard

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/apart"
	"github.com/guardgen/guardgen/runtime/internal/asking"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// A call is one call on its way through the stages. Each tool keeps a pool of
// them, so that an allowed call allocates nothing.
type call struct {
	reg    *Registry
	tool   *tool
	frame  frame
	stages pipeline
	// deciding is the step that checks and reserves, bound once.
	deciding step

	current

	// Buffers, which keep their memory from call to call.
	reader    codec.Reader
	writer    codec.Writer
	canonical []byte // the arguments as policy saw them, once a stage has needed them
	block     []byte // memory for results, not yet handed out
	values    decl.Values
	asks      []Ask
	observed  []Decision
	alone     *run         // stands in when the context has no run
	entry     *memoryEntry // the last that it held of the registry's own store
}

// current is the part of a call that starts from zero each time.
type current struct {
	ctx    context.Context
	name   string
	source source
	raw    []byte // the arguments as sent, unless the call is typed
	handle *Run   // nil if the context has no run
	run    *run

	// now is this process's time, and storeNow the one that a store's users agree on.
	now, storeNow int64

	refusal *Refusal
	awaited *stage  // the one whose check returned waiting
	decided verdict // in the latest transaction with the store

	keys       []string
	records    []Record // of keys, while they are held
	reserved   int      // how many stages have reserved
	committed  bool     // the store has saved what they reserved
	lateCommit *unfinishedCommit

	undecoded bool // the frame does not hold the arguments
	missedRun bool // an expression has read a run that the call does not have
	holdsSlot bool
	number    int64 // the call's place in the history, from 1
	outcome   Outcome

	notes *notes // nil until a call leaves the common path
}

// A source is how a call reached the registry.
type source uint8

const (
	typedCall   source = iota // its arguments are in the frame, and its caller takes a typed result
	namedCall                 // both are JSON
	guardedCall               // both are JSON, and the caller brings the handler
)

// notes holds what only some calls need.
type notes struct {
	id   string
	done func(error) // the tracer's

	invalid error              // why the arguments do not fit the schema
	secrets provenance.Secrets // the run's

	answer   *Answer
	approved []Ask // what the latest yes covered
	yeses    int
	// corrected holds the arguments that approvers have replaced.
	corrected map[string]json.RawMessage

	result     []byte // as an existing handler gave it
	unreadable error  // why that does not fit the schema
	unrecorded bool   // a replay has no result for the call
	unensured  bool   // a postcondition in observe mode failed
	failure    error  // the body's

	sentSet bool // the call sent an argument that the guard sets
	edit    edit
	// maskedBeside counts the matches that an adapter masked in a framework's result.
	maskedBeside int
}

// noNotes is what a call that has no notes reads. Nothing writes to it.
var noNotes notes

// note returns the notes, to write to.
func (c *call) note() *notes {
	if c.notes == nil {
		c.notes = new(notes)
	}
	return c.notes
}

// noted returns the notes, to read.
func (c *call) noted() *notes {
	if c.notes == nil {
		return &noNotes
	}
	return c.notes
}

// isPlain reports whether no stage has had anything to say of the call.
func (c *call) isPlain() bool { return c.notes == nil && len(c.asks) == 0 && len(c.observed) == 0 }

func newCall(t *tool) *call {
	c := apart.New[call]()
	*c = call{reg: t.reg, tool: t, stages: newPipeline(t.plans)}
	c.values.List = apart.Slice[decl.Value](len(t.Marks))[:0]
	c.frame = t.newFrame((*Call)(c))
	c.deciding = step{do: c.decideHolding, undo: c.release}
	return c
}

// enter finds the call's run.
func (c *call) enter(ctx context.Context, name string) {
	c.ctx, c.name = ctx, name
	c.handle = c.reg.runIn(ctx)
	if c.handle != nil && c.handle.run != nil && c.handle.barred == nil {
		c.run = c.handle.run
		return
	}
	if c.alone == nil {
		c.alone = &run{reg: c.reg, alone: true}
	}
	c.run = c.alone
	c.run.principal = c.handle.statedPrincipal()
	c.run.Reset(&c.reg.layout, c.run.principal, c.reg.salt)
}

// end tells the tracer that the call is over. It reports whether the call may be
// used again.
func (c *call) end(err error) bool {
	if done := c.noted().done; done != nil {
		done(err)
	}
	if c.lateCommit != nil {
		go c.refundLate()
		return false
	}
	return true
}

// recycle ends the call, which must not be used afterwards. Its frame is clear.
func (c *call) recycle(err error) {
	if (c.notes != nil || c.lateCommit != nil) && !c.end(err) {
		return
	}
	c.current = current{}
	c.asks, c.observed = c.asks[:0], c.observed[:0]
	c.canonical = c.canonical[:0]
	if cap(c.canonical) > 64<<10 {
		c.canonical = nil
	}
	if len(c.tool.Marks) > 0 {
		clear(c.values.List)
		c.values = decl.Values{List: c.values.List[:0]}
	}
	c.tool.calls.Put(c)
}

// runNow is the time by which the run's deadline and windows go.
func (c *call) runNow() int64 {
	if c.run.isStored() {
		return c.storeNow
	}
	return c.now
}

// deny refuses the call. In observe mode it records that it would have, and passes.
func (c *call) deny(e decl.Enforcement, code Code, rule, reason string) verdict {
	if e.Observe {
		c.observed = append(c.observed, Decision{Verdict: VerdictDeny, Code: code, Rule: rule, Reason: reason, Observed: true})
		return passed
	}
	c.refusal = &Refusal{Code: code, Rule: rule, Reason: reason, Halt: e.Halt}
	return refused
}

// reject refuses the call, whatever the mode.
func (c *call) reject(refusal *Refusal) verdict {
	c.refusal = refusal
	return refused
}

// fail refuses the call because the guard, or something it relies on, has failed.
func (c *call) fail(what string, err error) verdict {
	if p, ok := errors.AsType[*panicError](err); ok {
		err = c.logPanic(p)
	}
	return c.reject(internal(what, err))
}

// ask notes a reason to ask a human, which counts only if no stage denies.
func (c *call) ask(e decl.Enforcement, a Ask) {
	asking.Note(c.ctx, string(a.Code), a.Rule, a.Reason)
	if e.Observe {
		c.observed = append(c.observed, Decision{Verdict: VerdictAsk, Code: a.Code, Rule: a.Rule, Reason: a.Reason, Asks: []Ask{a}, Observed: true})
		return
	}
	a.halts = e.Halt
	c.asks = append(c.asks, a)
}

// An objection is what a stage found while the run was unlocked.
type objection struct {
	rule, reason string
	asks         bool   // and does not deny
	gate         string // set if it may have a mode of its own
}

// raise acts on objections under the tool's own mode.
func (c *call) raise(code Code, objections []objection) verdict {
	for _, o := range objections {
		if o.asks {
			c.ask(c.tool.Enforcement, Ask{Code: code, Rule: o.rule, Reason: o.reason})
		} else if c.deny(c.tool.mode(o.gate), code, o.rule, o.reason) != passed {
			return refused
		}
	}
	return passed
}
