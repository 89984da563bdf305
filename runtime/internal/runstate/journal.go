package runstate

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// A Journal keeps a State in a store, at a cost for each call that does not grow
// with the run.
//
// The run's own record holds its summary and its latest changes. Once those pass
// maxTail they move to a segment, which is a record that is written once. When
// the segments are many or old, one that holds the whole state replaces them.
//
// Each change has a random revision. The State is only a cache: from the revision
// that it has reached, Read tells what is left to apply, or that the cache holds
// a change that was never committed.
type Journal struct {
	head     head
	revision string // the last one applied to the State
	record   []byte // what the State equals, or nil if it may differ
}

// A head is the journal's part of the run's own record.
type head struct {
	Segments int   `json:"segments,omitempty"`
	Since    int64 `json:"since,omitempty"` // when the first segment was written
	First    int   `json:"first,omitempty"` // its size
	Size     int   `json:"size,omitempty"`  // of all of them
	stretch        // the tail
}

// A stretch is consecutive changes. Those from an empty state come after "".
type stretch struct {
	After   string  `json:"after,omitempty"`
	Entries []entry `json:"entries,omitempty"`
}

type entry struct {
	Revision string          `json:"rev"`
	Contents json.RawMessage `json:"set"`
}

func (s stretch) last() string {
	if len(s.Entries) == 0 {
		return s.After
	}
	return s.Entries[len(s.Entries)-1].Revision
}

func (s stretch) size() (size int) {
	for _, e := range s.Entries {
		size += len(e.Contents)
	}
	return size
}

const (
	maxTail = 1 << 10
	// Segments are replaced once they outweigh both minReplaced and the state itself.
	minReplaced = 1 << 20
	// MaxSegmentAge is how old a segment gets before the run's next use replaces it.
	MaxSegmentAge = 15 * 24 * time.Hour
)

// NoSegment is the segment number that stands for none.
const NoSegment = -1

// Behind is the error of a Read that needs the segments numbered From up to but
// not including To.
type Behind struct{ From, To int }

func (*Behind) Error() string { return "guard: a part of the stored run is missing or keeps changing" }

// Read makes s equal to the run's record. Segments are those that an earlier
// [Behind] asked for, if any. An empty record makes s the state that fresh returns.
func (j *Journal) Read(s *State, record []byte, segments [][]byte, fresh func() State) error {
	if s.changes == nil || !s.changes.empty() { // it holds changes that were not written
		j.forget(s)
	}
	current := len(record) > 0 && bytes.Equal(record, j.record)
	j.record = nil
	if current {
		return nil
	}
	s.changes = nil
	if len(record) == 0 {
		*j, *s = Journal{}, fresh()
		s.changes = new(changes)
		return nil
	}
	doc, err := s.parse(record)
	if err != nil {
		return err
	}
	if doc.Journal == nil {
		return j.migrate(s, doc)
	}
	err = j.catchUp(s, doc.Journal, segments)
	if _, behind := errors.AsType[*Behind](err); err == nil || behind {
		s.changes = new(changes)
	}
	if err == nil {
		s.Summary, j.head = doc.Summary, *doc.Journal
	}
	return err
}

// forget empties the cache.
func (j *Journal) forget(s *State) {
	*j = Journal{}
	*s = State{layout: s.layout, Summary: s.Summary}
}

// migrate reads a record of version 1, which holds the whole state. The next
// Write stores all of it as the journal's first change.
func (j *Journal) migrate(s *State, doc *document) error {
	j.forget(s)
	s.Summary = doc.Summary
	if err := s.merge(&doc.contents); err != nil {
		return err
	}
	s.changes = s.everything()
	return nil
}

func (j *Journal) catchUp(s *State, h *head, segments [][]byte) error {
	chain, err := link(segments, h.stretch)
	if err != nil {
		return err
	}
	next := 1 + slices.IndexFunc(chain.Entries, func(e entry) bool { return e.Revision == j.revision })
	switch {
	case next > 0 || chain.After == j.revision:
	case chain.After == "":
		j.forget(s)
	case segments == nil && j.revision != "" && j.head.Segments < h.Segments:
		return &Behind{j.head.Segments, h.Segments}
	default:
		return &Behind{0, h.Segments}
	}
	for _, e := range chain.Entries[next:] {
		var changed contents
		if err := json.Unmarshal(e.Contents, &changed); err != nil {
			return damaged(err)
		}
		if err := s.merge(&changed); err != nil {
			return err
		}
	}
	j.revision = chain.last()
	return nil
}

// link returns the tail, preceded by as many of the segments as lead up to it.
func link(segments [][]byte, tail stretch) (stretch, error) {
	parts := [][]entry{tail.Entries}
	after := tail.After
	for _, data := range slices.Backward(segments) {
		var segment stretch
		if err := json.Unmarshal(data, &segment); err != nil {
			return stretch{}, damaged(err)
		}
		if segment.last() != after {
			break
		}
		parts = append(parts, segment.Entries)
		after = segment.After
	}
	slices.Reverse(parts)
	return stretch{after, slices.Concat(parts...)}, nil
}

// Due returns the number of the segment that the next Write would fill, or
// [NoSegment]. A store needs to know its keys beforehand.
func (j *Journal) Due(now int64) int {
	h := &j.head
	switch {
	case h.Segments > 0 && (h.Size > max(minReplaced, 2*h.First) || now-h.Since > int64(MaxSegmentAge)):
		return 0
	case h.size() > maxTail:
		return h.Segments
	}
	return NoSegment
}

// Write returns the run's record, with what has changed since Read. If held is
// the number of the segment that is due, it returns that segment too.
func (j *Journal) Write(s *State, now int64, held int) (record, segment []byte, err error) {
	due := j.Due(now)
	fills := due != NoSegment && due == held
	if fills && due == 0 {
		j.head = head{Since: now}
		s.changes = s.everything()
	}
	if !s.changes.empty() {
		if err := j.append(s); err != nil {
			return nil, nil, err
		}
	}
	if fills {
		segment, _ = json.Marshal(j.head.stretch) // it holds only JSON
		j.head.stretch = stretch{After: j.head.last()}
		j.head.Segments++
		j.head.Size += len(segment)
		if due == 0 {
			j.head.First = len(segment)
		}
	}
	j.revision = j.head.last()
	j.record, err = json.Marshal(document{Version: latestVersion, Registry: s.layout.Registry, Summary: s.Summary, Journal: &j.head})
	return slices.Clone(j.record), segment, err
}

func (j *Journal) append(s *State) error {
	changed, err := json.Marshal(s.contents(s.changes))
	if err != nil {
		return err
	}
	if len(changed) > maxSaved {
		return errSize
	}
	const revisionLength = 13 // 65 random bits
	j.head.Entries = append(j.head.Entries, entry{rand.Text()[:revisionLength], changed})
	s.changes = new(changes)
	return nil
}

func (c *changes) empty() bool {
	return len(c.steps)+len(c.tools)+len(c.budgets)+len(c.names)+len(c.secrets.Known)+len(c.sightings) == 0 &&
		!c.secrets.Overflowed && c.open.empty() && c.sealed.empty()
}

func (d *digests) empty() bool {
	return len(d.Repeats)+len(d.Bans)+len(d.Completed.Recent)+len(d.Vouched.Recent) == 0
}
