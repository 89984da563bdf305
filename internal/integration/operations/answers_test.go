package operations

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
)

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

func TestAValueThatWasCorrectedAwayIsNotApproved(t *testing.T) {
	var asked []string
	tools := open(&desk.Desk{}, guard.WithApprover(guard.ApproverFunc(func(_ context.Context, req guard.Request) (guard.Answer, error) {
		asked = append(asked, req.Asks[0].Value)
		return guard.Answer{Approved: true, By: "bob", Correction: `{"to": "ann@shop.example"}`}, nil
	})))
	ctx := chat(t, tools, "raj", "1")
	must(tools.ReadTicket(ctx, desk.ReadTicketArgs{ID: 7}))
	for range 2 {
		must(tools.Call(ctx, "send_reply", []byte(`{"to":"help@parcels.example","text":"Hello."}`)))
	}
	if got := strings.Join(asked, " "); got != "help@parcels.example ann@shop.example help@parcels.example" {
		t.Errorf("asked about %s", got)
	}
}
