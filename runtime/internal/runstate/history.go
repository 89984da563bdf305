package runstate

import (
	"slices"
	"time"
)

// MaxHistory is how many steps a run keeps. Policy reads counts, not steps.
const MaxHistory = 1024

// An Outcome is what became of an admitted call.
type Outcome uint8

// The outcomes.
const (
	Running Outcome = iota
	Succeeded
	Failed
	Withheld
	Withdrawn // it was refused after all, before its body
)

var outcomeNames = []string{"running", "succeeded", "failed", "withheld", "withdrawn"}

func (o Outcome) String() string { return outcomeNames[min(o, Withdrawn)] }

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

// A Step is an admitted call.
type Step struct {
	Number  int64 // from 1
	Tool    string
	Time    int64
	Outcome Outcome
}

type savedStep struct {
	Number  int64     `json:"number"`
	Tool    string    `json:"tool"`
	Time    time.Time `json:"time"`
	Outcome Outcome   `json:"outcome"`
}

func (s Step) saved() savedStep {
	return savedStep{s.Number, s.Tool, time.Unix(0, s.Time).UTC(), s.Outcome}
}

// AddStep adds a running call to the history, and returns its number.
func (s *State) AddStep(tool string, now int64) int64 {
	s.Numbered++
	*s.slot(s.Numbered) = Step{s.Numbered, tool, now, Running}
	s.stepChanged(s.Numbered)
	return s.Numbered
}

// Conclude notes how the call with a number ended.
func (s *State) Conclude(number int64, outcome Outcome) {
	if step := s.slot(number); step.Number == number {
		step.Outcome = outcome
		s.stepChanged(number)
	}
}

// Withdraw undoes AddStep. The number is used again if no later one is out.
func (s *State) Withdraw(number int64) {
	s.Conclude(number, Withdrawn)
	if number == s.Numbered {
		s.Numbered--
	}
}

// slot returns the place of a number in the ring of history.
func (s *State) slot(number int64) *Step {
	at := int(uint64(number-1) % MaxHistory)
	for at >= len(s.history) {
		s.history = append(s.history, Step{})
	}
	return &s.history[at]
}

func (s *State) stepChanged(number int64) {
	if s.changes != nil {
		s.changes.steps = append(s.changes.steps, number)
	}
}

// Steps returns the last n steps, oldest first.
func (s *State) Steps(n int) []Step {
	var steps []Step
	for back := min(int64(n), s.Numbered) - 1; back >= 0; back-- {
		number := s.Numbered - back
		if step := s.slot(number); step.Number == number && step.Outcome != Withdrawn {
			steps = append(steps, *step)
		}
	}
	return steps
}
