package guard

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Store keeps the state that outlives a run or that replicas share: budgets,
// rates, keyed runs and approvals. The guard encodes that state, each kind in a
// versioned form, and the store makes changes to it atomic.
type Store interface {
	// Update calls change once, with one record for each of the distinct keys,
	// while no other Update holds any of them. A key that is missing, or has
	// expired by now, has an empty record. If change returns nil, the records
	// that it marked as Changed are saved, all of them or none. It alters a
	// Value in place only if it then returns nil, and keeps none. If it panics,
	// the keys are released. Keys are UTF-8, and not empty.
	Update(ctx context.Context, now time.Time, keys []string, change func(records []Record) error) error

	// Scan returns the live records whose keys have the prefix, in order of key.
	Scan(ctx context.Context, now time.Time, prefix string) ([]Record, error)
}

// A Record is one value in a [Store].
type Record struct {
	Key     string
	Value   []byte    // saving an empty one deletes the record
	Expires time.Time // zero for never
	Changed bool
}

func (r *Record) expired(now time.Time) bool { return !r.Expires.IsZero() && !now.Before(r.Expires) }

// Store returns the registry's store, for adapters.
func (r *Registry) Store() Store {
	if r == nil {
		return nil
	}
	return r.store
}

// NewMemoryStore returns a store in this process's memory, which follows the
// live records: expired ones are dropped as others are written.
func NewMemoryStore() Store { return &memoryStore{records: map[string]*Record{}} }

type memoryStore struct {
	mu      sync.Mutex
	records map[string]*Record
	held    []Record
	places  []*Record
	// untilSweep counts down the updates to the next sweep. It starts from the
	// number of records, so that each update pays a constant share.
	untilSweep int
}

func (s *memoryStore) Update(_ context.Context, now time.Time, keys []string, change func([]Record) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.untilSweep--; s.untilSweep < 0 {
		s.sweep(now)
	}
	s.held, s.places = s.held[:0], s.places[:0]
	for _, key := range keys {
		place, record := s.records[key], Record{Key: key}
		if place != nil && !place.expired(now) {
			record = *place
		}
		s.held, s.places = append(s.held, record), append(s.places, place)
	}
	if err := change(s.held); err != nil {
		return err
	}
	for i, record := range s.held {
		switch {
		case !record.Changed:
		case len(record.Value) == 0:
			delete(s.records, keys[i])
		case s.places[i] == nil:
			s.records[keys[i]] = &Record{Key: keys[i], Value: record.Value, Expires: record.Expires}
		default:
			s.places[i].Value, s.places[i].Expires = record.Value, record.Expires
		}
	}
	return nil
}

func (s *memoryStore) sweep(now time.Time) {
	before := len(s.records)
	for key, record := range s.records {
		if record.expired(now) {
			delete(s.records, key)
		}
	}
	if len(s.records) < before/4 { // a map never gives its memory back
		live := make(map[string]*Record, len(s.records))
		for key, record := range s.records {
			live[key] = record
		}
		s.records = live
	}
	s.untilSweep = max(len(s.records), 1024)
}

func (s *memoryStore) Scan(_ context.Context, now time.Time, prefix string) ([]Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []Record
	for key, record := range s.records {
		if strings.HasPrefix(key, prefix) && !record.expired(now) {
			found = append(found, Record{Key: key, Value: slices.Clone(record.Value), Expires: record.Expires})
		}
	}
	slices.SortFunc(found, func(a, b Record) int { return strings.Compare(a.Key, b.Key) })
	return found, nil
}
