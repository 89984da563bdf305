package gateway

import (
	"context"
	"encoding/json"
	"errors"
)

// A Caller is the client on whose behalf a request is made.
type Caller struct {
	// Session identifies the client, and is comparable. If it is a [Client], it
	// gets what the upstream sends. Token is the client's own for progress, or nil.
	Session, Token any
}

// A Client passes an upstream's notification or request on to a client.
type Client interface {
	Send(ctx context.Context, method string, params json.RawMessage) (result any, err error)
}

type callerKey struct{}

// WithCaller says whom a request under ctx is from.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

var errNoClient = errors.New("the gateway cannot tell which client this is for")

func (c Caller) send(ctx context.Context, method string, params json.RawMessage) (any, error) {
	client, ok := c.Session.(Client)
	if !ok {
		return nil, errNoClient
	}
	return client.Send(ctx, method, params)
}

// Progress notes that a request is alive, and passes tell its caller.
func (l *Link) Progress(token any, tell func(context.Context, Caller)) {
	key, _ := token.(string)
	l.mu.Lock()
	defer l.mu.Unlock()
	f := l.flights[key]
	if f == nil {
		return
	}
	l.restartTimeout(f)
	if f.caller.Token != nil {
		l.queue(f, tell)
	}
}

// queue calls tell after the flight's earlier notifications, on a goroutine of
// its own, so that a client that does not read holds up no other. It needs the
// link's lock.
func (l *Link) queue(f *flight, tell func(context.Context, Caller)) {
	const longestBacklog = 1000
	if f.backlog >= longestBacklog {
		return
	}
	f.backlog++
	earlier, told := f.told, make(chan struct{})
	f.told = told
	go func() {
		defer close(told)
		if earlier != nil {
			<-earlier
		}
		tell(f.ctx, f.caller)
		l.mu.Lock()
		defer l.mu.Unlock()
		f.backlog--
	}()
}

// soleClient returns the flights of the one client that has any, or else nil. It
// needs the link's lock.
func (l *Link) soleClient() (own []*flight) {
	for _, f := range l.flights {
		if f.caller.Session == nil {
			continue
		}
		own = append(own, f)
		if f.caller.Session != own[0].caller.Session {
			return nil
		}
	}
	return own
}

// notify is [Link.Relay] for a message that has no answer.
func (l *Link) notify(tell func(context.Context, Caller)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if own := l.soleClient(); own != nil {
		l.queue(own[0], tell)
	}
}

// Relay passes on a message of the upstream's to the client that caused it. MCP
// does not say which that is, so it fails unless one client alone has requests
// under way. While ask works, the upstream does not count as hung.
func (l *Link) Relay(ask func(context.Context, Caller) error) error {
	l.mu.Lock()
	own := l.soleClient()
	for _, f := range own {
		f.waits++
	}
	l.mu.Unlock()
	if own == nil {
		return errNoClient
	}
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, f := range own {
			f.waits--
			l.restartTimeout(f)
		}
	}()
	return ask(own[0].ctx, own[0].caller)
}
