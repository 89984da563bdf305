package guard

import (
	"context"
	"time"
)

// A Store keeps the state that outlives a run or that replicas share: budgets,
// rates, keyed runs and approvals. The guard encodes that state, each kind in a
// versioned form, and the store makes changes to it atomic.
//
// A store that has a clock of its own may add the method
// Now(context.Context) (time.Time, error). Replicas then go by that clock.
// Package storetest tests an implementation.
type Store interface {
	// Update calls change with one record for each of the distinct keys, in their
	// order. A key that is missing, or has expired by now, has an empty record.
	// Keys are UTF-8, and not empty.
	//
	// If change returns nil, the records that it marked as Changed are saved: all
	// of them or none, and only if no other Update has changed any of the keys since
	// they were read. A store may lock the keys, or call change again on fresh
	// records until it can save them. It returns nil only if the last call's records
	// are saved. If change fails or panics, nothing is saved and the keys are free.
	//
	// Change alters a Value in place only if it then returns nil, and keeps none.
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
