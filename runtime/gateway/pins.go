package gateway

import (
	"encoding/json"

	"github.com/guardgen/guardgen/runtime/gateway/internal/tooldef"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A definition is a tool as tools/list gives it.
type definition = tooldef.Definition

// readDefinitions reads what is not an object as a tool with no name.
func readDefinitions(listed []json.RawMessage) []definition {
	live := make([]definition, len(listed))
	for i, text := range listed {
		_ = json.Unmarshal(text, &live[i])
	}
	return live
}

// A pin is a tool as it was reviewed.
type pin struct {
	info               guard.ToolInfo
	upstream, original string
	served             definition
	digest             tooldef.Digest
	unservable         string   // why, if it is
	mended             []string // its keys that were

	// A tool is shown until its upstream turns out to have another, or not to start.
	shown bool
	seen  bool // one of those has been tried
}

func (g *Gateway) pinned(name string) *pin {
	return find(g.pins, func(p *pin) bool { return p.info.Name == name })
}

// Watch calls f for each tool that is shown now, and whenever one comes to be
// shown or hidden. The tool's Native is its pinned definition, as JSON.
func (g *Gateway) Watch(f func(tool guard.ToolInfo, shown bool)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.watch = f
	for _, p := range g.pins {
		if p.shown {
			f(p.info, true)
		}
	}
}

// Changed reports whether clients should hear that the tools have changed. What
// the start finds before any client has listed them is no change.
func (g *Gateway) Changed() bool { return g.changed.Load() }

// show needs the gateway's lock.
func (g *Gateway) show(p *pin, shown bool) {
	if shown != p.shown && (p.seen || g.listed) {
		g.changed.Store(true)
	}
	if shown != p.shown && g.watch != nil {
		g.watch(p.info, shown)
	}
	p.shown, p.seen = shown, true
}

// hideUnseen hides the tools of an upstream that has never started.
func (g *Gateway) hideUnseen(u *upstream) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range g.pins {
		if p.upstream == u.Name && !p.seen {
			g.show(p, false)
		}
	}
}

// compare shows the tools of an upstream that match their pins, and hides the rest.
func (g *Gateway) compare(u *upstream, live []definition) {
	digests, drift := map[string][]tooldef.Digest{}, map[string]string{}
	unservable := map[string]string{}
	for _, d := range live {
		digests[d.Name()] = append(digests[d.Name()], d.Digest())
		drift[d.Name()] = "new"
		if why := d.Unservable(); why != "" {
			unservable[d.Name()] = why
		}
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range g.pins {
		if p.upstream != u.Name {
			continue
		}
		found := digests[p.original]
		matches := len(found) == 1 && found[0] == p.digest
		switch {
		case matches:
			delete(drift, p.original)
		case len(found) == 0:
			drift[p.original] = "removed"
		default:
			drift[p.original] = "changed"
		}
		g.show(p, matches && p.unservable == "" && unservable[p.original] == "")
	}
	for name, why := range unservable {
		drift[name] = why
	}
	for name, how := range drift {
		switch {
		case u.drift[name] == how || g.config.Snapshot != "":
		case unservable[name] != "":
			g.warnLeftOut(u.Name, name, how)
		default:
			g.log.Warn("gateway: a tool differs from the snapshot and is hidden; review it with -snapshot", "upstream", u.Name, "tool", name, "difference", how)
		}
	}
	u.drift, u.unservable = drift, unservable
}

func (g *Gateway) warnLeftOut(upstream, tool, why string) {
	g.log.Warn("gateway: a tool is left out, since "+why, "upstream", upstream, "tool", tool)
}

func (g *Gateway) warnMended(upstream, tool string, keys []string) {
	if len(keys) > 0 {
		g.log.Warn("gateway: a tool's schema is mended or left out, since clients would reject it", "upstream", upstream, "tool", tool, "keys", keys)
	}
}
