// Package session keeps the runs of an MCP server by key, in bounded memory.
package session

import (
	"container/list"
	"encoding/binary"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// A Table holds a value for each key that is in use, and remembers the keys whose
// values it has evicted. It never refuses a new key: at a bound, the oldest goes.
// The zero Table is empty.
type Table[V any] struct {
	mu     sync.Mutex
	live   map[provenance.Digest]*list.Element
	recent list.List // of *entry[V], the least recently used last

	ended     map[uint64]struct{}
	endedLine []endedKey // the oldest first
}

type entry[V any] struct {
	key   provenance.Digest
	value V
	used  int64
}

// An endedKey is half of a digest, which is enough to tell millions apart.
type endedKey struct {
	key   uint64
	until int64
}

// Limits say how long a table keeps what.
type Limits struct {
	Idle       time.Duration // a value that goes unused
	Remembered time.Duration // and then its key
}

// The most keys that are live, and that are remembered. Tests lower them.
var maxLive, maxEnded = 1_000_000, 2_000_000

// Use returns the value of a key, and calls create if it is new. It returns the
// zero value for a key that is remembered. Evicted are the values that had to go.
func (t *Table[V]) Use(key provenance.Digest, now int64, limits Limits, create func() V) (value V, evicted []V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.live == nil {
		t.live, t.ended = map[provenance.Digest]*list.Element{}, map[uint64]struct{}{}
	}
	t.forget(now)
	if _, ended := t.ended[half(key)]; ended {
		return value, nil
	}
	element := t.live[key]
	if element == nil {
		element = t.recent.PushFront(&entry[V]{key: key, value: create()})
		t.live[key] = element
	}
	t.recent.MoveToFront(element)
	e := element.Value.(*entry[V])
	e.used = now
	return e.value, t.evict(now, limits)
}

// batch bounds the upkeep that one use pays for.
const batch = 8

func (t *Table[V]) evict(now int64, limits Limits) (evicted []V) {
	for len(evicted) < batch {
		oldest := t.recent.Back().Value.(*entry[V])
		if len(t.live) <= maxLive && now-oldest.used < int64(limits.Idle) {
			break
		}
		t.recent.Remove(t.live[oldest.key])
		delete(t.live, oldest.key)
		evicted = append(evicted, oldest.value)
		if limits.Remembered > 0 {
			t.ended[half(oldest.key)] = struct{}{}
			t.endedLine = append(t.endedLine, endedKey{half(oldest.key), now + int64(limits.Remembered)})
		}
	}
	return evicted
}

func (t *Table[V]) forget(now int64) {
	for len(t.endedLine) > 0 && (len(t.endedLine) > maxEnded || now >= t.endedLine[0].until) {
		delete(t.ended, t.endedLine[0].key)
		t.endedLine = t.endedLine[1:]
	}
}

func half(key provenance.Digest) uint64 { return binary.LittleEndian.Uint64(key[:]) }
