package guard

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"
)

// A Verdict is what the guard decided.
type Verdict string

// The verdicts.
const (
	VerdictAllow Verdict = "allow"
	VerdictAsk   Verdict = "ask"
	VerdictDeny  Verdict = "deny"
)

// A Decision is one verdict on a call. A call has any number of asks and
// observed verdicts, then an allow or a deny; a deny with Executed set may
// follow its allow.
type Decision struct {
	Time   time.Time
	Policy string // the hash of the generated policy
	CallID string // the same in all decisions on one call

	RunID     string // empty if the call has no run
	Principal string
	Roles     []string
	Prompt    string
	Tainted   bool // the run was, at the time

	Tool   string
	Effect Effect
	Args   json.RawMessage // with secrets redacted; nil if they did not decode

	Verdict Verdict
	Code    Code
	Rule    string
	Reason  string
	Asks    []Ask   // of an ask
	Answer  *Answer // the human's, if one answered

	Observed bool // in observe mode, so the call went on
	Executed bool // the body had run
}

// A Completion is how an allowed call ended.
type Completion struct {
	Time          time.Time
	CallID, RunID string
	Tool          string
	Outcome       Outcome
	Error         string // with secrets scrubbed
	// Result returns the result of a success as JSON, with secrets redacted.
	// It may be called only before Completed returns.
	Result func() json.RawMessage
}

// An Auditor keeps the record of a registry's calls.
type Auditor interface {
	// Decided is called before a decision takes effect. If it fails for an ask
	// or an allow, the call is refused.
	Decided(context.Context, Decision) error
	// Completed is called after a body has returned. A failure is logged.
	Completed(context.Context, Completion) error
}

// A Tracer is called as a call starts. Hooks, checks and the body get the
// context that it returns, and done gets the call's error.
type Tracer func(ctx context.Context, tool string) (_ context.Context, done func(error))

// reportAllowed is the stage of audit.
func (c *Call) reportAllowed() {
	err := c.reportObserved(false)
	if r := c.reg; err == nil && (r.auditor != nil || len(r.hooks) > 0 || r.logger != nil && r.logger.Enabled(c.ctx, slog.LevelDebug)) {
		err = c.report(Decision{Verdict: VerdictAllow})
	}
	if err != nil {
		c.refusal = internal("The audit log", err)
	}
}

func (c *Call) reportObserved(executed bool) error {
	observed := c.observed
	c.observed = c.observed[:0]
	for _, d := range observed {
		d.Executed = executed
		if err := c.report(d); err != nil {
			return err
		}
	}
	return nil
}

func (c *Call) reportRefused(r *Refusal) {
	if r.Code == CodeInternal {
		c.reg.logFailure(c.ctx, r.Tool, r.cause)
	}
	c.reg.logFailure(c.ctx, r.Tool, c.reportObserved(r.Executed))
	if c.reg.reports {
		c.reg.logFailure(c.ctx, r.Tool, c.report(Decision{Verdict: VerdictDeny, Code: r.Code, Rule: r.Rule, Reason: r.Reason, Executed: r.Executed}))
	}
}

func (c *Call) reportFinished(err error) {
	c.reg.logFailure(c.ctx, c.name, c.reportObserved(true))
	if c.reg.auditor == nil {
		return
	}
	done := Completion{
		Time: time.Unix(0, c.reg.now(true)).UTC(), CallID: c.id(), RunID: c.run.id, Tool: clip(c.name),
		Outcome: c.outcome, Result: c.recordedResult,
	}
	if err != nil {
		done.Error, done.Result = err.Error(), func() json.RawMessage { return nil }
	}
	c.reg.logFailure(c.ctx, c.name, c.reg.auditor.Completed(context.WithoutCancel(c.ctx), done))
}

func (c *Call) id() string {
	if c.note().id == "" {
		c.notes.id = rand.Text()
	}
	return c.notes.id
}

// report completes a decision and hands it to all who listen. The auditor comes
// last, so that it never records an allow that a hook's panic then overturns.
func (c *Call) report(d Decision) error {
	r := c.reg
	if !r.reports && !d.Observed {
		return nil
	}
	d.Time, d.Policy, d.CallID, d.Answer = c.Now(), r.policy.Hash, c.id(), c.note().answer
	d.RunID, d.Principal, d.Roles = c.run.id, c.run.principal, c.handle.copyOfRoles()
	c.run.mu.Lock()
	d.Prompt, d.Tainted = c.run.prompt, c.run.tainted
	c.run.mu.Unlock()
	d.Tool, d.Effect, d.Args = clip(c.name), c.tool.effect(), c.shownArgs()
	for _, hook := range r.hooks {
		hook(c.ctx, d)
	}
	if r.logger != nil || !r.reports {
		d.log(c.ctx, r.log())
	}
	if r.auditor != nil {
		return r.auditor.Decided(context.WithoutCancel(c.ctx), d)
	}
	return nil
}

func (d *Decision) log(ctx context.Context, logger *slog.Logger) {
	level := slog.LevelDebug
	switch d.Verdict {
	case VerdictAsk:
		level = slog.LevelInfo
	case VerdictDeny:
		level = slog.LevelWarn
	}
	attrs := []slog.Attr{slog.String("tool", d.Tool), slog.String("verdict", string(d.Verdict))}
	for _, a := range [][2]string{
		{"code", string(d.Code)}, {"rule", d.Rule}, {"reason", d.Reason},
		{"principal", d.Principal}, {"run", d.RunID}, {"args", string(d.Args)},
	} {
		if a[1] != "" {
			attrs = append(attrs, slog.String(a[0], a[1]))
		}
	}
	if d.Observed {
		attrs = append(attrs, slog.Bool("observed", true))
	}
	if d.Answer != nil {
		attrs = append(attrs, slog.String("answered_by", d.Answer.By))
	}
	logger.LogAttrs(ctx, level, "guard: decision", attrs...)
}

func (r *Registry) log() *slog.Logger {
	if r.logger != nil {
		return r.logger
	}
	return slog.Default()
}

func (r *Registry) logFailure(ctx context.Context, tool string, err error) {
	if err != nil {
		r.log().ErrorContext(ctx, "guard: failure", "tool", clip(tool), "error", err)
	}
}

// safely runs bookkeeping that cannot change a verdict any more.
func (r *Registry) safely(f func()) {
	defer func() {
		if v := recover(); v != nil {
			r.log().Error("guard: panic after a verdict", "type", fmt.Sprintf("%T", v), "stack", stack(debug.Stack()))
		}
	}()
	f()
}

func (c *Call) panicked(v any) error { return c.logPanic(v, debug.Stack()) }

// logPanic gives the operator a panic's value and stack, and returns an error
// that holds neither, since the model reads it.
func (c *Call) logPanic(v any, trace []byte) error {
	c.reg.log().ErrorContext(c.ctx, "guard: panic", "tool", clip(c.name), "value", c.scrub(fmt.Sprint(v)), "stack", stack(trace))
	return fmt.Errorf("%s failed with a panic", clip(c.name))
}

// stack drops the arguments from the calls in a trace, as a number may be secret.
func stack(trace []byte) string {
	var b strings.Builder
	for line := range strings.Lines(string(trace)) {
		if open := strings.LastIndexByte(line, '('); open > 0 && strings.HasSuffix(line, ")\n") {
			line = line[:open] + "\n"
		}
		b.WriteString(line)
	}
	return b.String()
}
