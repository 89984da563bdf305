package guard

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
)

// This file hands decisions and outcomes to the hooks, the log and the auditor.

func (c *call) reportObserved(executed bool) error {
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

func (c *call) reportRefused(r *Refusal) {
	if r.Code == CodeInternal {
		c.reg.logFailure(c.ctx, r.Tool, r.cause)
	}
	c.reg.logFailure(c.ctx, r.Tool, c.reportObserved(r.Executed))
	if c.reg.reports {
		c.reg.logFailure(c.ctx, r.Tool, c.report(Decision{Verdict: VerdictDeny, Code: r.Code, Rule: r.Rule, Reason: r.Reason, Executed: r.Executed, ApprovalID: r.ApprovalID}))
	}
}

func (c *call) reportFinished(err error) {
	c.reg.logFailure(c.ctx, c.name, c.reportObserved(true))
	if c.reg.auditor == nil {
		return
	}
	done := Completion{
		Time: utc(c.reg.now()), CallID: c.id(), RunID: c.run.id, Tool: clip(c.name),
		Outcome: c.outcome, Result: c.shownResult, Redacted: cmp.Or(c.noted().edit.masked, c.noted().maskedBeside),
	}
	if err != nil {
		done.Error = err.Error()
		done.Result = func() json.RawMessage { return nil }
	}
	c.reg.logFailure(c.ctx, c.name, c.reg.auditor.Completed(context.WithoutCancel(c.ctx), done))
}

func (c *call) id() string {
	if c.note().id == "" {
		c.notes.id = rand.Text()
	}
	return c.notes.id
}

// report completes a decision and hands it to all who listen. The auditor comes
// last, so that it never records an allow that a hook's panic then overturns.
func (c *call) report(d Decision) error {
	r := c.reg
	if !r.reports && !d.Observed {
		return nil
	}
	d.Time = utc(c.now)
	d.Policy = r.policy.Hash
	d.CallID = c.id()
	d.Answer = c.note().answer
	d.RunID = c.run.id
	d.Principal = c.run.principal
	d.Roles = c.handle.copyOfRoles()
	c.run.mu.Lock()
	d.Prompt, d.Tainted = c.run.Prompt, c.run.Tainted
	c.run.mu.Unlock()
	d.Tool = clip(c.name)
	d.Effect = c.tool.effect()
	d.Args = c.shownArgs()
	d.Claims = c.handle.claimsJSON()
	if !c.noted().sentSet {
		d.Set = c.tool.setArguments()
	}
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
