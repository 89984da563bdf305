// Package approval has the ways to ask a human whether a call may run: a
// [Queue], the [Terminal], and the MCP client's user through [Elicitation].
// Each is given to [guard.WithApprover]. A [Webhook] announces what a queue holds.
package approval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/plain"
)

// A Summary is a request in words. All of its text has been through
// [plain.Text], and no argument is cut short.
type Summary struct {
	Tool      string     `json:"tool"`
	Effect    string     `json:"effect"`
	Principal string     `json:"principal"`
	Args      []Argument `json:"args"`
	Reasons   []Reason   `json:"reasons"`
	Run       string     `json:"run"`     // its counts, labels and budgets
	History   []string   `json:"history"` // its last calls, oldest first
}

// An Argument is one of a call's arguments.
type Argument struct {
	Name  string `json:"name"`
	Type  string `json:"type"`  // string, number, boolean, list, object or null
	Value string `json:"value"` // as JSON; a list or an object takes several lines
}

// A Reason is a rule that asked.
type Reason struct {
	Rule string `json:"rule"`
	Text string `json:"text"`
	// Covers is the later calls that a yes can be extended to, if any.
	Covers string `json:"covers,omitempty"`
}

// Summarize puts a request in words.
func Summarize(req guard.Request) Summary {
	s := Summary{
		Tool: plain.Text(req.Tool), Effect: plain.Text(string(req.Effect)), Principal: plain.Text(cmp.Or(req.Run.Principal, "(nobody)")),
		Args: arguments(req.Args), Run: plain.Text(describeRun(req.Run)),
	}
	for _, ask := range req.Asks {
		s.Reasons = append(s.Reasons, Reason{plain.Text(cmp.Or(ask.Rule, string(ask.Code))), plain.Text(ask.Reason), plain.Text(ask.Covers)})
	}
	for _, step := range req.Run.History {
		s.History = append(s.History, plain.Text(fmt.Sprintf("%d. %s %s", step.Number, step.Tool, step.Outcome)))
	}
	return s
}

// Covers says what a remembered yes would extend to, or is empty if a yes serves once.
func (s Summary) Covers() string {
	var scopes []string
	for _, reason := range s.Reasons {
		if reason.Covers != "" {
			scopes = append(scopes, fmt.Sprintf("%s (%s)", reason.Covers, reason.Rule))
		}
	}
	return strings.Join(scopes, ", and ")
}

func describeRun(run guard.State) string {
	if run.ID == "" {
		return "none"
	}
	parts := []string{fmt.Sprintf("%d admitted, %d refused", run.Calls, run.Denials)}
	if run.Tainted {
		parts = append(parts, "may have read untrusted text")
	}
	if run.Secrecy > guard.Public {
		parts = append(parts, fmt.Sprintf("holds %s data", run.Secrecy))
	}
	for _, name := range slices.Sorted(maps.Keys(run.Budgets)) {
		if used := run.Budgets[name]; used > 0 {
			parts = append(parts, fmt.Sprintf("used %v of %s", used, name))
		}
	}
	return strings.Join(parts, "; ")
}

func arguments(raw json.RawMessage) (args []Argument) {
	whole := func() []Argument { return []Argument{{"arguments", "string", plain.Text(string(raw))}} }
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	if open, _ := dec.Token(); open != json.Delim('{') {
		return whole()
	}
	// Indenting multiplies the size of deeply nested arguments.
	const mostIndented = 16 << 10
	for dec.More() {
		var value any
		name, err := dec.Token()
		if err != nil || dec.Decode(&value) != nil {
			return whole()
		}
		arg := Argument{Name: show(name, false), Type: typeOf(value), Value: show(value, len(raw) <= mostIndented)}
		if bare := arg.Name[1 : len(arg.Name)-1]; bare != "" && !strings.ContainsAny(bare, `\ :=`) {
			arg.Name = bare
		}
		args = append(args, arg)
	}
	return args
}

func show(value any, indent bool) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if indent {
		enc.SetIndent("", "  ")
	}
	_ = enc.Encode(value) // it was decoded from JSON
	lines := strings.Split(strings.TrimSuffix(b.String(), "\n"), "\n")
	for i, line := range lines {
		lines[i] = plain.Text(line)
	}
	return strings.Join(lines, "\n")
}

func typeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	case []any:
		return "list"
	case map[string]any:
		return "object"
	}
	return "null"
}

// String returns the summary as lines for a terminal.
func (s Summary) String() string {
	const steps = 5
	var b strings.Builder
	fmt.Fprintf(&b, "Call: %s (%s)\nFor:  %s\n", s.Tool, s.Effect, s.Principal)
	for _, arg := range s.Args {
		fmt.Fprintf(&b, "      %s = %s\n", arg.Name, strings.ReplaceAll(arg.Value, "\n", "\n      "))
	}
	for _, reason := range s.Reasons {
		fmt.Fprintf(&b, "Why:  %s: %s\n", reason.Rule, reason.Text)
	}
	if covers := s.Covers(); covers != "" {
		fmt.Fprintf(&b, "Also: a yes can be remembered in this run, for %s\n", covers)
	}
	fmt.Fprintf(&b, "Run:  %s\n", s.Run)
	for _, step := range s.History[max(len(s.History)-steps, 0):] {
		fmt.Fprintf(&b, "      %s\n", step)
	}
	return b.String()
}
