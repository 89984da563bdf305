package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// SessionHeader names a session of streamable HTTP.
const SessionHeader = "Mcp-Session-Id"

// web is the transport of streamable HTTP.
type web struct {
	session *Session
	client  *http.Client
	url     string

	mu                  sync.Mutex
	sessionID, revision string
}

// Open returns a session with a server over streamable HTTP. It sends nothing
// yet, and lasts no longer than ctx.
func Open(ctx context.Context, client *http.Client, url string, handlers Handlers) *Session {
	s := newSession(ctx, handlers)
	s.transport = &web{session: s, client: client, url: url}
	return s
}

func (w *web) initialized(revision string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.revision = revision
}

// do makes one HTTP request. It fails unless the status is of success.
func (w *web) do(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, *Failure) {
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	req, err := http.NewRequestWithContext(ctx, method, w.url, bytes.NewReader(body))
	if err != nil {
		return nil, &Failure{Reason: "has no valid address", Cause: err}
	}
	req.Header = header
	w.mu.Lock()
	sessionID, revision := w.sessionID, w.revision
	w.mu.Unlock()
	if sessionID != "" {
		header.Set(SessionHeader, sessionID)
	}
	if revision != "" {
		header.Set("Mcp-Protocol-Version", revision)
	}

	resp, err := w.client.Do(req)
	switch {
	case err != nil && resp != nil:
		return nil, &Failure{Reason: "redirects to another address", Cause: err}
	case err != nil && sent.Load():
		return nil, &Failure{Reason: "closed the connection before it answered", MayHaveRun: true, Cause: err}
	case err != nil:
		return nil, &Failure{Reason: "cannot be reached", Cause: err}
	case resp.StatusCode >= http.StatusMultipleChoices:
		w.session.heard.Add(1)
		failure := refusal(resp)
		failure.InSession = sessionID != ""
		return nil, failure
	}
	if revision == "" && sessionID == "" { // the answer to initialize
		w.mu.Lock()
		defer w.mu.Unlock()
		w.sessionID = resp.Header.Get(SessionHeader)
	}
	return resp, nil
}

// refusal reads a response of failure. A status below 500 says that the request
// was turned away. From 500 on, a proxy may have passed it on first.
func refusal(resp *http.Response) *Failure {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status is the news
	reason := fmt.Sprintf("answered HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	if after := resp.Header.Get("Retry-After"); after != "" {
		reason += " (Retry-After: " + excerpt([]byte(after)) + ")"
	}
	var m incoming
	if json.Unmarshal(body, &m) == nil && m.JSONRPC != "" && Present(m.Error) {
		reason += ", with " + readError(m.Error).Error()
	} else if text := excerpt(body); text != "" && mediaType(resp) != "text/html" {
		reason += ": " + text
	}
	// A server may quote the credentials that it turns down.
	if token, ok := strings.CutPrefix(resp.Request.Header.Get("Authorization"), "Bearer "); ok {
		reason = strings.ReplaceAll(reason, token, "[redacted]")
	}
	return &Failure{Reason: reason, Status: resp.StatusCode, MayHaveRun: resp.StatusCode >= http.StatusInternalServerError}
}

func mediaType(resp *http.Response) string {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")) // a bad one is empty
	return kind
}

const eventStream = "text/event-stream"

// send returns once a request has been settled, or cannot be.
func (w *web) send(ctx context.Context, text []byte, id int64) *Failure {
	// The response outlives ctx for a moment once it has held the reply, so that
	// it can be read to its end and its connection used again.
	exchange, cancel := context.WithCancel(w.session.life)
	defer context.AfterFunc(ctx, cancel)()
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, " + eventStream}}
	resp, failure := w.do(exchange, http.MethodPost, header, text)
	if failure != nil {
		cancel()
		return failure
	}
	defer func() { go discard(resp.Body, cancel) }()
	switch {
	case id == noID:
		return nil
	case mediaType(resp) == eventStream:
		return w.follow(exchange, resp.Body, id)
	}

	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxMessage+1))
	if _, bounded := errors.AsType[*http.MaxBytesError](err); bounded || len(body) > MaxMessage {
		return &Failure{Reason: tooLong, MayHaveRun: true}
	}
	if err != nil {
		return &Failure{Reason: "closed the connection in the middle of its reply", MayHaveRun: true, Cause: err}
	}
	w.session.receive(frame{text: body}, id)
	if w.session.awaits(id) {
		return &Failure{Reason: fmt.Sprintf("answered HTTP %d with no MCP reply to the request", resp.StatusCode), MayHaveRun: true}
	}
	return nil
}

func discard(body io.ReadCloser, cancel func()) {
	defer cancel()
	defer time.AfterFunc(time.Second, cancel).Stop()
	_, _ = io.Copy(io.Discard, body) // nobody needs it
	_ = body.Close()
}

func (w *web) close() {
	w.mu.Lock()
	hasSession := w.sessionID != ""
	w.mu.Unlock()
	if !hasSession {
		return
	}
	ctx, cancel := context.WithTimeout(w.session.life, exitTime)
	defer cancel()
	if resp, failure := w.do(ctx, http.MethodDelete, http.Header{}, nil); failure == nil {
		_ = resp.Body.Close()
	}
}
