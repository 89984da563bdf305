package provenance

import (
	"slices"
	"strings"
)

// Redacted stands in for a secret wherever the guard shows a value.
const Redacted = "[redacted]"

// Secrets recognises secret values inside other text without keeping them. A
// copy is a snapshot, which later calls of Add do not change.
type Secrets struct {
	Known []Fingerprint `json:"known,omitempty"`
	// Overflowed is set once a secret did not fit, after which any text may hold one.
	Overflowed bool `json:"overflowed,omitempty"`
}

// A Fingerprint finds a value: Roll cheaply at each offset, and Sum for sure.
type Fingerprint struct {
	Len  int    `json:"len"`
	Roll uint32 `json:"roll"`
	Sum  Digest `json:"sum"`
}

// MaxSecrets is how many secrets a run can recognise.
const MaxSecrets = 1024

const base = 16777619

func roll(text string) (hash, power uint32) {
	power = 1
	for i := range len(text) {
		hash, power = hash*base+uint32(text[i]), power*base
	}
	return hash, power
}

// FingerprintOf returns what recognises a secret.
func FingerprintOf(secret string) Fingerprint {
	hash, _ := roll(secret)
	return Fingerprint{len(secret), hash, Sum("secret", secret)}
}

// Add remembers a secret.
func (s *Secrets) Add(secret string) { s.Learn(FingerprintOf(secret)) }

// Learn remembers a fingerprint, and reports whether it was added.
func (s *Secrets) Learn(f Fingerprint) bool {
	if f.Len == 0 || slices.Contains(s.Known, f) {
		return false
	}
	if len(s.Known) >= MaxSecrets {
		s.Overflowed = true
		return false
	}
	s.Known = append(s.Known, f)
	return true
}

// Scrub returns text with each secret in it replaced, and whether it held any.
func (s Secrets) Scrub(text string) (string, bool) {
	byLength := map[int]map[uint32][]Digest{}
	for _, f := range s.Known {
		if f.Len > 0 && f.Len <= len(text) {
			if byLength[f.Len] == nil {
				byLength[f.Len] = map[uint32][]Digest{}
			}
			byLength[f.Len][f.Roll] = append(byLength[f.Len][f.Roll], f.Sum)
		}
	}
	var hidden []bool
	for n, rolls := range byLength {
		hash, power := roll(text[:n])
		for at := 0; ; at++ {
			if sums := rolls[hash]; sums != nil && slices.Contains(sums, Sum("secret", text[at:at+n])) {
				if hidden == nil {
					hidden = make([]bool, len(text))
				}
				for i := range n {
					hidden[at+i] = true
				}
			}
			if at+n == len(text) {
				break
			}
			hash = hash*base + uint32(text[at+n]) - power*uint32(text[at])
		}
	}
	if hidden == nil {
		return text, false
	}
	var b strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			b.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			b.WriteString(Redacted)
		}
	}
	return b.String(), true
}
