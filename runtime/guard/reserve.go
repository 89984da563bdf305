package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/ledger"
)

// A meter is a budget, or a rate, which is a budget that each call spends one of.
type meter struct {
	name       string
	index      int // among the registry's budgets; -1 for a rate
	max, share ledger.Amount
	per        scope
	window     time.Duration
}

// A scope is whose calls share a meter.
type scope int

const (
	perRun scope = iota
	perPrincipal
	global
)

var scopes = map[string]scope{"run": perRun, "principal": perPrincipal, "global": global}

func budgetMeter(b decl.Budget, index int) (*meter, error) {
	most, err1 := ledger.Parse(b.Max)
	share, err2 := ledger.Parse(cmp.Or(b.MaxShare, "1"))
	per, known := scopes[b.Per]
	m := &meter{b.Name, index, most, share, per, b.Window}
	if errors.Join(err1, err2) != nil || !share.AtMost(ledger.One) || !known {
		return m, fmt.Errorf("budget %s has an invalid max, max_share or per", b.Name)
	}
	return m, nil
}

func rateMeter(t *tool) *meter {
	most, _ := ledger.FromInt(int64(t.Rate)) // it is positive
	return &meter{t.Name, -1, most, ledger.One, perPrincipal, t.RateWindow}
}

func wholeAmount(n int64, err error) (ledger.Amount, error) {
	if err != nil {
		return ledger.Amount{}, err
	}
	return ledger.FromInt(n)
}

func ledgerIn(r *Record) *ledger.Ledger { return (*ledger.Ledger)(&r.Value) }

// ledgerOf returns a meter's ledger: the run's own, or else the first of the
// store's records, which it takes off the list.
func (c *Call) ledgerOf(m *meter, records *[]Record) (*ledger.Ledger, *Record) {
	if m.per == perRun {
		return &c.run.account(m).Window, nil
	}
	record := &(*records)[0]
	*records = (*records)[1:]
	return ledgerIn(record), record
}

// isTotal reports whether the meter is just what the run has spent.
func (m *meter) isTotal() bool { return m.per == perRun && m.window == 0 }

// affordable is the stage of budgets and rates. With headroom h, a call may
// spend at most share·h.
func (c *Call) affordable(records []Record) bool {
	for i, m := range c.tool.meters {
		var used ledger.Amount
		if m.isTotal() {
			used = c.run.account(m).Spent
		} else {
			l, _ := c.ledgerOf(m, &records)
			used = l.Used(c.now, m.window)
		}
		var amount ledger.Amount
		var err error
		switch {
		case m.index < 0:
			amount = ledger.One
		case c.undecoded:
		case c.frame.Spends[i].Int != nil:
			amount, err = wholeAmount(c.frame.Spends[i].Int())
		default:
			var f float64
			if f, err = c.frame.Spends[i].Float(); err == nil {
				amount, err = ledger.FromFloat(f)
			}
		}
		c.amounts[i] = amount
		if err != nil {
			if !c.denyf(CodeBudget, m.name, "What this call would spend cannot be counted: %v.", err) {
				return false
			}
		} else if most := m.max.Sub(used).Share(m.share); !amount.AtMost(most) && !c.overspends(m, most) {
			return false
		}
	}
	return true
}

func (c *Call) overspends(m *meter, most ledger.Amount) bool {
	if m.index < 0 {
		return c.denyf(CodeLimit, "rate", "This tool allows %d calls in %s. Wait before calling it again.", c.tool.Rate, m.window)
	}
	return c.denyf(CodeBudget, m.name, "This call would overspend the budget. It may spend at most %s.", most)
}

// reserve admits the call: everything that later calls see of it changes here,
// at once.
func (c *Call) reserve(records []Record) {
	// Other runs share the slots, so one may have gone since the limits stage.
	if c.holdsSlot = c.tool.takeSlot(c.tool.Observe); !c.holdsSlot {
		c.tooManyAtOnce()
		return
	}
	c.reserved = true
	for i, m := range c.tool.meters {
		if m.index >= 0 {
			account := c.run.account(m)
			account.Spent = account.Spent.Add(c.amounts[i])
		}
		if m.isTotal() {
			continue
		}
		l, record := c.ledgerOf(m, &records)
		if *l = l.Spend(c.amounts[i], c.now, m.window); record != nil {
			record.Changed, record.Expires = true, l.Expires(c.now, m.window)
		}
	}
	if c.run.alone {
		return
	}
	c.run.count(c.tool, +1)
	if c.tool.tallied {
		c.tally(+1)
	}
	c.number = c.run.record(c.name, c.now)
	if c.notes != nil {
		c.rememberApproved()
	}
}

// tally adds the call to the run's counts by name, arguments and keys, or takes
// it out again.
func (c *Call) tally(change int) {
	if c.tool.pattern {
		c.run.countName(c.name, int64(change))
	}
	if c.countsRepeats() {
		c.run.repeats.Add(c.repeat, change)
	}
	if len(c.tool.forbids) > 0 {
		for _, key := range c.keys(c.tool, c.tool.forbids...) {
			c.run.admitted.Add(key, change)
		}
	}
}

// withdraw undoes reserve for a call whose body will not start. If the store
// cannot be reached, what it holds stays spent, which errs toward refusing.
func (c *Call) withdraw() {
	if c.holdsSlot {
		c.holdsSlot = false
		c.tool.freeSlot()
	}
	if !c.reserved || !c.charged && c.run.key != "" { // a stored run reloads what was saved
		return
	}
	c.reserved = false
	ctx := context.WithoutCancel(c.ctx)
	c.reg.safely(func() {
		c.reg.logFailure(ctx, c.name, c.run.transact(ctx, c.now, nil, c.uncount))
		if c.charged && c.tool.shared {
			c.reg.logFailure(ctx, c.name, c.run.transact(ctx, c.now, c.tool, c.refund))
		}
	})
}

func (c *Call) uncount([]Record) error {
	for i, m := range c.tool.meters {
		if m.index >= 0 {
			account := c.run.account(m)
			account.Window.Refund(c.amounts[i], c.now, m.window)
			account.Spent = account.Spent.Sub(c.amounts[i])
		}
	}
	if !c.run.alone {
		c.run.count(c.tool, -1)
		c.tally(-1)
		c.run.conclude(c.number, withdrawn)
	}
	return nil
}

func (c *Call) refund(records []Record) error {
	for i, m := range c.tool.meters {
		if l, record := c.ledgerOf(m, &records); record != nil && l.Check() == nil {
			l.Refund(c.amounts[i], c.now, m.window)
			record.Changed = true
		}
	}
	return nil
}
