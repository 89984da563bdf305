// Package fantasy keeps the packages that the test programs use in go.mod and go.sum.
package fantasy

import (
	_ "charm.land/fantasy"
	_ "charm.land/fantasy/providers/anthropic"
	_ "charm.land/fantasy/providers/openai"
	_ "github.com/guardgen/guardgen/runtime/guard"
)
