package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/textfile"
	"github.com/guardgen/guardgen/runtime/plain"
)

// The keys that a snapshot adds to a definition.
const upstreamKey, originalKey = "upstream", "upstreamName"

type snapshot struct {
	Version int          `json:"version"` // absent in an empty list that a user wrote
	Tools   []definition `json:"tools"`
}

const snapshotVersion = 1

var errLaterSnapshot = errors.New("gateway: the snapshot is of a later version than this gateway reads; upgrade guardgen")

func readSnapshot(text []byte) (pins []*pin, err error) {
	var s snapshot
	switch err := json.Unmarshal(textfile.Decode(text), &s); {
	case s.Version > snapshotVersion:
		return nil, errLaterSnapshot
	case err != nil || s.Version < 0:
		return nil, cmp.Or(err, errors.New("its version is negative"))
	}
	for _, d := range s.Tools {
		name := d.Name()
		if name == "" || d.Text(upstreamKey) == "" {
			return nil, fmt.Errorf("the tool %q lacks a name or an upstream", name)
		}
		if slices.ContainsFunc(pins, func(other *pin) bool { return other.info.Name == name }) {
			return nil, fmt.Errorf("it lists %q twice", name)
		}
		pins = append(pins, newPin(d))
	}
	return pins, nil
}

func newPin(d definition) *pin {
	p := &pin{upstream: d.Text(upstreamKey), original: cmp.Or(d.Text(originalKey), d.Name()), digest: d.Digest(), unservable: d.Unservable()}
	p.served, p.mended = d.Served()
	schema, _ := json.Marshal(p.served["inputSchema"]) // it was decoded from JSON
	p.info = guard.ToolInfo{Name: d.Name(), Description: d.Text("description"), External: true, InputSchema: schema, Native: p.served.JSON()}
	return p
}

func (g *Gateway) pinOf(upstream, original string) *pin {
	return find(g.pins, func(p *pin) bool { return p.upstream == upstream && p.original == original })
}

// entry returns what a snapshot holds of a live tool, or nil. A tool that means
// what its pin does keeps that spelling, so that a diff shows only real changes.
func (g *Gateway) entry(u *upstream, live definition) definition {
	if why := live.Unservable(); why != "" {
		g.warnLeftOut(u.Name, live.Name(), why)
		return nil
	}
	d, mended := live.Served()
	g.warnMended(u.Name, live.Name(), mended)
	if p := g.pinOf(u.Name, live.Name()); p != nil && p.digest == live.Digest() {
		d = maps.Clone(p.served)
	}
	d["name"], d[upstreamKey] = live.Name(), u.Name
	return d
}

// Snapshot returns the tools that the upstreams have now, as a file to review
// and commit. A tool that is already pinned keeps its name, so that no policy
// moves to another tool. A new one whose name collides gets its upstream's as a
// prefix.
func (g *Gateway) Snapshot(ctx context.Context) ([]byte, error) {
	s, uses := snapshot{snapshotVersion, []definition{}}, map[string]int{}
	for i, a := range g.refreshAll() {
		if err := a.wait(ctx); err != nil {
			return nil, err
		}
		for _, live := range a.listing.tools {
			if d := g.entry(g.upstreams[i], live); d != nil {
				s.Tools = append(s.Tools, d)
				uses[d.Name()]++
			}
		}
	}

	var errs []error
	taken := map[string]bool{}
	for _, d := range s.Tools {
		original, from := d.Name(), d.Text(upstreamKey)
		name := original
		if p := g.pinOf(from, original); p != nil {
			name = p.info.Name
		} else if uses[name] > 1 || g.pinned(name) != nil {
			name = from + "_" + name
		}
		if name != original {
			d["name"], d[originalKey] = name, original
		}
		if taken[name] {
			errs = append(errs, fmt.Errorf("two tools would be named %s; rename the upstream %s, unless it lists the tool twice", name, from))
		}
		taken[name] = true
	}
	slices.SortFunc(s.Tools, func(a, b definition) int { return cmp.Compare(a.Name(), b.Name()) })

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	errs = append(errs, encoder.Encode(s))
	return plain.JSON(text.Bytes()), errors.Join(errs...)
}
