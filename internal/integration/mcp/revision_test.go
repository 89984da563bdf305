package mcp

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/runtime/guard"
)

// An admin's list has lost no tool, but is no list for anyone else.
func TestAListIsPrivate(t *testing.T) {
	eachLibrary(t, func(t *testing.T, lib library) {
		lib.add("admin")
		guarded(t, lib, guard.WithRunInfo(guard.RunInfo{Roles: []string{"admin"}}))
		list, err := overStdio(t, lib).ListTools(t.Context(), nil)
		if err != nil || list.CacheScope != "private" {
			t.Errorf("got %+v and %v", list, err)
		}
	})
}

func TestAResultWithOnlyAStateIsContinued(t *testing.T) {
	eachLibrary(t, func(t *testing.T, lib library) {
		lib.add("once")
		guarded(t, lib)
		c := overStdio(t, lib)
		params := &mcp.CallToolParams{Name: "once", Arguments: json.RawMessage(`{"later":true}`)}
		first, err := c.CallTool(t.Context(), params)
		if err != nil || first.RequestState == "" {
			t.Fatalf("got %+v and %v", first, err)
		}
		params.RequestState = first.RequestState
		last, err := c.CallTool(t.Context(), params)
		if err != nil || last.IsError || len(last.Content) != 1 {
			t.Errorf("the continuation got %+v and %v", last, err)
		}
		c.expect("once", `{}`, "(limit: calls)")
	})
}
