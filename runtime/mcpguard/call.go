package mcpguard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/guardgen/guardgen/runtime/bind"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/admission"
	"github.com/guardgen/guardgen/runtime/internal/asking"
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
//
// While a call waits for a person, an identical one of the same caller joins it,
// and gets its reply. So one yes is one execution, however often a client retries.
func Call[R any](ctx context.Context, s *Server, req Request, next Next[R]) (Reply[R], error) {
	call, resumed := s.unfinished.take(&req)
	if !resumed {
		return callOrJoin(ctx, s, req, next)
	}
	return run(s, call, req, next, func(h guard.Handler) ([]byte, error) { return call.Continue(ctx, h) })
}

// start admits a new call and runs it. It calls decided in between, whose error
// says that nobody waits for the call any more.
func start[R any](ctx context.Context, s *Server, req Request, next Next[R], decided func(admitted bool) error) (Reply[R], error) {
	call, question, state, err := s.admit(ctx, &req)
	gone := decided(err == nil && question == nil)
	switch {
	case err != nil:
		return failure[R](err), nil
	case question != nil:
		return Reply[R]{Question: question, State: state}, nil
	case gone != nil:
		next = func(context.Context, Request) (Reply[R], error) {
			return failure[R](fmt.Errorf("%s did not run: %w", req.Name, gone)), nil
		}
	}
	return run(s, call, req, next, call.Run)
}

func run[R any](s *Server, call *admission.Call, req Request, next Next[R], through func(guard.Handler) ([]byte, error)) (Reply[R], error) {
	end := admission.Run(call, through, admission.Body[Reply[R]]{
		Run: func(ctx context.Context, args []byte) (Reply[R], error) {
			ctx = call.Offer(asking.With(ctx, nil), s.ticket(req.Name))
			return next(ctx, Request{Name: req.Name, Args: args, State: req.State, Answers: req.Answers})
		},
		Read:     func(reply Reply[R]) ([]byte, error) { return reply.content(call.Tool) },
		TextOnly: func(reply Reply[R]) bool { return reply.Structured == nil },
		Mask:     maskReply[R],
	})
	if editor := call.Editor(); editor != nil {
		end = editEnding(editor, call.Tool, end)
	}
	if end.Unfinished {
		end.Result.State, end.Told = s.unfinished.put(call, end.Result.State)
	}
	if end.Told != nil {
		return failure[R](end.Told), nil
	}
	if call.Notice() != "" && end.Err == nil && !end.Unfinished {
		return end.Result.withNotice(call.Notice()), nil
	}
	return end.Result, end.Err
}

// withNotice puts a block of text before the reply's own.
func (r Reply[R]) withNotice(notice string) Reply[R] {
	r.Text = notice + "\n" + r.Text
	if r.Native == nil {
		return r
	}
	w, ok := toWire(r.Native)
	if ok {
		w.blocks = append([]object{{"type": encoded("text"), "text": encoded(notice)}}, w.blocks...)
		r.Native, ok = fromWire[R](w)
	}
	if !ok {
		r.Native = nil
	}
	return r
}

func (s *Server) ticket(name string) admission.Ticket {
	return admission.Ticket{Registry: s.Registry, Name: name}
}

// content returns what policy reads of a reply.
func (r Reply[R]) content(tool guard.ToolInfo) ([]byte, error) {
	switch {
	case r.Unfinished:
		return nil, bind.ErrUnfinished
	case r.IsError:
		return nil, errors.New(r.Text)
	case r.Structured != nil && !tool.ReturnsText:
		return json.Marshal(r.Structured)
	}
	return tool.ResultOf(r.Text), nil
}

func failure[R any](err error) Reply[R] { return Reply[R]{Text: err.Error(), IsError: true} }

// Serve is the handler of the registry's own tools. It runs the body of the
// call that [Call] admitted; reached in any other way, it guards the call itself.
func Serve[R any](ctx context.Context, s *Server, req Request) Reply[R] {
	result, err := admission.Serve(ctx, s.ticket(req.Name), req.Args)
	if err != nil {
		return failure[R](err)
	}
	reply := Reply[R]{Text: guard.Result{Content: result}.Text()}
	if len(result) > 0 && result[0] == '{' {
		reply.Structured = json.RawMessage(result)
	}
	return reply
}
