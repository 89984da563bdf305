// Package filestore is a [guard.Store] in one file, which needs no driver. The
// processes of one machine can share it. Each change writes the whole file, so it
// suits a gateway that one person's agents use, and not a busy server.
package filestore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/filelock"
	"github.com/guardgen/guardgen/runtime/internal/textfile"
)

// A Store is safe for concurrent use, and by many processes.
type Store struct {
	path string
	turn chan struct{} // among this process's goroutines
}

// contents is the stored form.
type contents struct {
	Version int               `json:"version"`
	Records map[string]record `json:"records"`
}

type record struct {
	Value   []byte    `json:"value"`
	Expires time.Time `json:"expires,omitzero"`
}

const version = 1

// Open checks that the file is a store, or can be made one.
func Open(ctx context.Context, path string) (*Store, error) {
	s := &Store{path: path, turn: make(chan struct{}, 1)}
	_, err := s.Scan(ctx, time.Now(), "")
	return s, err
}

// Update implements [guard.Store].
func (s *Store) Update(ctx context.Context, now time.Time, keys []string, change func([]guard.Record) error) error {
	return s.hold(ctx, now, func(live map[string]record) error {
		held := make([]guard.Record, len(keys))
		for i, key := range keys {
			held[i] = guard.Record{Key: key, Value: live[key].Value, Expires: live[key].Expires}
		}
		if err := change(held); err != nil {
			return err
		}
		changed := false
		for i, r := range held {
			if r.Changed {
				live[keys[i]] = record{r.Value, r.Expires}
				changed = true
			}
		}
		if !changed {
			return nil
		}
		maps.DeleteFunc(live, func(_ string, r record) bool { return len(r.Value) == 0 })
		return s.write(live)
	})
}

// Scan implements [guard.Store].
func (s *Store) Scan(ctx context.Context, now time.Time, prefix string) (found []guard.Record, err error) {
	err = s.hold(ctx, now, func(live map[string]record) error {
		for _, key := range slices.Sorted(maps.Keys(live)) {
			if strings.HasPrefix(key, prefix) {
				found = append(found, guard.Record{Key: key, Value: live[key].Value, Expires: live[key].Expires})
			}
		}
		return nil
	})
	return found, err
}

// hold calls use with the live records, while nobody else can read or write them.
func (s *Store) hold(ctx context.Context, now time.Time, use func(live map[string]record) error) error {
	const longestWait = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	lock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	live, err := s.read(now)
	if err != nil {
		return err
	}
	return use(live)
}

func (s *Store) lock(ctx context.Context) (*os.File, error) {
	for {
		lock, err := filelock.Try(s.path + ".lock")
		if err == nil {
			return lock, nil
		}
		if !errors.Is(err, filelock.ErrLocked) || ctx.Err() != nil {
			return nil, fmt.Errorf("the store %s cannot be locked: %w", s.path, err)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func (s *Store) read(now time.Time) (map[string]record, error) {
	text, err := textfile.Read(s.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return map[string]record{}, nil
	}
	if err != nil {
		return nil, err
	}
	var c contents
	err = json.Unmarshal(text, &c)
	if c.Version > version {
		return nil, fmt.Errorf("the store %s has version %d, and this program reads %d; upgrade guardgen", s.path, c.Version, version)
	}
	if err != nil || c.Version != version || c.Records == nil {
		return nil, fmt.Errorf("%s is not a store, or is damaged; name another file, or remove it to forget its runs and budgets", s.path)
	}
	maps.DeleteFunc(c.Records, func(_ string, r record) bool { return !r.Expires.IsZero() && !now.Before(r.Expires) })
	return c.Records, nil
}

// write replaces the file in one step, so that a crash leaves the old or the new.
func (s *Store) write(records map[string]record) error {
	text, err := json.Marshal(contents{version, records})
	if err != nil {
		return err
	}
	next, err := os.OpenFile(s.path+".next", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = next.Write(text)
	err = errors.Join(err, next.Sync(), next.Close())
	if err != nil {
		return err
	}
	return os.Rename(next.Name(), s.path)
}
