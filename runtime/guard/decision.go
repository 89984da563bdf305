package guard

import (
	"context"
	"encoding/json"
	"time"
)

// A Verdict is what the guard decided.
type Verdict string

// The verdicts.
const (
	VerdictAllow Verdict = "allow"
	VerdictAsk   Verdict = "ask"
	VerdictDeny  Verdict = "deny"
)

// A Decision is one verdict on a call. A call has any number of asks and
// observed verdicts, then an allow or a deny; a deny with Executed set may
// follow its allow.
type Decision struct {
	Time   time.Time
	Policy string // the hash of the generated policy
	CallID string // the same in all decisions on one call

	RunID     string // empty if the call has no run
	Principal string
	Roles     []string
	Claims    json.RawMessage // the declared ones, as an object; nil if there are none
	Prompt    string
	Tainted   bool // the run was, at the time

	Tool   string
	Effect Effect
	Args   json.RawMessage // with secrets redacted; nil if they did not decode
	// Set names the arguments that the guard fills in, unless the call sent one.
	Set []string

	Verdict Verdict
	Code    Code
	Rule    string
	Reason  string
	Asks    []Ask   // of an ask
	Answer  *Answer // the human's, if one answered

	Expires    time.Time // of an ask's request
	ApprovalID string    // as in a [Refusal]

	Observed bool // in observe mode, so the call went on
	Executed bool // the body had run
}

// A Completion is how an allowed call ended.
type Completion struct {
	Time          time.Time
	CallID, RunID string
	Tool          string
	Outcome       Outcome
	Error         string // with secrets scrubbed
	Redacted      int    // how many matches redact masked
	// Result returns the result of a success as JSON, with secrets redacted.
	// It may be called only before Completed returns.
	Result func() json.RawMessage
}

// An Auditor keeps the record of a registry's calls.
type Auditor interface {
	// Decided is called before a decision takes effect. If it fails for an ask
	// or an allow, the call is refused.
	Decided(context.Context, Decision) error
	// Completed is called after a body has returned. A failure is logged.
	Completed(context.Context, Completion) error
}

// A Tracer is called as a call starts. Hooks, checks and the body get the
// context that it returns, and done gets the call's error.
type Tracer func(ctx context.Context, tool string) (_ context.Context, done func(error))
