// Package guardgen is the root of the module. Programs import the packages
// under runtime, and run the command in cmd/guardgen.
package guardgen

import "embed"

// RuntimeSource is the part of the runtime that the command compiles a policy
// against, to replay and test it with no module and no network. Programs have no
// need of it.
//
//go:embed runtime/celrt runtime/codec/*.go runtime/confine/*.go runtime/decl/*.go runtime/guard/*.go runtime/spell/*.go
//go:embed internal/replay/*.go runtime/bind/*.go runtime/internal/asking runtime/internal/budget runtime/internal/clock runtime/internal/ledger
//go:embed runtime/internal/provenance runtime/internal/redact runtime/internal/runstate runtime/internal/session runtime/internal/unrecorded
//go:embed runtime/mask/*.go runtime/internal/credential runtime/internal/apart
var RuntimeSource embed.FS
