package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/guardgen/guardgen/runtime/gateway/internal/rpc"
	"github.com/guardgen/guardgen/runtime/internal/waiting"
)

// postHeader finds a client's HTTP request again. Headers are all that the MCP
// SDK passes on of it.
const postHeader = "Guardgen-Post"

// posts are the HTTP requests that are being served, and the calls in each session.
type posts struct {
	byID  sync.Map // to the context of the request
	calls sync.Map // from *sessionKey to its call's context.CancelCauseFunc
}

// A sessionKey includes the principal, so that nobody can end another's calls.
type sessionKey struct{ principal, id string }

func (g *Gateway) sessionOf(header http.Header) sessionKey {
	info, _ := g.Identify(header) // protect has checked it
	return sessionKey{info.Principal, header.Get(rpc.SessionHeader)}
}

var (
	errDropped = errors.New("the client has closed its connection")
	errDeleted = errors.New("the client has ended its session")
)

// watchPosts lets [Gateway.Enter] follow each POST, and ends the calls of a
// session that is being deleted, which would wait for them.
func (g *Gateway) watchPosts(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method {
		case http.MethodPost:
			if g.shutdown.refusing.Load() && r.Header.Get(rpc.SessionHeader) == "" {
				http.Error(w, "The gateway is shutting down.", http.StatusServiceUnavailable)
				return
			}
			defer g.Track()()
			id := rand.Text()
			r.Header.Set(postHeader, id)
			g.posts.byID.Store(id, r.Context())
			defer g.posts.byID.Delete(id)
		case http.MethodDelete:
			deleted := g.sessionOf(r.Header)
			for key, cancel := range g.posts.calls.Range {
				if *key.(*sessionKey) == deleted {
					cancel.(context.CancelCauseFunc)(errDeleted)
				}
			}
		}
		next.ServeHTTP(w, r)
	})
}

// Enter returns the context in which a client's request is served. header is nil
// over stdio. Call leave when the request has its result.
//
// The context ends if the session is deleted. While the call waits for a person,
// it also ends if the connection is dropped or the gateway shuts down. A call
// that is running is left to finish, since MCP does not take those as cancelling it.
func (g *Gateway) Enter(ctx context.Context, header http.Header) (_ context.Context, leave func(), _ error) {
	if g.shutdown.refusing.Load() {
		return nil, nil, fmt.Errorf("the request was not passed on: %w", errShuttingDown)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	ctx = withdrawWhen(ctx, g.shutdown.running, func() { cancel(errShuttingDown) })
	if header == nil {
		if g.config.Run != "" {
			ctx = g.registry.HTTP(ctx, nil) // asks resolve for the named run
		}
		return ctx, func() { cancel(nil) }, nil
	}

	session := new(g.sessionOf(header))
	g.posts.calls.Store(session, cancel)
	leave = func() {
		g.posts.calls.Delete(session)
		cancel(nil)
	}
	post, connected := g.posts.byID.Load(header.Get(postHeader))
	if !connected {
		leave()
		return nil, nil, errDropped
	}
	ctx = withdrawWhen(ctx, post.(context.Context), func() { cancel(errDropped) })
	return waiting.MarkWatched(ctx), leave, nil
}

// withdrawWhen calls withdraw if present ends while a call under ctx waits for a person.
func withdrawWhen(ctx, present context.Context, withdraw func()) context.Context {
	return waiting.With(ctx, func() func() {
		stop := context.AfterFunc(present, withdraw)
		return func() { stop() }
	})
}
