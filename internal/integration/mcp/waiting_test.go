package mcp

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
)

// An office is a server over HTTP whose tool publish waits for a person, and a
// client that, like those in Python, never sends a cancellation.
type office struct {
	t            *testing.T
	url, session string
	queue        *approval.Queue
	ran, ended   atomic.Int64
}

func eachOffice(t *testing.T, test func(*office)) {
	t.Parallel()
	eachLibrary(t, func(t *testing.T, lib library) {
		t.Parallel()
		handler := lib.http()
		if sdk, ok := lib.(goSDK); ok {
			handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return sdk.Server }, nil)
		}
		test(newOffice(t, lib, handler))
	})
}

func newOffice(t *testing.T, lib library, handler http.Handler) *office {
	o := &office{t: t, queue: approval.NewQueue(approval.QueueOptions{})}
	lib.add("publish")
	guarded(t, lib, guard.WithApprover(o.queue), guard.WithTracer(func(ctx context.Context, _ string) (context.Context, func(error)) {
		return ctx, func(err error) {
			if err == nil {
				o.ran.Add(1)
			}
			o.ended.Add(1)
		}
	}))
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	o.url = site.URL
	hello := o.send(http.MethodPost, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`)
	o.session = hello.Get("Mcp-Session-Id")
	o.send(http.MethodPost, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return o
}

func (o *office) request(ctx context.Context, method, body string) *http.Request {
	req := httptest.NewRequestWithContext(ctx, method, o.url, strings.NewReader(body))
	req.RequestURI = ""
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if o.session != "" {
		req.Header.Set("Mcp-Session-Id", o.session)
	}
	return req
}

func (o *office) send(method, body string) http.Header {
	ctx, cancel := context.WithTimeout(o.t.Context(), 20*time.Second)
	defer cancel()
	resp, err := http.DefaultClient.Do(o.request(ctx, method, body))
	if err != nil {
		o.t.Fatal(err)
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	return resp.Header
}

// publish starts a call, and returns the lines of its reply.
func (o *office) publish(ctx context.Context, id, meta string) <-chan string {
	lines := make(chan string, 1000)
	req := o.request(ctx, http.MethodPost, `{"jsonrpc":"2.0","id":`+id+`,"method":"tools/call","params":{"name":"publish","arguments":{"own":"draft"},"_meta":`+meta+`}}`)
	go func() {
		defer close(lines)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return
		}
		defer resp.Body.Close()
		for reply := bufio.NewScanner(resp.Body); reply.Scan(); {
			lines <- reply.Text()
		}
	}()
	return lines
}

func (o *office) reads(lines <-chan string, want string) {
	o.t.Helper()
	for line := range lines {
		if strings.Contains(line, want) {
			return
		}
	}
	o.t.Fatalf("the reply ended without %s", want)
}

// requests waits until n requests for approval are open, and returns their ids.
func (o *office) requests(n int) (ids []string) {
	o.t.Helper()
	for range 2000 {
		open, err := o.queue.Pending(o.t.Context())
		if err == nil && len(open) == n {
			for _, entry := range open {
				ids = append(ids, entry.ID)
			}
			return ids
		}
		time.Sleep(10 * time.Millisecond)
	}
	o.t.Fatalf("the open requests never were %d", n)
	return nil
}

func (o *office) approve(id string) error {
	_, err := o.queue.Answer(o.t.Context(), id, guard.Answer{Approved: true, By: "bob"})
	return err
}

func TestAWaitingCallSendsProgressAndItsRetryJoinsIt(t *testing.T) {
	eachOffice(t, func(o *office) {
		first := o.publish(o.t.Context(), "1", `{"progressToken":"first"}`)
		o.reads(first, `"progressToken":"first"`)
		retry := o.publish(o.t.Context(), "2", `{"progressToken":"retry"}`)
		o.reads(retry, `"progressToken":"retry"`)
		o.reads(first, `"progressToken":"first"`)
		err := o.approve(o.requests(1)[0])
		o.reads(first, "draft")
		o.reads(retry, "draft")
		if err != nil || o.ran.Load() != 1 {
			o.t.Errorf("one yes ran %d calls (%v)", o.ran.Load(), err)
		}
	})
}

// dropped returns the request of a call whose connection has been closed.
func (o *office) dropped() string {
	ctx, drop := context.WithCancel(o.t.Context())
	o.publish(ctx, "1", `{}`)
	id := o.requests(1)[0]
	time.Sleep(200 * time.Millisecond)
	drop()
	return id
}

func TestADroppedConnectionWithdrawsItsRequest(t *testing.T) {
	eachOffice(t, func(o *office) {
		o.dropped()
		o.requests(0)
	})
	t.Run("go-sdk with no sessions", func(t *testing.T) {
		lib := goSDK{mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)}
		o := newOffice(t, lib, lib.http())
		o.dropped()
		o.requests(0)
	})
}

func TestAYesJustAfterTheClientWentRunsNothing(t *testing.T) {
	eachOffice(t, func(o *office) {
		id := o.dropped()
		time.Sleep(300 * time.Millisecond)
		_ = o.approve(id) // it may have been withdrawn already
		for o.ended.Load() == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		if o.ran.Load() != 0 {
			o.t.Error("the call ran")
		}
	})
}

func TestADeletedSessionWithdrawsItsRequest(t *testing.T) {
	eachOffice(t, func(o *office) {
		o.publish(o.t.Context(), "1", `{}`)
		id := o.requests(1)[0]
		o.send(http.MethodDelete, "")
		o.requests(0)
		if o.approve(id) == nil || o.ran.Load() != 0 {
			o.t.Error("a later yes was taken")
		}
	})
}
