// Package unrecorded lets a replay tell the guard that a trace holds no result
// for a call. It is internal because it skips postconditions.
package unrecorded

import "errors"

// Result is returned by a handler in place of a result. The call counts as a
// success and takes its labels, but vouches for nothing and skips ensures.
var Result = errors.New("the trace holds no result") //nolint:revive,staticcheck // it stands for a result, not a failure
