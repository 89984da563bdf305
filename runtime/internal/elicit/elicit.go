// Package elicit carries an MCP client from the adapter that serves it to the
// approver that asks it.
package elicit

import (
	"context"
	"sync"

	"github.com/guardgen/guardgen/runtime/guard"
)

// StatePrefix starts the request state of a question for approval.
const StatePrefix = "guardgen-approval."

// A Question is the params of an elicitation in form mode.
type Question struct {
	Message string
	Schema  map[string]any
}

// A Response is the result of an elicitation.
type Response struct {
	Action  string
	Content any
}

// An Exchange is what one tools/call can do to reach the client's user.
type Exchange struct {
	// Store is the registry's.
	Store guard.Store
	// Ask puts a question and waits. It is nil where the server may send no request.
	Ask func(context.Context, Question) (Response, error)

	mu       sync.Mutex
	defers   bool
	state    string
	response *Response
	question *Question
}

type key struct{}

// With returns a context that carries the exchange.
func With(ctx context.Context, e *Exchange) context.Context { return context.WithValue(ctx, key{}, e) }

// From returns the exchange in ctx, or nil.
func From(ctx context.Context) *Exchange {
	e, _ := ctx.Value(key{}).(*Exchange)
	return e
}

// Open lets a question go out as the call's result, and offers what the client
// sent back for an earlier one.
func (e *Exchange) Open(state string, response *Response) {
	e.defers, e.state, e.response = true, state, response
}

// Take returns, once, what the client sent back.
func (e *Exchange) Take() (state string, response *Response) {
	e.mu.Lock()
	defer e.mu.Unlock()
	state, response, e.state, e.response = e.state, e.response, "", nil
	return state, response
}

// Defer makes a question the call's result, and reports whether it can be.
func (e *Exchange) Defer(q Question, state string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.defers {
		e.question, e.state = &q, state
	}
	return e.defers
}

// Close returns the deferred question, if there is one. Guarded calls that the
// body goes on to make can defer none.
func (e *Exchange) Close() (_ *Question, state string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	state, e.defers, e.state, e.response = e.state, false, "", nil
	return e.question, state
}
