// Package changes says in plain words how a change of policy moves what an
// agent can do. What it cannot show to be tighter, it never calls so.
package changes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A Direction is which way a change moves the agent's powers.
type Direction string

// The directions.
const (
	Looser  Direction = "looser"
	Unknown Direction = "unknown"
	Tighter Direction = "tighter"
)

func (d Direction) opposite() Direction {
	return map[Direction]Direction{Looser: Tighter, Tighter: Looser, Unknown: Unknown}[d]
}

// A Change is one difference.
type Change struct {
	Direction Direction `json:"direction"`
	Package   string    `json:"package"` // the folder, from the repository's root
	Subject   string    `json:"subject"`
	Text      string    `json:"text"`
	// Witness is a trace that the new policy decides more loosely than the old.
	Witness traceLine `json:"witness,omitempty"`
}

// A traceLine is a JSON object, as replay reads it.
type traceLine string

func (l traceLine) MarshalJSON() ([]byte, error) { return []byte(l), nil }

// A recorder notes the changes of one subject.
type recorder struct {
	all          *[]Change
	pkg, subject string
	judge        *judge // nil if edited conditions are not ranked
}

func (r recorder) about(subject string) recorder { return recorder{r.all, r.pkg, subject, r.judge} }

func (r recorder) note(d Direction, format string, args ...any) {
	r.noteWith("", d, format, args...)
}

func (r recorder) noteWith(witness traceLine, d Direction, format string, args ...any) {
	if c := (Change{d, r.pkg, r.subject, fmt.Sprintf(format, args...), witness}); !slices.Contains(*r.all, c) {
		*r.all = append(*r.all, c)
	}
}

// looserIf returns Looser, or else Tighter.
func looserIf(looser bool) Direction {
	if looser {
		return Looser
	}
	return Tighter
}

// value notes that something went from one value to another.
func (r recorder) value(what string, before, after any, d Direction) {
	show := func(v any) string { return cmp.Or(fmt.Sprint(v), "none") }
	if fmt.Sprint(before) != fmt.Sprint(after) {
		r.note(d, "%s goes from %s to %s", what, show(before), show(after))
	}
}

// gate is value for a restriction that cannot be ranked: adding one is tighter,
// dropping it looser, and anything else unknown.
func (r recorder) gate(what, before, after string) {
	d := Unknown
	if before == "" || after == "" {
		d = looserIf(after == "")
	}
	r.value(what, before, after, d)
}

// limit is value for a cap, where zero is none.
func limit[N ~int | ~int64](r recorder, what string, before, after N) {
	show := func(n N) any {
		if n == 0 {
			return ""
		}
		return n
	}
	r.value(what, show(before), show(after), looserIf(after == 0 || before != 0 && after > before))
}

// members notes what joined and left a set, and calls both for what stayed. To
// join moves things in the direction joining.
func members[T any](r recorder, what string, before, after []T, name func(T) string, joining Direction, both func(before, after T)) {
	index := func(list []T) map[string]T {
		byName := map[string]T{}
		for _, item := range list {
			byName[name(item)] = item
		}
		return byName
	}
	was, is := index(before), index(after)
	for _, key := range slices.Sorted(maps.Keys(was)) {
		if kept, ok := is[key]; !ok {
			r.note(joining.opposite(), "%s %s is dropped", what, key)
		} else if both != nil {
			both(was[key], kept)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(is)) {
		if _, ok := was[key]; !ok {
			r.note(joining, "%s %s is added", what, key)
		}
	}
}

// union returns the names in either list, in order and each once.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func itself(s string) string { return s }

// allowed compares lists of what may pass, where an empty one lets all pass.
func (r recorder) allowed(what string, before, after []string) {
	if len(before) == 0 || len(after) == 0 {
		r.gate(what, listed(before), listed(after))
		return
	}
	members(r, "in "+what+",", before, after, itself, Looser, nil)
}

func listed(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return fmt.Sprint(items)
}
