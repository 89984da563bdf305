package runstate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// A document is a saved run. Version 2 adds the sealed part and the journal to
// version 1, and a run that has neither is still saved as version 1.
type document struct {
	Version  int    `json:"version"`
	Registry string `json:"registry"`
	Summary
	contents
	Journal *head `json:"journal,omitempty"`
}

// contents is the part of a saved run that grows: all of it, or what one
// transaction changed. Tools and budgets go by name, so that it opens under a
// later manifest.
type contents struct {
	History []savedStep        `json:"history,omitempty"`
	Tools   map[string]Usage   `json:"tools,omitempty"`
	Matched map[string]int64   `json:"matched,omitempty"`
	Budgets map[string]account `json:"budgets,omitempty"`
	values
	// Sealed is further values, encrypted. A reader with another key goes without
	// them, which can only make it stricter.
	Sealed []byte `json:"sealed,omitempty"`
}

// values is what a run remembers of prompts, arguments and results.
type values struct {
	Prompt        string   `json:"prompt,omitempty"`
	PromptSecrets []string `json:"prompt_secrets,omitempty"`
	digests
	Secrets   provenance.Secrets    `json:"secrets,omitzero"`
	Sightings []provenance.Sighting `json:"sightings,omitempty"`
}

// changes names the parts of a State that have changed. It holds the new values
// of those that cannot be looked up.
type changes struct {
	steps          []int64
	tools, budgets []int
	names          []string
	open, sealed   digests
	secrets        provenance.Secrets
	sightings      []provenance.Sighting
}

func (c *changes) digests(sealed bool) *digests {
	if sealed {
		return &c.sealed
	}
	return &c.open
}

const (
	latestVersion = 2
	maxSaved      = 32 << 20
)

var errSize = fmt.Errorf("guard: a saved run holds at most %d MiB; begin a new run", maxSaved>>20)

// Save returns the state as JSON.
func (s *State) Save() ([]byte, error) {
	doc := document{Version: 1, Registry: s.layout.Registry, Summary: s.Summary, contents: s.contents(s.everything())}
	if doc.Sealed != nil || doc.SealedSecrets > 0 {
		doc.Version = 2
	}
	data, err := json.Marshal(doc)
	if len(data) > maxSaved {
		return nil, errSize
	}
	return data, err
}

// Load returns the state that Save wrote, which must be of the same registry and
// principal as s.
func (s *State) Load(data []byte) (State, error) {
	doc, err := s.parse(data)
	if err != nil {
		return State{}, err
	}
	if doc.Journal != nil {
		return State{}, errors.New("guard: this is a record of a store, not a saved run; load what Run.Save returned")
	}
	loaded := State{layout: s.layout, Summary: doc.Summary}
	return loaded, loaded.merge(&doc.contents)
}

func (s *State) parse(data []byte) (*document, error) {
	if len(data) > maxSaved {
		return nil, errSize
	}
	var doc document
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, damaged(err)
	}
	switch {
	case doc.Version > latestVersion:
		return nil, fmt.Errorf("guard: the saved run has version %d, and this runtime reads %d; upgrade guardgen", doc.Version, latestVersion)
	case doc.Version < 1 || doc.Calls < 0 || doc.Denials < 0 || doc.Numbered < 0:
		return nil, errors.New("guard: this is not a saved run, or it is damaged")
	case doc.Registry != s.layout.Registry:
		return nil, fmt.Errorf("guard: the saved run belongs to the registry %q, not to %q", doc.Registry, s.layout.Registry)
	case doc.Principal != s.Principal:
		return nil, fmt.Errorf("guard: the saved run belongs to the principal %q; begin the run as that principal", doc.Principal)
	}
	return &doc, nil
}

func damaged(cause error) error { return fmt.Errorf("guard: the saved run is damaged: %w", cause) }

// everything returns the changes that lead from an empty state to s.
func (s *State) everything() *changes {
	all := &changes{open: s.open, sealed: s.sealed, secrets: s.secrets, sightings: s.sightings.Latest(savedSightings)}
	for _, step := range s.Steps(MaxHistory) {
		all.steps = append(all.steps, step.Number)
	}
	for i, usage := range s.tools {
		if usage != (Usage{}) {
			all.tools = append(all.tools, i)
		}
	}
	for i := range s.accounts {
		all.budgets = append(all.budgets, i)
	}
	for name := range s.matched {
		all.names = append(all.names, name)
	}
	return all
}

// contents returns the saved form of what has changed.
func (s *State) contents(c *changes) contents {
	saved := contents{Tools: map[string]Usage{}, Matched: map[string]int64{}, Budgets: map[string]account{}}
	for _, number := range c.steps {
		saved.History = append(saved.History, s.slot(number).saved())
	}
	for _, i := range c.tools {
		saved.Tools[s.layout.Tools[i]] = s.tools[i]
	}
	for _, name := range c.names {
		saved.Matched[name] = s.matched[name]
	}
	for _, i := range c.budgets {
		saved.Budgets[s.layout.Budgets[i]] = s.accounts[i]
	}
	open, sealed := s.split(c)
	saved.values = open
	if plain, _ := json.Marshal(sealed); string(plain) != "{}" { // values always encode
		saved.Sealed = s.layout.Seal.close(plain)
	}
	return saved
}

// split sorts values into those that anyone may read and those that could give
// a secret away.
func (s *State) split(c *changes) (open, sealed values) {
	open.digests, sealed.digests = c.open, c.sealed
	if s.Prompt != "" {
		open.Prompt = s.openPrompt()
	}
	if open.Prompt != s.Prompt {
		sealed.Prompt, sealed.PromptSecrets = s.Prompt, s.promptSecrets
	}
	open.Secrets.Overflowed = c.secrets.Overflowed
	for _, f := range c.secrets.Known {
		if f.Len < guessable {
			sealed.Secrets.Known = append(sealed.Secrets.Known, f)
		} else {
			open.Secrets.Known = append(open.Secrets.Known, f)
		}
	}
	if s.layout.HasSecrets {
		sealed.Sightings = c.sightings
	} else {
		open.Sightings = c.sightings
	}
	return open, sealed
}

// merge applies saved contents to the state.
func (s *State) merge(saved *contents) error {
	for _, step := range saved.History {
		if step.Number > 0 {
			*s.slot(step.Number) = Step{step.Number, step.Tool, step.Time.UnixNano(), step.Outcome}
		}
	}
	for name, usage := range saved.Tools {
		if i := slices.Index(s.layout.Tools, name); i >= 0 {
			*s.use(i) = usage
		}
	}
	for name, calls := range saved.Matched {
		s.CountName(name, calls-s.matched[name])
	}
	for name, a := range saved.Budgets {
		if err := a.Window.Check(); err != nil {
			return fmt.Errorf("guard: %w", err)
		}
		if i := slices.Index(s.layout.Budgets, name); i >= 0 {
			*s.account(i) = a
		}
	}
	s.mergeValues(&saved.values, &s.open)
	if plain, ok := s.layout.Seal.open(saved.Sealed); ok {
		var sealed values
		if err := json.Unmarshal(plain, &sealed); err != nil {
			return damaged(err)
		}
		s.mergeValues(&sealed, &s.sealed)
	}
	s.SealedSecrets = max(s.SealedSecrets, s.shortSecrets) // version 1 did not count them
	return nil
}

func (s *State) mergeValues(saved *values, into *digests) {
	into.merge(&saved.digests)
	if saved.Prompt != "" {
		s.Prompt, s.promptSecrets = saved.Prompt, saved.PromptSecrets
	}
	for _, f := range saved.Secrets.Known {
		s.learn(f)
	}
	s.secrets.Overflowed = s.secrets.Overflowed || saved.Secrets.Overflowed
	for _, seen := range saved.Sightings {
		s.sightings.Add(seen.Call, seen.Tool, []byte(seen.Text))
	}
}
