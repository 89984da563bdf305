// Package rpc is the client's side of MCP's two transports, for a connection
// that many callers share.
//
// The MCP SDK's client ends its session at a bad line, an oversized reply or an
// HTTP error, and does not say whether a request was sent. Here each of those
// fails one request, with its cause, and results stay the JSON that was sent.
package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Handlers receive what the server sends by itself.
type Handlers struct {
	// Notified is called in the order of arrival, and must not block.
	Notified func(method string, params json.RawMessage)
	// Asked answers a request. Its context ends with the session.
	Asked func(ctx context.Context, method string, params json.RawMessage) (result any, err error)
	Log   *slog.Logger
}

// A Session is one connection to a server. It is safe for concurrent use.
type Session struct {
	handlers  Handlers
	transport transport
	life      context.Context
	end       context.CancelCauseFunc
	sequence  atomic.Int64
	heard     atomic.Int64

	mu      sync.Mutex
	pending map[int64]chan reply
}

type transport interface {
	// send sends one message. id is that of a request, and otherwise noID.
	send(ctx context.Context, text []byte, id int64) *Failure
	// initialized is told the revision that the server has chosen.
	initialized(revision string)
	close()
}

type reply struct {
	result json.RawMessage
	err    error
}

const (
	noID = 0
	// firstID keeps our ids apart from the server's own, which it may print too.
	firstID = 1_000_000
	// sendTimeout bounds a message that no caller waits for.
	sendTimeout = 10 * time.Second
)

func newSession(ctx context.Context, handlers Handlers) *Session {
	s := &Session{handlers: handlers, pending: map[int64]chan reply{}}
	s.life, s.end = context.WithCancelCause(ctx)
	return s
}

// Wait returns why the session ended, once it has.
func (s *Session) Wait() error {
	<-s.life.Done()
	return context.Cause(s.life)
}

// Close asks the server to end the session, and waits for that.
func (s *Session) Close() error {
	s.transport.close()
	s.end(errors.New("the session was closed"))
	return nil
}

// Heard returns how many messages the server has sent.
func (s *Session) Heard() int64 { return s.heard.Load() }

// Initialize opens the session, and returns the server's capabilities.
func (s *Session) Initialize(ctx context.Context, params any) (map[string]json.RawMessage, error) {
	text, err := s.Request(ctx, "initialize", params)
	if err != nil {
		return nil, err
	}
	var result struct {
		ProtocolVersion string          `json:"protocolVersion"`
		Capabilities    json.RawMessage `json:"capabilities"`
	}
	if err := json.Unmarshal(text, &result); err != nil || result.ProtocolVersion == "" {
		return nil, &Failure{Reason: "answered initialize with no protocol version", Cause: err}
	}
	s.transport.initialized(result.ProtocolVersion)
	if failure := s.send(ctx, outgoing{Method: "notifications/initialized"}, noID); failure != nil {
		return nil, failure
	}
	if web, ok := s.transport.(*web); ok {
		web.startListening()
	}
	var capabilities map[string]json.RawMessage
	_ = json.Unmarshal(result.Capabilities, &capabilities) // anything but an object, such as PHP's [], declares none
	return capabilities, nil
}

// Request sends a request, once. Its error is an [*Error] or a [*Failure].
func (s *Session) Request(ctx context.Context, method string, params any) (json.RawMessage, error) {
	id := firstID + s.sequence.Add(1)
	replied := make(chan reply, 1)
	s.mu.Lock()
	s.pending[id] = replied
	s.mu.Unlock()
	defer s.take(id)

	failure := s.send(ctx, outgoing{ID: strconv.AppendInt(nil, id, 10), Method: method, Params: params}, id)
	if failure == nil {
		select {
		case r := <-replied:
			return r.result, r.err
		case <-ctx.Done():
		case <-s.life.Done():
		}
		failure = s.interrupted(true)
	}
	select {
	case r := <-replied: // it came together with the failure
		return r.result, r.err
	default:
	}
	if ctx.Err() != nil && failure.MayHaveRun && method != "initialize" {
		go s.post(outgoing{Method: "notifications/cancelled", Params: map[string]int64{"requestId": id}})
	}
	return nil, failure
}

func (s *Session) interrupted(sent bool) *Failure {
	return &Failure{Reason: "was interrupted", MayHaveRun: sent, Ended: s.life.Err() != nil, Cause: context.Cause(s.life)}
}

type outgoing struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  any             `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

func (s *Session) send(ctx context.Context, message outgoing, id int64) *Failure {
	if ctx.Err() != nil || s.life.Err() != nil {
		return s.interrupted(false)
	}
	message.JSONRPC = "2.0"
	text, err := json.Marshal(message)
	if err != nil {
		return &Failure{Reason: "cannot be sent what is not JSON", Cause: err}
	}
	return s.transport.send(ctx, text, id)
}

// post sends a message that no caller waits for.
func (s *Session) post(message outgoing) {
	ctx, cancel := context.WithTimeout(s.life, sendTimeout)
	defer cancel()
	if failure := s.send(ctx, message, noID); failure != nil {
		s.handlers.Log.Debug("gateway: a message did not reach the upstream", "cause", failure)
	}
}

// take removes a request from those that wait. It returns nil for any other id.
func (s *Session) take(id int64) chan<- reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	replied := s.pending[id]
	delete(s.pending, id)
	return replied
}

func (s *Session) awaits(id int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending[id] != nil
}

func (s *Session) settle(id int64, r reply) {
	if replied := s.take(id); replied != nil {
		replied <- r
	}
}

// An incoming message has whatever the server wrote under each key.
type incoming struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   json.RawMessage `json:"error"`
}

// Present reports whether a key was there, and not null.
func Present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

// number returns the id of one of our requests, which some servers quote, and
// some write as a float.
func (m incoming) number() int64 {
	id, _ := strconv.ParseFloat(strings.Trim(string(m.ID), `"`), 64) // 0 is noID
	if id != math.Trunc(id) || math.Abs(id) > 1<<53 {
		return noID
	}
	return int64(id)
}

func (m incoming) isMessage() bool {
	return m.JSONRPC == "2.0" || m.number() > firstID && (Present(m.Result) || Present(m.Error))
}

func (m incoming) reply() reply {
	switch {
	case Present(m.Error):
		return reply{err: readError(m.Error)}
	case Present(m.Result):
		return reply{result: m.Result}
	}
	return reply{err: &Failure{Reason: "sent a reply with neither a result nor an error", MayHaveRun: true}}
}

// dispatch handles a message. owner is the request in whose HTTP response it
// came, or noID. Such a message can answer no other request.
func (s *Session) dispatch(m incoming, owner int64) {
	s.heard.Add(1)
	switch {
	case m.Method != "" && Present(m.ID):
		go s.answer(m)
	case m.Method != "":
		s.handlers.Notified(m.Method, m.Params)
	case owner == noID && Present(m.ID):
		s.settle(m.number(), m.reply())
	case owner == noID:
		s.handlers.Log.Warn("gateway: an upstream sent a reply with no id", "error", excerpt(m.Error))
	case m.number() == owner || Present(m.Error):
		s.settle(owner, m.reply())
	}
}

func (s *Session) answer(m incoming) {
	result, err := s.handlers.Asked(s.life, m.Method, m.Params)
	if err == nil {
		s.post(outgoing{ID: m.ID, Result: result})
		return
	}
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		refusal = &Error{Code: codeInternal, Message: err.Error()}
	}
	s.post(outgoing{ID: m.ID, Error: refusal})
}
