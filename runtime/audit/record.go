// Package audit keeps a tamper-evident log of a registry's decisions, approvals
// and outcomes, as JSON Lines chained with HMAC-SHA-256. Give a [Log] to
// [guard.WithAuditor], and read it back with [Verify].
package audit

import (
	"bytes"
	"crypto/hmac"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Kind is what a record tells of.
type Kind string

// The kinds.
const (
	KindStart    Kind = "start"    // a writer opened the log
	KindDecision Kind = "decision" // the guard gave a verdict
	KindApproval Kind = "approval" // a human answered a request in a queue
	KindOutcome  Kind = "outcome"  // a body returned
	KindDisable  Kind = "disable"  // an operator switched something off
	KindEnable   Kind = "enable"   // and on again
	KindRevoke   Kind = "revoke"   // an operator ended a standing grant
)

// A Record is one entry of the log. Most fields are those of [guard.Decision]
// and [guard.Completion].
type Record struct {
	Seq  uint64    `json:"seq,omitempty"` // from 1; set on reading
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`

	Policy    string   `json:"policy,omitempty"`
	Call      string   `json:"call,omitempty"`
	Run       string   `json:"run,omitempty"`
	Principal string   `json:"principal,omitempty"`
	Roles     []string `json:"roles,omitempty"`
	Prompt    string   `json:"prompt,omitempty"`
	Tainted   bool     `json:"tainted,omitempty"`

	Claims json.RawMessage `json:"claims,omitempty"`

	Tool   string          `json:"tool,omitempty"`
	Effect guard.Effect    `json:"effect,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	Set    []string        `json:"set,omitempty"`

	Verdict  guard.Verdict `json:"verdict,omitempty"`
	Code     guard.Code    `json:"code,omitempty"`
	Rule     string        `json:"rule,omitempty"`
	Reason   string        `json:"reason,omitempty"`
	Asks     []guard.Ask   `json:"asks,omitempty"`
	Answer   *guard.Answer `json:"answer,omitempty"`
	Observed bool          `json:"observed,omitempty"`
	Executed bool          `json:"executed,omitempty"`

	Outcome  string          `json:"outcome,omitempty"`
	Error    string          `json:"error,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Redacted int             `json:"redacted,omitempty"`

	Switch *guard.Switch `json:"switch,omitempty"`
	Grant  *guard.Grant  `json:"grant,omitempty"`
	By     string        `json:"by,omitempty"` // who revoked the grant

	// Dropped is the size of the unfinished line that a start removed.
	Dropped int64 `json:"dropped,omitempty"`
}

// A Checkpoint names a record, and through the chain all before it. Kept where
// the log's writer cannot change it, it exposes a cut or rewritten tail.
type Checkpoint struct {
	Seq uint64
	MAC string
}

func (c Checkpoint) String() string { return fmt.Sprintf("%d:%s", c.Seq, c.MAC) }

var checkpointForm = regexp.MustCompile(`^([1-9][0-9]{0,17}):([0-9a-f]{64})$`)

// ParseCheckpoint reads what [Checkpoint.String] returns.
func ParseCheckpoint(text string) (Checkpoint, error) {
	parts := checkpointForm.FindStringSubmatch(text)
	if parts == nil {
		return Checkpoint{}, fmt.Errorf("%q is not a checkpoint, which is a record's number, a colon and 64 hex digits", text)
	}
	seq, err := strconv.ParseUint(parts[1], 10, 64)
	return Checkpoint{seq, parts[2]}, err
}

const version = 1

const (
	maxRecord = 32 << 20
	maxLine   = maxRecord * 3 / 2 // a sealed record is in base64
)

// An envelope is a line of the log. Its MAC covers the line's bytes up to the
// comma before "mac".
type envelope struct {
	Version int             `json:"v"`
	Seq     uint64          `json:"seq"`
	Key     string          `json:"key"`
	Prev    string          `json:"prev"`
	Record  json.RawMessage `json:"record"`
	Sealed  []byte          `json:"sealed"`
	MAC     string          `json:"mac"`
}

func lineStart(seq uint64) []byte { return fmt.Appendf(nil, `{"v":%d,"seq":%d,`, version, seq) }

func lineEnd(sum string) string { return `,"mac":"` + sum + "\"}\n" }

// chain returns the line that holds a record after prev, and its checkpoint.
func (k *key) chain(prev Checkpoint, record []byte, encrypt bool) ([]byte, Checkpoint, error) {
	line := fmt.Appendf(lineStart(prev.Seq+1), `"key":"%s","prev":"%s",`, k.id, prev.MAC)
	if encrypt {
		aead, err := k.cipher(prev.MAC)
		if err != nil {
			return nil, prev, err
		}
		line = append(base64.StdEncoding.AppendEncode(append(line, `"sealed":"`...), aead.Seal(nil, nil, record, nil)), '"')
	} else {
		line = append(append(line, `"record":`...), record...)
	}
	sum := hex.EncodeToString(mac(k.sign, line))
	return append(line, lineEnd(sum)...), Checkpoint{prev.Seq + 1, sum}, nil
}

// authenticate reads a line that a holder of one of the keys wrote.
func (k *Keys) authenticate(line []byte) (e envelope, err error) {
	if json.Unmarshal(line, &e) != nil || e.Version == 0 {
		return e, errors.New("this line is not a record: it was changed or inserted")
	}
	signed, whole := bytes.CutSuffix(line, []byte(lineEnd(e.MAC)))
	switch signer := k.byID[e.Key]; {
	case e.Version != version:
		return e, fmt.Errorf("this record has version %d, and this program reads %d: it was changed, or guardgen needs an upgrade", e.Version, version)
	case signer == nil:
		return e, fmt.Errorf("this record names the key %+.40q, which is not among the keys: it was changed, or that key is missing", e.Key)
	case bytes.HasSuffix(line, []byte("\r\n")):
		return e, errors.New("this line ends in CRLF: the log was changed, perhaps by being copied as text")
	case !whole || !hmac.Equal([]byte(e.MAC), hex.AppendEncode(nil, mac(signer.sign, signed))):
		return e, errors.New("this record does not match its MAC: it was changed or forged")
	}
	return e, nil
}

// open returns the record in an authentic line.
func (k *Keys) open(e envelope) (r Record, err error) {
	if e.Sealed != nil {
		aead, err := k.byID[e.Key].cipher(e.Prev)
		if err == nil {
			e.Record, err = aead.Open(nil, nil, e.Sealed, nil)
		}
		if err != nil {
			return r, fmt.Errorf("this record does not decrypt: %w", err)
		}
	}
	if err := json.Unmarshal(e.Record, &r); err != nil {
		return r, fmt.Errorf("this record does not decode: %w", err)
	}
	r.Seq = e.Seq
	return r, nil
}
