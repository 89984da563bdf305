// Package legacy keeps the packages that the test programs use in go.mod and go.sum.
package legacy

import (
	_ "github.com/guardgen/guardgen/runtime/guard"
	_ "github.com/mark3labs/mcp-go/server"
)
