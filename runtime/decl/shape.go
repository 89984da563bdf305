package decl

import (
	"context"

	"github.com/guardgen/guardgen/runtime/codec"
)

// A Shape is what a tool is, whatever its policy: how it is described, how its
// values cross JSON, and its body. Its fields are those of [Tool] and [Stages].
type Shape struct {
	Description, Schema     string
	ReturnsText, SharesArgs bool

	// Fields, if set, stands for Decode, Validate and Encode.
	Fields   func(*codec.Fields)
	Decode   func(*codec.Reader)
	Validate func(decoded bool) error
	Encode   func(*codec.Writer)
	Collect  func(*Values)

	Body func(context.Context) error

	DecodeResult func(*codec.Reader)
	EncodeResult func(*codec.Writer)
	Secrets      func(*Values)
}

// Gates are the part of a tool's policy that is code. Its fields are those of [Stages].
type Gates struct {
	Sets    []Set
	Rules   []Rule
	Checks  []Check
	Spends  []Spend
	Ensures []Ensure
	Vouches []Vouch
}

// Describe returns a tool's policy with the data of its shape.
func (s Shape) Describe(t Tool) Tool {
	t.Description, t.Schema = s.Description, s.Schema
	t.ReturnsText, t.SharesArgs = s.ReturnsText, s.SharesArgs
	return t
}

// With returns all of a tool's code.
func (s Shape) With(g Gates) Stages {
	if s.Fields != nil {
		fields := codec.NewFields(s.Fields)
		s.Decode, s.Validate, s.Encode = fields.Decode, fields.Validate, fields.Encode
	}
	return Stages{
		Decode: s.Decode, Validate: s.Validate, Encode: s.Encode, Collect: s.Collect,
		Sets: g.Sets, Rules: g.Rules, Checks: g.Checks, Spends: g.Spends,
		Body:         s.Body,
		DecodeResult: s.DecodeResult, EncodeResult: s.EncodeResult, Secrets: s.Secrets,
		Ensures: g.Ensures, Vouches: g.Vouches,
	}
}
