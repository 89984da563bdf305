// Package suggest drafts policy from the calls that an agent has really made.
package suggest

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/internal/replay"
	"github.com/guardgen/guardgen/runtime/guard"
)

// Traffic is the recorded calls of a registry, with what its policy made of them.
type Traffic struct {
	reg      *model.Registry
	runs     int
	verdicts map[guard.Verdict]int
	tools    map[string]*toolTraffic // by the name of their entry
	unknown  map[string]int          // calls of names that are not declared
}

type toolTraffic struct {
	calls []call // those that were not denied
}

type call struct {
	run  int
	args map[string]any // as policy saw them, with secrets redacted
}

// NewTraffic returns that of no calls.
func NewTraffic(reg *model.Registry) *Traffic {
	return &Traffic{reg: reg, verdicts: map[guard.Verdict]int{}, tools: map[string]*toolTraffic{}, unknown: map[string]int{}}
}

// Add takes in one run and its verdicts.
func (t *Traffic) Add(trace replay.Trace, verdicts []replay.Verdict) {
	t.runs++
	for i, v := range verdicts {
		t.verdicts[v.Verdict]++
		entry := t.reg.Lookup(trace.Calls[i].Tool)
		if entry == nil {
			t.unknown[trace.Calls[i].Tool]++
			continue
		}
		if t.tools[entry.Name] == nil {
			t.tools[entry.Name] = new(toolTraffic)
		}
		seen, c := t.tools[entry.Name], call{run: t.runs}
		if v.Verdict != guard.VerdictDeny && json.Unmarshal(v.Args, &c.args) == nil {
			seen.calls = append(seen.calls, c)
		}
	}
}

// Calls returns how many calls there are.
func (t *Traffic) Calls() int {
	return t.verdicts[guard.VerdictAllow] + t.verdicts[guard.VerdictAsk] + t.verdicts[guard.VerdictDeny]
}

// A sighting is one value of an argument, in one call.
type sighting[V any] struct {
	value V
	run   int
}

// sightings returns the values of an argument, if it has some and all are of type V.
func sightings[V any](calls []call, argument string) (all []sighting[V]) {
	for _, c := range calls {
		if c.args[argument] == nil {
			continue
		}
		value, ok := c.args[argument].(V)
		if !ok {
			return nil
		}
		all = append(all, sighting[V]{value, c.run})
	}
	return all
}

// enoughRuns is how many runs it takes before what only one of them did is left out.
const enoughRuns = 10

func countRuns[V any](all []sighting[V]) int {
	runs := map[int]bool{}
	for _, s := range all {
		runs[s.run] = true
	}
	return len(runs)
}

// usual returns the distinct values, less those of a single run among many.
func usual(all []sighting[string]) (values []string) {
	byValue := map[string][]sighting[string]{}
	for _, s := range all {
		byValue[s.value] = append(byValue[s.value], s)
	}
	many := countRuns(all) >= enoughRuns
	for value, seen := range byValue {
		if !many || countRuns(seen) > 1 {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values
}

// usualMost returns the largest number, unless a single run among many went more
// than three times as far as any other.
func usualMost(all []sighting[float64]) float64 {
	byValue := func(a, b sighting[float64]) int { return cmp.Compare(a.value, b.value) }
	top := slices.MaxFunc(all, byValue)
	if countRuns(all) < enoughRuns {
		return top.value
	}
	others := slices.DeleteFunc(slices.Clone(all), func(s sighting[float64]) bool { return s.run == top.run })
	if next := slices.MaxFunc(others, byValue); next.value > 0 && top.value > 3*next.value {
		return next.value
	}
	return top.value
}

func count[V any](all []sighting[V], test func(V) bool) (n int) {
	for _, s := range all {
		if test(s.value) {
			n++
		}
	}
	return n
}
