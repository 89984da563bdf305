package storetest_test

import (
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/storetest"
)

func TestMemoryStore(t *testing.T) {
	store := guard.NewMemoryStore()
	storetest.Run(t, func() guard.Store { return store })
}
