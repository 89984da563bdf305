// Package budget says how much a call may spend, and where its spending is kept.
package budget

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/ledger"
	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// A Scope is whose calls share a meter.
type Scope int

// The scopes.
const (
	PerRun Scope = iota
	PerPrincipal
	Global
)

var scopes = map[string]Scope{"run": PerRun, "principal": PerPrincipal, "global": Global}

// A Meter is a budget or a rate. A rate is a budget that each call spends one of.
type Meter struct {
	Name   string // of the budget, or of the rate's tool
	Index  int    // among the registry's budgets; -1 for a rate
	Per    Scope
	Window time.Duration
	Rate   decl.Limit // zero for a budget

	max, share ledger.Amount
}

// New returns the meter of the registry's budget with that index.
func New(b decl.Budget, index int) (*Meter, error) {
	most, maxErr := ledger.Parse(b.Max)
	share, shareErr := ledger.Parse(cmp.Or(b.MaxShare, "1"))
	per, known := scopes[b.Per]
	m := &Meter{Name: b.Name, Index: index, Per: per, Window: b.Window, max: most, share: share}
	if errors.Join(maxErr, shareErr) != nil || !share.AtMost(ledger.One) || !known {
		return m, fmt.Errorf("budget %s has an invalid max, max_share or per", b.Name)
	}
	return m, nil
}

// Rate returns the meter of a rate, which a store keeps under name.
func Rate(name string, rate decl.Limit) *Meter {
	most, _ := ledger.FromInt(int64(rate.Calls)) // it is positive
	return &Meter{Name: name, Index: -1, Per: PerPrincipal, Window: rate.Window, Rate: rate, max: most, share: ledger.One}
}

// IsRate reports whether the meter counts calls.
func (m *Meter) IsRate() bool { return m.Index < 0 }

// InStore reports whether the meter's ledger outlives a run.
func (m *Meter) InStore() bool { return m.Per != PerRun }

// Allowance returns the most that one call may spend, once used has been spent.
func (m *Meter) Allowance(used ledger.Amount) ledger.Amount { return m.max.Sub(used).Share(m.share) }

// Key names the ledger of a meter that is in the store.
func (m *Meter) Key(namespace, principal string) string {
	key := namespace + "/budget/" + m.Name
	if m.IsRate() {
		key = namespace + "/rate/" + m.Name
	}
	if m.Per == Global {
		return key
	}
	// A digest gives every principal a key of the same size and alphabet.
	return key + "/" + provenance.Sum("principal", principal).String()
}

// Amount evaluates what a call spends.
func Amount(s *decl.Spend) (ledger.Amount, error) {
	if s.Int != nil {
		n, err := s.Int()
		if err != nil {
			return ledger.Amount{}, err
		}
		return ledger.FromInt(n)
	}
	f, err := s.Float()
	if err != nil {
		return ledger.Amount{}, err
	}
	return ledger.FromFloat(f)
}
