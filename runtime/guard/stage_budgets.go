package guard

import (
	"fmt"
	"slices"
	"time"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/apart"
	"github.com/guardgen/guardgen/runtime/internal/budget"
	"github.com/guardgen/guardgen/runtime/internal/ledger"
)

// planBudgets refuses a call that would overspend a budget or pass a rate. A call
// spends from all of its meters or from none.
func planBudgets(t *tool) plan {
	for _, spend := range t.code.Spends {
		if t.reg.budget(spend.Budget) == nil {
			t.reg.invalid("%s spends %s, which is not declared", t.Name, spend.Budget)
		}
	}
	meters := t.meters()
	if len(meters) == 0 {
		return nil
	}
	return func() stage {
		s := newBudgetsStage(meters)
		inRun := stage{check: s.check, reserve: s.reserve, release: s.release}
		if slices.ContainsFunc(meters, (*budget.Meter).InStore) {
			inRun.keys, inRun.charge, inRun.refund = s.keys, s.charge, s.refund
		}
		return inRun
	}
}

// meters returns those of the tool's spends, in their order, and then its rates.
func (t *tool) meters() (meters []*budget.Meter) {
	for _, spend := range t.code.Spends {
		if m := t.reg.budget(spend.Budget); m != nil {
			meters = append(meters, m)
		}
	}
	if t.Rate > 0 {
		meters = append(meters, budget.Rate(t.Name, decl.Limit{Enforcement: t.mode("limits.rate"), Calls: t.Rate, Window: t.RateWindow}))
	}
	for _, limit := range t.MoreLimits {
		if limit.Window > 0 {
			meters = append(meters, budget.Rate(fmt.Sprintf("%s %d/%s", t.Name, limit.Calls, limit.Window), limit))
		}
	}
	return meters
}

func (r *Registry) budget(name string) *budget.Meter {
	if i := slices.Index(r.layout.Budgets, name); i >= 0 {
		return r.budgets[i]
	}
	return nil
}

type budgetsStage struct {
	spends []spend
	// The keys of the latest call, and its principal.
	lastKeys      []string
	lastPrincipal string
}

// A spend is what the current call takes from one meter.
type spend struct {
	*budget.Meter
	amount ledger.Amount
	// A meter in the store has its ledger in call.records[record]. One of the run's
	// own has it in the run, over runWindow.
	record    int
	runWindow time.Duration
}

func newBudgetsStage(meters []*budget.Meter) *budgetsStage {
	s := &budgetsStage{spends: apart.Slice[spend](len(meters))[:0]}
	records := 0
	for _, m := range meters {
		if m.InStore() {
			s.spends = append(s.spends, spend{Meter: m, record: records})
			records++
		} else {
			s.spends = append(s.spends, spend{Meter: m, runWindow: m.Window})
		}
	}
	return s
}

func (s *budgetsStage) keys(c *call) []string {
	if s.lastKeys != nil && s.lastPrincipal == c.run.principal {
		return s.lastKeys
	}
	run := c.run
	run.mu.Lock()
	defer run.mu.Unlock()
	keys := run.meterKeys[c.tool]
	if keys == nil || run.alone {
		keys = nil
		for _, spend := range s.spends {
			if spend.InStore() {
				keys = append(keys, spend.Key(c.reg.policy.Name, run.principal))
			}
		}
		if run.meterKeys == nil {
			run.meterKeys = map[*tool][]string{}
		}
		run.meterKeys[c.tool] = keys
	}
	s.lastKeys, s.lastPrincipal = keys, run.principal
	return keys
}

func (s *budgetsStage) check(c *call) verdict {
	for i := range s.spends {
		spend := &s.spends[i]
		var err error
		switch {
		case spend.IsRate():
			spend.amount = ledger.One
		case c.undecoded:
			spend.amount = ledger.Amount{}
		default:
			spend.amount, err = budget.Amount(&c.frame.Spends[i])
		}
		if spend.check(c, err) != passed {
			return refused
		}
	}
	return passed
}

// check is given the error of working out the amount.
func (s *spend) check(c *call, uncountable error) verdict {
	var used ledger.Amount
	if s.InStore() {
		record := &c.records[s.record]
		if err := ledger.Ledger(record.Value).Check(); err != nil {
			return c.fail("The guard's store", err)
		}
		s.rewind(c, record)
		used = ledger.Ledger(record.Value).Used(c.storeNow, s.Window)
	} else {
		used = c.run.Spent(s.Index, c.runNow(), s.runWindow)
	}
	most := s.Allowance(used)
	if uncountable == nil && s.amount.AtMost(most) {
		return passed
	}
	return s.refuse(c, most, uncountable)
}

func (s *spend) refuse(c *call, most ledger.Amount, uncountable error) verdict {
	switch {
	case uncountable != nil:
		return c.denyAt("spends "+s.Name, CodeBudget, s.Name, "What this call would spend cannot be counted: %v.", uncountable)
	case s.IsRate():
		return c.deny(s.Rate.Enforcement, CodeLimit, "rate", fmt.Sprintf("This tool allows %d calls in %s. Wait before calling it again.", s.Rate.Calls, s.Window))
	}
	return c.denyAt("spends "+s.Name, CodeBudget, s.Name, "This call would overspend the budget. It may spend at most %s.", most)
}

// rewind mends a ledger that a clock which was ahead has written to. The mended
// one is saved whatever the verdict, so that its spends start to age.
func (s *spend) rewind(c *call, record *Record) {
	if l := ledger.Ledger(record.Value); l.Rewind(c.storeNow) {
		s.save(c, record, l)
		c.reg.warnOfClock(c.ctx, "a budget holds spends from the future, so a clock was ahead; they count from now")
	}
}

func (s *spend) save(c *call, record *Record, l ledger.Ledger) {
	record.Value, record.Changed = l, true
	record.Expires = l.Expires(c.storeNow, s.Window)
}

// reserve notes in the run what it spends of each budget, wherever the ledger is.
func (s *budgetsStage) reserve(c *call) verdict {
	for i := range s.spends {
		if spend := &s.spends[i]; !spend.IsRate() {
			c.run.Spend(spend.Index, spend.amount, c.runNow(), spend.runWindow)
		}
	}
	return passed
}

func (s *budgetsStage) release(c *call) {
	for _, spend := range s.spends {
		if !spend.IsRate() {
			c.run.Refund(spend.Index, spend.amount, c.runNow(), spend.runWindow)
		}
	}
}

func (s *budgetsStage) charge(c *call) {
	for i := range s.spends {
		if spend := &s.spends[i]; spend.InStore() {
			record := &c.records[spend.record]
			spend.save(c, record, ledger.Ledger(record.Value).Spend(spend.amount, c.storeNow, spend.Window))
		}
	}
}

func (s *budgetsStage) refund(c *call) {
	for _, spend := range s.spends {
		if !spend.InStore() {
			continue
		}
		record := &c.records[spend.record]
		if l := ledger.Ledger(record.Value); l.Check() == nil {
			l.Refund(spend.amount, c.storeNow, spend.Window)
			record.Changed = true
		}
	}
}
