// Package byhand is the benchmark's policy and decoder as one would write them
// for this one tool, which is the practical limit of speed.
package byhand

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
