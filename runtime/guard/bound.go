package guard

import (
	"context"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/internal/ledger"
)

// A Bound is a tool in a registry. A nil one refuses every call.
type Bound[A, R any] struct{ tool *tool }

// Bind adds a tool to a registry that is not open yet.
func Bind[A, R any](r *Registry, decl Tool[A, R]) *Bound[A, R] {
	if r.open.Load() {
		return nil
	}
	t := &tool{
		Spec: decl.Spec, index: len(r.tools), external: decl.Body == nil, consults: len(decl.Checks) > 0,
		hidesResult: decl.Secrets != nil,
		readsResult: len(decl.Ensures) > 0 || len(decl.Vouches) > 0 || decl.Secrets != nil,
		enforces: slices.ContainsFunc(decl.Rules, func(r Rule[A]) bool { return !r.Observe }) ||
			slices.ContainsFunc(decl.Ensures, func(e Ensure[A, R]) bool { return !e.Observe }),
	}
	for _, s := range decl.Spends {
		t.budgetNames = append(t.budgetNames, s.Budget)
	}
	t.frames.New = func() any {
		f := &frame[A, R]{decl: &decl}
		f.init(r, t, f)
		return &f.Call
	}
	if t.pattern = strings.Contains(t.Name, "*"); t.pattern {
		r.patterns = append(r.patterns, t)
	}
	r.tools, r.byName[t.Name] = append(r.tools, t), t
	return &Bound[A, R]{t}
}

// Call runs the tool with typed arguments. If it returns an error, the result
// is the zero value.
func (b *Bound[A, R]) Call(ctx context.Context, name string, args A) (result R, err error) {
	if b == nil {
		return result, closed(name)
	}
	c := b.tool.frames.Get().(*Call)
	f := c.typed.(*frame[A, R])
	f.args = args
	if err = c.start(ctx, name, nil); err == nil {
		if b.tool.external {
			c.wantsResult = true
			_, err = c.forward(c.reg.dispatch(name))
		} else {
			err = c.finish(f.body())
		}
	}
	if err == nil {
		result = f.result
	}
	c.recycle(err)
	return result, err
}

// typed is what the stages need from the parts of a call that have the tool's
// own types.
type typed interface {
	decode(*codec.Reader)
	validate() error
	encode(*codec.Writer)
	collect(*Values)
	rules() bool
	checks()
	amount(spend int) (ledger.Amount, error)
	body() error
	detachedBody(context.Context) ([]byte, error)
	decodeResult(*codec.Reader)
	encodeResult(*codec.Writer)
	ensures() bool
	vouches()
	secrets(*Values)
	clear()
}

// A frame is a call with its arguments and result. Frames are reused, so that
// an allowed call allocates nothing.
type frame[A, R any] struct {
	Call
	decl   *Tool[A, R]
	args   A
	result R
}

func (f *frame[A, R]) decode(r *codec.Reader) { f.decl.Decode(r, &f.args) }
func (f *frame[A, R]) encode(w *codec.Writer) { f.decl.Encode(w, &f.args) }
func (f *frame[A, R]) clear()                 { f.args, f.result = *new(A), *new(R) }

func (f *frame[A, R]) validate() error {
	if f.decl.Validate == nil {
		return nil
	}
	return f.decl.Validate(&f.args)
}

func (f *frame[A, R]) collect(vs *Values) {
	for _, collect := range f.decl.Marked {
		collect(vs, &f.args)
	}
}

func (f *frame[A, R]) decodeResult(r *codec.Reader) {
	if f.decl.DecodeResult == nil {
		codec.ReadAny(r, new(any))
		return
	}
	f.decl.DecodeResult(r, &f.result)
}

func (f *frame[A, R]) encodeResult(w *codec.Writer) {
	if f.decl.EncodeResult == nil {
		codec.WriteAny(w, new(any))
		return
	}
	f.decl.EncodeResult(w, &f.result)
}

func (f *frame[A, R]) secrets(vs *Values) {
	if f.decl.Secrets != nil {
		f.decl.Secrets(vs, &f.result)
	}
}

func (f *frame[A, R]) rules() bool {
	for i := range f.decl.Rules {
		rule := &f.decl.Rules[i]
		switch fires, err := rule.When(&f.Call, &f.args); {
		case err != nil:
			if !f.deny(rule.Enforcement, CodeRule, rule.ID, "The rule cannot be evaluated on this call: "+err.Error()+".") {
				return false
			}
		case !fires:
		case rule.Ask:
			f.ask(rule.Enforcement, Ask{Code: CodeRule, Rule: rule.ID, Reason: rule.Reason})
		case !f.deny(rule.Enforcement, CodeRule, rule.ID, rule.Reason):
			return false
		}
	}
	return true
}

func (f *frame[A, R]) checks() {
	for _, check := range f.decl.Checks {
		if err := check.Func(f.ctx, f.args); err != nil {
			f.objections = append(f.objections, objection{rule: check.Name, reason: f.scrub(err.Error())})
			if !f.tool.Observe {
				return
			}
		}
	}
}

func (f *frame[A, R]) amount(spend int) (ledger.Amount, error) {
	s := &f.decl.Spends[spend]
	if s.Int != nil {
		n, err := s.Int(&f.Call, &f.args)
		if err != nil {
			return ledger.Amount{}, err
		}
		return ledger.FromInt(n)
	}
	n, err := s.Float(&f.Call, &f.args)
	if err != nil {
		return ledger.Amount{}, err
	}
	return ledger.FromFloat(n)
}

func (f *frame[A, R]) body() (err error) {
	if f.holdsSlot = false; f.tool.Timeout > 0 {
		f.result, err = executeTimed(f.ctx, f.tool, f.decl.Body, f.args)
		return err
	}
	// Not through protect, which would copy the arguments twice more.
	defer f.tool.leave(&err)
	f.result, err = f.decl.Body(f.ctx, f.args)
	return err
}

// detachedBody runs the body without writing to the frame.
func (f *frame[A, R]) detachedBody(ctx context.Context) ([]byte, error) {
	own := frame[A, R]{decl: f.decl}
	var err error
	if own.result, err = f.decl.Body(ctx, f.args); err != nil {
		return nil, err
	}
	own.encodeResult(&own.writer)
	return own.writer.Bytes()
}

func (f *frame[A, R]) ensures() (passed bool) {
	passed = true
	for i := range f.decl.Ensures {
		e := &f.decl.Ensures[i]
		holds, err := false, f.unreadable
		if err == nil {
			holds, err = e.Holds(&f.Call, &f.args, &f.result)
		}
		if holds && err == nil {
			continue
		}
		passed = false
		if !f.deny(e.Enforcement, CodePostcondition, e.ID, e.Reason) {
			// The error may quote keys of the result, so the model is not shown it.
			f.refusal.cause = err
			break
		}
	}
	return passed
}

func (f *frame[A, R]) vouches() {
	for _, v := range f.decl.Vouches {
		if values, err := v.Values(&f.Call, &f.args, &f.result); err == nil {
			for _, value := range values {
				f.run.vouched.Add(f.reg.grant(v.Kind, value))
			}
		}
	}
}
