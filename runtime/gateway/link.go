package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Dialer connects to an upstream through the link's Cmd or Client. The
// context lasts as long as the connection may. Generated code uses [Dial].
type Dialer func(context.Context, *Link) (Conn, error)

// A Conn is an MCP client's session. Unless it comes from [Dial], an error from
// any method means that the connection is of no more use.
type Conn interface {
	// Tools returns the definitions on every page of tools/list.
	Tools(context.Context) ([]json.RawMessage, error)
	// Call asks for progress under token.
	Call(ctx context.Context, name string, args []byte, token string) (guard.Result, error)
	// Wait returns when the connection has ended.
	Wait() error
	Close() error
}

// A Link is one connection to an upstream.
type Link struct {
	Upstream
	// Cmd is the process to start, or nil if Client reaches the upstream's URL.
	Cmd    *exec.Cmd
	Client *http.Client

	owner  *upstream
	log    *slog.Logger
	conn   Conn
	life   context.Context
	end    context.CancelCauseFunc
	killed chan struct{} // closed once life has ended and the process is killed

	closing   atomic.Bool
	expired   atomic.Bool  // the upstream has forgotten the session
	changes   atomic.Int64 // how often its tools may have changed
	relisting atomic.Bool

	mu      sync.Mutex
	flights map[string]*flight
}

var errClosed = errors.New("the gateway has closed the connection")

// connect dials an upstream. ctx bounds only that.
func connect(ctx context.Context, u *upstream) (_ *Link, err error) {
	l := &Link{Upstream: u.Upstream, owner: u, log: u.gateway.log.With("upstream", u.Name), killed: make(chan struct{}), flights: map[string]*flight{}}
	l.life, l.end = context.WithCancelCause(context.Background())
	if l.URL != "" {
		l.Client, err = client(l.Upstream)
	} else {
		l.Cmd, err = command(l.life, l.Upstream)
	}
	if err == nil {
		silence := time.AfterFunc(l.Timeout, l.hung)
		stop := context.AfterFunc(ctx, func() { l.end(errClosed) })
		l.conn, err = u.dial(l.life, l)
		stop()
		silence.Stop()
	}
	if err != nil {
		l.end(err)
		l.kill()
		return nil, context.Cause(l.life)
	}
	context.AfterFunc(l.life, func() {
		l.kill()
		_ = l.conn.Close() // how it ends makes no difference now
	})
	go func() { l.broken(l.conn.Wait()) }()
	return l, nil
}

// kill ends the process and its children, even if the process itself has exited.
func (l *Link) kill() {
	if l.Cmd != nil && l.Cmd.Process != nil {
		_ = l.Cmd.Cancel() // they may all be gone
	}
	close(l.killed)
}

func (l *Link) usable() bool { return l != nil && l.life.Err() == nil && !l.expired.Load() }

func (l *Link) hung() {
	l.fail(fmt.Errorf("the upstream %s was silent for %s, and is restarted", l.Name, l.Timeout), nil)
}

func (l *Link) broken(cause error) {
	l.fail(fmt.Errorf("the upstream %s has stopped or failed, and is restarted", l.Name), cause)
}

func (l *Link) fail(reason, cause error) {
	if l.closing.Load() {
		l.end(errClosed)
		return
	}
	l.end(reason)
	if errors.Is(context.Cause(l.life), reason) {
		l.log.Warn("gateway: "+reason.Error(), "cause", cause)
	}
}

// close gives the upstream a moment to exit by itself, unless ctx ends first.
func (l *Link) close(ctx context.Context) {
	l.closing.Store(true)
	ctx, closed := context.WithTimeout(ctx, 2*time.Second)
	go func() {
		defer closed()
		_ = l.conn.Close() // how it exits makes no difference now
	}()
	<-ctx.Done()
	l.end(errClosed)
	<-l.killed
}

// expire takes the link out of use. The requests that it holds may still be answered.
func (l *Link) expire() {
	if !l.expired.Swap(true) {
		l.log.Info("gateway: an upstream has forgotten its session, and gets a new one")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endIfExpired()
}

func (l *Link) endIfExpired() {
	if l.expired.Load() && len(l.flights) == 0 {
		l.end(errClosed)
	}
}

// ToolsChanged notes that the upstream has announced a change. No call is sent
// until its tools have been compared again.
func (l *Link) ToolsChanged() {
	const burst = 50 * time.Millisecond // of announcements that share one listing
	l.changes.Add(1)
	if l.relisting.Swap(true) {
		return
	}
	time.AfterFunc(burst, func() {
		l.relisting.Store(false)
		if l.usable() {
			_, _ = l.owner.ready(l.life) // a failure is logged
		}
	})
}
