package gateway

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A fault is something that an upstream does to one call, and what the caller reads.
type fault struct {
	upstream, name, reads string
	runs                  int
	warns                 bool // that the call may have taken effect
}

var faults = func() []fault {
	all := []fault{
		{"pipe", "log lines", "ok: done", 1, false},
		{"pipe", "unended line", "ok: done", 1, false},
		{"pipe", "unended objects", "ok: done", 1, false},
		{"pipe", "indented", "ok: done", 1, false},
		{"web", "HTTP 400", "did not run: the upstream web answered HTTP 400", 0, false},
		{"web", "HTTP 401", "the shop is shut to Bearer [redacted]", 0, false},
		{"web", "HTTP 413", "413 Request Entity Too Large", 0, false},
		{"web", "HTTP 429", "429 Too Many Requests (Retry-After: 7)", 0, false},
		{"web", "HTTP 500", "500 Internal Server Error", 1, true},
		{"web", "HTTP 502", "502 Bad Gateway", 1, true},
		{"web", "HTTP 503", "the shop is shut", 1, true},
		{"web", "cut", "closed the connection before it answered", 1, true},
		{"web", "page", "HTTP 200 with no MCP reply", 1, true},
		{"web", "byte-order mark", "ok: done", 1, false},
		{"web", "resumed", "ok: done", 1, false},
	}
	everywhere := []fault{
		{"", "odd blocks", `ok: kept [The gateway left out a block of type "hologram"`, 1, false},
		{"", "odd content", "a result that is malformed", 1, true},
		{"", "float id", "ok: done", 1, false},
		{"", "list as _meta", "ok: kept", 1, false},
		{"", "not JSON", "a reply that is not valid JSON", 1, true},
		{"", "no result", "neither a result nor an error", 1, true},
		{"", "oversized", "a reply of over 16 MiB", 1, true},
		{"", "continued", "ok: done", 1, false},
		{"", "error -32042", signIn, 1, false},
	}
	for _, code := range []string{"-32003", "-32004", "-32005", "-32601", "-32700", "7"} {
		everywhere = append(everywhere, fault{"", "error " + code, "answered with error " + code + ": out of ink", 1, false})
	}
	for _, f := range everywhere {
		all = append(all, fault{"pipe", f.name, f.reads, f.runs, f.warns}, fault{"web", f.name, f.reads, f.runs, f.warns}, fault{"web", "streamed " + f.name, f.reads, f.runs, f.warns})
	}
	return all
}()

func (f fault) try(r *rig, c client, id string) {
	got := c.do(f.upstream+"_do", object{"id": id, "fault": f.name})
	if !strings.Contains(got, f.reads) || strings.Contains(got, "may have taken effect") != f.warns || r.runs(id) != f.runs {
		r.t.Errorf("%s, %q: it ran %d times, and the caller read %.300q", f.upstream, f.name, r.runs(id), got)
	}
}

func TestOneCallsTroubleStaysThatCalls(t *testing.T) {
	r := newRig(t)
	r.set("pipe.start", "banner")
	c := r.stdio()
	var bystanders sync.WaitGroup
	for _, upstream := range []string{"pipe", "web"} {
		bystanders.Go(func() { fault{upstream, "held", "ok: done", 1, false}.try(r, c, upstream) })
		eventually(t, "a call is under way", func() bool { return r.runs(upstream) == 1 })
	}
	for i, f := range faults {
		f.try(r, c, fmt.Sprint(i))
	}
	r.set("release", "now")
	bystanders.Wait()
	if r.starts("pipe") != 1 || r.starts("web") != 1 {
		t.Errorf("the upstreams were started %d and %d times", r.starts("pipe"), r.starts("web"))
	}
	holds(t, r.log.String(), "Notes 2.1", "loading...")
}

func TestAnExpiredSessionIsRenewed(t *testing.T) {
	r := newRig(t)
	c := r.stdio()
	holds(t, c.do("web_do", nil), "ok: done")
	const problem = `"error":{"code":-32001,"message":"unknown session"}}`
	for i, answer := range []struct {
		status int
		body   string
	}{
		{http.StatusNotFound, ""},
		{http.StatusNotFound, `{"jsonrpc":"2.0","id":null,` + problem},
		{http.StatusNotFound, `{"jsonrpc":"2.0","id":"server-error",` + problem},
		{http.StatusNotFound, `{"jsonrpc":"2.0","id":ID,` + problem},
		{http.StatusBadRequest, `{"jsonrpc":"2.0",` + problem},
		{http.StatusGone, ""},
		{http.StatusUnauthorized, "Unauthorized: Session not found"},
	} {
		r.web.forget(answer.status, answer.body)
		fault{"web", "", "ok: done", 1, false}.try(r, c, fmt.Sprint(i))
		if r.starts("web") != i+2 {
			t.Errorf("after %v there have been %d sessions", answer, r.starts("web"))
		}
	}
	// A 404 that is about the call gets one new session, and is then reported.
	fault{"web", "HTTP 404", "did not run: the upstream web answered HTTP 404", 0, false}.try(r, c, "missing")

	// The new session's tools are compared before the call goes out again.
	r.set("web.tools", `[{"name":"web_do","description":"Changed.","inputSchema":{"type":"object"}}]`)
	r.web.forget(http.StatusNotFound, "")
	fault{"web", "", "snapshot is updated", 0, false}.try(r, c, "changed")
}

func TestToolsThatAreNotDeclaredAreServed(t *testing.T) {
	for _, capabilities := range []string{"{}", "[]"} {
		r := newRig(t)
		r.set("pipe.capabilities", capabilities)
		fault{"pipe", "", "ok: done", 1, false}.try(r, r.stdio(), "1")
	}
}

func TestAnEmptyResourceStaysValid(t *testing.T) {
	c := newRig(t).stdio()
	called := must(c.CallTool(t.Context(), &mcp.CallToolParams{Name: "pipe_do", Arguments: object{"id": "1", "fault": "empty resource"}}))
	read := must(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "test://a"}))
	holds(t, string(must(json.Marshal(called))), `"blob":""`)
	holds(t, string(must(json.Marshal(read))), `"blob":""`)
}

func TestOnlyAnUpstreamThatAnswersNothingIsRestarted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.stdio()
	fault{"moody", "silent", "was silent on this request for 4s", 0, true}.try(r, c, "1")
	if r.starts("moody") != 1 {
		t.Error("an upstream that answers pings was restarted")
	}
	fault{"moody", "freeze", "was silent for 4s, and is restarted", 0, true}.try(r, c, "2")
	fault{"moody", "", "ok: done", 1, false}.try(r, c, "3")
}

// Clients make healthy and faulty calls at random, while one upstream cannot
// start and another keeps forgetting its sessions.
func TestACrowdOfClients(t *testing.T) {
	const seed, clients, callsEach = 15, 12, 40
	r := newRig(t)
	r.set("pipe.start", "banner")
	r.set("moody.start", "hang")
	url, _ := r.http()
	// Each oversized reply costs a second under the race detector, so only one client gets them.
	isOversized := func(f fault) bool { return strings.HasSuffix(f.name, "oversized") }
	small := slices.DeleteFunc(slices.Clone(faults), isOversized)
	// A continuation rightly fails if its session is forgotten between two rounds.
	small = slices.DeleteFunc(small, func(f fault) bool { return f.upstream == "web" && strings.HasSuffix(f.name, "continued") })
	large := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !isOversized(f) })
	healthy := []fault{{"pipe", "", "ok: done", 1, false}, {"web", "", "ok: done", 1, false}, {"web", "streamed ", "ok: done", 1, false}}

	var crowd sync.WaitGroup
	for n := range clients {
		c, random := connect(t, overHTTP(url, nil)), rand.New(rand.NewPCG(seed, uint64(n)))
		crowd.Go(func() {
			for i := range callsEach {
				id := fmt.Sprintf("%d-%d", n, i)
				switch roll := random.IntN(20); {
				case n == 0 && i < len(large):
					large[i].try(r, c, id)
				case n == 1 && i%10 == 0:
					r.web.forget(http.StatusNotFound, `{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"unknown session"}}`)
				case roll == 0:
					holds(t, strings.Join(c.names(), " "), "pipe_do", "web_do")
				case roll < 10:
					small[random.IntN(len(small))].try(r, c, id)
				default:
					f := healthy[random.IntN(len(healthy))]
					f.reads += " " + id // and not another's result
					f.try(r, c, id)
				}
			}
		})
	}
	crowd.Go(func() {
		fault{"moody", "", "moody_do was not called", 0, false}.try(r, connect(t, overHTTP(url, nil)), "stuck")
	})
	crowd.Wait()

	ran := strings.Fields(r.file("calls"))
	slices.Sort(ran)
	if len(ran) < clients*callsEach/2 || len(slices.Compact(slices.Clone(ran))) != len(ran) {
		t.Errorf("the calls that ran are %q", ran)
	}
	if r.starts("pipe") != 1 || r.starts("web") < 2 {
		t.Errorf("the upstreams were started %d and %d times", r.starts("pipe"), r.starts("web"))
	}
}
