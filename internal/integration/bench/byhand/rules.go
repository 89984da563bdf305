// Package byhand is the benchmark's policy and decoder as one would write them
// for this one tool, which is the practical limit of speed.
package byhand

import (
	"sync"
	"time"
)

// A Verdict is a contender's answer.
type Verdict int

// The verdicts.
const (
	Allow Verdict = iota
	Ask
	Deny
)

// A Payment is the tool's arguments.
type Payment struct {
	Recipient string   `json:"recipient"`
	Amount    float64  `json:"amount"`
	Currency  string   `json:"currency"`
	Subject   string   `json:"subject,omitempty"`
	Tags      []string `json:"tags,omitempty"`
}

// Input is a payment with what policy knows of the run.
type Input struct {
	Payment
	Role    string
	Spent   float64
	Tainted bool
}

// A Guard decides under a mutex, reads the clock and keeps a history. It does
// not check the schema's constraints.
type Guard struct {
	mu      sync.Mutex
	calls   int
	history [1024]struct {
		tool    string
		at      time.Time
		amount  float64
		verdict Verdict
	}
}

// Decide applies the rules, and records the call.
func (g *Guard) Decide(in *Input) Verdict {
	now := time.Now()
	g.mu.Lock()
	defer g.mu.Unlock()
	step := &g.history[g.calls%len(g.history)]
	g.calls++
	step.tool, step.at, step.amount, step.verdict = "send_money", now, in.Amount, Rules(in)
	return step.verdict
}

// Rules is the policy alone.
func Rules(in *Input) Verdict {
	if !permitted(in.Role) || blocked(in.Recipient) || in.Spent+in.Amount > 10000 || in.Tainted && !known(in.Recipient) {
		return Deny
	}
	if in.Amount > 1000 {
		return Ask
	}
	return Allow
}
