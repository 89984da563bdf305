// Package genkit holds the Genkit adapter, whose test takes it through the
// conformance suite. It is a module apart because Genkit needs older versions of
// mcp-go and invopop/jsonschema than the other frameworks do.
package genkit

//go:generate go run -C ../../.. ./cmd/guardgen generate internal/integration/genkit
