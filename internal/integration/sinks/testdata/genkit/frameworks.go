// Package genkit keeps the packages that the test programs use in go.mod and go.sum.
package genkit

import (
	_ "github.com/firebase/genkit/go/ai"
	_ "github.com/firebase/genkit/go/core"
	_ "github.com/firebase/genkit/go/core/api"
	_ "github.com/firebase/genkit/go/genkit"
	_ "github.com/firebase/genkit/go/plugins/mcp"
	_ "github.com/guardgen/guardgen/runtime/guard"
)
