package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/audit"
)

// Audit counts the decisions of a log, in rows of tool, verdict, rule and count.
type Audit struct {
	enforced, observed map[[3]string]int

	policy             string // the hash of the one that is reported on
	decisions, foreign int    // the second are those of other policies
}

// NewAudit returns empty counts, for a report on the policy with a hash.
func NewAudit(policy string) *Audit {
	return &Audit{enforced: map[[3]string]int{}, observed: map[[3]string]int{}, policy: policy}
}

// maxRows bounds a table, since a model can make up any number of tool names.
const maxRows = 5000

// Add counts a record, if it is a decision.
func (a *Audit) Add(r audit.Record) error {
	counts := a.enforced
	if r.Observed {
		counts = a.observed
	}
	if r.Kind == audit.KindDecision {
		key := [3]string{r.Tool, string(r.Verdict), strings.Trim(string(r.Code)+": "+r.Rule, ": ")}
		if counts[key] == 0 && len(counts) >= maxRows {
			key[0] = "(others)"
		}
		counts[key]++
		a.decisions++
		if r.Policy != a.policy {
			a.foreign++
		}
	}
	return nil
}

// Warning is empty unless the log holds decisions of another policy.
func (a *Audit) Warning() string {
	if a.foreign == 0 {
		return ""
	}
	return fmt.Sprintf("%d of the log's %d decisions come from another policy, or from code that another version of guardgen generated. "+
		"They are counted, but the gates in this report may not be those that made them.", a.foreign, a.decisions)
}

// Enforced returns the verdicts that took effect.
func (a *Audit) Enforced() [][]string { return table(a.enforced) }

// Observed returns the verdicts that observe mode only recorded.
func (a *Audit) Observed() [][]string { return table(a.observed) }

func table(counts map[[3]string]int) (rows [][]string) {
	for _, key := range slices.SortedFunc(maps.Keys(counts), func(a, b [3]string) int { return slices.Compare(a[:], b[:]) }) {
		rows = append(rows, append(key[:], fmt.Sprint(counts[key])))
	}
	return rows
}
