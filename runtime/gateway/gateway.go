// Package gateway puts other MCP servers behind a registry. It starts and
// restarts them, pins their tools to a reviewed snapshot, and says who may
// connect over HTTP. It speaks no MCP itself: generated code gives it a [Dialer]
// and serves its tools.
//
// A program uses [Flags] and [Config], and [Gateway.Chore] and [Gateway.Option] of
// what the generated code returns. The rest exists for generated code.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Gateway is a [guard.Workbench] and [guard.Lifecycle] that holds the pinned
// tools of its upstreams. It applies no policy, so it belongs behind a guard.
type Gateway struct {
	config    Config
	log       *slog.Logger
	upstreams []*upstream
	pins      []*pin
	tokens    tokens

	mu    sync.Mutex // guards the state of each pin
	watch func(tool guard.ToolInfo, shown bool)
}

// New returns a gateway for the tools in a snapshot. It starts nothing yet.
func New(upstreams []Upstream, dial Dialer, snapshot []byte, config Config) (*Gateway, error) {
	g := &Gateway{config: config, log: config.Logger}
	if g.log == nil {
		g.log = slog.Default()
	}
	for _, u := range upstreams {
		g.upstreams = append(g.upstreams, newUpstream(g, u, dial))
	}
	var err error
	switch g.pins, err = readSnapshot(snapshot); {
	case errors.Is(err, errLaterSnapshot):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("gateway: the snapshot is damaged: %w; restore it, or empty its list of tools and take it again", err)
	}
	return g, nil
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

// Start starts every upstream. One that fails is tried again when it is needed.
func (g *Gateway) Start(ctx context.Context) error {
	return g.each(func(u *upstream) error {
		u.setStopped(false)
		_, err := u.ready(ctx, false)
		return err
	})
}

// Stop stops every upstream. Calls fail until the next Start.
func (g *Gateway) Stop(context.Context) error {
	return g.each(func(u *upstream) error {
		u.setStopped(true)
		return nil
	})
}

// Reset restarts every upstream.
func (g *Gateway) Reset(ctx context.Context) error { return errors.Join(g.Stop(ctx), g.Start(ctx)) }

func (g *Gateway) each(f func(*upstream) error) error {
	errs := make([]error, len(g.upstreams))
	var wg sync.WaitGroup
	for i, u := range g.upstreams {
		wg.Go(func() { errs[i] = f(u) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

// List asks each upstream for its tools, and returns those that match their
// pins. An upstream that is down keeps the tools that it last had.
func (g *Gateway) List(ctx context.Context) ([]guard.ToolInfo, error) {
	_ = g.each(func(u *upstream) error { // each failure is logged
		_, err := u.ready(ctx, true)
		return err
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	var tools []guard.ToolInfo
	for _, p := range g.pins {
		if p.shown {
			tools = append(tools, p.info)
		}
	}
	return tools, ctx.Err()
}

// Check returns why a pinned tool cannot be called now, so that a server can
// refuse before the guard spends a budget or asks a person. It leaves any other
// name to the guard.
func (g *Gateway) Check(ctx context.Context, name string) error {
	if p := g.pinned(name); p != nil {
		_, err := g.route(ctx, p)
		return err
	}
	return nil
}

// Call sends a call to its upstream, once. Whatever happens to it afterwards, it
// is not sent again.
func (g *Gateway) Call(ctx context.Context, name string, args []byte) (result guard.Result, err error) {
	p := g.pinned(name)
	if p == nil {
		return result, unpinned(name, "It is not in the gateway's snapshot.")
	}
	link, err := g.route(ctx, p)
	if err != nil {
		return result, err
	}
	err = link.exchange(ctx, func(ctx context.Context, token string) (err error) {
		result, err = link.conn.Call(ctx, p.original, args, token)
		return err
	})
	if err != nil {
		return guard.Result{}, fmt.Errorf("%s got no answer: %w. The call may have taken effect, and was not sent again; check before repeating it", name, err)
	}
	return result, nil
}

// Allows reports whether some upstream is allowed a feature.
func (g *Gateway) Allows(f Feature) bool { return g.allowed(f) != nil }

// Forward runs a request that no policy covers, on the upstream that is allowed
// the feature. An error from request counts as a broken connection.
func (g *Gateway) Forward(ctx context.Context, f Feature, request func(context.Context, Conn) error) error {
	u := g.allowed(f)
	if u == nil {
		return fmt.Errorf("the gateway does not pass on %s", f)
	}
	link, err := u.ready(ctx, false)
	if err != nil {
		return err
	}
	return link.exchange(ctx, func(ctx context.Context, _ string) error { return request(ctx, link.conn) })
}

func (g *Gateway) allowed(f Feature) *upstream {
	return find(g.upstreams, func(u *upstream) bool { return u.Allows(f) })
}

func (g *Gateway) pinned(name string) *pin {
	return find(g.pins, func(p *pin) bool { return p.info.Name == name })
}

func find[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

// route returns a live connection on which the tool matches its pin.
func (g *Gateway) route(ctx context.Context, p *pin) (*Link, error) {
	u := find(g.upstreams, func(u *upstream) bool { return u.Name == p.upstream })
	if u == nil {
		return nil, unpinned(p.info.Name, "Its server is no longer behind this gateway.")
	}
	link, err := u.ready(ctx, false)
	if err != nil {
		return nil, fmt.Errorf("%s was not called: %w. Try again later", p.info.Name, err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if !p.shown {
		return nil, unpinned(p.info.Name, "Its server has changed or removed it since it was reviewed. It stays off until the gateway's snapshot is updated.")
	}
	return link, nil
}

func unpinned(name, reason string) error {
	return &guard.Refusal{Tool: name, Code: guard.CodeUnknownTool, Rule: "pin", Reason: reason}
}

// compare shows the tools of an upstream that match their pins, and hides the rest.
func (g *Gateway) compare(u *upstream, live []definition) {
	g.mu.Lock()
	defer g.mu.Unlock()
	drift := map[string]string{}
	for _, d := range live {
		drift[d.name()] = "new"
	}
	for _, p := range g.pins {
		if p.upstream != u.Name {
			continue
		}
		named := slices.DeleteFunc(slices.Clone(live), func(d definition) bool { return d.name() != p.original })
		shown := len(named) == 1 && named[0].digest() == p.digest
		if delete(drift, p.original); len(named) == 0 {
			drift[p.original] = "removed"
		} else if !shown {
			drift[p.original] = "changed"
		}
		if shown != p.shown && g.watch != nil {
			g.watch(p.info, shown)
		}
		p.shown = shown
	}
	for name, how := range drift {
		if u.drift[name] != how && g.config.Snapshot == "" {
			g.log.Warn("gateway: a tool differs from the snapshot and is hidden; review it with -snapshot", "upstream", u.Name, "tool", name, "difference", how)
		}
	}
	u.drift = drift
}
