package decl

import (
	"context"

	"github.com/guardgen/guardgen/runtime/codec"
)

// Stages is a tool's compiled code, in the order in which it runs. Its
// functions are closed over one call's arguments and result, so the runtime
// calls them with no generic code between. What a tool does not need is nil.
type Stages struct {
	Decode   func(*codec.Reader)
	Validate func(decoded bool) error // decoded if the arguments are from Decode
	Encode   func(*codec.Writer)
	Collect  func(*Values) // the arguments that have marks

	Sets   []Set
	Rules  []Rule
	Checks []Check
	Spends []Spend

	// Body leaves the result in its place. An external tool has none.
	Body func(context.Context) error

	DecodeResult func(*codec.Reader)
	EncodeResult func(*codec.Writer)
	Ensures      []Ensure
	Secrets      func(*Values) // the secret fields of the result
	Vouches      []Vouch
}

// A Rule denies a call, or asks about it, when its condition is true.
type Rule struct {
	ID, Reason string
	Ask        bool
	Remember   *Remember
	Enforcement
	When func() (bool, error)
}

// A Check denies a call by returning an error, whose text the model reads.
type Check struct {
	Name string
	Func func(context.Context) error
}

// A Spend charges a budget with the amount that Int or Float gives.
type Spend struct {
	Budget string
	Int    func() (int64, error)
	Float  func() (float64, error)
}

// An Ensure withholds a result unless its condition holds.
type Ensure struct {
	ID, Reason string
	Enforcement
	Holds func() (bool, error)
}

// A Vouch yields the values of a kind that a result stands behind.
type Vouch struct {
	Kind   string
	Values func() ([]string, error)
}
