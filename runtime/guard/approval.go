package guard

import (
	"context"
	"encoding/json"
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

	CallID      string `json:"call,omitempty"`        // as in its decisions
	Description string `json:"description,omitempty"` // of the tool
	// Correctable names the arguments that a [Correction] may replace.
	Correctable []string `json:"correctable,omitempty"`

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

	// Covers says which later calls of the run a yes can be extended to, such as
	// `every call of pay with to "ann"`. It is empty if a yes serves once.
	Covers string `json:"covers,omitempty"`

	scope    scope             // of such a yes
	grant    provenance.Digest // of the value, by kind
	remember bool              // a yes serves for the value from then on
	secret   bool              // the value is one
	halts    bool              // a no ends the run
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
	// Remember extends a yes to what each ask's Covers says.
	Remember bool `json:"remember,omitempty"`
	// Correction makes it a yes to the call with other arguments.
	Correction Correction `json:"correction,omitempty"`
}
