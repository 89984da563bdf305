package guard

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// An Approver puts a request to a human. It either waits for the answer, until
// ctx is done, or returns at once with Pending set and gives the answer, once,
// to a later request with the same Binding. An error refuses the call as
// approval_unavailable.
type Approver interface {
	Approve(ctx context.Context, req Request) (Answer, error)
}

// ApproverFunc makes a function an [Approver].
type ApproverFunc func(ctx context.Context, req Request) (Answer, error)

// Approve calls f.
func (f ApproverFunc) Approve(ctx context.Context, req Request) (Answer, error) { return f(ctx, req) }

// A Request asks whether one call may run. No stage would deny that call.
type Request struct {
	// Binding is equal for two requests exactly when their run, principal, tool,
	// arguments and asks are. It reveals none of them.
	Binding string `json:"binding"`

	Tool   string          `json:"tool"`
	Effect Effect          `json:"effect"`
	Args   json.RawMessage `json:"args"` // with secrets redacted
	Asks   []Ask           `json:"asks"`
	Run    State           `json:"run"` // with the end of its history

	Time    time.Time `json:"time"`
	Expires time.Time `json:"expires"`
}

// An Ask is one reason to ask.
type Ask struct {
	Code   Code   `json:"code"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`

	// Argument and Value are what data flow asks about, with secrets redacted.
	// FirstSeen is the call whose result first held the value, if one is known.
	Argument  string  `json:"argument,omitempty"`
	Value     string  `json:"value,omitempty"`
	FirstSeen *Source `json:"first_seen,omitempty"`

	grant    provenance.Digest // of the value, by kind
	remember bool
}

// A Source is an earlier call of the run.
type Source struct {
	Call int64  `json:"call"` // the Number of its Step
	Tool string `json:"tool"`
}

// An Answer is a human's reply. The zero Answer is a no.
type Answer struct {
	Approved bool   `json:"approved"`
	Pending  bool   `json:"pending,omitempty"` // nobody has answered yet
	ID       string `json:"id,omitempty"`      // of the request, where it has one
	By       string `json:"by,omitempty"`
	Note     string `json:"note,omitempty"` // the model reads the note of a no
}

// stepsShown is how much of the history a request carries.
const stepsShown = 50

// approved is the stage of approval. It passes if the last yes covers every
// reason to ask, so a reason that arose while a human decided is asked anew.
func (c *Call) approved() bool {
	n := c.note()
	if !slices.ContainsFunc(c.asks, func(a Ask) bool { return !slices.ContainsFunc(n.approved, a.same) }) {
		return true
	}
	c.waiting = forApproval
	n.request = &Request{
		Binding: c.binding(c.run.salt, c.asks),
		Tool:    c.name, Effect: c.tool.effect(), Asks: slices.Clone(c.asks),
		Run:  c.run.snapshot(c.Roles(), c.now, stepsShown),
		Time: c.Now(), Expires: c.Now().Add(c.reg.approvalTimeout),
	}
	return false
}

func (a Ask) same(b Ask) bool { return a.Code == b.Code && a.Rule == b.Rule && a.grant == b.grant }

// binding is keyed with a salt that no approver sees, so that a short secret
// cannot be found by trying every value.
func (c *Call) binding(salt string, asks []Ask) string {
	args, _ := c.encoded(false) // seekApproval refuses what does not encode
	mac := hmac.New(sha256.New, []byte(salt))
	fmt.Fprintf(mac, "%q %q %q %d:%s", c.run.id, c.run.principal, c.name, len(args), args)
	for _, a := range asks {
		fmt.Fprintf(mac, " %q %q %s", a.Code, a.Rule, a.grant)
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// seekApproval asks, with nothing reserved and no lock held.
func (c *Call) seekApproval() {
	n := c.notes
	req := *n.request
	if req.Args = c.shownArgs(); req.Args == nil {
		c.refusal = &Refusal{Code: CodeInvalidArgs, Reason: "The arguments cannot be shown to an approver as JSON."}
		return
	}
	if c.run.alone && c.reg.sessions.shared {
		salt, err := c.sharedSalt()
		if err != nil {
			c.refusal = internal("The guard's store", err)
			return
		}
		req.Binding = c.binding(salt, req.Asks)
	}
	first := req.Asks[0]
	n.answer = nil
	if err := c.report(Decision{Verdict: VerdictAsk, Code: first.Code, Rule: first.Rule, Reason: reasons(req.Asks), Asks: req.Asks}); err != nil {
		c.refusal = internal("The audit log", err)
		return
	}
	before := c.binding("", nil)
	answer, err := c.putRequest(req)
	if err == nil && !answer.Pending {
		n.answer = &answer
	}
	refusal := &Refusal{Rule: first.Rule, Reason: reasons(req.Asks), ApprovalID: answer.ID, Halt: c.halts, cause: err}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		refusal.Code, refusal.Reason = CodeApprovalUnavailable, refusal.Reason+" Nobody answered the request for approval in time. Tell the user."
	case err != nil:
		refusal.Code, refusal.Reason = CodeApprovalUnavailable, refusal.Reason+" That needs a human's approval, and nobody can be asked. Tell the user."
	case answer.Pending:
		refusal.Code, refusal.Halt = CodeApprovalPending, false
		refusal.Reason += fmt.Sprintf(" A human has been asked (request %s). Once it is approved, make exactly the same call again.", answer.ID)
	case !answer.Approved:
		refusal.Code, refusal.Reason = CodeApprovalDenied, strings.TrimSpace(refusal.Reason+" A human said no, so do not try it again. "+answer.Note)
	case c.binding("", nil) != before:
		refusal.Code, refusal.Reason = CodeApprovalDenied, "The arguments changed while a human was deciding."
	default:
		// The files and facts that checks read may have changed meanwhile.
		n.approved, c.checked = n.request.Asks, false
		return
	}
	c.refusal = refusal
}

// sharedSalt lets replicas agree on the binding of a call that has no run.
func (c *Call) sharedSalt() (salt string, err error) {
	err = c.reg.store.Update(c.ctx, c.Now(), []string{c.reg.storeKey("salt")}, func(records []Record) error {
		if len(records[0].Value) == 0 {
			records[0].Value, records[0].Changed = []byte(c.reg.salt), true
		}
		salt = string(records[0].Value)
		return nil
	})
	return salt, err
}

var errNoApprover = errors.New("guard: no approver is set; pass guard.WithApprover to New")

func (c *Call) putRequest(req Request) (Answer, error) {
	if c.reg.approver == nil {
		return Answer{}, errNoApprover
	}
	ctx, cancel := context.WithTimeout(c.ctx, c.reg.approvalTimeout)
	defer cancel()
	req.Asks = slices.Clone(req.Asks)
	answer, err := c.reg.approver.Approve(ctx, req)
	if err == nil && c.reg.now(c.tool.ReadsClock || c.tool.shared) >= req.Expires.UnixNano() {
		err = context.DeadlineExceeded
	}
	if err == nil {
		err = ctx.Err()
	}
	return answer, err
}

// reasons joins the first few reasons to ask.
func reasons(asks []Ask) string {
	const most = 3
	var texts []string
	for _, a := range asks[:min(len(asks), most)] {
		texts = append(texts, a.Reason)
	}
	if len(asks) > most {
		texts = append(texts, fmt.Sprintf("There are %d more reasons.", len(asks)-most))
	}
	return strings.Join(texts, " ")
}
