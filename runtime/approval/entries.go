package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// An id is a slot and a nonce. A call that does not wait finds its request again
// because the slot comes from its binding; the nonce keeps an answer to one
// request from reaching the next in that slot.
const (
	openPrefix     = "approval/v1/open/"     // and a slot
	answeredPrefix = "approval/v1/answered/" // and an id
	slotsKey       = "approval/v1/slots"     // when each slot in use expires

	answersKept = time.Hour
)

var idPattern = regexp.MustCompile(`^([0-9a-f]{16})-[0-9a-f]{12}$`)

func digest(text string, size int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:size])
}

// A stored entry has a version of its own. The one in the keys is that of their
// layout.
type stored struct {
	Version int `json:"version"`
	Entry
}

const (
	// storedVersion adds corrections. An entry with none is written as version 1, which
	// older replicas read. They would take a corrected yes for a plain one.
	storedVersion = 2
	maxRecord     = 32 << 20
)

var errTooLarge = fmt.Errorf("approval: the record is over %d MiB", maxRecord>>20)

func load(r guard.Record) (Entry, error) {
	if len(r.Value) == 0 {
		return Entry{}, nil
	}
	if len(r.Value) > maxRecord {
		return Entry{}, errTooLarge
	}
	var s stored
	switch err := json.Unmarshal(r.Value, &s); {
	case s.Version > storedVersion:
		return Entry{}, fmt.Errorf("approval: the record %s has version %d, and this program reads %d; upgrade guardgen", r.Key, s.Version, storedVersion)
	case err != nil || s.Version < 1 || !idPattern.MatchString(s.ID):
		return Entry{}, fmt.Errorf("approval: the record %s is damaged: %w", r.Key, cmp.Or(err, errors.New("it lacks a version or an id")))
	}
	return s.Entry, nil
}

func save(r *guard.Record, e Entry, expires time.Time) (err error) {
	version := 1
	if e.Correction != "" {
		version = storedVersion
	}
	r.Value, err = json.Marshal(stored{version, e})
	if len(r.Value) > maxRecord {
		return errTooLarge
	}
	r.Expires, r.Changed = expires, true
	return err
}

// submit opens a request, or returns the one that is open for its binding. A yes
// that it returns is spent.
func (q *Queue) submit(ctx context.Context, req guard.Request) (entry Entry, created bool, err error) {
	slot, waiter := digest(req.Binding, 8), ""
	if !q.opts.Pending {
		slot, waiter = digest(rand.Text(), 8), q.name
	}
	err = q.opts.Store.Update(ctx, req.Time, []string{openPrefix + slot, slotsKey}, func(records []guard.Record) error {
		entry, err = load(records[0])
		switch {
		case err != nil:
			return err
		case entry.ID == "":
			entry = Entry{ID: slot + "-" + digest(rand.Text(), 6), Request: req, Status: Pending, Waiter: waiter}
			created = true
			return errors.Join(q.occupy(&records[1], slot, req.Time, req.Expires), save(&records[0], entry, req.Expires))
		case entry.Request.Binding != req.Binding:
			return errors.New("approval: another request holds this one's slot")
		case entry.Status == Approved:
			return q.free(records, slot, req.Time)
		}
		return nil
	})
	return entry, created, err
}

// occupy counts a slot as in use until a time.
func (q *Queue) occupy(r *guard.Record, slot string, now, until time.Time) (err error) {
	slots := map[string]time.Time{}
	if len(r.Value) > 0 {
		if err := json.Unmarshal(r.Value, &slots); err != nil {
			return fmt.Errorf("approval: the record %s is damaged: %w", r.Key, err)
		}
	}
	slots[slot] = until
	maps.DeleteFunc(slots, func(_ string, expires time.Time) bool { return !expires.After(now) })
	if until.After(now) && len(slots) > q.opts.MaxOpen {
		return ErrFull
	}
	if until.After(r.Expires) {
		r.Expires = until
	}
	r.Value, err = json.Marshal(slots)
	r.Changed = true
	return err
}

func (q *Queue) free(records []guard.Record, slot string, now time.Time) error {
	records[0].Value, records[0].Changed = nil, true
	return q.occupy(&records[1], slot, now, now)
}

// with calls f with an entry, and with its records as an open and an answered one.
func (q *Queue) with(ctx context.Context, id string, f func(e Entry, open, answered *guard.Record) error) error {
	parts := idPattern.FindStringSubmatch(id)
	if parts == nil {
		return ErrNotFound
	}
	return q.opts.Store.Update(ctx, q.opts.Now(), []string{openPrefix + parts[1], answeredPrefix + id}, func(records []guard.Record) error {
		for _, r := range records {
			if e, err := load(r); err != nil {
				return err
			} else if e.ID == id {
				return f(e, &records[0], &records[1])
			}
		}
		return ErrNotFound
	})
}

// Get returns a request that is pending, or was answered in the last hour.
func (q *Queue) Get(ctx context.Context, id string) (entry Entry, err error) {
	err = q.with(ctx, id, func(e Entry, _, _ *guard.Record) error {
		entry = e
		return nil
	})
	if err != nil || entry.Status != Pending {
		return entry, err
	}
	live, err := q.withoutOrphans(ctx, []Entry{entry})
	if len(live) == 0 {
		return Entry{}, cmp.Or(err, ErrNotFound)
	}
	return entry, nil
}

func (q *Queue) settle(ctx context.Context, id string, answer guard.Answer) (entry Entry, err error) {
	err = q.with(ctx, id, func(e Entry, open, answered *guard.Record) error {
		if e.Status != Pending {
			return ErrAnswered
		}
		if err := check(e.Request, answer); err != nil {
			return err
		}
		e.Status = Denied
		e.By = answer.By
		e.Note = answer.Note
		e.Answered = q.opts.Now().UTC()
		e.Remember, e.Correction = answer.Remember, answer.Correction
		if answer.Approved {
			e.Status = Approved
		}
		entry = e
		return errors.Join(save(open, e, e.Request.Expires), save(answered, e, e.Answered.Add(answersKept)))
	})
	return entry, err
}

func (q *Queue) scan(ctx context.Context, prefix string) ([]Entry, error) {
	records, err := q.opts.Store.Scan(ctx, q.opts.Now(), prefix)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(records))
	for i, r := range records {
		entries[i], err = load(r)
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}
