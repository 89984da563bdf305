package changes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/replay"
)

// Options say what to compare.
type Options struct {
	Dir, Ref string
	Tags     []string
	// Traces, named TracesName, are replayed under both policies unless nil.
	Traces     io.Reader
	TracesName string
	Log        io.Writer // for warnings
}

// A Diff is all that differs, the looser first.
type Diff struct {
	Ref     string   `json:"ref"`
	Changes []Change `json:"changes"`
	// Calls is nil unless traces were replayed.
	Calls []Call `json:"calls,omitzero"`
}

// A Call is a recorded call whose verdict would change.
type Call struct {
	Line   int             `json:"line"`
	ID     json.RawMessage `json:"id"`
	Index  int             `json:"index"`
	Tool   string          `json:"tool"`
	Before string          `json:"before"`
	After  string          `json:"after"`
	// Reason is that of the verdict that is not an allow.
	Reason string `json:"reason"`
}

// Compare compares every registry and exemption below a folder with those at a
// git ref.
func Compare(ctx context.Context, o Options) (*Diff, error) {
	scratch, err := os.MkdirTemp("", "guardgen-diff")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	before, after, err := trees(ctx, o.Dir, o.Ref, scratch)
	if err != nil {
		return nil, err
	}
	old, _ := before.load(o.Tags) // compare reports those that do not load
	current, err := after.load(o.Tags)
	if err != nil {
		return nil, err
	}
	pairs := match(old, current)
	if len(pairs) == 0 {
		return nil, fmt.Errorf("there is no registry below %s, now or at %s; give the right folder with --dir", o.Dir, o.Ref)
	}
	d := &Diff{Ref: o.Ref, Changes: []Change{}}
	for _, p := range pairs {
		if err := d.comparePair(ctx, o, p, before, after); err != nil {
			return nil, err
		}
	}
	was, err1 := before.exemptions()
	is, err2 := after.exemptions()
	check := recorder{all: &d.Changes, pkg: ".", subject: "check"}
	members(check, "the exemption", was, is, func(e exemption) string { return e.name }, Looser, func(was, is exemption) {
		if was.covers != is.covers {
			check.note(Unknown, "the code under the exemption %s changes", is.name)
		}
	})
	order := []Direction{Looser, Unknown, Tighter}
	slices.SortStableFunc(d.Changes, func(a, b Change) int {
		return cmp.Compare(slices.Index(order, a.Direction), slices.Index(order, b.Direction))
	})

	switch err := errors.Join(err1, err2); {
	case err != nil || o.Traces == nil:
		return d, err
	case len(pairs) > 1:
		return nil, fmt.Errorf("traces are replayed against one registry, and there are %d; choose one with --dir", len(pairs))
	case pairs[0].is == nil || pairs[0].was == nil || pairs[0].was.Registry == nil:
		return nil, fmt.Errorf("traces are replayed against a registry that loads both now and at %s; leave out --traces", o.Ref)
	}
	both := newEngines(ctx, o, before.path(pairs[0].was.dir), after.path(pairs[0].is.dir))
	return d, errors.Join(d.replay(o, both), both.close())
}

func (d *Diff) comparePair(ctx context.Context, o Options, p pair, before, after tree) error {
	if p.was == nil || p.is == nil || p.was.Registry == nil {
		d.compare(p, nil)
		return nil
	}
	j := &judge{after: p.is, engines: newEngines(ctx, o, before.path(p.was.dir), after.path(p.is.dir))}
	d.compare(p, j)
	if j.engines.err != nil {
		fmt.Fprintf(o.Log, "warning: a condition that may be looser stays unknown, since the policies could not be replayed: %v\n", j.engines.err)
	}
	return j.engines.close()
}

func (d *Diff) replay(o Options, both *engines) error {
	if err := both.start(); err != nil {
		return err
	}
	var unreadable diag.List
	d.Calls = []Call{}
	for line := range replay.Traces(o.TracesName, o.Traces, func(problem diag.Diagnostic) { unreadable.Add(problem) }) {
		was, is, err := both.decide(line.Trace)
		if err != nil {
			return err
		}
		for i, call := range line.Calls {
			if was[i].Verdict != is[i].Verdict {
				d.Calls = append(d.Calls, Call{line.Number, line.ID, i, call.Tool, string(was[i].Verdict), string(is[i].Verdict), cmp.Or(is[i].Reason, was[i].Reason)})
			}
		}
	}
	return unreadable.Err()
}

// Count returns how many changes go in a direction.
func (d *Diff) Count(direction Direction) (n int) {
	for _, c := range d.Changes {
		if c.Direction == direction {
			n++
		}
	}
	return n
}
