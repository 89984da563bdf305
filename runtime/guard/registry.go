package guard

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"weak"

	"github.com/guardgen/guardgen/runtime/codec"
	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/budget"
	"github.com/guardgen/guardgen/runtime/internal/clock"
	"github.com/guardgen/guardgen/runtime/internal/runstate"
	"github.com/guardgen/guardgen/runtime/spell"
)

// Tools is any generated registry, such as *bank.Tools.
type Tools interface{ registry() *Registry }

// A Handle is embedded in a generated type to make it a [Tools].
//
// Deprecated: Only generated code uses it, as bind.Handle.
type Handle struct{ reg *Registry }

func (h Handle) registry() *Registry { return h.reg }

// RegistryOf returns the engine behind a generated registry, for adapters.
// That of a nil or zero Tools is nil, and refuses everything.
func RegistryOf(tools Tools) *Registry {
	defer func() { _ = recover() }() // a nil pointer has no Handle to read
	return tools.registry()
}

// A Registry runs the stages for the tools of one manifest. A program needs it
// only to write an adapter of its own. Its methods are safe for concurrent use,
// and on nil, where they refuse every call.
type Registry struct {
	config
	policy  decl.Policy
	budgets []*budget.Meter
	layout  runstate.Layout
	// claimSchemas are those of policy.Claims.
	claimSchemas []*codec.Schema

	tools    []*tool
	byName   map[string]*tool
	patterns []*tool  // the most specific first
	roles    []string // the first that tools name, each with a bit in a roleSet

	open     atomic.Bool
	problems []error // why it cannot open
	sessions sessions
	switches switches

	wall       *clock.Wall
	storeClock storeClock
	// shared is set if the program gave the store, so that others may use it too.
	shared bool
	memory *memoryStore // the store, if it is of that kind

	salt          string // binds approvals that have no run
	reports       bool   // something wants to hear of allowed calls
	tracesOrigins bool   // some tool asks where a value came from
}

// NewRegistry starts a registry, which refuses every call until [Registry.Open].
//
// Deprecated: Only generated code uses it, as bind.New.
func NewRegistry(policy decl.Policy, opts ...Option) *Registry {
	r := &Registry{policy: policy, byName: map[string]*tool{}, salt: rand.Text(), wall: clock.NewWall()}
	r.approvalTimeout, r.runIdle = defaultTimeout, 24*time.Hour
	Options(opts...)(&r.config)
	r.shared = r.store != nil
	if !r.shared {
		r.store = NewMemoryStore()
	}
	r.memory, _ = r.store.(*memoryStore)
	r.reports = r.logger != nil || r.auditor != nil || len(r.hooks) > 0
	return r
}

// Open checks the options and the tools that were bound, lists each tool's stages,
// and starts to serve.
//
// Deprecated: Only generated code uses it, as bind.Open.
func (r *Registry) Open() (Handle, error) {
	r.checkOptions()
	r.layOut()
	r.declareClaims()
	for _, t := range r.tools {
		t.plans = planStages(t)
	}
	if err := errors.Join(r.problems...); err != nil {
		return Handle{}, fmt.Errorf("guard: %w", err)
	}
	slices.SortStableFunc(r.patterns, func(a, b *tool) int {
		return cmp.Compare(len(b.Name)-strings.Count(b.Name, "*"), len(a.Name)-strings.Count(a.Name, "*"))
	})
	r.warnOfSharing()
	r.open.Store(true)
	if r.shared {
		r.switches.active.Store(&switchboard{unread: errUnreadable})
		followSwitches(weak.Make(r))
	}
	for _, hook := range r.opened {
		hook(Handle{r})
	}
	return Handle{r}, nil
}

// invalid notes a reason why the registry cannot open.
func (r *Registry) invalid(format string, args ...any) {
	r.problems = append(r.problems, fmt.Errorf(format, args...))
}

func (r *Registry) checkOptions() {
	for _, p := range r.params {
		r.invalid("the option for param %s belongs to another registry", p.name)
	}
	if r.approvalTimeout <= 0 || r.runIdle <= 0 || r.decoding.MaxBytes < 0 || r.decoding.MaxDepth < 0 {
		r.invalid("an option sets a time or size that is not positive")
	}
	if r.stateKey != nil && len(r.stateKey) < 32 {
		r.invalid("the state key has %d bytes; give WithStateKey at least 32 random ones", len(r.stateKey))
	}
}

// layOut gathers what depends on all tools and budgets together.
func (r *Registry) layOut() {
	r.layout = runstate.Layout{Registry: r.policy.Name, Seal: runstate.ProcessSeal()}
	if r.stateKey != nil {
		r.layout.Seal = runstate.NewSeal(r.stateKey)
	}
	for i, b := range r.policy.Budgets {
		m, err := budget.New(b, i)
		if err != nil {
			r.invalid("%w", err)
		}
		r.budgets = append(r.budgets, m)
		r.layout.Budgets = append(r.layout.Budgets, b.Name)
	}
	for _, t := range r.tools {
		r.layout.Tools = append(r.layout.Tools, t.Name)
		r.layout.HasSecrets = r.layout.HasSecrets || t.hasSecretArgs || t.code.Secrets != nil
		r.tracesOrigins = r.tracesOrigins || t.tracesOrigins()
	}
}

// warnOfSharing says what other processes on the same store would trip over.
func (r *Registry) warnOfSharing() {
	if !r.shared || r.memory != nil {
		return
	}
	if r.policy.Name == "main" {
		r.log().Warn(`guard: this registry shares its budgets with any other that is named "main" in the same store; set name in the manifest`)
	}
	if r.layout.HasSecrets && r.stateKey == nil {
		r.log().Warn("guard: the policy has secrets and no state key, so other replicas and later processes ask again about calls that involve them; pass guard.WithStateKey")
	}
}

// Close refuses every later call. Bodies that are running go on.
func (r *Registry) Close() error {
	if r != nil {
		r.open.Store(false)
	}
	return nil
}

// lookup returns the entry for a name: an exact one, or else a pattern.
func (r *Registry) lookup(name string) *tool {
	if r == nil {
		return nil
	}
	const fewEnoughToSearch = 8 // sooner than a name is hashed
	if len(r.tools) <= fewEnoughToSearch {
		for _, t := range r.tools {
			if t.Name == name {
				return t
			}
		}
	} else if t := r.byName[name]; t != nil {
		return t
	}
	for _, t := range r.patterns {
		if spell.Matches(t.Name, name) {
			return t
		}
	}
	return nil
}

// Served returns the tools that Call can run, whatever the roles: those with a
// body, and with a workbench the external ones that are not patterns.
func (r *Registry) Served() []ToolInfo {
	if r == nil {
		return nil
	}
	var infos []ToolInfo
	for _, t := range r.tools {
		if !t.external() || r.workbench != nil && !t.isPattern() {
			infos = append(infos, t.info(t.Name))
		}
	}
	return infos
}

// Lookup returns the declaration that covers a name.
func (r *Registry) Lookup(name string) (ToolInfo, bool) {
	if t := r.lookup(name); t != nil {
		return t.info(name), true
	}
	return ToolInfo{}, false
}

// Advertises reports whether a tool should be shown to the run in ctx: it is
// declared and not switched off, and the run has one of its roles.
func (r *Registry) Advertises(ctx context.Context, name string) bool {
	t := r.available(ctx, name)
	return t != nil && t.permits(r.runIn(ctx).currentRoles())
}

// Offers is [Registry.Advertises] for an agent that may be built before its
// runs: with no run in ctx it holds whatever the tool's roles.
func (r *Registry) Offers(ctx context.Context, name string) bool {
	return r.Advertises(ctx, name) || r.available(ctx, name) != nil && r.runIn(ctx) == nil
}

// available returns the tool of a name, unless it is closed or switched off.
func (r *Registry) available(ctx context.Context, name string) *tool {
	t := r.lookup(name)
	if t == nil || !r.open.Load() || r.switches.active.Load().turnsOff(t, name, r.runIn(ctx).statedPrincipal()) {
		return nil
	}
	return t
}

// Offered returns the tools that Call can run and that [Registry.Offers] holds
// for, external ones as the workbench lists them.
func (r *Registry) Offered(ctx context.Context) ([]ToolInfo, error) {
	if r == nil {
		return nil, errNotMade
	}
	return (&GuardedWorkbench{r, r.workbench}).list(ctx, r.Offers)
}

// now reads the registry's clock, in Unix nanoseconds.
func (r *Registry) now() int64 {
	if r.clock != nil {
		return r.clock().UnixNano()
	}
	return r.wall.Now()
}

// exactNow is now for a time from which a deadline is counted.
func (r *Registry) exactNow() int64 {
	if r.clock != nil {
		return r.now()
	}
	return r.wall.Exact()
}

func utc(nanoseconds int64) time.Time { return time.Unix(0, nanoseconds).UTC() }
