// Package storetest tests an implementation of [guard.Store].
package storetest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// Run tests what the guard relies on. Each call of connect returns a store on the
// same data, as each replica has one. That data starts with no key under
// "storetest/", and ends so. A store in one process may return itself each time.
func Run(t *testing.T, connect func() guard.Store) {
	tests := []struct {
		name string
		run  func(suite)
	}{
		{"saves any bytes under any key", suite.savesAndScans},
		{"saves only changed records", suite.savesOnlyChanged},
		{"expires by the time that it is given", suite.expires},
		{"saves nothing if change fails", suite.undoesFailures},
		{"is atomic", suite.isAtomic},
		{"reports what it did when cancelled", suite.survivesCancelling},
	}
	a, b := connect(), connect()
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := suite{t, a, b}
			defer s.clear()
			test.run(s)
		})
	}
}

const root = "storetest/"

// A suite is one test, with two replicas' stores.
type suite struct {
	t    *testing.T
	a, b guard.Store
}

func underRoot(names []string) (keys []string) {
	for _, name := range names {
		keys = append(keys, root+name)
	}
	return keys
}

func (s suite) put(value string, expires time.Time, names ...string) {
	s.t.Helper()
	err := s.a.Update(s.t.Context(), time.Now(), underRoot(names), func(records []guard.Record) error {
		for i := range records {
			records[i].Value = []byte(value)
			records[i].Expires = expires
			records[i].Changed = true
		}
		return nil
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s suite) scan(now time.Time, prefix string) []guard.Record {
	s.t.Helper()
	records, err := s.b.Scan(s.t.Context(), now, root+prefix)
	if err != nil {
		s.t.Fatal(err)
	}
	return records
}

// want compares what the other replica finds with entries of the form name=value.
func (s suite) want(now time.Time, prefix string, want ...string) {
	s.t.Helper()
	var got []string
	for _, r := range s.scan(now, prefix) {
		got = append(got, r.Key+"="+string(r.Value))
	}
	want = underRoot(want)
	if !slices.Equal(got, want) {
		s.t.Errorf("Scan(%q) gave %q, want %q", root+prefix, got, want)
	}
}

func (s suite) clear() {
	for _, r := range s.scan(time.Now(), "") {
		s.put("", time.Time{}, r.Key[len(root):])
	}
}

func (s suite) savesAndScans() {
	now := time.Now()
	s.put("\x00\xff", time.Time{}, "r/é", "r/%'*", "r/Z", "r0", "R/a")
	s.want(now, "r/", "r/%'*=\x00\xff", "r/Z=\x00\xff", "r/é=\x00\xff")
	s.want(now, "r/%", "r/%'*=\x00\xff")
	s.put("", time.Time{}, "r/é", "r/%'*", "r0", "R/a", "never there")
	s.want(now, "", "r/Z=\x00\xff")
}

func (s suite) savesOnlyChanged() {
	s.put("old", time.Time{}, "a", "b")
	keys := underRoot([]string{"b", "missing", "a"})
	err := s.b.Update(s.t.Context(), time.Now(), keys, func(records []guard.Record) error {
		for i, value := range []string{"old", "", "old"} {
			if len(records) != len(keys) || records[i].Key != keys[i] || string(records[i].Value) != value || records[i].Changed {
				return errors.New("change must get an unchanged record for each key, in the order of the keys")
			}
		}
		records[0].Value, records[0].Changed = []byte("new"), true
		records[2].Value = []byte("not marked")
		return nil
	})
	if err != nil {
		s.t.Error(err)
	}
	s.want(time.Now(), "", "a=old", "b=new")
}

func (s suite) expires() {
	now := time.Now().Truncate(time.Second)
	end := now.Add(time.Hour)
	s.put("brief", end, "a")
	s.put("far", now.AddDate(500, 0, 0), "b")
	s.want(end.Add(-time.Second), "", "a=brief", "b=far")
	if got := s.scan(now, "a"); len(got) != 1 || !got[0].Expires.Equal(end) {
		s.t.Errorf("Scan gave %+v, want one record that expires at %s", got, end)
	}
	s.want(end, "", "b=far")
	err := s.b.Update(s.t.Context(), end, underRoot([]string{"a"}), func(records []guard.Record) error {
		if len(records[0].Value) > 0 {
			return errors.New("change got a record that has expired")
		}
		return nil
	})
	if err != nil {
		s.t.Error(err)
	}
}

func (s suite) undoesFailures() {
	failure := errors.New("change failed")
	for _, end := range []func() error{func() error { return failure }, func() error { panic(failure) }} {
		s.put("kept", time.Time{}, "a")
		func() {
			defer func() { _ = recover() }()
			err := s.b.Update(s.t.Context(), time.Now(), underRoot([]string{"a", "b"}), func(records []guard.Record) error {
				for i := range records {
					records[i].Value, records[i].Changed = []byte("lost"), true
				}
				return end()
			})
			if !errors.Is(err, failure) {
				s.t.Errorf("Update returned %v, want the error of change", err)
			}
		}()
		s.want(time.Now(), "", "a=kept")
	}
	s.put("free", time.Time{}, "a", "b")
}

func grow(records []guard.Record) error {
	for i := range records {
		records[i].Value = append(slices.Clip(records[i].Value), 'x')
		records[i].Changed = true
	}
	return nil
}

// isAtomic appends to two records that do not exist yet, named in both orders.
func (s suite) isAtomic() {
	const callers, updates = 12, 10
	var all sync.WaitGroup
	for i := range callers {
		store := []guard.Store{s.a, s.b}[i%2]
		keys := underRoot([][]string{{"a", "b"}, {"b", "a"}}[i/2%2])
		all.Go(func() {
			for range updates {
				if err := store.Update(s.t.Context(), time.Now(), keys, grow); err != nil {
					s.t.Error(err)
				}
			}
		})
	}
	all.Wait()
	grown := string(slices.Repeat([]byte("x"), callers*updates))
	s.want(time.Now(), "", "a="+grown, "b="+grown)
}

// survivesCancelling ends the context as change returns. The store may save the
// records or not, but must say which.
func (s suite) survivesCancelling() {
	saved := 0
	for range 20 {
		ctx, cancel := context.WithCancel(s.t.Context())
		err := s.a.Update(ctx, time.Now(), underRoot([]string{"a"}), func(records []guard.Record) error {
			defer cancel()
			return grow(records)
		})
		cancel()
		if err == nil {
			saved++
		}
	}
	found := 0
	for _, r := range s.scan(time.Now(), "a") {
		found = len(r.Value)
	}
	if found != saved {
		s.t.Errorf("%d updates returned nil, and %d were saved", saved, found)
	}
}
