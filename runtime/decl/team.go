package decl

import "time"

// A RoleList is one more list of roles, of which a run needs one.
type RoleList struct {
	Enforcement
	OneOf []string
}

// A Limit holds beside a tool's lowest limit of the same kind, which does not
// imply it: it is a rate over another time, or its mode is stricter.
type Limit struct {
	Enforcement
	Gate   string // limits.calls, run.calls or limits.rate
	Calls  int
	Window time.Duration // of a rate
}

// A Claim is a fact about the caller that policy may read.
type Claim struct {
	Name, Schema string
	// Binds is set if it fills an argument. A run then belongs to one value of it.
	Binds bool
}

// A Set gives the value of an argument that the caller may not send.
type Set struct {
	Argument       string
	NeedsPrincipal bool
	Value          func() (any, error)
}

// A Masker hides what redact names, and says how many matches there were.
type Masker interface {
	Text(text string) (string, int)
	JSON(text []byte) ([]byte, int)
}
