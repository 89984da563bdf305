package guard

import (
	"slices"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/runstate"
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
)

func (o Outcome) String() string { return runstate.Outcome(o).String() }

// MarshalText implements [encoding.TextMarshaler].
func (o Outcome) MarshalText() ([]byte, error) { return runstate.Outcome(o).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler]. An unknown outcome
// reads as a failure.
func (o *Outcome) UnmarshalText(text []byte) error { return (*runstate.Outcome)(o).UnmarshalText(text) }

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
		Calls: r.Calls, Denials: r.Denials, History: []Step{}, Budgets: map[string]float64{},
		Tainted: r.Tainted, Secrecy: Level(r.Secrecy),
	}
	for _, step := range r.Steps(steps) {
		s.History = append(s.History, Step{step.Number, step.Tool, utc(step.Time), Outcome(step.Outcome)})
	}
	for _, m := range r.reg.budgets {
		window := m.Window
		if m.InStore() {
			window = 0 // the run knows only its own total
		}
		s.Budgets[m.Name] = r.Spent(m.Index, now, window).Float()
	}
	if r.halt != nil && r.Ended == runstate.Halted {
		s.Halted = new(*r.halt)
	}
	return s
}

func (r *run) phase(now int64) Phase {
	switch {
	case r.Over(now, r.idle) != "":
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
