// Package replay is the program that guardgen replay and guardgen test build
// around a compiled policy. It decides recorded calls, and runs no tool.
package replay

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/guardgen/guardgen/runtime/bind"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A Trace is one recorded run.
type Trace struct {
	Info   guard.RunInfo
	Claims []byte // a JSON object, or nil
	Params map[string]json.RawMessage
	Calls  []Call
}

// A Call is one recorded call.
type Call struct {
	Tool   string
	Args   []byte
	Result []byte // nil if none was recorded
	Error  string // not empty if the body failed
	Time   time.Time
	// Declined makes the approver say no.
	Declined bool
}

// A Reply holds a verdict for each call of a trace, or why there is none.
type Reply struct {
	Verdicts []Verdict
	Error    string
	// Question, if set, must be answered before the trace goes on.
	Question *Question
}

// A Verdict is what became of a call: a deny if it was refused at any stage, or
// else an ask if a human was asked.
type Verdict struct {
	Verdict      guard.Verdict
	Code         guard.Code
	Rule, Reason string
	Args         []byte
	// Result is what the model would read, if that is not what was recorded.
	Result []byte
	// Fired names every rule that denied or asked.
	Fired []string
	// Asks are all the reasons to ask that a stage found, even if a later one refused.
	Asks []Ask
}

// An Ask is one reason to ask.
type Ask struct {
	Code         guard.Code
	Rule, Reason string
}

// Internals are the parts of the runtime that only the compiled program can import.
type Internals struct {
	// Unrecorded is what a body returns if its result was not recorded.
	Unrecorded error
	// NoteAsks returns a context under which each reason to ask goes to note.
	NoteAsks func(ctx context.Context, note func(code, rule, reason string)) context.Context
}

// Start is where the clock stands in a trace that gives no time: a Monday, at noon.
var Start = time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC)

// New makes the registry under replay.
type New func(params map[string]json.RawMessage, opts ...guard.Option) (guard.Tools, error)

// Serve answers each Trace that it reads with a Reply, in gob encoding.
func Serve(in io.Reader, out io.Writer, runtime Internals, newTools New) error {
	dec, enc := gob.NewDecoder(in), gob.NewEncoder(out)
	pipe.dec, pipe.enc = dec, enc
	for {
		var trace Trace
		if err := dec.Decode(&trace); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := enc.Encode(play(trace, runtime, newTools)); err != nil {
			return err
		}
	}
}

// Param returns the option that sets a param to a JSON value, and notes in
// failed if the value does not fit.
func Param[P any](name string, value json.RawMessage, failed *error) guard.Option {
	return bind.Param(name, func(p *P) {
		text, err := json.Marshal(map[string]json.RawMessage{name: value})
		if err == nil {
			// Unmarshal would merge into the default, so that goes first.
			cleared, _ := json.Marshal(map[string]any{name: nil})
			err = errors.Join(json.Unmarshal(cleared, p), json.Unmarshal(text, p))
		}
		if err != nil {
			*failed = fmt.Errorf("param %s has the wrong type: %w", name, err)
		}
	})
}

type player struct {
	now        time.Time
	call       Call
	verdict    Verdict
	unrecorded error
}

func play(trace Trace, runtime Internals, newTools New) (reply Reply) {
	p := &player{now: Start, unrecorded: runtime.Unrecorded}
	for _, call := range trace.Calls {
		if !call.Time.IsZero() {
			p.now = call.Time
			break
		}
	}
	tools, err := newTools(trace.Params, guard.WithClock(func() time.Time { return p.now }),
		guard.WithApprover(p), guard.WithDecisionHook(p.note), guard.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return Reply{Error: err.Error()}
	}
	trace.Info.Claims = claimsIn(trace.Claims)
	registry := guard.RegistryOf(tools)
	ctx, run := registry.Begin(context.Background(), trace.Info)
	defer run.End()
	ctx = runtime.NoteAsks(ctx, func(code, rule, reason string) {
		p.verdict.Asks = append(p.verdict.Asks, Ask{guard.Code(code), rule, reason})
	})
	for _, p.call = range trace.Calls {
		p.verdict = (Verdict{})
		if !p.call.Time.IsZero() {
			p.now = p.call.Time
		}
		// Only the trace's clock may end the run. The hook has seen the outcome.
		result, err := registry.Guard(context.WithoutCancel(ctx), p.call.Tool, p.call.Args, p.body)
		p.verdict.Result = p.call.changed(result, err)
		reply.Verdicts = append(reply.Verdicts, p.verdict)
	}
	return reply
}

// claimsIn returns the members of a JSON object, each as it was written.
func claimsIn(object []byte) map[string]any {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // a trace with no claims has no object
	claims := map[string]any{}
	for name, value := range members {
		claims[name] = value
	}
	return claims
}

// changed returns what the guard made of the call's recorded result or error, if
// that differs. A refusal is neither.
func (c Call) changed(result []byte, err error) []byte {
	_, refused := errors.AsType[*guard.Refusal](err)
	switch {
	case err != nil && !refused && err.Error() != c.Error:
		return guard.TextResult(err.Error()).Content
	case err == nil && c.Result != nil && !bytes.Equal(result, c.Result):
		return result
	}
	return nil
}

func (p *player) body(context.Context, []byte) ([]byte, error) {
	switch {
	case p.call.Error != "":
		return nil, errors.New(p.call.Error)
	case p.call.Result == nil:
		return nil, p.unrecorded
	}
	return p.call.Result, nil
}

func (p *player) Approve(context.Context, guard.Request) (guard.Answer, error) {
	return guard.Answer{Approved: !p.call.Declined}, nil
}

func (p *player) note(_ context.Context, d guard.Decision) {
	v := &p.verdict
	for _, ask := range d.Asks {
		v.Fired = append(v.Fired, ask.Rule)
	}
	if d.Verdict == guard.VerdictDeny {
		v.Fired = append(v.Fired, d.Rule)
	}
	if v.Verdict == "" {
		v.Args = d.Args
	}
	if v.Verdict == "" || d.Verdict == guard.VerdictDeny {
		v.Verdict, v.Code, v.Rule, v.Reason = d.Verdict, d.Code, d.Rule, d.Reason
	}
}
