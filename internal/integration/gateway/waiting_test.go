package gateway

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestAWaitingCallSendsProgressAndItsRetryJoinsIt(t *testing.T) {
	r := newRig(t)
	w := r.wire("-console", "127.0.0.1:0").greet()
	for _, id := range []string{"first", "retry"} {
		params := call("publish", "draft", "")
		params["_meta"] = object{"progressToken": id}
		w.send(id, "tools/call", params)
		eventually(t, "progress comes", func() bool { return strings.Contains(w.out.String(), `"progressToken":"`+id+`"`) })
	}
	r.approve(r.requests(1)[0])
	holds(t, w.reply("first"), "done draft")
	holds(t, w.reply("retry"), "done draft")
	if r.runs("draft") != 1 {
		t.Errorf("one yes ran %d calls", r.runs("draft"))
	}

	w.send("last", "tools/call", call("publish", "late", ""))
	r.requests(1)
	w.in.Close()
	holds(t, w.reply("last"), `"isError":true`)
}

func TestAClientThatGoesWithdrawsItsRequest(t *testing.T) {
	r := newRig(t)
	url, _ := r.http("-console", "127.0.0.1:0")
	send := func(ctx context.Context, method, session, body string) string {
		req := must(http.NewRequestWithContext(ctx, method, url, strings.NewReader(body)))
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {session}}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return ""
		}
		defer resp.Body.Close()
		_, _ = io.Copy(io.Discard, resp.Body)
		return resp.Header.Get("Mcp-Session-Id")
	}
	for _, how := range []string{"dropped", "deleted"} {
		session := send(t.Context(), http.MethodPost, "", hello)
		send(t.Context(), http.MethodPost, session, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		ctx, drop := context.WithCancel(t.Context())
		go send(ctx, http.MethodPost, session, request("1", "tools/call", call("publish", how, "")))
		id := r.requests(1)[0]
		if how == "dropped" {
			drop()
		} else {
			send(t.Context(), http.MethodDelete, session, "")
		}
		r.requests(0)
		r.approve(id)
		drop()
	}
	holds(t, connect(t, overHTTP(url, nil)).do("pipe_do", object{"id": "next"}), "done next")
	if r.file("calls") != "next\n" {
		t.Errorf("these calls ran: %s", r.file("calls"))
	}
}
