package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/guardgen/guardgen/generator/internal/explain"
	"github.com/guardgen/guardgen/generator/internal/report"
	"github.com/guardgen/guardgen/internal/replay"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/plain"
)

// A Printer writes the verdicts of each trace as it comes.
type Printer struct {
	Out     io.Writer
	JSON    bool
	Explain bool
	Engine  *Engine

	runs     int
	verdicts map[guard.Verdict]int
	skipped  map[string]bool
}

type record struct {
	ID      json.RawMessage `json:"id"`
	Index   int             `json:"index"`
	Tool    string          `json:"tool"`
	Verdict guard.Verdict   `json:"verdict"`
	Code    guard.Code      `json:"code"`
	Rule    string          `json:"rule"`
	Reason  string          `json:"reason"`
	Args    json.RawMessage `json:"args"`
	Skipped []string        `json:"skipped"`
	Result  json.RawMessage `json:"result,omitempty"`
	Gates   []explain.Step  `json:"gates,omitempty"`
}

// Print writes the verdicts of one trace.
func (p *Printer) Print(line Line, verdicts []replay.Verdict) error {
	if p.JSON {
		var text bytes.Buffer
		enc := json.NewEncoder(&text)
		enc.SetEscapeHTML(false)
		for i, v := range verdicts {
			tool := line.Calls[i].Tool
			if err := enc.Encode(record{line.ID, i, tool, v.Verdict, v.Code, v.Rule, v.Reason, v.Args, p.Engine.Skipped(tool), v.Result, p.steps(line.Calls[i], v)}); err != nil {
				return err
			}
		}
		_, err := p.Out.Write(plain.JSON(text.Bytes()))
		return err
	}
	p.runs++
	if p.verdicts == nil {
		p.verdicts, p.skipped = map[guard.Verdict]int{}, map[string]bool{}
	}
	table := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, line.Name())
	for i, v := range verdicts {
		p.verdicts[v.Verdict]++
		for _, check := range p.Engine.Skipped(line.Calls[i].Tool) {
			p.skipped[check] = true
		}
		fmt.Fprintf(table, "  %d\t%s\t%s\n", i, plain.Text(line.Calls[i].Tool), Describe(v))
		for _, step := range p.steps(line.Calls[i], v) {
			gate := report.Gate{Text: step.Gate, From: step.From}
			fmt.Fprintf(table, "\t\t  %-7s  %s: %s\n", step.Outcome, step.Stage, plain.Text(gate.Line()))
		}
		if v.Result != nil {
			fmt.Fprintf(table, "  \t\tthe model reads %.200s\n", plain.Text(string(v.Result)))
		}
	}
	fmt.Fprintln(table)
	return table.Flush()
}

func (p *Printer) steps(call replay.Call, v replay.Verdict) []explain.Step {
	if !p.Explain {
		return nil
	}
	return p.Engine.Explain(call, v)
}

// Summary ends the text format with the totals.
func (p *Printer) Summary() {
	if p.JSON {
		return
	}
	allow, ask, deny := p.verdicts[guard.VerdictAllow], p.verdicts[guard.VerdictAsk], p.verdicts[guard.VerdictDeny]
	fmt.Fprintf(p.Out, "runs: %d, calls: %d, allow: %d, ask: %d, deny: %d\n", p.runs, allow+ask+deny, allow, ask, deny)
	if len(p.skipped) > 0 {
		fmt.Fprintf(p.Out, "checks in Go that were not run: %s\n", strings.Join(slices.Sorted(maps.Keys(p.skipped)), ", "))
	}
}

// Name says which trace a line is.
func (l Line) Name() string {
	if id := (guard.Result{Content: l.ID}).Text(); id != "" {
		return fmt.Sprintf("%s (line %d)", plain.Text(id), l.Number)
	}
	return fmt.Sprint("line ", l.Number)
}

// Describe returns a verdict as one line.
func Describe(v replay.Verdict) string {
	if v.Verdict == guard.VerdictAllow {
		return string(v.Verdict)
	}
	return plain.Text(fmt.Sprintf("%s (%s): %s", v.Verdict, strings.TrimSuffix(string(v.Code)+": "+v.Rule, ": "), v.Reason))
}
