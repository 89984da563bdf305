// Package agents holds the adapters that can share one module, generated into
// one package. Its tests take each through the conformance suite.
package agents

//go:generate go run -C ../../.. ./cmd/guardgen generate internal/integration/agents
