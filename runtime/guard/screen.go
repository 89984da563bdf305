package guard

import (
	"context"
	"encoding/json"
)

// A Screen looks at a call that policy has not denied, and may turn it into an
// ask or a deny. An error refuses the call.
type Screen interface {
	Screen(ctx context.Context, call Screened) (Finding, error)
}

// Screened is what a [Screen] sees.
type Screened struct {
	Prompt      string
	Tool        string
	Description string
	Effect      Effect
	Sends       bool            // the tool has an egress level
	Args        json.RawMessage // with secrets redacted
}

// A Finding is a screen's verdict. The zero Finding changes nothing, and
// neither does an allow.
type Finding struct {
	Verdict Verdict
	Rule    string // names the screen
	Reason  string
}
