// Package fantasy holds the Fantasy adapter, whose test takes it through the
// conformance suite. It is a module apart because Fantasy raises the version of
// Go and of many libraries.
package fantasy

//go:generate go run -C ../../.. ./cmd/guardgen generate internal/integration/fantasy
