package guard

import (
	"context"
	"time"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/ledger"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// A Call is one call on its way through the stages. Its methods are what
// compiled expressions see of the run, and hold only while they are evaluated.
type Call struct {
	reg   *Registry
	tool  *tool
	frame frame

	// The two steps that run under the run's lock, bound once.
	decideStep, settleStep func([]Record) error

	progress

	// Buffers, which keep their memory from call to call.
	reader     codec.Reader
	writer     codec.Writer
	kept       []byte // the arguments as policy saw them, if the tool keeps them
	block      []byte // not yet handed out
	values     decl.Values
	amounts    []ledger.Amount
	digests    []provenance.Digest
	asks       []Ask
	observed   []Decision
	objections []objection
	alone      run // stands in when the context has no run
}

// progress is the part of a Call that starts from zero each time.
type progress struct {
	ctx    context.Context
	name   string
	handle *Run // nil if the context has no run
	run    *run
	now    int64
	done   func(error) // the tracer's

	notes *notes // nil until a call leaves the common path

	refusal    *Refusal
	invalid    error // why the arguments do not fit the schema
	unreadable error // why an external result does not
	repeat     provenance.Digest
	number     int64 // the call's place in the history, from 1

	waiting     wait
	outcome     Outcome
	undecoded   bool
	checked     bool
	screened    bool
	reserved    bool // the run counts the call
	charged     bool // and so does the store
	holdsSlot   bool
	foreign     bool // an existing handler stands in for the body or the workbench
	wantsResult bool // the caller takes an external result as a typed value
	unrecorded  bool
	halts       bool // a no from the approver ends the run
}

// notes holds what only some calls need.
type notes struct {
	id       string
	raw      []byte // the arguments as sent, if they could not be decoded
	args     []byte // as an external handler gets them
	result   []byte // as an external handler gave it
	failure  error  // the body's
	screens  []objection
	request  *Request
	answer   *Answer
	approved []Ask
	secrets  provenance.Secrets // the run's
	prompt   string
}

func (c *Call) note() *notes {
	if c.notes == nil {
		c.notes = new(notes)
	}
	return c.notes
}

func newCall(r *Registry, t *tool) *Call {
	c := &Call{reg: r, tool: t, amounts: make([]ledger.Amount, len(t.meters))}
	c.frame, c.decideStep, c.settleStep = t.newFrame(c), c.decide, c.settle
	return c
}

// callTyped runs a call whose arguments are in its frame.
func (c *Call) callTyped(ctx context.Context, name string) error {
	if c.admit(ctx, name, nil); c.refusal != nil {
		return c.refuse()
	}
	if !c.tool.external {
		return c.finish(c.body())
	}
	c.wantsResult = true
	_, err := c.forward(c.reg.dispatch(name))
	return err
}

// recycle ends the call, which must not be used afterwards. Its frame is clear.
func (c *Call) recycle(err error) {
	if c.done != nil {
		c.done(err)
	}
	if c.run == &c.alone {
		c.alone = run{}
	}
	c.progress = progress{}
	if c.kept = c.kept[:0]; cap(c.kept) > 64<<10 {
		c.kept = nil
	}
	if len(c.tool.Marks) > 0 {
		clear(c.values.List)
		c.values = decl.Values{List: c.values.List[:0]}
	}
	c.tool.calls.Put(c)
}

// encoded returns the arguments as canonical JSON, valid until the next use of
// the writer.
func (c *Call) encoded(redact bool) ([]byte, error) {
	c.writer.Reset()
	c.writer.Redact = redact
	c.frame.Encode(&c.writer)
	return c.writer.Bytes()
}

func (c *Call) encodedResult(redact bool) ([]byte, error) {
	c.writer.Reset()
	c.writer.Redact = redact
	c.frame.encodeResult(&c.writer)
	return c.writer.Bytes()
}

// encodeResult writes null for a tool that has no result.
func (f *frame) encodeResult(w *codec.Writer) {
	if f.EncodeResult == nil {
		w.Null()
	} else {
		f.EncodeResult(w)
	}
}

// Principal is run.principal.
func (c *Call) Principal() string { return c.run.principal }

// Roles is run.roles.
func (c *Call) Roles() []string { return c.handle.currentRoles() }

// Calls is run.calls: how many calls the run has admitted.
func (c *Call) Calls() int64 { return c.run.calls }

// Tainted is run.tainted.
func (c *Call) Tainted() bool { return c.run.tainted }

// Count is run.count(name): how many calls of a tool the run has admitted.
func (c *Call) Count(name string) int64 {
	switch t := c.reg.lookup(name); {
	case t == nil:
		return 0
	case t.Name == name:
		return c.run.usage(t).Admitted
	default:
		return c.run.countMatched(t, name)
	}
}

// Now is the time at which the call is decided.
func (c *Call) Now() time.Time { return time.Unix(0, c.now).UTC() }

// Tool is tool.name: the name that was called, even under a pattern.
func (c *Call) Tool() string { return c.name }

// Effect is tool.effect.
func (c *Call) Effect() string { return c.tool.Effect }
