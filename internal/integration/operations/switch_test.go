package operations

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/approval"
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

func TestAClientIsToldOfACorrection(t *testing.T) {
	corrects := guard.WithApprover(guard.ApproverFunc(func(context.Context, guard.Request) (guard.Answer, error) {
		return guard.Answer{Approved: true, By: "bob", Correction: `{"amount": 48}`}, nil
	}))
	for _, library := range libraries {
		for _, revision := range []string{oldRevision, newRevision} {
			session := connect(t, serve(t, open(&desk.Desk{}, corrects), library, "stdio", "ann"), revision, nil)
			result := must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "refund", Arguments: large}))
			got := string(must(json.Marshal(result.Content)))
			if result.IsError || len(result.Content) != 2 || !strings.Contains(got, `you sent: {\"amount\":48}.`) || !strings.Contains(got, "Refunded 48.00.") {
				t.Errorf("%s at %s: got %s", library, revision, got)
			}
		}
	}
}

func TestAClientsUserHasAYesRemembered(t *testing.T) {
	for _, library := range libraries {
		for _, revision := range []string{oldRevision, newRevision} {
			forms := make(chan string, 10)
			tools := open(&desk.Desk{}, guard.WithApprover(approval.Elicitation()))
			session := connect(t, serve(t, tools, library, "stdio", "ann"), revision, &mcp.ClientOptions{
				ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					forms <- fmt.Sprint(req.Params.RequestedSchema)
					return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true, "remember": true}}, nil
				},
			})
			for _, args := range []desk.RefundArgs{large, {Order: large.Order, Amount: 900}, {Order: "B-2", Amount: 900}} {
				wantText(t, session, &mcp.CallToolParams{Name: "refund", Arguments: args}, "Refunded")
			}
			if len(forms) != 2 || !strings.Contains(<-forms, `every call of refund with order "A-1"`) {
				t.Errorf("%s at %s: the user was not asked once for each order, with what a yes covers", library, revision)
			}
		}
	}
}
