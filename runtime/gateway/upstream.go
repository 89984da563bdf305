package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/gateway/internal/rpc"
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

	// Roots are the folders that it is told to work in: paths, or file:// URIs.
	Roots []string

	// Timeout is how long it may stay silent on a request before that request
	// fails. The default is 60 seconds.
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
	// mostLinks is how many connections one request may find lost before it fails.
	mostLinks = 5
)

// An upstream keeps one connection alive.
type upstream struct {
	Upstream
	gateway *Gateway
	dial    Dialer
	// How each tool differs from its pin, and why one cannot be offered. The
	// gateway's lock guards these.
	drift, unservable map[string]string

	mu      sync.Mutex // never held while the upstream works
	link    *Link
	listing listing
	attempt *attempt // under way, or nil
	stopped bool
	failure error // of the last start
	delay   time.Duration
	retry   time.Time
}

// A listing is the upstream's tools at one time.
type listing struct {
	tools   []definition
	time    time.Time
	changes int64 // how many the link had noted before
}

// An attempt lists an upstream's tools, and first starts it if it is not running.
// All who need either wait for the same attempt.
type attempt struct {
	began  time.Time
	cancel context.CancelFunc
	done   chan struct{}

	link    *Link
	listing listing
	err     error
}

var errStopped = errors.New("the gateway is stopped")

func newUpstream(g *Gateway, u Upstream, dial Dialer) *upstream {
	u.Timeout = cmp.Or(u.Timeout, defaultTimeout)
	return &upstream{Upstream: u, gateway: g, dial: dial}
}

func (u *upstream) resume() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.stopped = false
}

// stop ends the connection, at once if ctx has ended.
func (u *upstream) stop(ctx context.Context) {
	u.mu.Lock()
	u.stopped = true
	a := u.attempt
	u.mu.Unlock()
	if a != nil {
		a.cancel()
		<-a.done
	}
	u.mu.Lock()
	link := u.link
	u.link = nil
	u.mu.Unlock()
	if link != nil {
		link.close(ctx)
	}
}

// ready returns a connection whose tools have been compared with their pins. If
// the caller gives up, a start goes on for the next one.
func (u *upstream) ready(ctx context.Context) (link *Link, err error) {
	// The first attempt may have begun before a change was announced. The second cannot have.
	for range 2 {
		if link := u.current(); link != nil {
			return link, nil
		}
		a := u.refresh()
		if err := a.wait(ctx); err != nil {
			return nil, err
		}
		link = a.link
	}
	return link, nil
}

// current returns the connection if its last listing still holds, and else nil.
func (u *upstream) current() *Link {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.stopped || !u.link.usable() || u.listing.changes != u.link.changes.Load() || time.Since(u.listing.time) >= listingLasts {
		return nil
	}
	return u.link
}

func (a *attempt) wait(ctx context.Context) error {
	select {
	case <-a.done:
		return a.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// refresh returns the attempt that is under way, or begins one.
func (u *upstream) refresh() *attempt {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.attempt != nil {
		return u.attempt
	}
	a := &attempt{began: time.Now(), done: make(chan struct{}), link: u.link}
	switch {
	case u.stopped:
		a.err = errStopped
	case a.began.Before(u.retry):
		a.err = u.failure
	default:
		var ctx context.Context
		ctx, a.cancel = context.WithCancel(context.Background())
		u.attempt = a
		go u.run(ctx, a)
		return a
	}
	close(a.done)
	return a
}

func (u *upstream) run(ctx context.Context, a *attempt) {
	defer close(a.done)
	defer a.cancel()
	if a.link.usable() {
		a.listing, a.err = list(ctx, a.link)
		a.link.lost(ctx, a.err, true)
	}
	if !a.link.usable() {
		u.start(ctx, a)
	}
	if a.err == nil {
		u.gateway.compare(u, a.listing.tools)
	}

	u.mu.Lock()
	defer u.mu.Unlock()
	u.attempt, u.link = nil, a.link
	switch {
	case a.err == nil:
		u.listing, u.delay = a.listing, 0
	case a.link == nil && ctx.Err() == nil:
		u.failure = a.err
		u.delay = min(max(2*u.delay, firstDelay), lastDelay)
		u.retry = time.Now().Add(u.delay)
	}
}

// start gives the attempt a new link with its listing, or no link and an error.
func (u *upstream) start(ctx context.Context, a *attempt) {
	var err error
	for range mostLinks {
		a.link, a.listing, err = u.open(ctx)
		if !sessionNotFound(err) {
			break
		}
	}
	switch {
	case err == nil:
		a.err = nil
	case ctx.Err() != nil:
		a.err = errStopped
	default:
		u.gateway.log.Error("gateway: an upstream does not start", "upstream", u.Name, "error", err)
		u.gateway.hideUnseen(u)
		a.err = u.doesNotStart(err)
	}
}

func (u *upstream) open(ctx context.Context) (*Link, listing, error) {
	link, err := connect(ctx, u)
	if err != nil {
		return nil, listing{}, err
	}
	first, err := list(ctx, link)
	if err != nil {
		link.close(ctx)
		return nil, listing{}, err
	}
	return link, first, nil
}

func sessionNotFound(err error) bool {
	if f, ok := errors.AsType[*rpc.Failure](err); ok {
		return f.InSession && f.Status == http.StatusNotFound
	}
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == http.StatusNotFound
}

// doesNotStart adds what the upstream answered. Any other cause may hold a path
// or an address, so it is for the operator only.
func (u *upstream) doesNotStart(cause error) error {
	if f, ok := errors.AsType[*rpc.Failure](cause); ok && !f.Ended {
		return fmt.Errorf("the upstream %s does not start: it %s", u.Name, f.Reason)
	}
	_, failed := errors.AsType[*failure](cause)
	_, refusedList := errors.AsType[*Error](cause)
	_, refusedStart := errors.AsType[*rpc.Error](cause)
	if failed || refusedList || refusedStart {
		return fmt.Errorf("the upstream %s does not start: %s", u.Name, cause.Error())
	}
	return fmt.Errorf("the upstream %s does not start", u.Name)
}

func list(ctx context.Context, link *Link) (listing, error) {
	result := listing{changes: link.changes.Load()}
	err := link.exchange(ctx, func(ctx context.Context, link *Link, _ string) error {
		listed, err := link.conn.Tools(ctx)
		result.tools = readDefinitions(listed)
		return err
	})
	result.time = time.Now()
	return result, err
}
