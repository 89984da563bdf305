package gateway

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Dialer connects to an upstream through the link's Cmd or Client. The
// context lasts as long as the connection may.
type Dialer func(context.Context, *Link) (Conn, error)

// A Conn is an MCP client's session. An error from any method means that the
// connection is of no more use.
type Conn interface {
	// Tools returns the definitions on every page of tools/list.
	Tools(context.Context) ([]json.RawMessage, error)
	// Call asks for progress under token. The server's own error is a Result.
	Call(ctx context.Context, name string, args []byte, token string) (guard.Result, error)
	// Wait returns when the connection has ended.
	Wait() error
	Close() error
}

// A Caller is the client on whose behalf a request is made.
type Caller struct {
	// Session identifies the client, and is comparable. Token is the client's own
	// for progress, or nil. The gateway reads neither.
	Session, Token any
}

type callerKey struct{}

// WithCaller says whom a request under ctx is from.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// A Link is one connection to an upstream.
type Link struct {
	Upstream
	// Cmd is the process to start, or nil if Client reaches the upstream's URL.
	Cmd    *exec.Cmd
	Client *http.Client

	owner   *upstream
	conn    Conn
	life    context.Context
	end     context.CancelCauseFunc
	changed atomic.Bool
	closing atomic.Bool

	mu      sync.Mutex
	flights map[string]*flight
}

// A flight is a request that has no answer yet.
type flight struct {
	ctx     context.Context
	caller  Caller
	silence *time.Timer
	waits   int // for the client, during which the upstream is not hung
}

var errClosed = errors.New("the gateway has closed the connection")

func connect(u *upstream) (_ *Link, err error) {
	l := &Link{Upstream: u.Upstream, owner: u, flights: map[string]*flight{}}
	l.life, l.end = context.WithCancelCause(context.Background())
	if l.URL != "" {
		l.Client, err = client(l.Upstream)
	} else {
		l.Cmd, err = command(l.life, l.Upstream)
	}
	if err == nil {
		silence := time.AfterFunc(l.Timeout, l.hung)
		l.conn, err = u.dial(l.life, l)
		silence.Stop()
	}
	if err != nil {
		l.end(err)
		return nil, context.Cause(l.life)
	}
	context.AfterFunc(l.life, func() { _ = l.conn.Close() })
	go func() { l.broken(l.conn.Wait()) }()
	return l, nil
}

func (l *Link) hung() {
	l.fail(fmt.Errorf("the upstream %s was silent for %s, and is restarted", l.Name, l.Timeout), nil)
}

func (l *Link) broken(cause error) {
	l.fail(fmt.Errorf("the upstream %s has stopped or failed, and is restarted", l.Name), cause)
}

func (l *Link) fail(reason, cause error) {
	if l.closing.Load() {
		l.end(errClosed)
	} else if l.end(reason); errors.Is(context.Cause(l.life), reason) {
		l.owner.gateway.log.Warn("gateway: "+reason.Error(), "cause", cause)
	}
}

// close gives the upstream a moment to exit by itself.
func (l *Link) close() {
	l.closing.Store(true)
	kill := time.AfterFunc(2*time.Second, func() { l.end(errClosed) })
	defer kill.Stop()
	_ = l.conn.Close() // how it exits makes no difference now
	l.end(errClosed)
}

// exchange makes one request. Its context is cancelled with ctx but shares no
// values with it, so nothing of the client's request can travel upstream.
func (l *Link) exchange(ctx context.Context, request func(ctx context.Context, token string) error) error {
	f, token := &flight{ctx: ctx, silence: time.AfterFunc(l.Timeout, l.hung)}, rand.Text()
	f.caller, _ = ctx.Value(callerKey{}).(Caller)
	l.mu.Lock()
	l.flights[token] = f
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.flights, token)
		f.silence.Stop()
	}()

	bare, cancel := context.WithCancel(l.life)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	if err := ctx.Err(); err != nil {
		return err
	}
	switch err := request(bare, token); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		l.broken(err)
		return context.Cause(l.life)
	}
}

// ToolsChanged notes that the upstream has announced a change. No call is sent
// until its tools have been compared again.
func (l *Link) ToolsChanged() {
	l.changed.Store(true)
	go func() { _, _ = l.owner.ready(l.life, false) }() // a failure is logged
}

// Progress notes that a request is alive, and passes tell its caller.
func (l *Link) Progress(token any, tell func(context.Context, Caller)) {
	key, _ := token.(string)
	l.mu.Lock()
	f := l.flights[key]
	if f != nil && f.waits == 0 {
		f.silence.Reset(l.Timeout)
	}
	l.mu.Unlock()
	if f != nil && f.caller.Token != nil {
		tell(f.ctx, f.caller)
	}
}

// Relay passes on a message of the upstream's to the client that caused it. MCP
// does not say which that is, so it fails unless one client alone has requests
// under way. While ask works, the upstream does not count as hung.
func (l *Link) Relay(ask func(context.Context, Caller) error) error {
	var own []*flight
	l.mu.Lock()
	for _, f := range l.flights {
		if f.caller.Session == nil {
			continue
		}
		if own = append(own, f); f.caller.Session != own[0].caller.Session {
			own = nil
			break
		}
	}
	for _, f := range own {
		f.waits++
		f.silence.Stop()
	}
	l.mu.Unlock()
	if own == nil {
		return errors.New("the gateway cannot tell which client this is for")
	}
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, f := range l.flights {
			if slices.Contains(own, f) {
				if f.waits--; f.waits == 0 {
					f.silence.Reset(l.Timeout)
				}
			}
		}
	}()
	return ask(own[0].ctx, own[0].caller)
}
