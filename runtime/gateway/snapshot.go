package gateway

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/textfile"
	"github.com/guardgen/guardgen/runtime/plain"
)

// A definition is a tool as tools/list gives it, whatever its keys.
type definition map[string]any

// The keys that a snapshot adds to a definition.
const upstreamKey, originalKey = "upstream", "upstreamName"

func (d definition) text(key string) string {
	text, _ := d[key].(string)
	return text
}

func (d definition) name() string { return d.text("name") }

func (d definition) encode() json.RawMessage {
	text, _ := json.Marshal(d) // it was decoded from JSON
	return text
}

func (d definition) digest() [sha256.Size]byte { return sha256.Sum256(d.encode()) }

// servable reports whether an MCP server may offer the tool.
func (d definition) servable() bool {
	schema, _ := d["inputSchema"].(map[string]any)
	return d.name() != "" && schema["type"] == "object"
}

// readDefinitions drops _meta, which is neither pinned nor passed on.
func readDefinitions(listed []json.RawMessage) ([]definition, error) {
	live := make([]definition, len(listed))
	for i, text := range listed {
		if err := json.Unmarshal(text, &live[i]); err != nil {
			return nil, err
		}
		for _, key := range []string{"_meta", upstreamKey, originalKey} {
			delete(live[i], key)
		}
	}
	return live, nil
}

// A pin is a tool as it was reviewed.
type pin struct {
	info               guard.ToolInfo
	upstream, original string
	digest             [sha256.Size]byte
	shown              bool // the upstream's last listing matched
}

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
		name := d.name()
		p := &pin{upstream: d.text(upstreamKey), original: cmp.Or(d.text(originalKey), name)}
		if !d.servable() || p.upstream == "" {
			return nil, fmt.Errorf("the tool %q lacks a name, an upstream or an object for its inputSchema", name)
		}
		if slices.ContainsFunc(pins, func(other *pin) bool { return other.info.Name == name }) {
			return nil, fmt.Errorf("it lists %q twice", name)
		}
		delete(d, upstreamKey)
		delete(d, originalKey)
		p.info = guard.ToolInfo{
			Name: name, Description: d.text("description"), External: true,
			InputSchema: definition(d["inputSchema"].(map[string]any)).encode(), Native: d.encode(),
		}
		d["name"] = p.original
		p.digest = d.digest()
		pins = append(pins, p)
	}
	return pins, nil
}

// Snapshot returns the tools that the upstreams have now, as a file to review
// and commit. A tool that is already pinned keeps its name, so that no policy
// moves to another tool. A new one whose name collides gets its upstream's as a
// prefix.
func (g *Gateway) Snapshot(ctx context.Context) ([]byte, error) {
	s, uses := snapshot{snapshotVersion, []definition{}}, map[string]int{}
	for _, u := range g.upstreams {
		if _, err := u.ready(ctx, true); err != nil {
			return nil, err
		}
		u.mu.Lock()
		live := u.live
		u.mu.Unlock()
		for _, d := range live {
			if !d.servable() {
				g.log.Warn("gateway: a tool is left out, since its inputSchema is not of an object", "upstream", u.Name, "tool", d.name())
				continue
			}
			d = maps.Clone(d)
			d[upstreamKey] = u.Name
			s.Tools = append(s.Tools, d)
			uses[d.name()]++
		}
	}

	var errs []error
	taken := map[string]bool{}
	for _, d := range s.Tools {
		original, from := d.name(), d.text(upstreamKey)
		name := original
		if p := find(g.pins, func(p *pin) bool { return p.upstream == from && p.original == original }); p != nil {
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
	slices.SortFunc(s.Tools, func(a, b definition) int { return cmp.Compare(a.name(), b.name()) })

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	errs = append(errs, encoder.Encode(s))
	return plain.JSON(text.Bytes()), errors.Join(errs...)
}
