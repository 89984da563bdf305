package guard

import (
	"context"
	"time"

	"github.com/guardgen/guardgen/runtime/codec"
)

// Effect is what a tool does to the world.
type Effect string

// The effects.
const (
	Read        Effect = "read"
	Write       Effect = "write"
	Destructive Effect = "destructive"
)

// A Level is a degree of secrecy.
type Level int

// The levels, in rising order.
const (
	Public Level = iota
	Internal
	Confidential
	Restricted
)

func (l Level) String() string {
	return [...]string{"public", "internal", "confidential", "restricted"}[min(max(l, Public), Restricted)]
}

// Enforcement is how a verdict takes effect: the keys mode and on_refusal.
type Enforcement struct {
	Observe bool // record the verdict and go on
	Halt    bool // a refusal ends the run
}

// Policy is the part of a manifest that holds for all tools.
type Policy struct {
	Name string // the package; it prefixes the registry's keys in a Store
	Hash string // of the generated policy and schemas
	Enforcement

	Calls, Repeats, Denials int
	Timeout                 time.Duration
	Budgets                 []Budget

	// URLKinds are the kinds whose values are compared as URLs.
	URLKinds []string
}

// Scope is whose calls share a budget.
type Scope int

// The scopes.
const (
	PerRun Scope = iota
	PerPrincipal
	Global
)

// A Budget caps a sum. Its numbers are decimal text.
type Budget struct {
	Name          string
	Max, MaxShare string
	Per           Scope
	Window        time.Duration
}

// Spec is the part of a tool's declaration that does not depend on its types.
type Spec struct {
	Name        string // a * stands for any text
	Description string
	Effect      Effect
	Schema      string
	ReturnsText bool // the result is declared as a string
	Enforcement

	// Stateful is set if stateful policy reads or observes the tool's calls.
	Stateful bool
	// ReadsClock is set if an expression reads now.
	ReadsClock bool

	Roles           []string
	After, NotAfter []Order
	Approval        bool

	Calls, Concurrent, Rate int
	RateWindow, Timeout     time.Duration

	Trusted bool
	Secrecy Level
	Sends   bool // the tool has an egress level
	Egress  Level

	// Marks is the table into which a Tool's Marked point.
	Marks []Mark
}

// Order relates a tool to earlier calls of another, with equal values of the
// argument Key if there is one.
type Order struct{ Tool, Key string }

// A Mark is the policy on one argument.
type Mark struct {
	Path          string
	Secret        bool
	Origin, Links string
	Key           bool // some Order has this argument as its key
	// Defaults are the values that an absent argument takes, which need no origin.
	Defaults []string

	// Confine tests the value against the Allowed entries of within or hosts,
	// which Rule names. CheckEntry tests an entry, as it may come from a param.
	Rule       string
	Confine    func(value string, allowed []string) error
	Allowed    []string
	CheckEntry func(entry string) error
}

// A Tool is a declaration with arguments A and result R.
type Tool[A, R any] struct {
	Spec

	Decode   func(*codec.Reader, *A)
	Validate func(*A) error
	Encode   func(*codec.Writer, *A)
	// These two are nil where nothing needs them, or the tool has no result.
	DecodeResult func(*codec.Reader, *R)
	EncodeResult func(*codec.Writer, *R)

	// Marked collect the arguments that have marks, and Secrets the secret
	// fields of a result.
	Marked  []func(*Values, *A)
	Secrets func(*Values, *R)

	Rules  []Rule[A]
	Checks []Check[A]
	Spends []Spend[A]

	// Body is nil for an external tool.
	Body func(context.Context, A) (R, error)

	Ensures []Ensure[A, R]
	Vouches []Vouch[A, R]
}

// A Rule denies a call, or asks about it, when its condition is true.
type Rule[A any] struct {
	ID, Reason string
	Ask        bool
	Enforcement
	When func(*Call, *A) (bool, error)
}

// A Check denies a call by returning an error, whose text the model reads.
type Check[A any] struct {
	Name string
	Func func(context.Context, A) error
}

// A Spend charges a budget with the amount that Int or Float gives.
type Spend[A any] struct {
	Budget string
	Int    func(*Call, *A) (int64, error)
	Float  func(*Call, *A) (float64, error)
}

// An Ensure withholds a result unless its condition holds.
type Ensure[A, R any] struct {
	ID, Reason string
	Enforcement
	Holds func(*Call, *A, *R) (bool, error)
}

// A Vouch yields the values of a kind that a result stands behind.
type Vouch[A, R any] struct {
	Kind   string
	Values func(*Call, *A, *R) ([]string, error)
}
