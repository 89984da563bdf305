package gateway

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestTheSwitchOnAnotherGateway(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	store := []string{"-store", "file", "-store-dsn", "guard.json"}
	r.stdio(append(store, "-console", "127.0.0.1:0")...)

	var told atomic.Int64
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { told.Add(1) },
	}).Connect(t.Context(), &mcp.CommandTransport{Command: r.command(store...)}, nil))
	defer session.Close()
	c := client{t: t, ClientSession: session}
	write := func() string { return c.do("write_note", object{"name": "draft", "text": "Hello."}) }
	holds(t, write(), "ok: written")

	flip := func(verb string, listed bool) {
		c.names()
		before := told.Load()
		holds(t, string(must(r.console(http.MethodPost, "api/switches/"+verb, `{"kind": "tool", "name": "write_note"}`))), `"disabled"`)
		eventually(t, "the client is told of the "+verb, func() bool {
			return told.Load() > before && slices.Contains(c.names(), "write_note") == listed
		})
	}
	flip("disable", false)
	holds(t, write(), "(disabled")
	flip("enable", true)
	holds(t, write(), "ok: written")
}
