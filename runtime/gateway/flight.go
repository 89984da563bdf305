package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/gateway/internal/rpc"
)

// A flight is a request that has no answer yet. The link's lock guards it.
type flight struct {
	ctx    context.Context // the client's
	caller Caller
	cancel context.CancelCauseFunc
	landed bool

	silence *time.Timer // fires after each half of the timeout
	probed  bool        // the first half has passed
	heard   int64       // how many messages the upstream had sent by then
	waits   int         // for the client, during which the upstream is not silent

	told    chan struct{} // closed once the last notification has been passed on
	backlog int
}

// A request is sent on a link, and asks for progress under token.
type request func(ctx context.Context, link *Link, token string) error

// A failure is why a request got no answer, in words that are fit for a client.
type failure struct {
	reason     error
	mayHaveRun bool
	// status is that of an HTTP response to a request that named a session.
	status int
}

func (f *failure) Error() string { return f.reason.Error() }
func (f *failure) Unwrap() error { return f.reason }

// mayBeOfSession reports whether this is how some server says that it has
// forgotten a session.
func (f *failure) mayBeOfSession() bool {
	switch f.status {
	case http.StatusNotFound, http.StatusBadRequest, http.StatusGone:
		return true
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusUnprocessableEntity:
		return strings.Contains(strings.ToLower(f.Error()), "session")
	}
	return false
}

// exchange makes one request. Its context is cancelled with ctx but shares no
// values with it, so nothing of the client's request can travel upstream. Its
// error is a [*failure], or the upstream's own [*Error].
func (l *Link) exchange(ctx context.Context, send request) error {
	if ctx.Err() != nil {
		return &failure{reason: context.Cause(ctx)}
	}
	bare, cancel := context.WithCancelCause(l.life)
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()

	token := rand.Text()
	f := &flight{ctx: ctx, cancel: cancel}
	f.caller, _ = ctx.Value(callerKey{}).(Caller)
	l.mu.Lock()
	f.silence = time.AfterFunc(l.Timeout/2, func() { l.silent(f) })
	l.flights[token] = f
	l.mu.Unlock()
	defer l.land(token)

	if err := send(bare, l, token); err != nil {
		return l.explain(bare, err)
	}
	return nil
}

// land ends a flight, once its notifications have gone ahead of its result.
func (l *Link) land(token string) {
	l.mu.Lock()
	f := l.flights[token]
	delete(l.flights, token)
	f.landed = true
	f.silence.Stop()
	told := f.told
	l.endIfExpired()
	l.mu.Unlock()
	if told != nil {
		select {
		case <-told:
		case <-f.ctx.Done():
		}
	}
}

// explain says what the error of a request under ctx means.
func (l *Link) explain(ctx context.Context, err error) error {
	if answer, ok := errors.AsType[*rpc.Error](err); ok {
		return &Error{Upstream: l.Name, Code: answer.Code, Message: answer.Message, Data: answer.Data}
	}
	cause, known := errors.AsType[*rpc.Failure](err)
	if !known { // all that another dialer's connection says is that it failed
		cause = &rpc.Failure{MayHaveRun: true, Ended: true}
	}
	f := &failure{mayHaveRun: cause.MayHaveRun}
	if cause.InSession {
		f.status = cause.Status
	}
	switch {
	case ctx.Err() != nil:
		f.reason = context.Cause(ctx)
	case cause.Ended:
		l.broken(err)
		f.reason = context.Cause(l.life)
	default:
		f.reason = fmt.Errorf("the upstream %s %s", l.Name, cause.Reason)
		l.log.Warn("gateway: a request to an upstream failed", "cause", cause)
	}
	return f
}

// silent is called halfway through the timeout, when it pings the upstream, and
// at its end. An upstream that has sent anything in between is alive, so only
// this request fails.
func (l *Link) silent(f *flight) {
	s, canPing := l.conn.(*session)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case f.landed || f.waits > 0:
	case !f.probed:
		f.probed = true
		f.silence.Reset(l.Timeout / 2)
		if canPing {
			f.heard = s.Heard()
			go s.ping(l.life)
		}
	case canPing && s.Heard() > f.heard:
		f.cancel(fmt.Errorf("the upstream %s was silent on this request for %s", l.Name, l.Timeout))
	default:
		l.hung()
	}
}

// restartTimeout needs the link's lock.
func (l *Link) restartTimeout(f *flight) {
	if !f.landed && f.waits == 0 {
		f.probed = false
		f.silence.Reset(l.Timeout / 2)
	}
}

// lost reports whether a request failed only because the link is of no more use,
// and did not run, so that it may go out on a new link.
//
// MCP says that 404 means a forgotten session, and some servers say it with 400, 410
// or in words. Each may also be about the one request. So only a request's first
// 404 is taken at its word, and anything else is tested with a ping.
func (l *Link) lost(ctx context.Context, err error, firstTry bool) bool {
	f, ok := errors.AsType[*failure](err)
	if !ok || f.mayHaveRun || ctx.Err() != nil {
		return false
	}
	if !l.usable() {
		return true
	}
	if !f.mayBeOfSession() {
		return false
	}
	forgotten := firstTry && f.status == http.StatusNotFound
	if !forgotten {
		forgotten = l.conn.(*session).ping(ctx) == f.status || !l.usable()
	}
	if forgotten {
		l.expire()
	}
	return forgotten
}
