package guard

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// sessions are the runs of MCP servers, which no call of Begin or End bounds.
type sessions struct {
	shared bool // keyed runs live in the store, and live only caches them

	mu    sync.Mutex
	stdio *Run
	live  map[provenance.Digest]*run
	// dead holds when each ended run's key may be forgotten.
	dead       map[provenance.Digest]int64
	untilSweep int
}

// A registry refuses new keys while it holds this many, live or dead.
const maxSessions = 1_000_000

// Stdio returns ctx with the one run of a server over stdio, unless ctx
// already carries a run.
func (r *Registry) Stdio(ctx context.Context) context.Context {
	if r == nil || r.runIn(ctx) != nil {
		return ctx
	}
	s := &r.sessions
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stdio == nil {
		info := RunInfo{Principal: r.stdio.Principal, Tainted: true}
		s.stdio = r.newHandle(r.stdio.Roles)
		s.stdio.run = r.newRun(rand.Text(), info, 0)
	}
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
	switch {
	case err != nil:
		h = &Run{barred: &Refusal{Code: CodeNoRun, Reason: "The server could not tell whom this request is from.", cause: err}}
	case key != "":
		h.run, h.barred = r.keyedRun(info.Principal, key)
	}
	return r.with(ctx, h)
}

func (r *Registry) keyedRun(principal, key string) (*run, *Refusal) {
	id, now := provenance.Sum(principal, key), r.now(false)
	s := &r.sessions
	s.mu.Lock()
	if s.untilSweep--; s.untilSweep < 0 {
		s.sweep(now)
	}
	found := s.live[id]
	if until, dead := s.dead[id]; dead && now < until {
		s.mu.Unlock()
		return nil, runEnded(ended)
	}
	if found == nil && len(s.live)+len(s.dead) < maxSessions {
		found = r.newRun(id.String(), RunInfo{Principal: principal, Tainted: true}, r.policy.Timeout)
		if found.idle = r.runIdle; s.shared {
			found.key = r.storeKey("run", id.String())
		}
		s.live[id] = found
	}
	s.mu.Unlock()

	if found == nil {
		return nil, &Refusal{Code: CodeLimit, Rule: "memory", Reason: "The server holds too many runs to start another. Try again later."}
	}
	if !s.shared {
		found.mu.Lock()
		defer found.mu.Unlock()
		if !found.over(now) {
			found.lastUsed = now
		}
	}
	return found, nil
}

// sweep frees the runs that have ended, leaving only their keys, and drops from
// the cache of stored runs those that have gone quiet.
func (s *sessions) sweep(now int64) {
	const cached = int64(5 * time.Minute)
	if s.live == nil {
		s.live, s.dead = map[provenance.Digest]*run{}, map[provenance.Digest]int64{}
	}
	maps.DeleteFunc(s.dead, func(_ provenance.Digest, until int64) bool { return now >= until })
	for id, r := range s.live {
		if !r.mu.TryLock() {
			continue // it is in use
		}
		if s.shared && now-r.lastUsed > cached {
			delete(s.live, id)
		} else if !s.shared && r.over(now) {
			delete(s.live, id)
			s.dead[id] = now + int64(endedRunsKept)
		}
		r.mu.Unlock()
	}
	s.untilSweep = max(len(s.live)+len(s.dead), 256)
}
