// Package gateway puts other MCP servers behind a registry. It starts and
// restarts them, is their client, pins their tools to a reviewed snapshot, and
// says who may connect over HTTP. Generated code serves its tools, with the MCP SDK.
//
// A program uses [Flags] and [Config], and [Gateway.Chore] and [Gateway.Option] of
// what the generated code returns. The rest exists for generated code.
package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Gateway is a [guard.Workbench] and [guard.Lifecycle] that holds the pinned
// tools of its upstreams. It applies no policy, so it belongs behind a guard.
type Gateway struct {
	config    Config
	log       *slog.Logger
	upstreams []*upstream
	pins      []*pin
	tokens    liveTokens
	issuer    *issuer         // nil unless the generated code has the adapter oidc
	registry  *guard.Registry // that Attach was given
	posts     posts
	shutdown  shutdown

	mu      sync.Mutex // guards the state of each pin
	watch   func(tool guard.ToolInfo, shown bool)
	listed  bool // List has returned
	changed atomic.Bool
}

// New returns a gateway for the tools in a snapshot. It starts nothing yet.
func New(upstreams []Upstream, dial Dialer, snapshot []byte, config Config) (*Gateway, error) {
	g := &Gateway{config: config, log: config.Logger}
	g.shutdown.init()
	if g.log == nil {
		g.log = slog.Default()
	}
	for _, u := range upstreams {
		g.upstreams = append(g.upstreams, newUpstream(g, u, dial))
	}
	var err error
	g.pins, err = readSnapshot(snapshot)
	if errors.Is(err, errLaterSnapshot) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("gateway: the snapshot is damaged: %w; restore it, or empty its list of tools and take it again", err)
	}
	for _, p := range g.pins {
		p.shown = p.unservable == "" && g.upstreamOf(p) != nil
	}
	return g, nil
}

// Start starts every upstream. One that fails is tried again when it is needed.
func (g *Gateway) Start(ctx context.Context) error {
	for _, u := range g.upstreams {
		u.resume()
	}
	var errs []error
	for _, a := range g.refreshAll() {
		errs = append(errs, a.wait(ctx))
	}
	return errors.Join(errs...)
}

// Stop stops every upstream. Calls fail until the next Start.
func (g *Gateway) Stop(context.Context) error {
	g.stop(context.Background())
	return nil
}

// stop kills the upstreams if ctx ends before they have exited.
func (g *Gateway) stop(ctx context.Context) {
	var wg sync.WaitGroup
	for _, u := range g.upstreams {
		wg.Go(func() { u.stop(ctx) })
	}
	wg.Wait()
}

// Reset restarts every upstream.
func (g *Gateway) Reset(ctx context.Context) error { return errors.Join(g.Stop(ctx), g.Start(ctx)) }

func (g *Gateway) refreshAll() (attempts []*attempt) {
	for _, u := range g.upstreams {
		attempts = append(attempts, u.refresh())
	}
	return attempts
}

// How long List waits for an upstream, from when that was asked. One that is alone
// delays no other, and the most impatient clients wait five seconds.
const patienceAmongOthers, patienceAlone = 750 * time.Millisecond, 4 * time.Second

// List asks each upstream for its tools, and returns those that match their
// pins. An upstream that is down or slow keeps the tools that it last had. Until
// its first answer those are its pins, which cannot be called before that answer.
func (g *Gateway) List(ctx context.Context) ([]guard.ToolInfo, error) {
	patience := patienceAmongOthers
	if len(g.upstreams) == 1 {
		patience = patienceAlone
	}
	for _, a := range g.refreshAll() {
		waiting, cancel := context.WithDeadline(ctx, a.began.Add(patience))
		_ = a.wait(waiting) // each failure is logged
		cancel()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.listed = true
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
	p := g.pinned(name)
	if p == nil {
		return nil
	}
	_, err := g.route(ctx, p)
	return err
}

// Call sends a call to its upstream. It sends it again only if the upstream
// never got it, or says that it has forgotten the session. If the upstream
// answers with an error, that is an [*Error].
func (g *Gateway) Call(ctx context.Context, name string, args []byte) (result guard.Result, err error) {
	p := g.pinned(name)
	if p == nil {
		return result, unpinned(name, "It is not in the gateway's snapshot.")
	}
	route := func() (*Link, error) { return g.route(ctx, p) }
	err = g.send(ctx, route, func(ctx context.Context, link *Link, token string) (err error) {
		result, err = link.conn.Call(ctx, p.original, args, token)
		return err
	})
	f, failed := err.(*failure) //nolint:errorlint // route has put into words the one that it wraps
	switch {
	case err == nil:
		return result, nil
	case failed && f.mayHaveRun:
		err = fmt.Errorf("%s got no result: %w. The call may have taken effect, and was not sent again; check before repeating it", name, err)
	case failed:
		err = fmt.Errorf("%s did not run: %w", name, err)
	}
	return guard.Result{}, err
}

// send makes a request on the link that route gives, and on the next if that one is lost.
func (g *Gateway) send(ctx context.Context, route func() (*Link, error), r request) (err error) {
	defer g.Track()()
	for try := range mostLinks {
		var link *Link
		link, err = route()
		if err != nil {
			return err
		}
		err = link.exchange(ctx, r)
		if !link.lost(ctx, err, try == 0) {
			break
		}
	}
	return err
}

// Allows reports whether some upstream is allowed a feature.
func (g *Gateway) Allows(f Feature) bool { return g.allowed(f) != nil }

// Request makes a request that no policy covers, of the upstream that is allowed
// the feature, and returns its result. The gateway's dialer must be [Dial].
func (g *Gateway) Request(ctx context.Context, f Feature, method string, params map[string]any) (result json.RawMessage, err error) {
	err = g.Forward(ctx, f, func(ctx context.Context, conn Conn) (err error) {
		result, err = conn.(*session).complete(ctx, method, params)
		return err
	})
	return result, err
}

// Forward is [Gateway.Request] for any dialer. An error from request counts as
// one from a method of the [Conn].
func (g *Gateway) Forward(ctx context.Context, f Feature, request func(context.Context, Conn) error) error {
	u := g.allowed(f)
	if u == nil {
		return fmt.Errorf("the gateway does not pass on %s", f)
	}
	route := func() (*Link, error) { return u.ready(ctx) }
	return g.send(ctx, route, func(ctx context.Context, link *Link, _ string) error { return request(ctx, link.conn) })
}

func (g *Gateway) allowed(f Feature) *upstream {
	return find(g.upstreams, func(u *upstream) bool { return u.Allows(f) })
}

func (g *Gateway) upstreamOf(p *pin) *upstream {
	return find(g.upstreams, func(u *upstream) bool { return u.Name == p.upstream })
}

func find[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

// route returns a live connection on which the tool matches its pin.
func (g *Gateway) route(ctx context.Context, p *pin) (*Link, error) {
	u := g.upstreamOf(p)
	if u == nil {
		return nil, unpinned(p.info.Name, "Its server is no longer behind this gateway.")
	}
	link, err := u.ready(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s was not called: %w. Try again later", p.info.Name, err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.shown {
		return link, nil
	}
	if why := cmp.Or(p.unservable, u.unservable[p.original]); why != "" {
		return nil, unpinned(p.info.Name, "It is left out, since "+why+".")
	}
	return nil, unpinned(p.info.Name, "Its server has changed or removed it since it was reviewed. It stays off until the gateway's snapshot is updated.")
}

func unpinned(name, reason string) error {
	return &guard.Refusal{Tool: name, Code: guard.CodeUnknownTool, Rule: "pin", Reason: reason}
}
