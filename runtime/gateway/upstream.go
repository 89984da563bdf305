package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// An Upstream is an MCP server behind the gateway, as the manifest gives it.
type Upstream struct {
	Name string

	// Command starts a server over stdio, in Dir. Beside a few basic variables,
	// its environment has only those that Env names.
	Command []string
	Dir     string
	Env     []string

	// URL is a server over HTTP, and TokenEnv the variable that holds the
	// gateway's own bearer token for it.
	URL, TokenEnv string

	// Timeout is how long it may stay silent on a request before it counts as
	// hung. The default is 60 seconds.
	Timeout time.Duration
	Allow   []Feature
}

// A Feature is a part of MCP that no policy covers, and that is off by default.
type Feature string

// The features.
const (
	Resources   Feature = "resources"
	Prompts     Feature = "prompts"
	Logging     Feature = "logging"
	Sampling    Feature = "sampling"
	Elicitation Feature = "elicitation"
)

// Allows reports whether the manifest allows the upstream a feature.
func (u Upstream) Allows(f Feature) bool { return slices.Contains(u.Allow, f) }

const (
	defaultTimeout = time.Minute
	// A listing is trusted this long, for servers that announce no changes.
	listingLasts = time.Minute
	// After a start has failed, the next waits from the first to the last of these.
	firstDelay, lastDelay = 500 * time.Millisecond, 30 * time.Second
)

// An upstream keeps one connection alive.
type upstream struct {
	Upstream
	gateway *Gateway
	dial    Dialer
	drift   map[string]string // what has been logged; under the gateway's lock

	mu      sync.Mutex // held while it starts or lists, never during a call
	link    *Link
	listed  time.Time
	live    []definition
	stopped bool
	failure error // of the last start
	delay   time.Duration
	retry   time.Time
}

func newUpstream(g *Gateway, u Upstream, dial Dialer) *upstream {
	u.Timeout = cmp.Or(u.Timeout, defaultTimeout)
	return &upstream{Upstream: u, gateway: g, dial: dial}
}

func (u *upstream) setStopped(stopped bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.stopped = stopped; stopped && u.link != nil {
		u.link.close()
		u.link = nil
	}
}

// ready returns a connection whose tools have been compared with their pins. If
// the caller gives up, a start goes on for the next one.
func (u *upstream) ready(ctx context.Context, relist bool) (*Link, error) {
	var link *Link
	done := make(chan error, 1)
	go func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		err := u.prepare(relist)
		link = u.link
		done <- err
	}()
	select {
	case err := <-done:
		return link, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (u *upstream) prepare(relist bool) error {
	if u.stopped {
		return errors.New("the gateway is stopped")
	}
	if u.link != nil && u.link.life.Err() == nil {
		if !relist && !u.link.changed.Load() && time.Since(u.listed) < listingLasts || u.list() == nil {
			return nil
		}
	}
	if time.Now().Before(u.retry) {
		return u.failure
	}
	err := u.start()
	if err == nil {
		u.delay = 0
		return nil
	}
	// The cause may hold a path or an address, so it is for the operator only.
	u.gateway.log.Error("gateway: an upstream does not start", "upstream", u.Name, "error", err)
	u.link, u.failure = nil, fmt.Errorf("the upstream %s does not start", u.Name)
	u.delay = min(max(2*u.delay, firstDelay), lastDelay)
	u.retry = time.Now().Add(u.delay)
	return u.failure
}

func (u *upstream) start() (err error) {
	if u.link, err = connect(u); err != nil {
		return err
	}
	return u.list()
}

// list compares the upstream's tools with their pins. If it fails, the
// connection has ended.
func (u *upstream) list() error {
	link := u.link
	link.changed.Store(false)
	var live []definition
	err := link.exchange(context.Background(), func(ctx context.Context, _ string) error {
		listed, err := link.conn.Tools(ctx)
		if err == nil {
			live, err = readDefinitions(listed)
		}
		return err
	})
	if err == nil {
		u.listed, u.live = time.Now(), live
		u.gateway.compare(u, live)
	}
	return err
}
