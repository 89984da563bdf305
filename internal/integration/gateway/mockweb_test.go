package gateway

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
)

// A webMock is a mock over HTTP. One server holds those of all tests, each under
// its own bearer token.
type webMock struct {
	mock
	mu       sync.Mutex
	sessions map[string]bool
	// What it answers in a session that it has forgotten.
	status int
	body   string
	rest   sync.Map // from an event's id to the reply that follows it
}

var webMocks sync.Map

var webServer = sync.OnceValue(func() *httptest.Server {
	mux := http.NewServeMux() // which redirects /mcp to /mcp/
	mux.HandleFunc("/mcp/", func(w http.ResponseWriter, r *http.Request) {
		m, _ := webMocks.Load(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		m.(*webMock).serve(w, r)
	})
	return httptest.NewServer(mux)
})

// forget drops every session. ID in body stands for the request's id.
func (m *webMock) forget(status int, body string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sessions, m.status, m.body = map[string]bool{}, status, body
}

func (m *webMock) admit(w http.ResponseWriter, r *http.Request, req message) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	session := r.Header.Get("Mcp-Session-Id")
	if req.Method == "initialize" {
		session = rand.Text()
		m.sessions[session] = true
		w.Header().Set("Mcp-Session-Id", session)
	}
	if !m.sessions[session] {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(m.status)
		fmt.Fprint(w, strings.Replace(m.body, "ID", string(req.ID), 1))
	}
	return m.sessions[session]
}

func (m *webMock) serve(w http.ResponseWriter, r *http.Request) {
	if reply, ok := m.rest.Load(r.Header.Get("Last-Event-ID")); ok {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\n", reply)
		return
	}
	var req message
	if r.Method != http.MethodPost || json.NewDecoder(r.Body).Decode(&req) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	if !m.admit(w, r, req) {
		return
	}
	fault, streamed := strings.CutPrefix(req.Params.Arguments.Fault, "streamed ")
	req.Params.Arguments.Fault = fault
	if req.Method == "tools/list" {
		fault = m.file("web.list")
	}
	status, _ := strconv.Atoi(strings.TrimPrefix(fault, "HTTP ")) // 0 for any other fault
	switch {
	case req.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	case status != 0:
		if status >= http.StatusInternalServerError {
			m.answer(req) // it ran, behind a proxy that failed
		}
		w.Header().Set("Retry-After", "7")
		http.Error(w, "the shop is shut to "+r.Header.Get("Authorization"), status)
	case fault == "hang":
		<-r.Context().Done()
	case fault == "cut":
		m.answer(req)
		panic(http.ErrAbortHandler)
	case fault == "page":
		m.answer(req)
		fmt.Fprint(w, "<html>Welcome</html>")
	case fault == "resumed":
		event := rand.Text()
		m.rest.Store(event, m.answer(req))
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "id: %s\nretry: 10\ndata:\n\n", event)
	case fault == "byte-order mark":
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "\ufeffdata: %s\n\n", m.answer(req))
	case streamed:
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, ": hello\r\n\r\ndata: not MCP\r\n\r\nevent: message\r\ndata: %s\r\n\r\n", m.answer(req))
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, m.answer(req))
	}
}
