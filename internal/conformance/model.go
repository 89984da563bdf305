package conformance

import (
	"fmt"
	"slices"
	"sync"
)

// A Call is one that the model makes.
type Call struct {
	ID, Name, Args string
	// CutOff is set if the reply reached its token limit in this call.
	CutOff bool
}

// A Model makes the calls of a script, one turn for each request, and then answers.
type Model struct {
	mu       sync.Mutex
	turns    [][]Call
	requests int
	shown    []string
	read     []string
}

// Script returns a model that makes one call in each turn. Its arguments are
// pairs of a name and JSON.
func Script(pairs ...string) *Model {
	m := new(Model)
	for pair := range slices.Chunk(pairs, 2) {
		m.turns = append(m.turns, []Call{{Name: pair[0], Args: pair[1]}})
	}
	return m
}

// Answer is what a model says once it has no more calls to make.
const Answer = "All done."

// Next takes a request, with the names of its tools and all results so far. It
// returns the turn's calls, or none for [Answer].
func (m *Model) Next(shown, results []string) []Call {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.shown, m.read = shown, results
	m.requests++
	if m.requests > len(m.turns) {
		return nil
	}
	calls := slices.Clone(m.turns[m.requests-1])
	for i := range calls {
		calls[i].ID = fmt.Sprintf("call_%d_%d", m.requests, i)
	}
	return calls
}

// Seen returns the number of requests, and what the last one held.
func (m *Model) Seen() (requests int, shown, results []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests, m.shown, m.read
}
