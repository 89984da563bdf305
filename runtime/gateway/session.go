package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/guardgen/guardgen/runtime/gateway/internal/rpc"
	"github.com/guardgen/guardgen/runtime/guard"
)

// revision is the last of MCP in which a server can ask or log during a call.
const revision = "2025-11-25"

// An Error is an upstream's own answer to a request: a JSON-RPC error.
type Error struct {
	Upstream string
	Code     int64
	Message  string
	Data     json.RawMessage
}

func (e *Error) Error() string {
	return fmt.Sprintf("the upstream %s answered with %v", e.Upstream, &rpc.Error{Code: e.Code, Message: e.Message, Data: e.Data})
}

// A session speaks MCP with an upstream.
type session struct {
	*rpc.Session
	link  *Link
	roots []root
	// declaresTools may be false of a server that has some, so it is asked all the same.
	declaresTools bool
}

type object = map[string]any

// Dial is the gateway's own [Dialer]. The Native of its results is the result of
// tools/call as a json.RawMessage, and they hold nothing else.
func Dial(ctx context.Context, link *Link) (_ Conn, err error) {
	s := &session{link: link}
	s.roots, err = rootsOf(link.Upstream)
	if err != nil {
		return nil, err
	}
	handlers := rpc.Handlers{Notified: s.notified, Asked: s.asked, Log: link.log}
	if link.Cmd == nil {
		s.Session = rpc.Open(ctx, link.Client, link.URL, handlers)
	} else {
		s.Session, err = rpc.Start(ctx, link.Cmd, handlers)
	}
	if err != nil {
		return nil, err
	}

	capabilities := object{}
	for _, f := range []Feature{Sampling, Elicitation} {
		if link.Allows(f) {
			capabilities[string(f)] = object{}
		}
	}
	if len(s.roots) > 0 {
		capabilities["roots"] = object{}
	}
	offers, err := s.Initialize(ctx, object{
		"protocolVersion": revision, "capabilities": capabilities,
		"clientInfo": object{"name": "guardgen-gateway", "version": "1"},
	})
	if err != nil {
		return nil, err
	}
	s.declaresTools = rpc.Present(offers["tools"])
	if link.Allows(Logging) && rpc.Present(offers["logging"]) {
		_, _ = s.Request(ctx, "logging/setLevel", object{"level": "debug"}) // it works without its log
	}
	return s, nil
}

// ping returns the HTTP status with which the upstream turned a ping away, or 0.
func (s *session) ping(ctx context.Context) (status int) {
	ctx, cancel := context.WithTimeout(ctx, s.link.Timeout)
	defer cancel()
	_, err := s.Request(ctx, "ping", nil)
	if f, ok := errors.AsType[*rpc.Failure](err); ok {
		return f.Status
	}
	return 0
}

func (s *session) Tools(ctx context.Context) (listed []json.RawMessage, _ error) {
	const mostPages = 1000
	size, params := 0, object{}
	for range mostPages {
		text, err := s.Request(ctx, "tools/list", params)
		if _, answered := errors.AsType[*rpc.Error](err); answered && !s.declaresTools {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if err := json.Unmarshal(text, &page); err != nil {
			return nil, &rpc.Failure{Reason: "sent a list of tools that is malformed", Cause: err}
		}
		size += len(text)
		if size > rpc.MaxMessage {
			break
		}
		listed = append(listed, page.Tools...)
		if page.NextCursor == "" {
			return listed, nil
		}
		params["cursor"] = page.NextCursor
	}
	return nil, &rpc.Failure{Reason: "sent a list of tools that is over 1,000 pages or 16 MiB"}
}

func (s *session) Call(ctx context.Context, name string, args []byte, token string) (guard.Result, error) {
	if len(args) == 0 {
		args = []byte("{}")
	}
	result, err := s.complete(ctx, "tools/call", object{"name": name, "arguments": json.RawMessage(args), "_meta": object{"progressToken": token}})
	return guard.Result{Native: result}, err
}

// A continuation is a result that asks for the request to be made again, with
// this state and with answers.
type continuation struct {
	State    string `json:"requestState"`
	Requests map[string]struct {
		Method string          `json:"method"`
		Params json.RawMessage `json:"params"`
	} `json:"inputRequests"`

	// A result that holds any of these is final.
	Content    []struct{}      `json:"content"`
	Contents   []struct{}      `json:"contents"`
	Messages   []struct{}      `json:"messages"`
	Structured json.RawMessage `json:"structuredContent"`
}

func readContinuation(result json.RawMessage) (c continuation, ok bool) {
	if json.Unmarshal(result, &c) != nil || len(c.Content)+len(c.Contents)+len(c.Messages) > 0 || rpc.Present(c.Structured) {
		return c, false
	}
	return c, c.State != "" || len(c.Requests) > 0
}

// complete makes a request, and follows its continuations to the final result.
// The upstream's timeout bounds them all together.
func (s *session) complete(ctx context.Context, method string, params object) (json.RawMessage, error) {
	const firstPause, longestPause = 10 * time.Millisecond, time.Second
	result, err := s.Request(ctx, method, params)
	for pause := firstPause; err == nil; pause = min(2*pause, longestPause) {
		next, unfinished := readContinuation(result)
		if !unfinished {
			break
		}
		if err := s.prepare(ctx, params, next); err != nil {
			return nil, &rpc.Failure{Reason: "asked for input that it did not get (" + err.Error() + ")", MayHaveRun: true}
		}
		rpc.Sleep(ctx, pause)
		result, err = s.Request(ctx, method, params)
		if f, ok := errors.AsType[*rpc.Failure](err); ok {
			f.MayHaveRun = true // in an earlier round
		}
	}
	return result, err
}

// prepare puts the state and the answers for the next round in params.
func (s *session) prepare(ctx context.Context, params object, next continuation) (err error) {
	answers := object{}
	for id, r := range next.Requests {
		answers[id], err = s.asked(ctx, r.Method, r.Params)
		if err != nil {
			return err
		}
	}
	delete(params, "inputResponses")
	delete(params, "requestState")
	if len(answers) > 0 {
		params["inputResponses"] = answers
	}
	if next.State != "" {
		params["requestState"] = next.State
	}
	return nil
}

func (s *session) notified(method string, params json.RawMessage) {
	switch {
	case method == "notifications/tools/list_changed":
		s.link.ToolsChanged()
	case method == "notifications/progress":
		s.progress(method, params)
	case method == "notifications/message" && s.link.Allows(Logging):
		s.link.notify(func(ctx context.Context, to Caller) { _, _ = to.send(ctx, method, params) }) // the client may have gone
	}
}

func (s *session) progress(method string, params json.RawMessage) {
	var p struct {
		Token    any     `json:"progressToken"`
		Progress float64 `json:"progress"`
		Total    float64 `json:"total,omitempty"`
		Message  string  `json:"message,omitempty"`
	}
	if json.Unmarshal(params, &p) != nil {
		return
	}
	s.link.Progress(p.Token, func(ctx context.Context, to Caller) {
		p.Token = to.Token
		text, _ := json.Marshal(p)        // it was decoded from JSON
		_, _ = to.send(ctx, method, text) // the client may have gone
	})
}

func (s *session) asked(_ context.Context, method string, params json.RawMessage) (result any, err error) {
	switch {
	case method == "ping":
		return object{}, nil
	case method == "roots/list":
		return object{"roots": s.roots}, nil
	case method == "sampling/createMessage" && s.link.Allows(Sampling), method == "elicitation/create" && s.link.Allows(Elicitation):
		err = s.link.Relay(func(ctx context.Context, to Caller) (err error) {
			result, err = to.send(ctx, method, params)
			return err
		})
		return result, err
	}
	return nil, &rpc.Error{Code: rpc.CodeMethodNotFound, Message: "the gateway does not pass on " + method}
}
