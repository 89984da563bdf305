// Package bind is how generated code builds a registry, and how the generated
// adapters take a call through it. Programs have no need of it: a registry that
// is built by hand is a finding of guardgen check.
package bind

import (
	"context"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/guard"
)

type (
	// A Tool has arguments A and result R. A nil one refuses every call.
	Tool[A, R any] = guard.Bound[A, R]
	// A Call is what compiled expressions see of a call and its run.
	Call = guard.Call
	// A Handle is embedded in a generated type to make it a [guard.Tools].
	Handle = guard.Handle
	// ParamSet describes a generated Params.
	ParamSet[P any] = guard.ParamSet[P]
	// A Pass is a call that has been admitted, whose body an adapter runs later or
	// in several steps. It must be run to its end, or abandoned.
	Pass = guard.Pass
	// An Editor applies redact and limits.result to a framework's own result.
	Editor = guard.Editor
)

// ErrUnfinished is what a handler under a [Pass] returns to leave the call open.
var ErrUnfinished = guard.ErrUnfinished

// New starts a registry, which refuses every call until it is opened.
func New(policy decl.Policy, opts ...guard.Option) *guard.Registry {
	return guard.NewRegistry(policy, opts...)
}

// Add adds a tool to a registry that is not open yet. Shape says what the tool is,
// and policy and gates what holds for it. Gates is nil if it has no compiled code.
func Add[H, A, R any](
	r *guard.Registry, handlers H, shape func(H, *A, *R) decl.Shape,
	policy decl.Tool, gates func(*Call, *A, *R) decl.Gates,
) *Tool[A, R] {
	described := shape(handlers, new(A), new(R)).Describe(policy)
	return guard.Bind(r, described, func(c *Call, args *A, result *R) decl.Stages {
		if gates == nil {
			return shape(handlers, args, result).With(decl.Gates{})
		}
		return shape(handlers, args, result).With(gates(c, args, result))
	})
}

// Open checks a registry's options and tools, and starts to serve.
func Open(r *guard.Registry) (Handle, error) { return r.Open() }

// Param makes the option for one field of a generated Params.
func Param[P any](name string, set func(*P)) guard.Option { return guard.Param(name, set) }

// Admit takes a call through every stage before its body.
func Admit(ctx context.Context, r *guard.Registry, name string, args []byte) (*Pass, error) {
	return r.Admit(ctx, name, args)
}
