package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/plain"
)

// A row tells the story of one call. Its text has been through [plain.Text], but
// for that under Raw.
type row struct {
	Time      time.Time `json:"time"`
	Verdict   string    `json:"verdict"` // allow, ask, deny, approved, denied or expired
	Tool      string    `json:"tool"`
	Principal string    `json:"principal"`
	Args      string    `json:"args"`
	Why       string    `json:"why"`
	By        string    `json:"by"`

	SentArgs string    `json:"sent_args,omitempty"` // before a correction
	Asked    time.Time `json:"asked,omitzero"`
	// Raw is Why in its parts, for a page that shows hidden characters in its own way.
	Raw struct {
		Story []string `json:"story"`
		Note  string   `json:"note,omitempty"`
	} `json:"raw"`

	verdicts []string // each that the call has had, for the filter
}

const rowsShown = 200

// markup undoes the escapes that a JSON encoder adds for the sake of HTML.
var markup = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

func (c *call) row(now time.Time) row {
	r := row{
		Time: c.time, Asked: c.asked, Tool: plain.Text(c.tool), Principal: plain.Text(c.principal),
		Args: plain.Text(markup.Replace(c.args)), SentArgs: plain.Text(markup.Replace(c.sentArgs)),
	}
	tell := func(format string, args ...any) { r.Raw.Story = append(r.Raw.Story, fmt.Sprintf(format, args...)) }
	if c.observed != "" {
		tell("Observed only, where policy would %s: %s", c.observed, c.observedWhy)
	}
	if c.askedWhy != "" {
		tell("Asked: %s", c.askedWhy)
	}
	if c.answer != nil {
		r.By, r.Raw.Note = plain.Text(c.answer.By), c.answer.Note
		tell("%s", c.tellAnswer())
	}
	verdict, ending := c.ending(now)
	if ending != "" {
		tell("%s", ending)
	}
	if verdict == "expired" && c.verdict == guard.VerdictAsk {
		r.Time = c.expires
	}
	r.Verdict = verdict
	r.Why = plain.Text(strings.TrimSpace(strings.Join(r.Raw.Story, " ") + " " + r.Raw.Note))

	r.verdicts = []string{verdict, string(c.observed)}
	if c.verdict != guard.VerdictAsk {
		r.verdicts = append(r.verdicts, string(c.verdict))
	}
	if c.answer != nil && c.answer.Approved {
		r.verdicts = append(r.verdicts, "approved")
	}
	return r
}

func (c *call) tellAnswer() string {
	by := cmp.Or(c.answer.By, "the approver")
	switch {
	case c.abandoned:
		return "Answered by " + by + "."
	case !c.answer.Approved:
		return "Denied by " + by + "."
	case c.askedWhy == "":
		return "Covered by a standing grant of " + by + "."
	case c.answer.Correction != "":
		return fmt.Sprintf("Approved by %s, with the correction %s.", by, markup.Replace(string(c.answer.Correction)))
	case c.answer.Remember:
		return "Approved by " + by + ", and remembered for the run."
	}
	return "Approved by " + by + "."
}

// ending returns the row's verdict, and the last sentence of its story.
func (c *call) ending(now time.Time) (verdict, sentence string) {
	open, approved := c.verdict == guard.VerdictAsk, c.answer != nil && c.answer.Approved
	over := open && !c.expires.IsZero() && !now.Before(c.expires)
	switch {
	case c.abandoned:
		return "expired", "The call had gone by then, so nothing ran."
	case c.answer != nil && !approved:
		return "denied", ""
	case over && approved:
		return "expired", "The call did not come back to this process in time."
	case over:
		return "expired", "Nobody answered in time."
	case open && approved && c.request != "":
		return "approved", "It runs when the agent repeats the call."
	case open && approved:
		return "approved", ""
	case open:
		return "ask", "Waiting for an answer."
	case c.verdict != guard.VerdictDeny && approved && c.askedWhy != "":
		return "approved", "The call was let through."
	case c.verdict != guard.VerdictDeny:
		return "allow", ""
	case c.executed:
		return "deny", "It ran, and its result was withheld: " + c.why
	case approved:
		return "deny", "Then the guard refused it, so nothing ran: " + c.why
	case c.code == guard.CodeApprovalUnavailable && !c.time.Before(c.expires.Add(-time.Second)):
		return "expired", "Nobody answered in time."
	case c.code == guard.CodeApprovalUnavailable:
		return "deny", "No answer reached the call: its caller stopped waiting, or nobody could be asked."
	}
	return "deny", c.why
}

// decisions returns the newest rows that pass the filters verdict, tool,
// principal and by. The last three match any part, in any case.
func (c *Console) decisions(r *http.Request, _ string) (any, error) {
	answered, err := c.queue.Answered(r.Context())
	if err != nil {
		return nil, err
	}
	filter := func(name string) string { return strings.ToLower(strings.TrimSpace(r.URL.Query().Get(name))) }
	verdict := filter("verdict")
	tool := filter("tool")
	principal := filter("principal")
	by := filter("by")
	has := func(text, part string) bool { return strings.Contains(strings.ToLower(text), part) }

	calls, dropped := c.recent.snapshot()
	rows, now := []row{}, time.Now()
	for _, call := range slices.Backward(withAnswers(calls, answered)) {
		row := call.row(now)
		if (verdict == "" || slices.Contains(row.verdicts, verdict)) && has(row.Tool, tool) && has(row.Principal, principal) && has(row.By, by) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return b.Time.Compare(a.Time) })
	return struct {
		Decisions []row `json:"decisions"`
		Matches   int   `json:"matches"` // of which Decisions are the newest
		Dropped   bool  `json:"dropped"` // older calls are no longer kept
	}{rows[:min(len(rows), rowsShown)], len(rows), dropped}, nil
}
