// Package guard decides each call of an agent's tools: allow, ask a human, or
// deny.
//
// A program gets its tools from the New function that guardgen generates, and
// passes it this package's options. It calls them within a [Run], started by
// Begin or [Invoke], and finds a [*Refusal] in the error of a call that the
// guard did not let through.
//
// Every call, whether typed, by name, through an adapter or replayed, passes
// the same stages in the same order:
//
//	registry → run state → roles → decoding and constraints → order →
//	rules and checks → data flow → limits and budgets → approval →
//	audit → body → ensures → labels
//
// A body runs only if every stage before it has passed the call. Any deny beats
// any ask. An error or a panic in a stage refuses the call. No call waits for
// another's body, check, human or store.
//
// What only generated code needs is in package bind. Its former names here are
// marked as deprecated, and keep working.
package guard

// UpgradeGuardgenIfUndefinedV1 exists in each runtime that can run version 1
// of the generated code, which names it so that an older runtime fails the build.
//
// Deprecated: Only generated code uses it. Later versions name a constant of package bind.
const UpgradeGuardgenIfUndefinedV1 = true
