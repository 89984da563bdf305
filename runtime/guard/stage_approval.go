package guard

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/internal/asking"
)

// planApproval puts to a human the reasons to ask that earlier stages have noted.
// It passes once the latest yes covers them all, so a reason that arose while a
// human decided is asked anew. Every tool has it, as any stage may ask.
func planApproval(*tool) plan {
	return func() stage {
		s := new(approvalStage)
		return stage{check: s.check, passesPlain: true, await: s.await}
	}
}

// stepsShown is how much of the history a request carries.
const stepsShown = 50

type approvalStage struct {
	request *Request // what check has drafted for await
	salt    string   // the run's
}

func (s *approvalStage) check(c *call) verdict {
	covered := true
	for _, a := range c.asks {
		covered = covered && slices.ContainsFunc(c.noted().approved, a.same)
	}
	if covered {
		return passed
	}
	now := utc(c.reg.exactNow())
	s.salt = c.run.Salt
	s.request = &Request{
		Tool: c.name, Description: c.tool.Description, Effect: c.tool.effect(), Asks: slices.Clone(c.asks),
		Run:  c.run.snapshot(c.handle.currentRoles(), c.runNow(), stepsShown),
		Time: now, Expires: now.Add(c.reg.approvalTimeout),
	}
	return waiting
}

func (a Ask) same(b Ask) bool { return a.Code == b.Code && a.Rule == b.Rule && a.grant == b.grant }

// await asks, with nothing reserved.
func (s *approvalStage) await(c *call) verdict {
	req := *s.request
	s.request = nil
	granted, err := takeGranted(c, &req, s.salt)
	if err != nil {
		return c.fail("The guard's store", err)
	}
	if len(req.Asks) == 0 {
		c.note().approved = granted
		return passed
	}
	req.Args = c.shownArgs()
	args, err := c.encodeArgs(false)
	if req.Args == nil || err != nil {
		return c.reject(&Refusal{Code: CodeInvalidArgs, Reason: "The arguments cannot be shown to an approver as JSON."})
	}
	args = slices.Clone(args)
	req.CallID = c.id()
	req.Correctable = c.correctable(args, req.Args)
	req.Binding, err = s.binding(c, req, args)
	if err != nil {
		return c.fail("The guard's store", err)
	}

	first := req.Asks[0]
	c.note().answer = nil
	if !asking.Proceed(c.ctx) {
		return c.reject(&Refusal{Code: CodeApprovalPending, Rule: first.Rule, Reason: "An identical call is already waiting for approval, and this one has joined it."})
	}
	if err := c.report(Decision{Verdict: VerdictAsk, Code: first.Code, Rule: first.Rule, Reason: reasons(req.Asks), Asks: req.Asks, Expires: req.Expires}); err != nil {
		return c.fail("The audit log", err)
	}

	answer, err := putRequest(c, req)
	c.now = c.reg.now() // that of the decision
	if err == nil && !answer.Pending {
		c.notes.answer = &answer
	}
	if refusal := refusalFor(req, answer, err); refusal != nil {
		return c.reject(refusal)
	}
	if now, err := c.encodeArgs(false); err != nil || !bytes.Equal(now, args) {
		refusal := refusalFor(req, Answer{ID: answer.ID}, nil)
		refusal.Reason = "The arguments changed while a human was deciding."
		return c.reject(refusal)
	}
	return takeYes(c, req, answer, args, granted, s.salt)
}

// takeYes notes what a yes covers, beside the asks that were granted before.
func takeYes(c *call, req Request, answer Answer, args []byte, granted []Ask, salt string) verdict {
	changes, err := req.changes(answer)
	if err == nil && len(changes) > 0 {
		err = c.correct(args, changes)
		// A grant, and a value that a yes would let pass from now on, were about the old arguments.
		granted = nil
		for i := range req.Asks {
			req.Asks[i].remember = false
		}
	}
	if err != nil {
		c.notes.answer.Correction = "" // it may hold a secret
		return c.fail("The approver's correction", err)
	}
	if answer.Remember {
		c.reg.logFailure(c.ctx, c.name, giveGrants(c, req, answer, salt)) // the yes still serves this call
	}
	c.notes.approved = append(granted, req.Asks...)
	c.notes.yeses++
	return passed
}

// refusalFor returns nil for a yes.
func refusalFor(req Request, answer Answer, err error) *Refusal {
	refusal := &Refusal{Rule: req.Asks[0].Rule, Reason: reasons(req.Asks), ApprovalID: answer.ID, cause: err}
	refusal.Halt = slices.ContainsFunc(req.Asks, func(a Ask) bool { return a.halts })
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		refusal.Code = CodeApprovalUnavailable
		refusal.Reason += " Nobody answered the request for approval in time. Tell the user."
	case err != nil:
		refusal.Code = CodeApprovalUnavailable
		refusal.Reason += " That needs a human's approval, and nobody can be asked. Tell the user."
	case answer.Pending:
		refusal.Code, refusal.Halt = CodeApprovalPending, false
		refusal.Reason += fmt.Sprintf(" A human has been asked (request %s). Once it is approved, make exactly the same call again.", answer.ID)
	case !answer.Approved:
		refusal.Code = CodeApprovalDenied
		refusal.Reason = strings.TrimSpace(refusal.Reason + " A human said no, so do not try it again. " + answer.Note)
	default:
		return nil
	}
	return refusal
}

// binding is keyed with a salt that no approver sees. The store holds that salt,
// so where the arguments have a secret, the state key is mixed in too. Otherwise
// a short secret could be found by trying every value.
func (s *approvalStage) binding(c *call, req Request, args []byte) (_ string, err error) {
	key := s.salt
	if c.run.alone && c.reg.shared {
		key, err = c.reg.sharedSalt(c.ctx)
	}
	if !bytes.Equal(args, req.Args) {
		key += c.reg.layout.Seal.Pepper()
	}
	mac := hmac.New(sha256.New, []byte(key))
	fmt.Fprintf(mac, "%q %q %q %d:%s", c.run.id, c.run.principal, c.name, len(args), args)
	for _, a := range req.Asks {
		fmt.Fprintf(mac, " %q %q %s", a.Code, a.Rule, a.grant)
	}
	return hex.EncodeToString(mac.Sum(nil)), err
}

// sharedSalt lets replicas agree on the binding of a call that has no run.
func (r *Registry) sharedSalt(ctx context.Context) (salt string, err error) {
	err = r.update(ctx, timeless, []string{r.policy.Name + "/salt"}, func(records []Record) error {
		if len(records[0].Value) == 0 {
			records[0].Value, records[0].Changed = []byte(r.salt), true
		}
		salt = string(records[0].Value)
		return nil
	})
	return salt, err
}

var errNoApprover = errors.New("guard: no approver is set; pass guard.WithApprover to New")

// putRequest takes an answer only if it came in time, to a caller that still waits.
func putRequest(c *call, req Request) (Answer, error) {
	if c.reg.approver == nil {
		return Answer{}, errNoApprover
	}
	ctx, cancel := context.WithTimeout(c.ctx, c.reg.approvalTimeout)
	defer cancel()
	req.Asks = slices.Clone(req.Asks)
	answer, err := c.reg.approver.Approve(ctx, req)
	switch {
	case err != nil:
		return answer, err
	case c.reg.exactNow() >= req.Expires.UnixNano():
		return answer, context.DeadlineExceeded
	}
	return answer, ctx.Err()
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
