package operations

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/integration/operations/desk"
	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/sqlstore"
)

const oldRevision, newRevision = "2025-11-25", "2026-07-28"

var (
	libraries = []string{"go-sdk", "mcp-go"}
	agree     = &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}
)

// asUser sends the headers that name a run.
type asUser string

func (u asUser) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("User", string(u))
	r.Header.Set("Chat", "1")
	return http.DefaultTransport.RoundTrip(r)
}

// serve starts a server, by stdio, http or stateless, and returns the way to it.
func serve(t *testing.T, tools *desk.Tools, library, by string, user asUser) mcp.Transport {
	sdk, mcpGo := desk.NewMCPServer(tools, &mcp.Implementation{Name: "desk"}, nil), desk.NewMCPGoServer(tools, "desk", "1")
	if by == "stdio" {
		serverIn, clientOut := io.Pipe()
		clientIn, serverOut := io.Pipe()
		go func() {
			defer serverOut.Close()
			if library == "go-sdk" {
				_ = sdk.Run(t.Context(), &mcp.IOTransport{Reader: serverIn, Writer: serverOut})
			} else {
				_ = server.NewStdioServer(mcpGo).Listen(t.Context(), serverIn, serverOut)
			}
		}()
		return &mcp.IOTransport{Reader: clientIn, Writer: clientOut}
	}
	var handler http.Handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return sdk }, &mcp.StreamableHTTPOptions{Stateless: by == "stateless"})
	if library == "mcp-go" {
		handler = server.NewStreamableHTTPServer(mcpGo, server.WithStateLess(by == "stateless"))
	}
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	return &mcp.StreamableClientTransport{Endpoint: site.URL, HTTPClient: &http.Client{Transport: user}}
}

func connect(t *testing.T, way mcp.Transport, revision string, opts *mcp.ClientOptions) *mcp.ClientSession {
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(t.Context(), way, &mcp.ClientSessionOptions{ProtocolVersion: revision}))
	t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("the revision is %s, want %s", got, revision)
	}
	return session
}

func wantText(t *testing.T, session *mcp.ClientSession, params *mcp.CallToolParams, want string) {
	t.Helper()
	result := must(session.CallTool(t.Context(), params))
	if len(result.Content) == 0 || !strings.Contains(result.Content[0].(*mcp.TextContent).Text, want) {
		t.Fatalf("want %q, but got %s", want, must(json.Marshal(result)))
	}
}

func TestElicitation(t *testing.T) {
	call := &mcp.CallToolParams{Name: "refund", Arguments: desk.RefundArgs{Order: hostile, Amount: 480, Pin: new("s3cret")}}
	for _, library := range libraries {
		for _, way := range [][2]string{{"stdio", oldRevision}, {"http", oldRevision}, {"stateless", oldRevision}, {"stdio", newRevision}, {"stateless", newRevision}} {
			t.Run(library+"/"+way[0]+"/"+way[1], func(t *testing.T) {
				var handlers desk.Desk
				// The timeout is longer than the test's, so a refusal did not wait for it.
				tools := open(&handlers, guard.WithApprover(approval.Elicitation()), guard.WithApprovalTimeout(time.Hour))
				wantText(t, connect(t, serve(t, tools, library, way[0], "ann"), way[1], nil), call, "(approval_unavailable")

				replies := make(chan *mcp.ElicitResult, 1)
				session := connect(t, serve(t, tools, library, way[0], "ann"), way[1], &mcp.ClientOptions{
					ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
						if text := req.Params.Message; !strings.Contains(text, hostileShown) || strings.Contains(text, "s3cret") {
							t.Errorf("the question is %s", text)
						}
						return <-replies, nil
					},
				})
				if way == [2]string{"stateless", oldRevision} {
					wantText(t, session, call, "(approval_unavailable")
					return
				}
				for want, reply := range map[string]*mcp.ElicitResult{
					"Refunded 480":          agree,
					"(approval_denied":      {Action: "decline"},
					"again. Too much.":      {Action: "accept", Content: map[string]any{"approve": false, "note": "Too much."}},
					"(approval_unavailable": {Action: "cancel"},
				} {
					replies <- reply
					wantText(t, session, &mcp.CallToolParams{Name: call.Name, Arguments: call.Arguments}, want)
				}
				if got := handlers.Refunds.Load(); got != 1 {
					t.Errorf("%d refunds ran", got)
				}
			})
		}
	}
}

func TestRequestState(t *testing.T) {
	for _, library := range libraries {
		t.Run(library, func(t *testing.T) {
			var handlers desk.Desk
			clock, file := guardtest.NewClock(time.Now()), filepath.Join(t.TempDir(), "guard.db")
			replica := func(user asUser) *mcp.ClientSession {
				store := must(sqlstore.Open(t.Context(), "sqlite", file))
				t.Cleanup(func() { check(store.Close()) })
				tools := open(&handlers, guard.WithApprover(approval.Elicitation()), guard.WithClock(clock.Now), guard.WithStore(store))
				return connect(t, serve(t, tools, library, "stateless", user), newRevision, &mcp.ClientOptions{
					ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return agree, nil },
					MultiRoundTrip:     &mcp.MultiRoundTripOptions{Disabled: true},
				})
			}
			a, b, eve := replica("ann"), replica("ann"), replica("eve")
			yes := func(state string, args desk.RefundArgs) *mcp.CallToolParams {
				return &mcp.CallToolParams{Name: "refund", Arguments: args, RequestState: state, InputResponses: mcp.InputResponseMap{"guardgen_approval": agree}}
			}
			ask := func(state string) string {
				result := must(a.CallTool(t.Context(), yes(state, large))) // an answer to no question counts for nothing
				if !result.NeedsInput() {
					t.Fatalf("got %s", must(json.Marshal(result)))
				}
				return result.RequestState
			}
			const refused = "(approval_unavailable"
			state, late := ask(""), ask("made up")
			parts := strings.Split(state, ".")
			for i := 1; i < len(parts); i++ {
				for _, other := range []string{"", "0" + parts[i], strings.ToUpper(parts[i]) + "A", strconv.Itoa(1 << 62)} {
					wantText(t, b, yes(strings.Replace(state, parts[i], other, 1), large), refused)
				}
			}
			wantText(t, b, yes(state, desk.RefundArgs{Order: large.Order, Amount: 4800}), refused)
			wantText(t, eve, yes(state, large), refused)
			wantText(t, b, yes(state, large), "Refunded")
			wantText(t, a, yes(state, large), refused)
			clock.Advance(300 * time.Second)
			wantText(t, a, yes(late, large), refused)
			if got := handlers.Refunds.Load(); got != 1 {
				t.Errorf("%d refunds ran", got)
			}
		})
	}
}

type agreeable struct{}

func (agreeable) Elicit(context.Context, mcpgo.ElicitationRequest) (*mcpgo.ElicitationResult, error) {
	return &mcpgo.ElicitationResult{ElicitationResponse: mcpgo.ElicitationResponse{Action: "accept", Content: agree.Content}}, nil
}

func TestTheClientOfMCPGo(t *testing.T) {
	for _, library := range libraries {
		for _, revision := range []string{oldRevision, newRevision} {
			t.Run(library+"/"+revision, func(t *testing.T) {
				pipes := serve(t, open(&desk.Desk{}, guard.WithApprover(approval.Elicitation())), library, "stdio", "").(*mcp.IOTransport)
				c := client.NewClient(transport.NewIO(pipes.Reader, pipes.Writer, nil), client.WithElicitationHandler(agreeable{}))
				check(c.Start(t.Context()))
				defer c.Close()
				if got := must(c.Initialize(t.Context(), mcpgo.InitializeRequest{Params: mcpgo.InitializeParams{ProtocolVersion: revision}})); got.ProtocolVersion != revision {
					t.Fatalf("the revision is %s", got.ProtocolVersion)
				}
				result := must(c.CallTool(t.Context(), mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: "refund", Arguments: large}}))
				if text := string(must(json.Marshal(result))); !strings.Contains(text, "Refunded 480") {
					t.Error(text)
				}
			})
		}
	}
}

func TestAHandlerAsksAfterTheGuard(t *testing.T) {
	for _, revision := range []string{oldRevision, newRevision} {
		s := mcp.NewServer(&mcp.Implementation{Name: "own"}, nil)
		anything := json.RawMessage(`{"type":"object","properties":{}}`)
		s.AddTool(&mcp.Tool{Name: "refund", InputSchema: anything}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if req.Params.InputResponses == nil && req.Params.RequestState == "" {
				return &mcp.CallToolResult{RequestState: "own", InputRequests: mcp.InputRequestMap{"q": &mcp.ElicitParams{Message: "Sure?", RequestedSchema: anything}}}, nil
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "state " + req.Params.RequestState}}}, nil
		})
		check(desk.GuardMCPServer(open(&desk.Desk{}, guard.WithApprover(approval.Elicitation())), s))
		serverEnd, clientEnd := mcp.NewInMemoryTransports()
		must(s.Connect(t.Context(), serverEnd, nil))
		asked := make(chan string, 10)
		session := connect(t, clientEnd, revision, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked <- req.Params.Message
			return agree, nil
		}})
		wantText(t, session, &mcp.CallToolParams{Name: "refund", Arguments: large}, "state own")
		if len(asked) != 2 {
			t.Errorf("on %s the client was asked %d times", revision, len(asked))
		}
	}
}
