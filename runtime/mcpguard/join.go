package mcpguard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/internal/asking"
)

// A flight is one execution of a call. It runs apart from the request that
// started it, and is cancelled once every request that waits for it has gone.
type flight struct {
	cancel context.CancelCauseFunc
	// asked is closed when a person is first asked, and done at the end.
	asked, done chan struct{}
	// deciding is done once the call is admitted or refused.
	deciding context.Context

	// These are under the lock of flights.
	key     flightKey // set while others may join
	callers int
	joined  bool

	// These are set when done is closed.
	instead *flight // the flight that this one joined, in place of asking
	shared  Reply[json.RawMessage]
	err     error
}

type flightKey struct{ caller, tool, args string }

// flights holds the flights that have asked a person, until they end.
type flights struct {
	mu   sync.Mutex
	open map[flightKey]*flight
	size atomic.Int64 // of open, so that most calls need no key

	waiters sync.Map // a set of *waiter
}

var errCrashed = errors.New("the call ended without a result")

// callOrJoin returns the reply of the request's own flight, or of one that it joins.
func callOrJoin[R any](ctx context.Context, s *Server, req Request, next Next[R]) (Reply[R], error) {
	if s.flights.size.Load() > 0 && req.State == "" {
		if f := s.flights.join(s.keyOf(ctx, req)); f != nil {
			return follow[R](ctx, s, f, req.Client)
		}
	}

	flightCtx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	deciding, decided := context.WithCancel(context.Background())
	f := &flight{cancel: cancel, asked: make(chan struct{}), done: make(chan struct{}), deciding: deciding, callers: 1, err: errCrashed}
	if ctx.Err() != nil {
		cancel(context.Cause(ctx))
	}
	flightCtx = asking.With(flightCtx, sync.OnceValue(func() bool {
		f.instead = s.flights.openOrJoin(s.keyOf(ctx, req), f, req.State == "")
		if f.instead == nil {
			close(f.asked)
		}
		return f.instead == nil
	}))
	var reply Reply[R]
	go func() {
		defer close(f.done)
		defer cancel(nil)
		defer decided()
		defer func() {
			if s.flights.close(f) {
				f.shared = encode(reply)
			}
		}()
		reply, f.err = start(flightCtx, s, req, next, func(admitted bool) error {
			defer decided()
			if !admitted || !f.hasAsked() {
				return nil
			}
			return cmp.Or(s.flights.deserted(f), context.Cause(flightCtx))
		})
	}()

	if err := s.flights.wait(ctx, f, req.Client); err != nil {
		return Reply[R]{}, err
	}
	if f.instead != nil {
		return follow[R](ctx, s, f.instead, req.Client)
	}
	return reply, f.err
}

// follow waits for a flight that the request has joined.
func follow[R any](ctx context.Context, s *Server, f *flight, client Client) (Reply[R], error) {
	if err := s.flights.wait(ctx, f, client); err != nil {
		return Reply[R]{}, err
	}
	return decode[R](f.shared), f.err
}

// wait returns nil once the flight has ended. A caller that gives up leaves at once,
// with its reason, if others still wait. The last one cancels the flight, and waits
// for its end.
func (fs *flights) wait(ctx context.Context, f *flight, client Client) (gone error) {
	select {
	case <-f.asked:
		gone = fs.attend(ctx, f, client.Waiting)
	case <-f.done:
	case <-ctx.Done():
	}
	if gone == nil {
		select {
		case <-f.done:
			return nil
		case <-ctx.Done():
			gone = context.Cause(ctx)
		}
	}
	if !fs.leave(f) {
		return gone
	}
	f.cancel(gone)
	<-f.done
	return nil
}

func (f *flight) hasAsked() bool {
	select {
	case <-f.asked:
		return true
	default:
		return false
	}
}

// openOrJoin lets others join f. If an identical flight is open, and f's request
// may join it, it returns that one.
func (fs *flights) openOrJoin(key flightKey, f *flight, mayJoin bool) *flight {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	switch other := fs.open[key]; {
	case other != nil && mayJoin:
		return other.join()
	case other != nil || key.caller == "" || f.callers == 0:
		return nil
	case fs.open == nil:
		fs.open = map[flightKey]*flight{}
	}
	f.key = key
	fs.open[key] = f
	fs.size.Add(1)
	return nil
}

func (fs *flights) join(key flightKey) *flight {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f := fs.open[key]; f != nil {
		return f.join()
	}
	return nil
}

func (f *flight) join() *flight {
	f.callers++
	f.joined = true
	return f
}

// leave reports whether the caller was the last. Then nobody else may join.
func (fs *flights) leave(f *flight) (last bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.callers--
	if f.callers == 0 {
		fs.remove(f)
	}
	return f.callers == 0
}

// close lets nobody else join a flight, and reports whether anybody has.
func (fs *flights) close(f *flight) (joined bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.remove(f)
	return f.joined
}

func (fs *flights) remove(f *flight) {
	if fs.open[f.key] == f {
		delete(fs.open, f.key)
		fs.size.Add(-1)
	}
}

type sessionKey struct{}

// withSession notes the MCP session of a request over HTTP, with its credentials.
func withSession(ctx context.Context, header http.Header) context.Context {
	if id := header.Get("Mcp-Session-Id"); id != "" {
		return context.WithValue(ctx, sessionKey{}, "session "+id+"\n"+header.Get("Authorization"))
	}
	return ctx
}

// keyOf is equal for identical calls of one run, or with no run, of one session.
// With neither, its caller is empty.
func (s *Server) keyOf(ctx context.Context, req Request) flightKey {
	key := flightKey{caller: s.Caller(ctx), tool: req.Name, args: string(req.Args)}
	if key.caller == "" {
		key.caller, _ = ctx.Value(sessionKey{}).(string)
	}
	if value, err := codec.Parse(req.Args, codec.Options{}); err == nil {
		sorted, _ := json.Marshal(value) // what was parsed encodes
		key.args = string(sorted)
	}
	return key
}

// encode and decode give each caller a reply of its own, since a library may
// write to the result that it sends.
func encode[R any](r Reply[R]) Reply[json.RawMessage] {
	shared := Reply[json.RawMessage]{Text: r.Text, IsError: r.IsError, Unfinished: r.Unfinished, State: r.State, Question: r.Question}
	if structured, err := json.Marshal(r.Structured); err == nil && r.Structured != nil {
		shared.Structured = json.RawMessage(structured)
	}
	if native, err := json.Marshal(r.Native); err == nil && r.Native != nil {
		shared.Native = new(json.RawMessage(native))
	}
	return shared
}

func decode[R any](shared Reply[json.RawMessage]) Reply[R] {
	r := Reply[R]{Text: shared.Text, Structured: shared.Structured, IsError: shared.IsError, State: shared.State, Question: shared.Question}
	native := new(R)
	if shared.Native != nil && json.Unmarshal(*shared.Native, native) == nil {
		r.Native, r.Unfinished = native, shared.Unfinished
	}
	return r
}
