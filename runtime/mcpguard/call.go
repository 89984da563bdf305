package mcpguard

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Request is a tools/call.
type Request struct {
	Name string
	Args []byte
	// State is the requestState of a call that answers input requests.
	State string

	Client Client
	// Answers is set, for [Next], if the request's input responses are for the
	// guard, so that the handler must not get them.
	Answers bool
}

// A Reply is the result of a tools/call, beside its form R in the library.
type Reply[R any] struct {
	// Native is nil in a reply that the guard made.
	Native *R

	Text       string
	Structured any
	IsError    bool

	// Unfinished is set if the handler asks for input, under its own State.
	Unfinished bool
	State      string

	// Question, under State, is all of a reply in which the guard asks for approval.
	Question *Question
}

// Next passes a request on to the server's handler.
type Next[R any] func(context.Context, Request) (Reply[R], error)

// Call takes a request through the guard, with next as the tool's body. That
// holds for the registry's own tools too, so that a handler that was put in
// the place of one is guarded all the same. The error is a protocol error.
func Call[R any](ctx context.Context, s *Server, req Request, next Next[R]) (Reply[R], error) {
	call, resumed := s.waiting.take(&req)
	if !resumed {
		var asking Reply[R]
		var err error
		if call, asking.Question, asking.State, err = s.admit(ctx, &req); err != nil {
			return failure[R](err), nil
		} else if asking.Question != nil {
			return asking, nil
		}
	}

	// After a timeout the handler may still run, so it shares only this.
	var returned atomic.Pointer[handled[R]]
	handler := func(ctx context.Context, args []byte) ([]byte, error) {
		reply, err := next(ctx, Request{Name: req.Name, Args: args, State: req.State, Answers: req.Answers})
		returned.Store(&handled[R]{reply, err})
		if own := call.own.Load(); own != nil && err == nil {
			return own.result, own.err
		}
		info, _ := s.Lookup(req.Name)
		return reply.asBody(info, err)
	}
	var err error
	if resumed {
		_, err = call.pass.Continue(ctx, handler)
	} else {
		_, err = call.pass.Run(handler)
	}

	got := returned.Load()
	var refusal *guard.Refusal
	switch {
	case got == nil || errors.As(err, &refusal):
		return failure[R](err), nil
	case errors.Is(err, guard.ErrUnfinished):
		reply := got.reply
		if reply.State, err = s.waiting.put(call, reply.State); err != nil {
			return failure[R](err), nil
		}
		return reply, nil
	case got.err != nil:
		return Reply[R]{}, err
	case err != nil && (!got.reply.IsError || err.Error() != got.reply.Text || got.reply.Structured != nil && call.pass.HasSecrets()):
		return failure[R](err), nil // without the secrets that the handler's reply holds
	}
	return got.reply, nil
}

type handled[R any] struct {
	reply Reply[R]
	err   error
}

// asBody returns what policy reads of a reply.
func (r Reply[R]) asBody(tool guard.ToolInfo, err error) ([]byte, error) {
	switch {
	case err != nil:
		return nil, err
	case r.Unfinished:
		return nil, guard.ErrUnfinished
	case r.IsError:
		return nil, errors.New(r.Text)
	case r.Structured != nil && !tool.ReturnsText:
		return json.Marshal(r.Structured)
	}
	return tool.ResultOf(r.Text), nil
}

func failure[R any](err error) Reply[R] { return Reply[R]{Text: err.Error(), IsError: true} }

// An admitted call is on its way to the server's handler.
type admitted struct {
	server *Server
	name   string
	pass   *guard.Pass
	// state is the handler's own, while the call waits for input.
	state string

	claimed atomic.Bool
	own     atomic.Pointer[ownResult]
}

type admittedKey struct{}

type ownResult struct {
	result []byte
	err    error
}

// Serve is the handler of the registry's own tools. It runs the body of the
// call that [Call] admitted; reached in any other way, it guards the call itself.
func Serve[R any](ctx context.Context, s *Server, req Request) Reply[R] {
	var own ownResult
	if call, _ := ctx.Value(admittedKey{}).(*admitted); call != nil && call.server == s && call.name == req.Name && call.claimed.CompareAndSwap(false, true) {
		own.result, own.err = call.pass.Body(ctx)
		call.own.Store(&own)
	} else {
		own.result, own.err = s.Call(ctx, req.Name, req.Args)
	}
	if own.err != nil {
		return failure[R](own.err)
	}
	reply := Reply[R]{Text: guard.Result{Content: own.result}.Text()}
	if len(own.result) > 0 && own.result[0] == '{' {
		reply.Structured = json.RawMessage(own.result)
	}
	return reply
}
