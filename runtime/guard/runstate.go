package guard

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/ledger"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// A run is the state that the handles of one Run share.
type run struct {
	reg       *Registry
	id        string
	principal string
	alone     bool          // it stands in for a missing run, for one call
	idle      time.Duration // how long a keyed run may go unused
	key       string        // of its record, if it lives in the store

	mu sync.Mutex
	state
	running            int
	planning, returned bool
	agents             []*context.CancelCauseFunc // of the invocations under way
	storeKeys          map[*tool][]string
	// stored is the record that state equals, or nil if it may differ.
	stored []byte
}

// state is what is saved of a run. All of it is bounded.
type state struct {
	salt     string
	prompt   string
	deadline int64 // Unix nanoseconds, or 0
	lastUsed int64
	ended    ending
	halt     *Refusal

	calls, denials int64
	numbered       int64 // the number of the latest step
	history        []step
	tools          []usage          // by index
	matched        map[string]int64 // calls by name, of tools under a pattern
	accounts       []account        // by index

	repeats   provenance.Tally  // admitted calls, by arguments
	admitted  provenance.Tally  // keys for not_after
	completed provenance.Grants // keys for after

	tainted   bool
	secrecy   Level
	vouched   provenance.Grants
	secrets   provenance.Secrets
	sightings provenance.Sightings
}

// An ending is why a run is over.
type ending string

const (
	ended    ending = "ended"
	timedOut ending = "timed out"
	expired  ending = "expired"
	halted   ending = "halted"
)

type usage struct {
	Admitted  int64 `json:"admitted"`
	Succeeded bool  `json:"succeeded,omitempty"`
}

// An account is a run's use of one budget: all that it has spent, and for a
// per-run budget with a window, when.
type account struct {
	Spent  ledger.Amount `json:"spent"`
	Window ledger.Ledger `json:"window,omitempty"`
}

// A run counts by name up to maxMatched tools under patterns, with names of up
// to maxName bytes.
const (
	maxMatched = 1024
	maxName    = 200
)

func (r *Registry) newRun(id string, info RunInfo, timeout time.Duration) *run {
	return &run{reg: r, id: id, principal: info.Principal, state: r.newState(info, timeout)}
}

func (r *Registry) newState(info RunInfo, timeout time.Duration) state {
	s := state{salt: rand.Text(), prompt: info.Prompt, tainted: info.Tainted, lastUsed: r.now(false)}
	if timeout > 0 {
		s.deadline = s.lastUsed + int64(timeout)
	}
	return s
}

// transact runs step with the run locked, and with the store's records held
// for the shared meters of t, which may be nil. Policy reads and changes state
// in no other way, save that admit and finish take just the lock where the store
// has no part.
func (r *run) transact(ctx context.Context, now int64, t *tool, step func([]Record) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var keys []string
	if t != nil && t.shared {
		keys = r.keysOf(t)
	}
	switch {
	case r.key != "":
		return r.transactStored(ctx, now, keys, step)
	case keys != nil:
		return r.reg.store.Update(ctx, time.Unix(0, now), keys, step)
	}
	return step(nil)
}

// change is transact for a change that needs no meters.
func (r *run) change(ctx context.Context, f func()) error {
	return r.transact(ctx, r.reg.now(false), nil, func([]Record) error {
		f()
		return nil
	})
}

func (r *run) keysOf(t *tool) []string {
	keys := r.storeKeys[t]
	if keys != nil {
		return keys
	}
	// A digest gives every principal a key of the same size and alphabet.
	who := provenance.Sum("principal", r.principal).String()
	for _, m := range t.meters {
		switch {
		case m.index < 0:
			keys = append(keys, r.reg.storeKey("rate", m.name, who))
		case m.per == perPrincipal:
			keys = append(keys, r.reg.storeKey("budget", m.name, who))
		case m.per == global:
			keys = append(keys, r.reg.storeKey("budget", m.name))
		}
	}
	if r.storeKeys == nil {
		r.storeKeys = map[*tool][]string{}
	}
	r.storeKeys[t] = keys
	return keys
}

// over reports whether the run has ended, and notices if its time is up.
func (r *run) over(now int64) bool {
	switch {
	case r.ended != "":
	case r.deadline != 0 && now >= r.deadline:
		r.ended = timedOut
	case r.idle > 0 && now-r.lastUsed >= int64(r.idle):
		r.ended = expired
	}
	return r.ended != ""
}

func (r *run) end() { r.endAs(ended) }

func (r *run) endAs(why ending) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended == "" {
		r.ended = why
	}
}

// countDenial counts a refusal, and halts the run if the refusal says so or the
// limit on denials is reached.
func (r *run) countDenial(ctx context.Context, refusal *Refusal, observe bool) {
	switch refusal.Code {
	case CodeClosed: // it ends the invocations, but the run may be resumed elsewhere
		r.mu.Lock()
		defer r.mu.Unlock()
		r.cancelAgents(refusal)
		return
	case CodeRunEnded, CodeApprovalPending:
		return
	}
	if r.alone || refusal.Code == CodeInternal && !refusal.Halt { // an outage is not the model's doing
		return
	}
	err := r.change(context.WithoutCancel(ctx), func() {
		r.denials++
		r.planning, r.returned = true, false
		if most := int64(r.reg.policy.Denials); most > 0 && r.denials >= most && (!observe || !r.reg.policy.Observe) {
			refusal.Halt = true
		}
		if refusal.Halt && r.ended == "" {
			halt := *refusal
			r.ended, r.halt = halted, &halt
			r.cancelAgents(refusal)
		}
	})
	r.reg.logFailure(ctx, refusal.Tool, err)
}

func (r *run) usage(t *tool) usage {
	if t.index < len(r.tools) {
		return r.tools[t.index]
	}
	return usage{}
}

func (r *run) use(t *tool) *usage {
	if t.index >= len(r.tools) {
		r.tools = make([]usage, len(r.reg.tools))
	}
	return &r.tools[t.index]
}

func (r *run) succeed(t *tool) {
	if !r.alone {
		r.use(t).Succeeded = true
	}
}

func (r *run) count(t *tool, change int64) {
	r.calls += change
	r.use(t).Admitted += change
}

// countName counts the calls of one name under a pattern, if it fits.
func (r *run) countName(name string, change int64) {
	if len(name) > maxName {
		return
	}
	if _, known := r.matched[name]; known || len(r.matched) < maxMatched {
		if r.matched == nil {
			r.matched = map[string]int64{}
		}
		r.matched[name] += change
	}
}

// countMatched counts the calls of one name under a pattern. For a name that
// did not fit, it gives those of the whole pattern.
func (r *run) countMatched(t *tool, name string) int64 {
	if n, known := r.matched[name]; known || len(r.matched) < maxMatched && len(name) <= maxName {
		return n
	}
	return r.usage(t).Admitted
}

func (r *run) account(m *meter) *account {
	if m.index >= len(r.accounts) {
		r.accounts = make([]account, len(r.reg.budgets))
	}
	return &r.accounts[m.index]
}

func (r *run) hasSecrets() bool { return len(r.secrets.Known) > 0 || r.secrets.Overflowed }
