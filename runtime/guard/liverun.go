package guard

import (
	"context"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/runstate"
)

// A run is what the handles of one Run share.
type run struct {
	reg       *Registry
	id        string
	principal string
	alone     bool          // it stands in for a missing run, for one call
	idle      time.Duration // how long a keyed run may go unused
	key       string        // of its record, if it lives in the store

	// mu is never held while anything slow goes on. Whoever also needs records of
	// the store takes those first.
	mu sync.Mutex
	runstate.State
	journal runstate.Journal

	// What only this process knows.
	running            int
	planning, returned bool
	halt               *Refusal
	agents             []*context.CancelCauseFunc // of the invocations under way
	grants             []string                   // the ids of those that it has put on the list
	meterKeys          map[*tool][]string
}

func (r *Registry) newRun(id string, info RunInfo, timeout time.Duration) *run {
	state := runstate.New(&r.layout, info.Principal, r.exactNow(), timeout)
	state.Prompt, state.Tainted = info.Prompt, info.Tainted
	return &run{reg: r, id: id, principal: info.Principal, State: state}
}

// isStored reports whether the run lives in the store. Its State is then a cache,
// which is right only within an update.
func (r *run) isStored() bool { return r.key != "" }

// A step is one change to a run, and to records of the store.
type step struct {
	do func([]Record)
	// undo takes back what do has changed in this process. It is called before do,
	// since a store may try again.
	undo func()
}

// update runs a step with the records of the keys held, and then the run locked.
// The run is a stored one, or there are keys.
func (r *run) update(ctx context.Context, now int64, keys []string, s step) error {
	switch {
	case r.isStored():
		return r.updateStored(ctx, now, keys, s)
	case r.reg.memory != nil: // as below, but this function stays off the heap
		return r.reg.memory.update(now, keys, func(records []Record) error { return r.apply(s, records) })
	}
	return r.reg.update(ctx, now, keys, func(records []Record) error { return r.apply(s, records) })
}

func (r *run) apply(s step, records []Record) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.undo != nil {
		s.undo()
	}
	s.do(records)
	return nil
}

// change runs f with the run locked, and gives it the time by which the run goes.
func (r *run) change(ctx context.Context, f func(now int64)) error {
	now := r.reg.now()
	if !r.isStored() {
		return r.apply(step{do: func([]Record) { f(now) }}, nil)
	}
	now, err := r.reg.storeTime(ctx, now)
	if err != nil {
		return err
	}
	return r.updateStored(ctx, now, nil, step{do: func([]Record) { f(now) }})
}

// changeOutlasting is change for what must be saved even if the caller has gone.
// Once ctx is done, it waits only a little longer.
func (r *run) changeOutlasting(ctx context.Context, f func()) error {
	if r.isStored() {
		var stop func()
		ctx, stop = outlast(ctx)
		defer stop()
	}
	return r.change(ctx, func(int64) { f() })
}

func (r *run) end(why runstate.Ending) {
	now := r.reg.now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Ended = r.Over(now, r.idle)
	if r.Ended == "" {
		r.Ended = why
	}
	if len(r.grants) > 0 {
		go r.reg.unlistGrants(r.grants)
		r.grants = nil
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
	case CodeRunEnded, CodeApprovalPending, CodeDisabled:
		return
	}
	if r.alone || refusal.Code == CodeInternal && !refusal.Halt { // an outage is not the model's doing
		return
	}
	most := int64(r.reg.policy.Denials)
	enforced := !observe || !r.reg.policy.Observe
	if mode := r.reg.policy.DenialsMode; mode != nil {
		enforced = !mode.Observe
	}
	err := r.changeOutlasting(ctx, func() {
		r.Denials++
		r.planning, r.returned = true, false
		if most > 0 && r.Denials >= most && enforced {
			refusal.Halt = true
		}
		if refusal.Halt && r.Ended == "" {
			r.Ended, r.halt = runstate.Halted, new(*refusal)
			r.cancelAgents(refusal)
		}
	})
	r.reg.logFailure(ctx, refusal.Tool, err)
}
