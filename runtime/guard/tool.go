package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/guardgen/guardgen/runtime/decl"
)

// A tool is a declaration with its names resolved, and its share of the state.
type tool struct {
	decl.Tool
	index    int
	pattern  bool
	external bool
	calls    sync.Pool // of *Call, so that an allowed call allocates nothing

	newFrame func(*Call) frame

	roleSet         roleSet
	secrecy, egress Level

	after, notAfter []order
	// grants and forbids are the keys that other tools' after and not_after read.
	grants, forbids []string

	budgetNames []string
	meters      []*meter // those of budgetNames, then the rate
	shared      bool     // some meter is in the store
	byPrincipal bool     // some meter is per principal

	keepsArgs bool // the body could change arguments that are read after it
	consults  bool // it has checks or confined arguments
	hasOrigin bool
	// readsResult is set if policy reads the result, and enforces if some rule
	// is enforced even where the tool observes.
	readsResult, enforces bool
	hidesResult           bool // the result has secret fields

	// settlesPlainly is set if a success changes nothing but labels and history.
	settlesPlainly bool
	// Whether inspect, tally and the stages of order, data flow and limits have
	// anything to do.
	inspected, tallied, ordered, traced, limited bool

	running atomic.Int64
}

// add puts a tool in the registry and returns it, unless the registry is open.
func (r *Registry) add(d decl.Tool, newFrame func(*Call) frame) *tool {
	if r.open.Load() {
		return nil
	}
	f := newFrame(nil)
	t := &tool{
		Tool: d, index: len(r.tools), newFrame: newFrame,
		external: f.Body == nil, consults: len(f.Checks) > 0, hidesResult: f.Secrets != nil,
		readsResult: len(f.Ensures)+len(f.Vouches) > 0 || f.Secrets != nil,
		enforces: slices.ContainsFunc(f.Rules, func(rule decl.Rule) bool { return !rule.Observe }) ||
			slices.ContainsFunc(f.Ensures, func(e decl.Ensure) bool { return !e.Observe }),
	}
	for _, s := range f.Spends {
		t.budgetNames = append(t.budgetNames, s.Budget)
	}
	t.calls.New = func() any { return newCall(r, t) }
	if t.pattern = strings.Contains(t.Name, "*"); t.pattern {
		r.patterns = append(r.patterns, t)
	}
	r.tools, r.byName[t.Name] = append(r.tools, t), t
	return t
}

type order struct {
	tool *tool
	key  string
}

// link resolves the names in the tool's declaration.
func (t *tool) link(r *Registry) error {
	secrecy, err1 := parseLevel(t.Secrecy)
	egress, err2 := parseLevel(t.Egress)
	errs := []error{err1, err2}
	t.secrecy, t.egress, t.roleSet = secrecy, egress, r.declareRoles(t.Roles)
	resolve := func(orders []decl.Order, keys func(*tool) *[]string) (resolved []order) {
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
		t.shared = t.shared || m.per != perRun
		t.byPrincipal = t.byPrincipal || m.per == perPrincipal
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
	t.keepsArgs = t.SharesArgs && (t.readsResult || t.Timeout > 0)
	t.inspected = len(t.Marks) > 0 || t.external || t.keepsArgs || r.policy.Repeats > 0
	t.tallied = t.pattern || r.policy.Repeats > 0 || len(t.forbids) > 0
	t.ordered = len(t.after)+len(t.notAfter) > 0
	t.traced = t.hasOrigin || t.sends() || len(r.screens) > 0
	t.limited = r.policy.Calls > 0 || r.policy.Repeats > 0 || t.Calls > 0 || t.Concurrent > 0 || len(t.forbids) > 0
	t.settlesPlainly = !t.readsResult && len(t.grants) == 0 && !r.explains && r.auditor == nil
}

func (t *tool) effect() Effect { return Effect(t.Effect) }

// sends reports whether the tool carries data out.
func (t *tool) sends() bool { return t.Egress != "" }

func (t *tool) info(name string) ToolInfo {
	return ToolInfo{
		Name: name, Description: t.Description, InputSchema: []byte(t.Schema),
		Effect: t.effect(), External: t.external, ReturnsText: t.ReturnsText,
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
