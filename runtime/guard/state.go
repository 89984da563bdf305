package guard

import (
	"slices"
	"time"
)

// A Phase is what a run is doing.
type Phase string

// The phases.
const (
	Idle      Phase = "idle"      // begun, with nothing done yet
	Planning  Phase = "planning"  // the model is at work, and has no new result to read
	Acting    Phase = "acting"    // a body is running
	Observing Phase = "observing" // the last call has returned
	Answering Phase = "answering" // the run is over
)

// An Outcome is what became of an admitted call.
type Outcome uint8

// The outcomes.
const (
	Running   Outcome = iota
	Succeeded         // it returned a result
	Failed            // it returned an error, panicked or timed out
	Withheld          // ensures withheld its result
	withdrawn         // it was refused after all, before its body
)

var outcomeNames = []string{"running", "succeeded", "failed", "withheld", "withdrawn"}

func (o Outcome) String() string { return outcomeNames[min(o, withdrawn)] }

// MarshalText implements [encoding.TextMarshaler].
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. An unknown outcome
// reads as a failure.
func (o *Outcome) UnmarshalText(text []byte) error {
	*o = Failed
	if i := slices.Index(outcomeNames, string(text)); i >= 0 {
		*o = Outcome(i)
	}
	return nil
}

// A Step is an admitted call. It holds no arguments and no result.
type Step struct {
	Number  int64     `json:"number"` // from 1
	Tool    string    `json:"tool"`
	Time    time.Time `json:"time"`
	Outcome Outcome   `json:"outcome"`
}

// State is a copy of a run's state at one moment.
type State struct {
	ID        string   `json:"id"`
	Principal string   `json:"principal"`
	Roles     []string `json:"roles"`
	Phase     Phase    `json:"phase"`

	Calls   int64  `json:"calls"`   // how many were admitted
	Denials int64  `json:"denials"` // how many were refused
	History []Step `json:"history"` // the last 1,024 admitted calls, oldest first

	// Budgets is what this run has used of each budget.
	Budgets map[string]float64 `json:"budgets"`

	Tainted bool  `json:"tainted"`
	Secrecy Level `json:"secrecy"`

	// Halted is the refusal that halted the run, if one did.
	Halted *Refusal `json:"-"`
}

// snapshot copies the state of a locked run, with at most steps of its history.
func (r *run) snapshot(roles []string, now int64, steps int) State {
	s := State{
		ID: r.id, Principal: r.principal, Roles: slices.Clone(roles), Phase: r.phase(now),
		Calls: r.calls, Denials: r.denials, History: r.steps(steps), Budgets: map[string]float64{},
		Tainted: r.tainted, Secrecy: r.secrecy,
	}
	for _, m := range r.reg.budgets {
		used := r.account(m).Spent
		if m.per == perRun && !m.isTotal() {
			used = r.account(m).Window.Used(now, m.window)
		}
		s.Budgets[m.name] = used.Float()
	}
	if r.halt != nil {
		halt := *r.halt
		s.Halted = &halt
	}
	return s
}

func (r *run) phase(now int64) Phase {
	switch {
	case r.over(now):
		return Answering
	case r.running > 0:
		return Acting
	case r.returned:
		return Observing
	case r.planning:
		return Planning
	}
	return Idle
}

// maxHistory is how many steps a run keeps. Policy reads counts, not steps.
const maxHistory = 1024

// A step is a Step in the ring of history.
type step struct {
	tool    string
	at      int64
	outcome Outcome
}

// record adds a running call to the history, and returns its number.
func (r *run) record(tool string, now int64) int64 {
	if len(tool) > maxName {
		tool = clip(tool)
	}
	if at := int(uint64(r.numbered) % maxHistory); at < len(r.history) {
		r.history[at] = step{tool, now, Running}
	} else {
		r.history = append(r.history, step{tool, now, Running})
	}
	r.numbered++
	r.running++
	return r.numbered
}

// conclude notes how the call with a number ended.
func (r *run) conclude(number int64, outcome Outcome) {
	if number == 0 {
		return
	}
	r.running, r.returned = max(r.running-1, 0), outcome != withdrawn
	if at := int(uint64(number-1) % maxHistory); r.numbered-number < maxHistory && at < len(r.history) {
		r.history[at].outcome = outcome
	}
}

// steps returns the last n steps, oldest first.
func (r *run) steps(n int) []Step {
	steps := []Step{}
	for number := max(r.numbered-int64(min(n, len(r.history))), 0) + 1; number <= r.numbered; number++ {
		if s := r.history[(number-1)%maxHistory]; s.outcome != withdrawn {
			steps = append(steps, Step{number, s.tool, time.Unix(0, s.at).UTC(), s.outcome})
		}
	}
	return steps
}
