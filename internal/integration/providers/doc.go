// Package providers holds the adapters for model SDKs that have no dispatcher.
// Its tests take each through the conformance suite.
package providers

//go:generate go run -C ../../.. ./cmd/guardgen generate internal/integration/providers
