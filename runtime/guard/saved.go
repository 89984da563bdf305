package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// savedRun is version 1 of a run's stored form. Tools and budgets go by name,
// so that it opens under a later manifest.
type savedRun struct {
	Version   int    `json:"version"`
	Registry  string `json:"registry"`
	Principal string `json:"principal"`
	Salt      string `json:"salt"`
	Prompt    string `json:"prompt,omitempty"`
	Deadline  int64  `json:"deadline,omitempty"`
	LastUsed  int64  `json:"last_used,omitempty"`
	Ended     ending `json:"ended,omitempty"`

	Calls    int64              `json:"calls"`
	Denials  int64              `json:"denials"`
	Numbered int64              `json:"numbered"`
	History  []Step             `json:"history,omitempty"`
	Tools    map[string]usage   `json:"tools,omitempty"`
	Matched  map[string]int64   `json:"matched,omitempty"`
	Budgets  map[string]account `json:"budgets,omitempty"`

	Repeats   provenance.Tally  `json:"repeats,omitempty"`
	Admitted  provenance.Tally  `json:"admitted,omitempty"`
	Completed provenance.Grants `json:"completed,omitzero"`

	Tainted   bool                  `json:"tainted"`
	Secrecy   Level                 `json:"secrecy"`
	Vouched   provenance.Grants     `json:"vouched,omitzero"`
	Secrets   provenance.Secrets    `json:"secrets,omitzero"`
	Sightings []provenance.Sighting `json:"sightings,omitempty"`
}

const (
	savedVersion = 1
	maxSaved     = 32 << 20
	// savedSightings is how many bytes of recent results are saved.
	savedSightings = 64 << 10
	// endedRunsKept is how long the key of an ended run stays refused.
	endedRunsKept = 30 * 24 * time.Hour
)

func (r *run) marshal() ([]byte, error) {
	s := savedRun{
		Version: savedVersion, Registry: r.reg.policy.Name, Principal: r.principal,
		Salt: r.salt, Prompt: r.prompt, Deadline: r.deadline, LastUsed: r.lastUsed, Ended: r.ended,
		Calls: r.calls, Denials: r.denials, Numbered: r.numbered, History: r.steps(maxHistory),
		Tools: map[string]usage{}, Matched: r.matched, Budgets: map[string]account{},
		Repeats: r.repeats, Admitted: r.admitted, Completed: r.completed,
		Tainted: r.tainted, Secrecy: r.secrecy, Vouched: r.vouched, Secrets: r.secrets,
		Sightings: r.sightings.Latest(savedSightings),
	}
	for i, u := range r.tools {
		if u != (usage{}) {
			s.Tools[r.reg.tools[i].Name] = u
		}
	}
	for i, a := range r.accounts {
		s.Budgets[r.reg.budgets[i].name] = a
	}
	data, err := json.Marshal(s)
	if len(data) > maxSaved {
		return nil, errSavedSize
	}
	return data, err
}

var errSavedSize = fmt.Errorf("guard: a saved run holds at most %d MiB; begin a new run", maxSaved>>20)

// unmarshal reads a stored form of this run's principal and registry.
func (r *run) unmarshal(data []byte) (state, error) {
	if len(data) > maxSaved {
		return state{}, errSavedSize
	}
	var s savedRun
	if err := json.Unmarshal(data, &s); err != nil {
		return state{}, fmt.Errorf("guard: the saved run is damaged: %w", err)
	}
	switch {
	case s.Version > savedVersion:
		return state{}, fmt.Errorf("guard: the saved run has version %d, and this runtime reads %d; upgrade guardgen", s.Version, savedVersion)
	case s.Version < 1 || s.Calls < 0 || s.Denials < 0 || s.Numbered < 0:
		return state{}, errors.New("guard: this is not a saved run, or it is damaged")
	case s.Registry != r.reg.policy.Name:
		return state{}, fmt.Errorf("guard: the saved run belongs to the registry %q, not to %q", s.Registry, r.reg.policy.Name)
	case s.Principal != r.principal:
		return state{}, fmt.Errorf("guard: the saved run belongs to the principal %q; begin the run as that principal", s.Principal)
	}
	loaded := state{
		salt: s.Salt, prompt: s.Prompt, deadline: s.Deadline, lastUsed: s.LastUsed, ended: s.Ended,
		calls: s.Calls, denials: s.Denials, numbered: s.Numbered, matched: s.Matched,
		history: slices.Repeat([]step{{outcome: withdrawn}}, int(min(s.Numbered, maxHistory))),
		tools:   make([]usage, len(r.reg.tools)), accounts: make([]account, len(r.reg.budgets)),
		repeats: s.Repeats, admitted: s.Admitted, completed: s.Completed,
		tainted: s.Tainted, secrecy: s.Secrecy, vouched: s.Vouched, secrets: s.Secrets,
	}
	for _, h := range s.History {
		if h.Number > 0 && h.Number <= s.Numbered {
			loaded.history[(h.Number-1)%maxHistory] = step{h.Tool, h.Time.UnixNano(), h.Outcome}
		}
	}
	for i, t := range r.reg.tools {
		loaded.tools[i] = s.Tools[t.Name]
	}
	for i, m := range r.reg.budgets {
		loaded.accounts[i] = s.Budgets[m.name]
		if err := loaded.accounts[i].Window.Check(); err != nil {
			return state{}, fmt.Errorf("guard: %w", err)
		}
	}
	for _, seen := range s.Sightings {
		loaded.sightings.Add(seen.Call, seen.Tool, []byte(seen.Text))
	}
	return loaded, nil
}

// transactStored is transact for a run that lives in the store, whose record
// is held, read and written together with those of the meters.
func (r *run) transactStored(ctx context.Context, now int64, keys []string, step func([]Record) error) error {
	known := r.stored
	r.stored = nil
	var saved []byte
	err := r.reg.store.Update(ctx, time.Unix(0, now), append(slices.Clip(keys), r.key), func(records []Record) (err error) {
		own := &records[len(keys)]
		if len(own.Value) == 0 {
			r.state = r.reg.newState(RunInfo{Tainted: true}, r.reg.policy.Timeout)
		} else if !bytes.Equal(own.Value, known) {
			if r.state, err = r.unmarshal(own.Value); err != nil {
				return err
			}
		}
		if !r.over(now) {
			r.lastUsed = now
		}
		if err = step(records[:len(keys)]); err != nil {
			return err
		}
		saved, err = r.marshal()
		own.Value, own.Expires, own.Changed = saved, time.Unix(0, now).Add(r.idle+endedRunsKept), true
		return err
	})
	if err == nil {
		r.stored = saved
	}
	return err
}

var errNoRun = errors.New("guard: there is no run; call Begin first")

// Save returns the run's history, limits, budgets and labels in a versioned
// form. It holds the prompt and recent results, so keep it as the transcript is
// kept: whoever can change it can reset a limit.
func (h *Run) Save() ([]byte, error) {
	if h == nil || h.run == nil {
		return nil, errNoRun
	}
	h.run.mu.Lock()
	defer h.run.mu.Unlock()
	return h.run.marshal()
}

// Load resumes a saved run in this one, which must be of the same principal and
// have made no call yet. It keeps its own roles, deadline and taint, and adds its
// prompt to the saved one. A run that was halted stays halted.
func (h *Run) Load(data []byte) error {
	if h == nil || h.run == nil {
		return errNoRun
	}
	r := h.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.numbered > 0 || r.denials > 0 || r.ended != "" || r.key != "" {
		return errors.New("guard: loading would forget what this run has done; load into a run that has just begun")
	}
	loaded, err := r.unmarshal(data)
	if err != nil {
		return err
	}
	if loaded.ended != halted {
		loaded.ended = ""
	}
	if r.prompt != loaded.prompt {
		loaded.prompt += "\n" + r.prompt
	}
	loaded.deadline, loaded.lastUsed, loaded.tainted = r.deadline, r.lastUsed, loaded.tainted || r.tainted
	r.state = loaded
	return nil
}
