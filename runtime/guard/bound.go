package guard

import (
	"context"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/apart"
)

// This file holds all of the generic code on the path of a call. The compiler
// makes a copy of it for each tool, so it only moves typed values, and leaves
// every decision to code that is compiled once.

// A Bound is a tool with arguments A and result R in a registry. A nil one
// refuses every call.
//
// Deprecated: Only generated code uses it, as bind.Tool.
type Bound[A, R any] struct{ tool *tool }

// Bind adds a tool to a registry that is not open yet.
//
// Deprecated: Only generated code uses it, as bind.Add.
func Bind[A, R any](r *Registry, d decl.Tool, stages func(c *Call, args *A, result *R) decl.Stages) *Bound[A, R] {
	t := r.add(d, func(c *Call) frame {
		v := apart.New[variables[A, R]]()
		return frame{stages(c, &v.args, &v.result), v}
	})
	if t == nil {
		return nil
	}
	return &Bound[A, R]{t}
}

// Call runs the tool on a copy of *args. If it returns an error, the result is
// the zero value.
func (b *Bound[A, R]) Call(ctx context.Context, name string, args *A) (result R, err error) {
	if b == nil {
		return result, closed(name)
	}
	c := b.tool.calls.Get().(*call)
	v := c.frame.typed.(*variables[A, R])
	v.args = *args
	err = c.callTyped(ctx, name)
	if err == nil {
		result = v.result
	}
	*v = variables[A, R]{}
	c.recycle(err)
	return result, err
}

// callTyped runs a call whose arguments are in its frame.
func (c *call) callTyped(ctx context.Context, name string) error {
	cleared, refusal := c.admit(ctx, name)
	if refusal != nil {
		return refusal
	}
	if c.tool.external() {
		_, err := cleared.forward(c.reg.dispatch(name))
		return err
	}
	return cleared.finish(cleared.runOwnBody())
}

// A frame is one call's arguments and result, with the code that reads them.
type frame struct {
	decl.Stages
	typed typed
}

// encodeResult writes null for a tool that has no result.
func (f *frame) encodeResult(w *codec.Writer) {
	if f.EncodeResult == nil {
		w.Null()
	} else {
		f.EncodeResult(w)
	}
}

type typed interface {
	takeArgs(from typed)
	takeResult(from typed)
	// textResult returns the result if it is a string, or else nil.
	textResult() *string
	clear()
}

type variables[A, R any] struct {
	args   A
	result R
}

func (v *variables[A, R]) takeArgs(from typed)   { v.args = from.(*variables[A, R]).args }
func (v *variables[A, R]) takeResult(from typed) { v.result = from.(*variables[A, R]).result }
func (v *variables[A, R]) clear()                { *v = variables[A, R]{} }

func (v *variables[A, R]) textResult() *string {
	text, _ := any(&v.result).(*string)
	return text
}
