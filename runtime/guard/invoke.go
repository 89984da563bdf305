package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/guardgen/guardgen/runtime/internal/runstate"
)

// Invoke runs a whole invocation of an agent as one run, and returns the run's
// final state beside the agent's result.
//
// The run lasts at most the manifest's limits.timeout, or 300 seconds. At the
// timeout Invoke returns, whether or not the agent has, with an error that is a
// [*Refusal] and matches [context.DeadlineExceeded]. When a refusal halts the
// run or finds the tools closed, the agent's context is cancelled and the error
// is that refusal, whatever the framework made of it.
//
// If ctx already carries a run of these tools, Invoke joins it as Begin does,
// and leaves its ending and its timeout to the outermost caller.
func Invoke[T any](ctx context.Context, tools Tools, info RunInfo, agent func(context.Context) (T, error)) (T, State, error) {
	var none T
	r := RegistryOf(tools)
	if r == nil || !r.open.Load() {
		return none, State{Phase: Idle}, closed("the invocation")
	}
	ctx, h := r.begin(ctx, info, cmp.Or(r.policy.Timeout, defaultTimeout))
	defer h.End()
	if h.barred != nil {
		refusal := *h.barred
		refusal.Tool = "the invocation"
		return none, h.State(), &refusal
	}

	result, err := supervise(ctx, h.run, agent)
	timeout := err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) || h.run.hasTimedOut()
	if timeout && h.end != nil {
		h.run.end(runstate.TimedOut)
	}
	h.End()
	state := h.State()
	switch {
	case state.Halted != nil:
		return result, state, state.Halted
	case timeout:
		return result, state, &Refusal{Tool: "the invocation", Code: CodeRunEnded, Rule: "timeout", Reason: "The run has timed out.", Halt: true, cause: context.DeadlineExceeded}
	}
	return result, state, err
}

// supervise runs the agent until it returns or the deadline passes. However the
// agent's goroutine ends, the caller's does the same.
func supervise[T any](ctx context.Context, r *run, agent func(context.Context) (T, error)) (none T, _ error) {
	type exit struct {
		result   T
		err      error
		returned bool
		panicked any
		stack    []byte
	}
	done := make(chan exit, 1)
	agentCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer r.watch(&cancel)()
	go func() {
		var e exit
		defer func() {
			e.panicked = recover()
			if e.panicked != nil {
				e.stack = debug.Stack()
			}
			done <- e
		}()
		e.result, e.err = agent(agentCtx)
		e.returned = true
	}()
	select {
	case e := <-done:
		if e.panicked != nil {
			r.reg.log().ErrorContext(ctx, "guard: the agent panicked", "type", fmt.Sprintf("%T", e.panicked), "stack", shownStack(e.stack))
			panic(e.panicked)
		}
		if !e.returned {
			runtime.Goexit()
		}
		if refusal, ok := errors.AsType[*Refusal](context.Cause(agentCtx)); ok {
			return e.result, refusal
		}
		return e.result, e.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func (r *run) hasTimedOut() bool {
	now := r.reg.now()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Over(now, r.idle) == runstate.TimedOut
}

// cancelAgents ends the invocations under way. The run is locked.
func (r *run) cancelAgents(why *Refusal) {
	for _, cancel := range r.agents {
		(*cancel)(new(*why))
	}
}

// watch notes that a model is at work. Until stop is called, a halt cancels its
// context before the refusal is returned, so that no further request is sent.
func (r *run) watch(cancel *context.CancelCauseFunc) (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.planning = true
	r.agents = append(r.agents, cancel)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.agents = slices.DeleteFunc(r.agents, func(other *context.CancelCauseFunc) bool { return other == cancel })
	}
}
