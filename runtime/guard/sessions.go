package guard

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
	"github.com/guardgen/guardgen/runtime/internal/runstate"
	"github.com/guardgen/guardgen/runtime/internal/session"
)

// sessions are the runs of MCP servers, which no call of Begin or End bounds.
type sessions struct {
	stdioOnce sync.Once
	stdio     *Run
	keyed     session.Table[*run]
}

// Stdio returns ctx with the one run of a server over stdio, unless ctx
// already carries a run.
func (r *Registry) Stdio(ctx context.Context) context.Context {
	if r == nil || r.runIn(ctx) != nil {
		return ctx
	}
	s := &r.sessions
	s.stdioOnce.Do(func() {
		s.stdio = r.newHandle(r.stdio.Roles)
		s.stdio.claims = r.readClaims(r.stdio.Claims)
		s.stdio.run = r.newRun(rand.Text(), RunInfo{Principal: r.stdio.Principal, Tainted: true}, 0)
	})
	return r.with(ctx, s.stdio)
}

// HTTP returns ctx with the run that the [RunResolver] gives a request. With no
// resolver, it returns ctx as it is. If the resolver fails, every call under the
// returned context is refused.
func (r *Registry) HTTP(ctx context.Context, header http.Header) (resolved context.Context) {
	if r == nil || r.resolver == nil {
		return ctx
	}
	defer func() {
		if v := recover(); v != nil {
			resolved = r.with(ctx, &Run{barred: internal("Finding the request's run", fmt.Errorf("the run resolver panicked with a %T", v))})
		}
	}()
	info, key, err := r.resolver(ctx, header)
	h := r.newHandle(info.Roles)
	h.principal = info.Principal
	h.claims = r.readClaims(info.Claims)
	switch {
	case err != nil:
		h = &Run{barred: &Refusal{Code: CodeNoRun, Reason: "The server could not tell whom this request is from.", cause: err}}
	case key != "":
		if h.claims.binding != "" { // so that two tenants never share a run
			key += "\x00" + h.claims.binding
		}
		h.run, h.barred = r.keyedRun(info.Principal, key)
	}
	return r.with(ctx, h)
}

// keyedRun returns the run of a key, or the refusal of a key whose run has ended.
func (r *Registry) keyedRun(principal, key string) (*run, *Refusal) {
	id, now := provenance.Sum(principal, key), r.exactNow()
	limits := session.Limits{Idle: r.runIdle, Remembered: endedRunsKept}
	if r.shared { // the table only caches what the store has
		limits = session.Limits{Idle: 5 * time.Minute}
	}
	found, evicted := r.sessions.keyed.Use(id, now, limits, func() *run {
		fresh := r.newRun(id.String(), RunInfo{Principal: principal, Tainted: true}, r.policy.Timeout)
		fresh.idle = r.runIdle
		if r.shared {
			fresh.key = r.policy.Name + "/run/" + id.String()
		}
		return fresh
	})
	if r.shared {
		return found, nil
	}
	for _, old := range evicted {
		old.end(runstate.Expired)
	}
	if found == nil {
		return nil, runEnded(runstate.Ended)
	}
	found.mu.Lock()
	defer found.mu.Unlock()
	found.Touch(now, found.idle)
	return found, nil
}

// WarnOfMissingRuns logs, for a server that is starting, which of its calls would
// be refused for want of a run or a principal. The MCP adapters call it.
func (r *Registry) WarnOfMissingRuns() {
	if r == nil || r.resolver != nil || r.stdio.Principal != "" || len(r.stdio.Roles) > 0 || len(r.stdio.Claims) > 0 {
		return
	}
	if i := slices.IndexFunc(r.tools, func(t *tool) bool { return t.Stateful || len(t.Roles)+len(t.MoreRoles)+len(t.code.Sets) > 0 }); i >= 0 {
		r.log().Warn("guard: the policy needs to know whose run a call is in. Over HTTP, pass guard.WithRunResolver to New, or such calls are refused. "+
			"Over stdio there is one run, and guard.WithRunInfo gives it a principal and roles.", "tool", r.tools[i].Name)
	}
}
