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

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/spell"
)

// Tools is any generated registry, such as *bank.Tools.
type Tools interface{ registry() *Registry }

// A Handle is embedded in a generated type to make it a [Tools].
type Handle struct{ reg *Registry }

func (h Handle) registry() *Registry { return h.reg }

// RegistryOf returns the engine behind a generated registry, for adapters.
// That of a zero Tools is nil, and refuses everything.
func RegistryOf(tools Tools) *Registry {
	if tools == nil {
		return nil
	}
	return tools.registry()
}

// A Registry runs the stages for the tools of one manifest. Its methods are
// safe for concurrent use, and on nil, where they refuse every call.
type Registry struct {
	config
	policy  decl.Policy
	budgets []*meter

	tools    []*tool
	byName   map[string]*tool
	patterns []*tool  // the most specific first
	roles    []string // the first that tools name, each with a bit in a roleSet

	open     atomic.Bool
	sessions sessions

	salt      string    // binds approvals that have no run
	started   time.Time // the base of the monotonic clock
	startedAt int64
	reports   bool // something wants to hear of allowed calls
	explains  bool // some tool asks where a value came from
}

// NewRegistry starts a registry, which refuses every call until [Registry.Open].
// It is for generated code.
func NewRegistry(policy decl.Policy, opts ...Option) *Registry {
	r := &Registry{policy: policy, byName: map[string]*tool{}, salt: rand.Text(), started: time.Now()}
	r.startedAt = r.started.UnixNano()
	r.approvalTimeout, r.runIdle = defaultTimeout, 24*time.Hour
	for _, opt := range opts {
		if opt != nil {
			opt(&r.config)
		}
	}
	r.sessions.shared = r.store != nil
	if r.store == nil {
		r.store = NewMemoryStore()
	}
	r.reports = r.logger != nil || r.auditor != nil || len(r.hooks) > 0
	return r
}

// Open checks the options and the tools that were bound, and starts to serve.
func (r *Registry) Open() (Handle, error) {
	var errs []error
	for _, p := range r.params {
		errs = append(errs, fmt.Errorf("the option for param %s belongs to another registry", p.name))
	}
	if r.approvalTimeout <= 0 || r.runIdle <= 0 || r.decoding.MaxBytes < 0 || r.decoding.MaxDepth < 0 {
		errs = append(errs, errors.New("an option sets a time or size that is not positive"))
	}
	for _, b := range r.policy.Budgets {
		m, err := budgetMeter(b, len(r.budgets))
		r.budgets, errs = append(r.budgets, m), append(errs, err)
	}
	for _, t := range r.tools {
		errs = append(errs, t.link(r))
	}
	if err := errors.Join(errs...); err != nil {
		return Handle{}, fmt.Errorf("guard: %w", err)
	}
	for _, t := range r.tools {
		t.plan(r)
	}
	slices.SortStableFunc(r.patterns, func(a, b *tool) int {
		return cmp.Compare(len(b.Name)-strings.Count(b.Name, "*"), len(a.Name)-strings.Count(a.Name, "*"))
	})
	r.open.Store(true)
	return Handle{r}, nil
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
		if !t.external || r.workbench != nil && !t.pattern {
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
// declared, and the run has one of its roles.
func (r *Registry) Advertises(ctx context.Context, name string) bool {
	if r == nil || !r.open.Load() {
		return false
	}
	t := r.lookup(name)
	return t != nil && (t.Observe || t.admits(r.runIn(ctx).currentRoles()))
}

// Offers is [Registry.Advertises] for an agent that may be built before its
// runs: with no run in ctx it holds for every declared tool, whatever its roles.
func (r *Registry) Offers(ctx context.Context, name string) bool {
	return r.Advertises(ctx, name) || r != nil && r.open.Load() && r.runIn(ctx) == nil && r.lookup(name) != nil
}

// Offered returns the tools that Call can run and that [Registry.Offers] holds
// for, external ones as the workbench lists them.
func (r *Registry) Offered(ctx context.Context) ([]ToolInfo, error) {
	if r == nil {
		return nil, errNotMade
	}
	return (&GuardedWorkbench{r, r.workbench}).list(ctx, r.Offers)
}

// unknown refuses a name outside the registry. It suggests only what the run
// may see.
func (r *Registry) unknown(ctx context.Context, name string) *Refusal {
	var visible []string
	for _, t := range r.tools {
		if !t.pattern && r.Advertises(ctx, t.Name) {
			visible = append(visible, t.Name)
		}
	}
	reason := "No such tool is declared. Use one of the tools that are listed."
	if near, ok := spell.Nearest(name, visible); ok {
		reason = fmt.Sprintf("No such tool is declared. Did you mean %s?", near)
	}
	return &Refusal{Code: CodeUnknownTool, Reason: reason, Halt: r.policy.Halt && !r.policy.Observe}
}

// now reads the clock, in Unix nanoseconds. Unless wall time matters it reads
// only the monotonic clock, which costs half as much.
func (r *Registry) now(wall bool) int64 {
	switch {
	case r.clock != nil:
		return r.clock().UnixNano()
	case wall || r.sessions.shared:
		return time.Now().UnixNano()
	}
	return r.startedAt + int64(time.Since(r.started))
}

// storeKey names a record of this registry.
func (r *Registry) storeKey(parts ...string) string {
	return r.policy.Name + "/" + strings.Join(parts, "/")
}
