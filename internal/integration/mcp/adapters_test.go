package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/internal/integration/mcp/desk"
	"github.com/guardgen/guardgen/runtime/guard"
)

func guarded(t *testing.T, lib library, opts ...guard.Option) *desk.Tools {
	tools, err := desk.New(desk.Desk{}, append(opts, guard.WithLogger(slog.New(slog.DiscardHandler)))...)
	err = errors.Join(err, lib.guard(tools))
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

type client struct {
	*mcp.ClientSession
	t *testing.T
}

func connect(t *testing.T, transport mcp.Transport) client {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "c"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
	}).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return client{session, t}
}

func overStdio(t *testing.T, lib library) client {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go lib.stdio(t.Context(), serverIn, serverOut)
	return connect(t, &mcp.IOTransport{Reader: clientIn, Writer: clientOut})
}

type headers map[string]string

func (h headers) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for key, value := range h {
		r.Header.Set(key, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(t *testing.T, lib library, h headers) client {
	s := httptest.NewServer(lib.http())
	t.Cleanup(s.Close)
	return connect(t, &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: &http.Client{Transport: h}})
}

// expect requires the reply to hold want. The reply starts with "ok: ",
// "error: " or "protocol: ".
func (c client) expect(name, args, want string) {
	c.t.Helper()
	var got string
	switch result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)}); {
	case err != nil:
		got = "protocol: " + err.Error()
	case result.IsError:
		got = "error: " + result.Content[0].(*mcp.TextContent).Text
	default:
		got = "ok: " + result.Content[0].(*mcp.TextContent).Text
	}
	if !strings.Contains(got, want) || strings.Contains(got, "hush") {
		c.t.Errorf("%s %s: got %q, want %q", name, args, got, want)
	}
}

func (c client) lists(want string) map[string]*mcp.Tool {
	c.t.Helper()
	tools := map[string]*mcp.Tool{}
	var names []string
	for tool, err := range c.Tools(c.t.Context(), nil) {
		if err != nil {
			c.t.Fatal(err)
		}
		tools[tool.Name], names = tool, append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != want {
		c.t.Errorf("listed %q, want %q", got, want)
	}
	return tools
}

func TestGuardInPlace(t *testing.T) {
	eachLibrary(t, func(t *testing.T, lib library) {
		for _, name := range []string{"echo", "admin", "once", "confirm", "early"} {
			lib.add(name)
		}
		tools := guarded(t, lib)
		other, _ := desk.New(desk.Desk{})
		if again, second := lib.guard(tools), lib.guard(other); again != nil || !errors.Is(second, guard.ErrOtherRegistry) {
			t.Errorf("guarding again: %v; with other tools: %v", again, second)
		}
		c := overStdio(t, lib)
		lib.add("late")
		lib.add("late_declared")

		listed := c.lists("confirm crash echo greet late_declared once")
		if schema, _ := json.Marshal(listed["echo"].InputSchema); !strings.Contains(string(schema), `"own"`) || listed["echo"].Description != "Its own." {
			t.Errorf("the definition changed: %+v", listed["echo"])
		}
		if greet, crash := listed["greet"].Annotations, listed["crash"].Annotations; !greet.ReadOnlyHint || crash.ReadOnlyHint || *crash.DestructiveHint {
			t.Errorf("the annotations are %+v and %+v", greet, crash)
		}
		for _, call := range [][3]string{
			{"greet", `{"name":"ann"}`, `ok: {"text":"Hello, ann"}`},
			{"greet", `{"name":"mallory"}`, "error: greet was refused (rule: no-mallory)"},
			{"crash", `{}`, "error: crash failed with a panic"},
			{"early", `{}`, "error: early was refused (unknown_tool)"},
			{"late", `{}`, "error: late was refused (unknown_tool)"},
			{"late_declared", `{}`, "ok: {}"},
			{"admin", `{}`, "error: admin was refused (role)"},
			{"once", `{}`, "ok: {}"},
			{"once", `{}`, "(limit: calls)"},
			{"confirm", `{"a":1}`, `ok: {"a":1}`}, // its continuation is the same call
			{"confirm", `{}`, "(limit: calls)"},
			{"echo", `{"z":[1.5], "n":"9007199254740993"}`, `ok: {"n":9007199254740993,"z":[1.5]}`},
			{"echo", `{"n":1,"n":2}`, "(invalid_args)"},
			{"echo", `{"n":1,"N":2}`, "(invalid_args)"},
			{"echo", `{"n":13}`, "error: echo did run, but its result is withheld"},
			{"echo", `{"key":"hush"}`, `error: {"key":"[redacted]"}`},
			{"echo", `{"key":"hush","x":"protocol"}`, `protocol: `},
		} {
			c.expect(call[0], call[1], call[2])
		}

		// A handler that takes the place of one of ours is guarded all the same.
		lib.add("greet")
		c.expect("greet", `{"name":"ann"}`, `ok: {"name":"ann"}`)
		c.expect("greet", `{"name":"mallory"}`, "(rule: no-mallory)")
		tools.Close()
		c.expect("greet", `{"name":"ann"}`, "(closed)")
		c.lists("")
	})
}

func TestRunsOverHTTP(t *testing.T) {
	resolver := guard.WithRunResolver(func(_ context.Context, h http.Header) (guard.RunInfo, string, error) {
		return guard.RunInfo{Principal: h.Get("User"), Roles: h.Values("Role")}, h.Get("Chat"), nil
	})
	eachLibrary(t, func(t *testing.T, lib library) {
		for _, name := range []string{"admin", "once", "confirm"} {
			lib.add(name)
		}
		guarded(t, lib, resolver)
		ann := headers{"User": "ann", "Chat": "1", "Role": "admin"}
		c := overHTTP(t, lib, ann)
		c.lists("admin confirm crash greet once")
		c.expect("admin", `{}`, "ok")
		c.expect("once", `{}`, "ok")
		c.expect("confirm", `{}`, "ok")
		overHTTP(t, lib, ann).expect("once", `{}`, "(limit: calls)")

		bob := overHTTP(t, lib, headers{"User": "bob", "Chat": "1"})
		bob.lists("confirm crash greet once")
		bob.expect("admin", `{}`, "(role)")
		bob.expect("once", `{}`, "ok")
		overHTTP(t, lib, headers{"User": "ann"}).expect("once", `{}`, "(no_run)")
	})
}

func TestHTTPNeverSharesTheRunOfStdio(t *testing.T) {
	eachLibrary(t, func(t *testing.T, lib library) {
		lib.add("once")
		lib.add("admin")
		guarded(t, lib, guard.WithRunInfo(guard.RunInfo{Roles: []string{"admin"}}))
		c := overHTTP(t, lib, nil)
		c.expect("greet", `{"name":"ann"}`, "ok")
		c.expect("once", `{}`, "(no_run)")
		c.expect("admin", `{}`, "(role)")
		overStdio(t, lib).expect("admin", `{}`, "ok")
	})
}

func TestTaskToolsCannotSkipTheGuard(t *testing.T) {
	lib := mcpGo{server.NewMCPServer("s", "1", server.WithTaskCapabilities(true, true, true))}
	guarded(t, lib)
	lib.AddTaskTool(mcpgo.NewTool("once", mcpgo.WithTaskSupport(mcpgo.TaskSupportRequired)), func(context.Context, mcpgo.CallToolRequest) (*mcpgo.CreateTaskResult, error) {
		t.Error("the task tool ran")
		return nil, errors.New("ran")
	})
	overStdio(t, lib).lists("crash greet")
	reply := lib.HandleMessage(t.Context(), []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"once","task":{}}}`))
	if _, refused := reply.(mcpgo.JSONRPCError); !refused {
		t.Errorf("got %+v", reply)
	}
}
