package console

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/plain"
)

// A row is a verdict of the guard, or a person's answer.
type row struct {
	Time      time.Time `json:"time"`
	Verdict   string    `json:"verdict"` // allow, ask, deny, approved or denied
	Tool      string    `json:"tool"`
	Principal string    `json:"principal"`
	Args      string    `json:"args"`
	Why       string    `json:"why"`
	By        string    `json:"by"`
}

// recent is a ring of the last rows.
type recent struct {
	mu   sync.Mutex
	rows []row
	next int
}

const (
	rowsKept  = 1000
	rowsShown = 200
)

// Decided adds a decision to the list of recent ones. Give it to
// [guard.WithDecisionHook]; without that, the list holds only people's answers.
func (c *Console) Decided(_ context.Context, d guard.Decision) {
	r := row{Time: d.Time, Verdict: string(d.Verdict), Tool: d.Tool, Principal: d.Principal, Args: clip(string(d.Args))}
	if d.Code != "" {
		r.Why = clip(strings.TrimSuffix(string(d.Code)+": "+d.Rule, ": ") + ". " + d.Reason)
	}
	if d.Observed {
		r.Why = "Observed only. " + r.Why
	}
	if d.Answer != nil {
		r.By = d.Answer.By
	}
	c.recent.mu.Lock()
	defer c.recent.mu.Unlock()
	if len(c.recent.rows) < rowsKept {
		c.recent.rows = append(c.recent.rows, r)
	} else {
		c.recent.rows[c.recent.next] = r
	}
	c.recent.next = (c.recent.next + 1) % rowsKept
}

func clip(text string) string {
	const most = 400
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// decisions returns the newest rows that pass the filters verdict, tool,
// principal and by. The last three match any part, in any case.
func (c *Console) decisions(r *http.Request, _ string) (any, error) {
	answered, err := c.queue.Answered(r.Context())
	if err != nil {
		return nil, err
	}
	c.recent.mu.Lock()
	rows := append([]row{}, c.recent.rows...)
	c.recent.mu.Unlock()
	for _, e := range answered {
		rows = append(rows, row{e.Answered, string(e.Status), e.Request.Tool, e.Request.Run.Principal, clip(string(e.Request.Args)), clip(e.Note), e.By})
	}
	filter := r.URL.Query()
	lacks := func(text, name string) bool {
		return !strings.Contains(strings.ToLower(text), strings.ToLower(filter.Get(name)))
	}
	rows = slices.DeleteFunc(rows, func(r row) bool {
		verdict := filter.Get("verdict")
		return verdict != "" && verdict != r.Verdict || lacks(r.Tool, "tool") || lacks(r.Principal, "principal") || lacks(r.By, "by")
	})
	slices.SortStableFunc(rows, func(a, b row) int { return b.Time.Compare(a.Time) })
	rows = rows[:min(len(rows), rowsShown)]
	for i, r := range rows {
		rows[i] = row{r.Time, r.Verdict, plain.Text(r.Tool), plain.Text(r.Principal), plain.Text(r.Args), plain.Text(r.Why), plain.Text(r.By)}
	}
	return map[string][]row{"decisions": rows}, nil
}
