package guard

import (
	"errors"
	"fmt"
	"strings"
)

// A Code names the stage that refused a call or asked about it.
type Code string

// The codes.
const (
	CodeUnknownTool         Code = "unknown_tool"         // the name is not in the registry
	CodeClosed              Code = "closed"               // the registry is closed, or was not made by New
	CodeDisabled            Code = "disabled"             // an operator has switched the call off
	CodeNoRun               Code = "no_run"               // stateful policy has no run, or no principal
	CodeRunEnded            Code = "run_ended"            // the run ended, timed out or halted
	CodeRole                Code = "role"                 // the run has none of the tool's roles
	CodeInvalidArgs         Code = "invalid_args"         // the arguments do not fit the schema
	CodeOrder               Code = "order"                // after or not_after
	CodeRule                Code = "rule"                 // a rule, a check, within, hosts or approval
	CodeFlow                Code = "flow"                 // origin, links, egress or a screen
	CodeLimit               Code = "limit"                // a limit of the run or the tool
	CodeBudget              Code = "budget"               // a budget
	CodeApprovalPending     Code = "approval_pending"     // a human has been asked; the call may be retried
	CodeApprovalDenied      Code = "approval_denied"      // a human said no
	CodeApprovalUnavailable Code = "approval_unavailable" // nobody could be asked, or nobody answered in time
	CodePostcondition       Code = "postcondition"        // the tool ran, and ensures withheld its result
	CodeInternal            Code = "internal"             // the guard or something it relies on failed
)

// A Refusal is the error of a call that the guard did not let through. Its
// text is written for the model, and holds no secret.
type Refusal struct {
	Tool   string
	Code   Code
	Rule   string // the rule, check, limit or budget, if one decided
	Reason string

	// Executed reports that the tool's body did start.
	Executed bool
	// Halt reports that the refusal ends the run, so the agent should stop.
	Halt bool
	// ApprovalID names the request behind an approval code, if it has a name.
	ApprovalID string

	cause error
}

func (r *Refusal) Error() string {
	var b strings.Builder
	if r.Executed {
		fmt.Fprintf(&b, "%s did run, but its result is withheld (%s", r.Tool, r.Code)
	} else {
		fmt.Fprintf(&b, "%s was refused (%s", r.Tool, r.Code)
	}
	if r.Rule != "" {
		b.WriteString(": " + r.Rule)
	}
	return b.String() + "): " + r.Reason
}

// Unwrap returns the failure behind the refusal, such as a store's error. The
// model is not shown it.
func (r *Refusal) Unwrap() error { return r.cause }

// ErrOtherRegistry is returned on guarding something that another registry
// already guards.
var ErrOtherRegistry = errors.New("guard: already guarded by another registry; declare all of its tools in one manifest and call New once")

func closed(tool string) *Refusal {
	return &Refusal{Tool: clip(tool), Code: CodeClosed, Halt: true, Reason: "The tools are closed. Make no more calls."}
}

// internal describes a failure of the guard. Only what failed reaches the model.
func internal(what string, cause error) *Refusal {
	return &Refusal{Code: CodeInternal, Reason: what + " failed. This is not caused by the arguments; try again later.", cause: cause}
}

// clip shortens text that a model made up, before it is shown or kept.
func clip(text string) string {
	const most = 200
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
