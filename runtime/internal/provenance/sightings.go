package provenance

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Sighting is the text that one call put before the model.
type Sighting struct {
	Call int64  `json:"call"`
	Tool string `json:"tool"`
	Text string `json:"text"`
}

// Sightings keeps recent results, so that an ask can say where a value first
// appeared. It explains and never decides.
type Sightings struct {
	list []Sighting
	size int
}

const (
	// MaxSightings is how many bytes of results a run keeps.
	MaxSightings = 1 << 20

	sightingOverhead = 256
)

// Add keeps a result, and forgets the oldest ones to make room. It reports
// whether the result differs from the one before.
func (s *Sightings) Add(call int64, tool string, text []byte) bool {
	text = text[:min(len(text), MaxSightings-sightingOverhead)]
	if n := len(s.list); n > 0 && s.list[n-1].Text == string(text) {
		return false
	}
	s.list = append(s.list, Sighting{call, tool, string(text)})
	s.size += len(text) + sightingOverhead
	for s.size > MaxSightings {
		s.size -= len(s.list[0].Text) + sightingOverhead
		s.list[0] = Sighting{}
		s.list = s.list[1:]
	}
	return true
}

// First returns the earliest result that holds the value, as it is or as JSON
// would escape it.
func (s *Sightings) First(value string) (Sighting, bool) {
	forms := []string{value, escaped(value, false), escaped(value, true)}
	for _, seen := range s.list {
		for _, form := range forms {
			if holds(seen.Text, form) {
				return seen, true
			}
		}
	}
	return Sighting{}, false
}

// holds reports whether text holds value. A short one must stand by itself, or
// the id 7 would be seen in every date.
func holds(text, value string) bool {
	if len(value) >= shortNumber || value == "" {
		return value != "" && strings.Contains(text, value)
	}
	joins := func(c byte) bool { return c >= utf8.RuneSelf || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) }
	for from := 0; ; from++ {
		at := strings.Index(text[from:], value)
		if at < 0 {
			return false
		}
		from += at
		if end := from + len(value); (from == 0 || !joins(text[from-1])) && (end == len(text) || !joins(text[end])) {
			return true
		}
	}
}

// Latest returns the most recent results that fit in size bytes, oldest first.
func (s *Sightings) Latest(size int) []Sighting {
	from := len(s.list)
	for ; from > 0; from-- {
		size -= len(s.list[from-1].Text) + sightingOverhead
		if size < 0 {
			break
		}
	}
	return s.list[from:]
}

func escaped(value string, html bool) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(html)
	_ = enc.Encode(value) // a string always encodes
	return string(b.Bytes()[1 : b.Len()-2])
}
