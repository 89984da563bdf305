// Package runstate holds what a run remembers, all of it bounded, and the forms
// in which that is saved. It takes no lock and decides nothing.
package runstate

import (
	"crypto/rand"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/apart"
	"github.com/guardgen/guardgen/runtime/internal/ledger"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// A Layout is what the runs of one registry have in common. A State counts
// tools and budgets by their index here, and saves them by name.
type Layout struct {
	Registry       string
	Tools, Budgets []string
	Seal           *Seal
	// HasSecrets is set if the policy has secrets. Any result may repeat one, so
	// results are then saved under seal.
	HasSecrets bool
}

// A State is what is saved of a run.
type State struct {
	Summary
	Prompt string

	layout   *Layout
	history  []Step
	tools    []Usage
	matched  map[string]int64 // calls by name, of tools under a pattern
	accounts []account

	// Digests of secrets are kept apart, since they are saved only under seal.
	open, sealed  digests
	secrets       provenance.Secrets
	shortSecrets  int      // how many of secrets are saved under seal
	promptSecrets []string // the secret arguments that stand in the prompt
	sightings     provenance.Sightings

	// changes collects what a [Journal] has yet to write. It is nil in other runs.
	changes *changes
}

// A Summary is the part of a State whose size is fixed.
type Summary struct {
	Principal string `json:"principal"`
	Salt      string `json:"salt"`
	Deadline  int64  `json:"deadline,omitempty"` // Unix nanoseconds, or 0
	LastUsed  int64  `json:"last_used,omitempty"`
	Ended     Ending `json:"ended,omitempty"`
	// Binding is a digest of the claims that fill arguments.
	Binding string `json:"binding,omitempty"`

	Calls    int64 `json:"calls"`
	Denials  int64 `json:"denials"`
	Numbered int64 `json:"numbered"` // the number of the latest step

	Tainted bool  `json:"tainted"`
	Secrecy Level `json:"secrecy"`
	// SealedSecrets counts the secrets under seal, for a reader that cannot open it.
	SealedSecrets int `json:"sealed_secrets,omitempty"`
}

// An Ending is why a run is over. A live run has none.
type Ending string

// The endings.
const (
	Ended    Ending = "ended"
	TimedOut Ending = "timed out"
	Expired  Ending = "expired"
	Halted   Ending = "halted"
)

// New returns the state of a run that begins now. A timeout of 0 is none.
func New(layout *Layout, principal string, now int64, timeout time.Duration) State {
	s := State{layout: layout, Summary: Summary{Principal: principal, Salt: rand.Text(), LastUsed: now}}
	if timeout > 0 {
		s.Deadline = now + int64(timeout)
	}
	return s
}

// Reset makes s an empty state with that principal and salt.
func (s *State) Reset(layout *Layout, principal, salt string) {
	*s = State{layout: layout, Summary: Summary{Principal: principal, Salt: salt}}
}

// Over returns why the run is over by now, if it is. A run that may go unused
// for ever has an idle time of 0.
func (s *Summary) Over(now int64, idle time.Duration) Ending {
	switch {
	case s.Ended != "":
		return s.Ended
	case s.Deadline != 0 && now >= s.Deadline:
		return TimedOut
	case idle > 0 && now-s.LastUsed >= int64(idle):
		return Expired
	}
	return ""
}

// Touch notes that the run is in use, or ends it if its time is up.
func (s *Summary) Touch(now int64, idle time.Duration) {
	s.Ended = s.Over(now, idle)
	if s.Ended == "" {
		s.LastUsed = now
	}
}

// Usage is what a run has done with one tool.
type Usage struct {
	Admitted  int64 `json:"admitted"`
	Succeeded bool  `json:"succeeded,omitempty"`
}

// Usage returns that of the tool with an index.
func (s *State) Usage(tool int) Usage {
	if tool < len(s.tools) {
		return s.tools[tool]
	}
	return Usage{}
}

// Count changes the number of admitted calls of a tool, and of the run.
func (s *State) Count(tool int, change int64) {
	s.Calls += change
	s.use(tool).Admitted += change
}

// Succeed notes that a call of a tool has succeeded.
func (s *State) Succeed(tool int) {
	if !s.Usage(tool).Succeeded {
		s.use(tool).Succeeded = true
	}
}

func (s *State) use(tool int) *Usage {
	if s.tools == nil {
		s.tools = apart.Slice[Usage](len(s.layout.Tools))
	}
	if s.changes != nil {
		s.changes.tools = append(s.changes.tools, tool)
	}
	return &s.tools[tool]
}

// A run counts by name up to maxMatched tools under patterns, with names of up
// to maxName bytes.
const (
	maxMatched = 1024
	maxName    = 200
)

// CountName changes the number of calls of one name under a pattern, if it fits.
func (s *State) CountName(name string, change int64) {
	if !s.nameFits(name) {
		return
	}
	if s.matched == nil {
		s.matched = map[string]int64{}
	}
	s.matched[name] += change
	if s.changes != nil {
		s.changes.names = append(s.changes.names, name)
	}
}

// CallsOfName counts the calls of one name under a pattern. For a name that did
// not fit, it gives those of the whole pattern.
func (s *State) CallsOfName(pattern int, name string) int64 {
	if s.nameFits(name) {
		return s.matched[name]
	}
	return s.Usage(pattern).Admitted
}

func (s *State) nameFits(name string) bool {
	_, known := s.matched[name]
	return known || len(s.matched) < maxMatched && len(name) <= maxName
}

// An account is a run's use of one budget: all that it has spent, and for a
// budget of the run's own that has a window, when.
type account struct {
	Spent  ledger.Amount `json:"spent"`
	Window ledger.Ledger `json:"window,omitempty"`
}

// Spent returns what the run has spent of a budget within a window, or with a
// window of 0 in all.
func (s *State) Spent(budget int, now int64, window time.Duration) ledger.Amount {
	switch {
	case budget >= len(s.accounts):
		return ledger.Amount{}
	case window > 0:
		return s.accounts[budget].Window.Used(now, window)
	}
	return s.accounts[budget].Spent
}

// Spend adds an amount to what the run has spent of a budget.
func (s *State) Spend(budget int, amount ledger.Amount, now int64, window time.Duration) {
	a := s.account(budget)
	a.Spent = a.Spent.Add(amount)
	if window > 0 {
		a.Window = a.Window.Spend(amount, now, window)
	}
}

// Refund undoes Spend.
func (s *State) Refund(budget int, amount ledger.Amount, at int64, window time.Duration) {
	a := s.account(budget)
	a.Spent = a.Spent.Sub(amount)
	a.Window.Refund(amount, at, window)
}

func (s *State) account(budget int) *account {
	if s.accounts == nil {
		s.accounts = apart.Slice[account](len(s.layout.Budgets))
	}
	if s.changes != nil {
		s.changes.budgets = append(s.changes.budgets, budget)
	}
	return &s.accounts[budget]
}
