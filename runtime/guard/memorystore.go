package guard

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/clock"
)

// NewMemoryStore returns a store in this process's memory. Updates wait for each
// other only if they share a key. Expired records are dropped as others are added.
func NewMemoryStore() Store { return new(memoryStore) }

type memoryStore struct {
	entries sync.Map // of *memoryEntry, by key

	// untilSweep counts down the new entries to the next sweep. It starts from the
	// number of entries, so that each new one pays a constant share.
	untilSweep atomic.Int64
	sweeping   sync.Mutex
	agreed     clock.Agreed // the time to sweep by
}

type memoryEntry struct {
	mu      sync.Mutex
	record  [1]Record // an array, so that a step can be given it as a slice
	dropped bool      // it has left the store, so its key must be looked up again
	handed  []Record  // memory for what an update gives to change

	_ [64]byte // keeps the locks of two keys out of one cache line
}

func (s *memoryStore) Update(_ context.Context, now time.Time, keys []string, change func([]Record) error) error {
	return s.update(now.UnixNano(), keys, change)
}

func (s *memoryStore) update(now int64, keys []string, change func([]Record) error) error {
	if len(keys) == 0 {
		return change(nil)
	}
	s.sweepIfDue(now)
	var few [4]*memoryEntry
	entries := s.lock(few[:0], keys)
	defer s.unlock(entries)

	records, at := entries[0].handed[:0], time.Unix(0, now)
	for _, e := range entries {
		if e.record[0].expired(at) {
			records = append(records, Record{Key: e.record[0].Key})
		} else {
			records = append(records, e.record[0])
		}
	}
	entries[0].handed = records
	if err := change(records); err != nil {
		return err
	}
	for i, e := range entries {
		if records[i].Changed {
			e.record[0].Value, e.record[0].Expires = records[i].Value, records[i].Expires
		}
	}
	return nil
}

// hold locks the entry of one key, so that its record can be changed in place until
// release. It need not search if it is given the entry that the key had before.
func (s *memoryStore) hold(now int64, key string, before *memoryEntry) *memoryEntry {
	s.sweepIfDue(now)
	e := before
	if e == nil || e.record[0].Key != key || !e.lock() {
		e = s.lockKey(key)
	}
	if e.record[0].expired(time.Unix(0, now)) {
		e.record[0].Value, e.record[0].Expires = nil, time.Time{}
	}
	return e
}

// lock locks an entry, unless it has left the store.
func (e *memoryEntry) lock() bool {
	e.mu.Lock()
	if e.dropped {
		e.mu.Unlock()
		return false
	}
	return true
}

// release unlocks an entry, and drops it if it is empty.
func (s *memoryStore) release(e *memoryEntry) {
	e.record[0].Changed = false
	if len(e.record[0].Value) == 0 {
		s.drop(e)
	}
	e.mu.Unlock()
}

// lock appends the locked entry of each key. All updates lock in order of key.
func (s *memoryStore) lock(entries []*memoryEntry, keys []string) []*memoryEntry {
	var few [4]int
	order := few[:0]
	for i := range keys {
		order = append(order, i)
		entries = append(entries, nil)
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(keys[a], keys[b]) })
	for _, i := range order {
		entries[i] = s.lockKey(keys[i])
	}
	return entries
}

func (s *memoryStore) lockKey(key string) *memoryEntry {
	for {
		found, ok := s.entries.Load(key)
		if !ok {
			found = s.add(key)
		}
		if e := found.(*memoryEntry); e.lock() {
			return e
		}
	}
}

func (s *memoryStore) add(key string) any {
	s.untilSweep.Add(-1)
	found, _ := s.entries.LoadOrStore(key, &memoryEntry{record: [1]Record{{Key: key}}})
	return found
}

func (s *memoryStore) unlock(entries []*memoryEntry) {
	if len(entries) > 1 {
		clear(entries[0].handed) // or it would keep other entries' old values alive
	}
	for _, e := range entries {
		s.release(e)
	}
}

// drop removes a locked entry.
func (s *memoryStore) drop(e *memoryEntry) {
	e.dropped = true
	s.entries.Delete(e.record[0].Key)
}

func (s *memoryStore) sweepIfDue(now int64) {
	if s.untilSweep.Load() <= 0 && now != timeless {
		s.sweep(now)
	}
}

// sweep drops the expired entries that are not in use. Other updates go on meanwhile.
func (s *memoryStore) sweep(now int64) {
	if !s.sweeping.TryLock() {
		return
	}
	defer s.sweeping.Unlock()
	at, kept := time.Unix(0, s.agreed.Believe(now)), int64(0)
	for _, found := range s.entries.Range {
		e := found.(*memoryEntry)
		kept++
		if !e.mu.TryLock() {
			continue
		}
		if !e.dropped && e.record[0].expired(at) {
			s.drop(e)
			kept--
		}
		e.mu.Unlock()
	}
	s.untilSweep.Store(max(kept, 1024))
}

func (s *memoryStore) Scan(_ context.Context, now time.Time, prefix string) ([]Record, error) {
	var records []Record
	for key, found := range s.entries.Range {
		if !strings.HasPrefix(key.(string), prefix) {
			continue
		}
		e := found.(*memoryEntry)
		e.mu.Lock()
		if len(e.record[0].Value) > 0 && !e.record[0].expired(now) {
			records = append(records, Record{Key: e.record[0].Key, Value: slices.Clone(e.record[0].Value), Expires: e.record[0].Expires})
		}
		e.mu.Unlock()
	}
	slices.SortFunc(records, func(a, b Record) int { return strings.Compare(a.Key, b.Key) })
	return records, nil
}
