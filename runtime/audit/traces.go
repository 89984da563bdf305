package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/plain"
)

// Traces gathers records into the runs that guardgen replay reads. The zero
// value is empty.
type Traces struct {
	runs  []*trace
	byRun map[string]*trace
	calls map[string]*tracedCall // those that await their outcome
	// pending holds the calls with no run that were told to come back.
	pending map[[3]string]*trace
}

type trace struct {
	ID        string          `json:"id"`
	Prompt    string          `json:"prompt,omitempty"`
	Principal string          `json:"principal,omitempty"`
	Roles     []string        `json:"roles,omitempty"`
	Claims    json.RawMessage `json:"claims,omitempty"`
	Tainted   bool            `json:"tainted,omitempty"`
	Calls     []*tracedCall   `json:"calls"`

	repeated bool // its only call was made again, in a later trace
}

type tracedCall struct {
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
	Time   time.Time       `json:"time"`

	// Replay ignores what was decided at the time.
	Verdict guard.Verdict `json:"verdict"`
	Code    guard.Code    `json:"code,omitempty"`
}

// undecoded stands for arguments that did not decode, and does not either.
const undecoded = `"(these arguments did not decode, and were not logged)"`

// Add takes the next record of a log. It fits [VerifyOptions.Each].
func (t *Traces) Add(r Record) error {
	if t.byRun == nil {
		t.byRun, t.calls, t.pending = map[string]*trace{}, map[string]*tracedCall{}, map[[3]string]*trace{}
	}
	switch call := t.calls[r.Call]; {
	case r.Kind == KindDecision:
		t.decided(r)
	case r.Kind == KindOutcome && call != nil:
		call.Result = r.Result
		if r.Outcome == guard.Failed.String() {
			call.Error = cmp.Or(r.Error, r.Outcome)
		}
		delete(t.calls, r.Call)
	}
	return nil
}

func (t *Traces) decided(r Record) {
	id := cmp.Or(r.Run, r.Call) // a call with no run is a run of its own
	run := t.byRun[id]
	if run == nil {
		run = &trace{ID: id, Principal: r.Principal, Roles: r.Roles, Claims: r.Claims, Tainted: r.Tainted, Calls: []*tracedCall{}}
		t.runs, t.byRun[id] = append(t.runs, run), run
	}
	run.Prompt = cmp.Or(r.Prompt, run.Prompt)
	if r.Observed || r.Executed || r.Verdict == guard.VerdictAsk || t.calls[r.Call] != nil {
		return
	}
	call := &tracedCall{Tool: cmp.Or(r.Tool, "(no name)"), Args: sentArgs(r), Time: r.Time, Verdict: r.Verdict, Code: r.Code}
	if call.Args == nil {
		call.Args = json.RawMessage(undecoded)
	}
	// Replay approves every ask, so a call that was retried must appear once.
	run.Calls = append(slices.DeleteFunc(run.Calls, func(c *tracedCall) bool {
		return c.Code == guard.CodeApprovalPending && c.Tool == call.Tool && bytes.Equal(c.Args, call.Args)
	}), call)
	if r.Run == "" {
		same := [3]string{r.Principal, call.Tool, string(call.Args)}
		if earlier := t.pending[same]; earlier != nil {
			earlier.repeated = true
		}
		if r.Code == guard.CodeApprovalPending {
			t.pending[same] = run
		}
	}
	if r.Verdict == guard.VerdictAllow {
		t.calls[r.Call] = call
	}
}

// sentArgs returns a call's arguments without those that the guard filled in.
func sentArgs(r Record) json.RawMessage {
	var members map[string]json.RawMessage
	if len(r.Set) == 0 || json.Unmarshal(r.Args, &members) != nil {
		return r.Args
	}
	for _, name := range r.Set {
		delete(members, name)
	}
	sent, _ := json.Marshal(members) // what was decoded encodes
	return sent
}

// Encode writes one run per line, in the order in which they began.
func (t *Traces) Encode(w io.Writer) error {
	for _, run := range t.runs {
		if run.repeated {
			continue
		}
		line, err := json.Marshal(run)
		if err == nil {
			_, err = w.Write(append(plain.JSON(line), '\n'))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
