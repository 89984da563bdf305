package agentguard

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/admission"
)

// A Source gives a tool's chunks, and then [io.EOF].
type Source[R any] interface {
	Recv() (R, error)
	Close()
}

// A Sink takes chunks to the framework.
type Sink[R any] interface {
	Send(chunk R, err error) (closed bool)
	Close()
}

// A Stream is a call of an existing tool that answers in chunks.
type Stream[R any] struct {
	Guard      Guard
	Form       Form[R]
	Name, Args string
	// Middleware is set to guard the call as [Form.Intercept] does.
	Middleware bool
	Open       Body[Source[R]]
}

// Start decides the call and opens the tool's stream. It then relays the chunks
// to sink in the background, and closes sink. Where policy reads the result, the
// chunks are held back until the whole of it has passed. A refusal that the
// model should read arrives as a chunk.
func (s Stream[R]) Start(ctx context.Context, sink Sink[R]) error {
	r := &relay[R]{Stream: s, sink: sink, opened: make(chan error, 1)}
	go r.run(ctx)
	return <-r.opened
}

type relay[R any] struct {
	Stream[R]
	opened chan error
	open   sync.Once

	// After a timeout the tool may still send, so these are under a lock.
	mu   sync.Mutex
	sink Sink[R] // nil once the call has ended
	held []R
}

var errUnread = errors.New("the stream's reader has gone")

func (r *relay[R]) run(ctx context.Context) {
	var told *guard.Result
	whole := Form[string]{Read: Text.Read, Write: func(result guard.Result) (string, error) {
		told = &result
		return "", nil
	}}
	_, err := whole.run(ctx, r.Guard, r.Name, r.Args, func(ctx context.Context, call *admission.Call, args string) (string, error) {
		if r.Middleware {
			ctx = call.Offer(ctx, r.Guard.ticket(r.Name, args))
		}
		return r.pump(ctx, args, call.Streams(ctx))
	})

	r.mu.Lock()
	sink, chunks := r.sink, r.held
	r.sink = nil
	r.mu.Unlock()
	defer sink.Close()
	if told != nil {
		chunks = make([]R, 1)
		chunks[0], err = r.Form.Write(*told)
	}
	r.open.Do(func() { r.opened <- err })
	if err != nil {
		sink.Send(*new(R), err)
		return
	}
	for _, chunk := range chunks {
		if sink.Send(chunk, nil) {
			return
		}
	}
}

// pump reads the tool's stream to its end, and returns its text.
func (r *relay[R]) pump(ctx context.Context, args string, live bool) (string, error) {
	source, err := r.Open(ctx, args)
	if err != nil {
		return "", err
	}
	defer source.Close()
	r.open.Do(func() { r.opened <- nil })
	var whole strings.Builder
	for {
		chunk, err := source.Recv()
		if errors.Is(err, io.EOF) {
			return whole.String(), nil
		}
		if err != nil {
			return "", err
		}
		text, _ := r.Form.Read(chunk)
		whole.WriteString(text)
		if !r.deliver(chunk, live) {
			return "", errUnread
		}
	}
}

func (r *relay[R]) deliver(chunk R, live bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sink != nil && !live {
		r.held = append(r.held, chunk)
		return true
	}
	return r.sink != nil && !r.sink.Send(chunk, nil)
}
