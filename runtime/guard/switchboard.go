package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"
)

// A switchboard is the store's record of the switches that are off.
type switchboard struct {
	Version int `json:"version"`
	// Revision rises with each change, so that a slow read does not undo a later one.
	Revision int64    `json:"revision"`
	Off      []Switch `json:"off"`

	unread error // why the store has not been read since the registry opened
}

const switchboardVersion = 1

// switches is a process's copy of the switchboard. No call waits for the store
// on its account.
type switches struct {
	active atomic.Pointer[switchboard] // nil while every call may pass

	mu        sync.Mutex
	revision  int64
	failing   bool
	listeners []*func()
}

func (r *Registry) switchboardKey() string { return r.policy.Name + "/switches" }

func parseSwitchboard(r Record) (board switchboard, err error) {
	if len(r.Value) > 0 && (json.Unmarshal(r.Value, &board) != nil || board.Version != switchboardVersion) {
		return switchboard{}, fmt.Errorf("%w: the record %s is damaged or from a newer guardgen; upgrade the runtime, or delete it", errUnreadable, r.Key)
	}
	return board, nil
}

var errUnreadable = errors.New("guard: the switches cannot be read")

func (r *Registry) readSwitches(ctx context.Context) (board switchboard, err error) {
	defer catch(&err)
	key := r.switchboardKey()
	if r.memory != nil { // whose Scan would go through every record
		err = r.memory.update(timeless, []string{key}, func(records []Record) (err error) {
			board, err = parseSwitchboard(records[0])
			return err
		})
		return board, err
	}
	records, err := r.store.Scan(ctx, time.Unix(0, timeless), key)
	if err != nil || len(records) == 0 {
		return board, err
	}
	return parseSwitchboard(records[0])
}

func (r *Registry) changeSwitches(ctx context.Context, change func([]Switch) []Switch) error {
	var board switchboard
	err := r.update(ctx, timeless, []string{r.switchboardKey()}, func(records []Record) (err error) {
		board, err = parseSwitchboard(records[0])
		if err != nil {
			return err
		}
		board = switchboard{Version: switchboardVersion, Revision: board.Revision + 1, Off: change(board.Off)}
		records[0].Value, err = json.Marshal(board)
		records[0].Changed = true
		return err
	})
	if err == nil {
		r.switches.adopt(board, func(known int64) bool { return known <= board.Revision })
	}
	return err
}

// adopt makes a board this process's copy, if it is current by the known revision.
func (s *switches) adopt(board switchboard, current func(known int64) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.active.Load()
	wasUnread := before != nil && before.unread != nil
	if !current(s.revision) || board.Revision == s.revision && !wasUnread {
		return
	}
	s.revision = board.Revision
	if len(board.Off) == 0 {
		s.active.Store(nil)
	} else {
		s.active.Store(&board)
	}
	go func(listeners []*func()) {
		for _, listener := range listeners {
			(*listener)()
		}
	}(slices.Clone(s.listeners))
}

// OnSwitch calls f, after the functions that were given before it, whenever something
// has been disabled or enabled. An adapter then tells its clients that the list of
// tools has changed.
func (r *Registry) OnSwitch(f func()) (stop func()) {
	if r == nil {
		return func() {}
	}
	s := &r.switches
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, &f)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listeners = slices.DeleteFunc(s.listeners, func(listener *func()) bool { return listener == &f })
	}
}

// pollEvery is how often a registry reads the switches in a store that it shares.
const pollEvery = 400 * time.Millisecond

// followSwitches reads the switches now, and again for as long as the registry is
// open and in use. Until a read succeeds, every call is refused.
func followSwitches(registry weak.Pointer[Registry]) {
	r := registry.Value()
	if r == nil || !r.open.Load() {
		return
	}
	r.refreshSwitches()
	time.AfterFunc(pollEvery, func() { followSwitches(registry) })
}

// refreshSwitches keeps the copy as it is while the store is down.
func (r *Registry) refreshSwitches() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	s := &r.switches
	s.mu.Lock()
	asked := s.revision
	s.mu.Unlock()

	board, err := r.readSwitches(ctx)
	if err == nil {
		s.adopt(board, func(known int64) bool { return known == asked })
	}
	if errors.Is(err, errUnreadable) {
		s.active.Store(&switchboard{unread: err})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && !s.failing && r.open.Load() {
		r.log().Error("guard: the store's switches were not read, so this replica goes by the last that it saw", "error", err)
	}
	s.failing = err != nil
}

// turnsOff reports whether some switch covers a principal's call of a tool by a name.
func (b *switchboard) turnsOff(t *tool, name, principal string) bool {
	return b != nil && slices.ContainsFunc(b.Off, func(s Switch) bool {
		switch s.Kind {
		case SwitchTool:
			return s.Name == name || s.Name == t.Name
		case SwitchTag:
			return slices.Contains(t.Tags, s.Name)
		case SwitchPrincipal:
			return s.Name == principal
		}
		return true
	})
}
