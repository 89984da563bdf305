package console

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A call is what has become of one call, and of its repeats while its request was open.
type call struct {
	id      string // of its latest decision's call
	request string // the open or denied request that a repeat of the call would meet
	// seen holds the ids of its calls and requests, by which the queue's answers find it.
	seen []string

	time            time.Time // of the last thing that happened to it
	tool, principal string
	args, sentArgs  string // the second is set if they were corrected

	verdict  guard.Verdict // ask while it has no other
	code     guard.Code
	why      string
	executed bool

	observed    guard.Verdict // what observe mode let pass
	observedWhy string

	asked, expires time.Time
	askedWhy       string
	answer         *guard.Answer
	abandoned      bool // no call took the answer
}

// recent holds the last calls of this process, oldest first.
type recent struct {
	mu      sync.Mutex
	calls   []*call
	dropped bool // there were more
}

const callsKept = 1000

// Decided adds a decision to the list of recent calls. Give it to
// [guard.WithDecisionHook]; without that, the list holds only people's answers.
func (c *Console) Decided(_ context.Context, d guard.Decision) {
	r := &c.recent
	r.mu.Lock()
	defer r.mu.Unlock()
	this := r.take(func(other *call) bool { return other.id == d.CallID })
	if this == nil {
		this = &call{id: d.CallID, seen: []string{d.CallID}, tool: d.Tool, principal: d.Principal}
	}
	if d.Code == guard.CodeApprovalPending && d.ApprovalID == "" {
		return // it has joined an identical call, which has a row
	}
	request := d.ApprovalID
	if request == "" && d.Answer != nil {
		request = d.Answer.ID
	}
	if request != "" {
		if earlier := r.take(func(other *call) bool { return other.request == request }); earlier != nil {
			this.asked, this.expires = earlier.asked, earlier.expires
			this.seen = append(this.seen, earlier.seen[len(earlier.seen)-1])
		}
		this.seen = append(this.seen, request)
	}
	this.add(d)
	r.calls = append(r.calls, this)
	if len(r.calls) > callsKept {
		r.calls, r.dropped = r.calls[1:], true
	}
}

// take removes the newest call that matches, and returns it.
func (r *recent) take(matches func(*call) bool) *call {
	for i, c := range slices.Backward(r.calls) {
		if matches(c) {
			r.calls = slices.Delete(r.calls, i, i+1)
			return c
		}
	}
	return nil
}

func (r *recent) snapshot() (calls []call, dropped bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.calls {
		calls = append(calls, *c)
	}
	return calls, r.dropped
}

func (c *call) add(d guard.Decision) {
	args := clip(string(d.Args))
	if !c.asked.IsZero() && c.sentArgs == "" && !d.Executed && args != c.args {
		c.sentArgs = c.args
	}
	c.time, c.args, c.request = d.Time, args, d.ApprovalID
	why := ""
	if d.Code != "" {
		why = clip(strings.TrimSuffix(string(d.Code)+": "+d.Rule, ": ") + ". " + d.Reason)
	}
	switch {
	case d.Observed:
		c.observed, c.observedWhy = d.Verdict, why
	case d.Verdict == guard.VerdictAsk:
		c.verdict, c.answer = d.Verdict, nil
		c.asked, c.expires, c.askedWhy = d.Time, d.Expires, why
	case d.Code == guard.CodeApprovalPending:
		c.time = c.asked
	default:
		c.verdict, c.code, c.why = d.Verdict, d.Code, why
		c.executed, c.answer = d.Executed, d.Answer
	}
}

// withAnswers tells each call of the queue's answer to it, and adds the calls that
// other replicas, or this one's earlier processes, were asked about.
func withAnswers(calls []call, answered []approval.Entry) []call {
	places := map[string]int{}
	for i, c := range calls {
		for _, id := range c.seen {
			places[id] = i
		}
	}
	for _, e := range answered {
		i, known := places[e.ID]
		if !known {
			i, known = places[e.Request.CallID]
		}
		if !known {
			i = len(calls)
			calls = append(calls, askedIn(e))
		}
		// A call that asked again after this answer is waiting for another.
		if c := &calls[i]; c.answer == nil && c.verdict != guard.VerdictAllow && !e.Answered.Before(c.asked) {
			c.time, c.abandoned = e.Answered, e.Status == approval.Abandoned
			c.answer = &guard.Answer{Approved: e.Status == approval.Approved, By: e.By, Note: e.Note, Remember: e.Remember, Correction: e.Correction}
		}
	}
	return calls
}

func askedIn(e approval.Entry) call {
	c := call{tool: e.Request.Tool, principal: e.Request.Run.Principal, args: clip(string(e.Request.Args)), verdict: guard.VerdictAsk}
	for _, ask := range e.Request.Asks {
		c.askedWhy = strings.TrimSpace(c.askedWhy + " " + ask.Reason)
	}
	return c
}

func clip(text string) string {
	const most = 8 << 10
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "… (cut; the audit log has it whole)"
	}
	return text
}
