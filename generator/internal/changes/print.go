package changes

import (
	"fmt"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/markdown"
	"github.com/guardgen/guardgen/runtime/plain"
)

func (d *Diff) summary() string {
	if len(d.Changes) == 0 {
		return fmt.Sprintf("Policy has not changed since %s.", d.Ref)
	}
	return fmt.Sprintf("Since %s: %d looser, %d unknown, %d tighter.", d.Ref, d.Count(Looser), d.Count(Unknown), d.Count(Tighter))
}

func (c Change) where() string { return strings.TrimPrefix(c.Package+": "+c.Subject, ".: ") }

func (c Call) where() string { return fmt.Sprintf("line %d, call %d", c.Line, c.Index) }

func (d *Diff) callsSummary() string {
	return fmt.Sprintf("Recorded calls whose verdict would change: %d.", len(d.Calls))
}

// Text returns the diff for a terminal.
func (d *Diff) Text() string {
	var b strings.Builder
	for _, c := range d.Changes {
		fmt.Fprintf(&b, "%-7s  %s\n", c.Direction, plain.Text(c.where()+": "+c.Text))
		if c.Witness != "" {
			fmt.Fprintf(&b, "         for example %s\n", plain.Text(string(c.Witness)))
		}
	}
	fmt.Fprintln(&b, d.summary())
	if d.Calls != nil {
		fmt.Fprintf(&b, "\n%s\n", d.callsSummary())
	}
	for _, c := range d.Calls {
		fmt.Fprintln(&b, plain.Text(fmt.Sprintf("%s: %s goes from %s to %s: %s", c.where(), c.Tool, c.Before, c.After, c.Reason)))
	}
	return b.String()
}

// Markdown returns the diff for a pull request.
func (d *Diff) Markdown() string {
	var changes, calls [][]string
	for _, c := range d.Changes {
		if c.Witness != "" {
			c.Text += "; for example " + string(c.Witness)
		}
		changes = append(changes, []string{string(c.Direction), c.where(), c.Text})
	}
	for _, c := range d.Calls {
		calls = append(calls, []string{c.where(), c.Tool, c.Before, c.After, c.Reason})
	}
	text := "### What the agent can do\n\n" + markdown.Escape(d.summary()) + "\n" + markdown.Table([]string{"Direction", "Where", "Change"}, changes)
	if d.Calls != nil {
		text += "\n" + d.callsSummary() + "\n" + markdown.Table([]string{"Where", "Tool", "Before", "After", "Reason"}, calls)
	}
	return text
}
