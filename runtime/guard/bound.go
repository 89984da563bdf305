package guard

import (
	"context"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/internal/ledger"
)

// This file holds all of the generic code on the path of a call. The compiler
// makes a copy of it for each tool, so it only reaches typed values, and leaves
// every decision to code that is compiled once.

// A Bound is a tool in a registry. A nil one refuses every call.
type Bound[A, R any] struct{ tool *tool }

// Bind adds a tool to a registry that is not open yet.
func Bind[A, R any](r *Registry, decl Tool[A, R]) *Bound[A, R] {
	t := &tool{Spec: decl.Spec, external: decl.Body == nil, hidesResult: decl.Secrets != nil}
	for i := range decl.Rules {
		rule := &decl.Rules[i]
		t.rules = append(t.rules, clause{rule.ID, rule.Reason, rule.Ask, rule.Enforcement})
	}
	for i := range decl.Ensures {
		e := &decl.Ensures[i]
		t.ensures = append(t.ensures, clause{e.ID, e.Reason, false, e.Enforcement})
	}
	for i := range decl.Checks {
		t.checks = append(t.checks, decl.Checks[i].Name)
	}
	for i := range decl.Spends {
		t.budgetNames = append(t.budgetNames, decl.Spends[i].Budget)
	}
	for i := range decl.Vouches {
		t.vouches = append(t.vouches, decl.Vouches[i].Kind)
	}
	if !r.add(t, &frame[A, R]{decl: &decl}) {
		return nil
	}
	return &Bound[A, R]{t}
}

// Call runs the tool with typed arguments. If it returns an error, the result
// is the zero value.
func (b *Bound[A, R]) Call(ctx context.Context, name string, args A) (result R, err error) {
	if b == nil {
		return result, closed(name)
	}
	c := b.tool.calls.Get().(*Call)
	f := c.typed.(*frame[A, R])
	f.args = args
	if err = c.callTyped(ctx, name); err == nil {
		result = f.result
	}
	c.recycle(err)
	return result, err
}

// typed is the part of a call that has the tool's own types. An index is into
// the list of that name in the Tool.
type typed interface {
	decode(*codec.Reader)
	validate() error
	encode(*codec.Writer)
	collect(*Values)
	rule(c *Call, index int) (bool, error)
	check(ctx context.Context, index int) error
	amount(c *Call, index int) (ledger.Amount, error)
	body(context.Context) error

	decodeResult(*codec.Reader)
	encodeResult(*codec.Writer)
	ensure(c *Call, index int) (bool, error)
	vouch(c *Call, index int) ([]string, error)
	secrets(*Values)

	// fork returns a frame of its own with the same arguments, for a body that
	// may outlive the call, and adopt takes that frame's result.
	fork() typed
	adopt(typed)
	clear()
}

type frame[A, R any] struct {
	decl   *Tool[A, R]
	args   A
	result R
}

func (f *frame[A, R]) decode(r *codec.Reader) { f.decl.Decode(r, &f.args) }
func (f *frame[A, R]) encode(w *codec.Writer) { f.decl.Encode(w, &f.args) }
func (f *frame[A, R]) secrets(vs *Values)     { f.decl.Secrets(vs, &f.result) }
func (f *frame[A, R]) fork() typed            { return &frame[A, R]{decl: f.decl, args: f.args} }
func (f *frame[A, R]) adopt(from typed)       { f.result = from.(*frame[A, R]).result }
func (f *frame[A, R]) clear()                 { *f = frame[A, R]{decl: f.decl} }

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

func (f *frame[A, R]) rule(c *Call, i int) (bool, error) { return f.decl.Rules[i].When(c, &f.args) }

func (f *frame[A, R]) check(ctx context.Context, i int) error {
	return f.decl.Checks[i].Func(ctx, f.args)
}

func (f *frame[A, R]) amount(c *Call, i int) (ledger.Amount, error) {
	s := &f.decl.Spends[i]
	if s.Int != nil {
		return wholeAmount(s.Int(c, &f.args))
	}
	return decimalAmount(s.Float(c, &f.args))
}

func (f *frame[A, R]) body(ctx context.Context) (err error) {
	f.result, err = f.decl.Body(ctx, f.args)
	return err
}

func (f *frame[A, R]) decodeResult(r *codec.Reader) {
	if f.decl.DecodeResult == nil {
		skipResult(r)
	} else {
		f.decl.DecodeResult(r, &f.result)
	}
}

func (f *frame[A, R]) encodeResult(w *codec.Writer) {
	if f.decl.EncodeResult == nil {
		writeNoResult(w)
	} else {
		f.decl.EncodeResult(w, &f.result)
	}
}

func (f *frame[A, R]) ensure(c *Call, i int) (bool, error) {
	return f.decl.Ensures[i].Holds(c, &f.args, &f.result)
}

func (f *frame[A, R]) vouch(c *Call, i int) ([]string, error) {
	return f.decl.Vouches[i].Values(c, &f.args, &f.result)
}

func skipResult(r *codec.Reader)    { codec.ReadAny(r, new(any)) }
func writeNoResult(w *codec.Writer) { codec.WriteAny(w, new(any)) }
