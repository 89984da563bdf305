package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/audit"
)

// Audit counts the decisions of a log, in rows of tool, verdict, rule and count.
type Audit struct{ enforced, observed map[[3]string]int }

// NewAudit returns empty counts.
func NewAudit() *Audit { return &Audit{map[[3]string]int{}, map[[3]string]int{}} }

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
	}
	return nil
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
