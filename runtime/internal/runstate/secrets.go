package runstate

import (
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// guessable is the length under which a secret could be found from its
// fingerprint by trying every value. Such a fingerprint is saved under seal.
const guessable = 20

// HasSecrets reports whether a result has held a secret.
func (s *State) HasSecrets() bool {
	return len(s.secrets.Known) > 0 || s.secrets.Overflowed || s.SealedSecrets > 0
}

// Secrets returns what recognises the secrets of results. It has overflowed if
// some are under a seal that did not open.
func (s *State) Secrets() provenance.Secrets {
	secrets := s.secrets
	secrets.Overflowed = secrets.Overflowed || s.SealedSecrets > s.shortSecrets
	return secrets
}

// AddSecret remembers a secret of a result.
func (s *State) AddSecret(secret string) {
	f := provenance.FingerprintOf(secret)
	added := s.learn(f)
	if added && f.Len < guessable {
		s.SealedSecrets++
	}
	if s.changes == nil {
		return
	}
	s.changes.secrets.Overflowed = s.secrets.Overflowed
	if added {
		s.changes.secrets.Known = append(s.changes.secrets.Known, f)
	}
}

func (s *State) learn(f provenance.Fingerprint) bool {
	added := s.secrets.Learn(f)
	if added && f.Len < guessable {
		s.shortSecrets++
	}
	return added
}

// LoseSecrets notes that a result held secrets that could not be told from the
// rest, so that any text may hold one.
func (s *State) LoseSecrets() {
	s.secrets.Overflowed = true
	if s.changes != nil {
		s.changes.secrets.Overflowed = true
	}
}

// HideInPrompt keeps a secret argument out of the prompt as it is saved.
func (s *State) HideInPrompt(secret string) {
	if secret != "" && strings.Contains(s.Prompt, secret) && !slices.Contains(s.promptSecrets, secret) &&
		len(s.promptSecrets) <= provenance.MaxSecrets {
		s.promptSecrets = append(s.promptSecrets, secret)
	}
}

// openPrompt returns the prompt without its secrets.
func (s *State) openPrompt() string {
	secrets := provenance.Secrets{Known: slices.Clip(s.secrets.Known)}
	for _, secret := range s.promptSecrets {
		secrets.Add(secret)
	}
	if secrets.Overflowed {
		return ""
	}
	prompt, _ := secrets.Scrub(s.Prompt)
	return prompt
}

// savedSightings is how many bytes of recent results are saved.
const savedSightings = 64 << 10

// AddSighting keeps what a call put before the model, to explain later asks.
func (s *State) AddSighting(call int64, tool string, text []byte) {
	added := s.sightings.Add(call, tool, text)
	if added && s.changes != nil && len(text) <= savedSightings {
		s.changes.sightings = append(s.changes.sightings, provenance.Sighting{Call: call, Tool: tool, Text: string(text)})
	}
}

// FirstSighting returns the earliest result that holds a value.
func (s *State) FirstSighting(value string) (provenance.Sighting, bool) {
	return s.sightings.First(value)
}
