package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A tool is a Spec with its names resolved, and its share of the state.
type tool struct {
	Spec
	index    int
	pattern  bool
	external bool
	calls    sync.Pool // of *Call, so that an allowed call allocates nothing

	rules, ensures []clause
	checks         []string // by name
	vouches        []string // by kind

	after, notAfter []order
	// grants and forbids are the keys that other tools' after and not_after read.
	grants, forbids []string

	budgetNames []string
	meters      []*meter // those of budgetNames, then the rate
	shared      bool     // some meter is in the store
	byPrincipal bool     // some meter is per principal

	consults  bool // it has checks or confined arguments
	hasOrigin bool
	// readsResult is set if policy reads the result, and enforces if some rule
	// is enforced even where the tool observes.
	readsResult, enforces bool
	hidesResult           bool // the result has secret fields

	// settlesPlainly is set if a success changes nothing but labels and history.
	settlesPlainly bool
	// Whether the stages of order, data flow and limits have anything to do.
	ordered, traced, limited bool

	running atomic.Int64
}

// A clause is a rule or a postcondition, less its expression.
type clause struct {
	id, reason string
	ask        bool
	Enforcement
}

// add puts a tool in the registry, unless that is open.
func (r *Registry) add(t *tool, blank typed) bool {
	if r.open.Load() {
		return false
	}
	t.index, t.consults = len(r.tools), len(t.checks) > 0
	t.readsResult = len(t.ensures)+len(t.vouches) > 0 || t.hidesResult
	t.enforces = slices.ContainsFunc(slices.Concat(t.rules, t.ensures), func(c clause) bool { return !c.Observe })
	t.calls.New = func() any { return newCall(r, t, blank.fork()) }
	if t.pattern = strings.Contains(t.Name, "*"); t.pattern {
		r.patterns = append(r.patterns, t)
	}
	r.tools, r.byName[t.Name] = append(r.tools, t), t
	return true
}

type order struct {
	tool *tool
	key  string
}

// link resolves the names in the tool's Spec.
func (t *tool) link(r *Registry) error {
	var errs []error
	resolve := func(orders []Order, keys func(*tool) *[]string) (resolved []order) {
		for _, o := range orders {
			other := r.byName[o.Tool]
			if other == nil {
				errs = append(errs, fmt.Errorf("%s is ordered by %s, which is not declared", t.Name, o.Tool))
				continue
			}
			if list := keys(other); o.Key != "" && !slices.Contains(*list, o.Key) {
				*list = append(*list, o.Key)
			}
			resolved = append(resolved, order{other, o.Key})
		}
		return resolved
	}
	t.after = resolve(t.After, func(other *tool) *[]string { return &other.grants })
	t.notAfter = resolve(t.NotAfter, func(other *tool) *[]string { return &other.forbids })

	for _, name := range t.budgetNames {
		i := slices.IndexFunc(r.budgets, func(m *meter) bool { return m.name == name })
		if i < 0 {
			return fmt.Errorf("%s spends %s, which is not declared", t.Name, name)
		}
		t.meters = append(t.meters, r.budgets[i])
	}
	if t.Rate > 0 {
		t.meters = append(t.meters, rateMeter(t))
	}
	for _, m := range t.meters {
		t.shared = t.shared || m.per != PerRun
		t.byPrincipal = t.byPrincipal || m.per == PerPrincipal
	}
	for _, m := range t.Marks {
		for _, entry := range m.Allowed {
			if err := m.CheckEntry(entry); err != nil {
				errs = append(errs, fmt.Errorf("%s of %s in %s: %w", m.Rule, m.Path, t.Name, err))
			}
		}
		t.consults = t.consults || m.Confine != nil
		t.hasOrigin = t.hasOrigin || m.Origin != "" || m.Links != ""
	}
	r.explains = r.explains || t.hasOrigin
	return errors.Join(errs...)
}

// plan notes which stages the tool needs, once all tools are linked.
func (t *tool) plan(r *Registry) {
	t.ordered = len(t.after)+len(t.notAfter) > 0
	t.traced = t.hasOrigin || t.Sends || len(r.screens) > 0
	t.limited = r.policy.Calls > 0 || r.policy.Repeats > 0 || t.Calls > 0 || t.Concurrent > 0 || len(t.forbids) > 0
	t.settlesPlainly = !t.readsResult && len(t.grants) == 0 && !r.explains && r.auditor == nil
}

func (t *tool) admits(roles []string) bool {
	for _, role := range roles {
		if slices.Contains(t.Roles, role) {
			return true
		}
	}
	return len(t.Roles) == 0
}

func (t *tool) info(name string) ToolInfo {
	return ToolInfo{
		Name: name, Description: t.Description, InputSchema: []byte(t.Schema),
		Effect: t.Effect, External: t.external, ReturnsText: t.ReturnsText,
	}
}

// takeSlot claims one of the tool's concurrent slots. With force, as in
// observe mode, it claims one even when none is free.
func (t *tool) takeSlot(force bool) bool {
	for t.Concurrent > 0 {
		n := t.running.Load()
		if n >= int64(t.Concurrent) && !force {
			return false
		}
		if t.running.CompareAndSwap(n, n+1) {
			break
		}
	}
	return true
}

func (t *tool) freeSlot() {
	if t.Concurrent > 0 {
		t.running.Add(-1)
	}
}
