package operations

import (
	"context"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/guard"
)

func TestClientsAreToldOfASwitch(t *testing.T) {
	for _, library := range libraries {
		for _, way := range [][2]string{{"stdio", oldRevision}, {"http", oldRevision}, {"stdio", newRevision}, {"stateless", newRevision}} {
			t.Run(library+"/"+way[0]+"/"+way[1], func(t *testing.T) {
				t.Parallel()
				store := guard.WithStore(guard.NewMemoryStore())
				served, other := open(&desk.Desk{}, store), guard.RegistryOf(open(&desk.Desk{}, store))
				changed := make(chan struct{}, 100)
				session := connect(t, serve(t, served, library, way[0], "ann"), way[1], &mcp.ClientOptions{
					ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
				})
				// listed lists the tools after each notification, until their number is n.
				listed := func(n int) {
					t.Helper()
					for {
						select {
						case <-changed:
						case <-time.After(15 * time.Second):
							t.Fatalf("the client was not told of a list of %d", n)
						}
						if len(must(session.ListTools(t.Context(), nil)).Tools) == n {
							return
						}
					}
				}
				if tools := must(session.ListTools(t.Context(), nil)).Tools; len(tools) != 4 {
					t.Fatalf("%d tools are listed", len(tools))
				}
				money := guard.Switch{Kind: guard.SwitchTag, Name: "money", By: "bob"}
				check(other.Disable(t.Context(), money))
				listed(3)
				wantText(t, session, &mcp.CallToolParams{Name: "refund", Arguments: large}, "(disabled")
				check(other.Enable(t.Context(), money))
				listed(4)
			})
		}
	}
}
