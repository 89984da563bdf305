package gateway

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type object = map[string]any

// A record holds what a process has printed so far.
type record struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (r *record) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(p)
}

func (r *record) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

var listening = regexp.MustCompile(`url=(https?://127\.0\.0\.1:\d+)\n`)

// serve starts a program that logs its loopback URL.
func serve(t *testing.T, program string, args ...string) (url string, log *record) {
	t.Helper()
	cmd, log := exec.CommandContext(t.Context(), program, args...), new(record)
	cmd.Stderr, cmd.WaitDelay, cmd.Cancel = log, 10*time.Second, func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s logged:\n%s", program, log)
		}
	})
	eventually(t, program+" listens", func() bool { return listening.MatchString(log.String()) })
	return listening.FindStringSubmatch(log.String())[1], log
}

// headers adds itself to each request.
type headers map[string]string

func (h headers) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range h {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(url string, h headers) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: h}}
}

type client struct {
	*mcp.ClientSession
	t        *testing.T
	progress chan float64
}

func connect(t *testing.T, transport mcp.Transport) client {
	t.Helper()
	c := client{t: t, progress: make(chan float64, 16)}
	var err error
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { c.progress <- req.Params.Progress },
	}).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func (c client) names() (names []string) {
	for tool, err := range c.Tools(c.t.Context(), nil) {
		if err != nil {
			c.t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	return names
}

// want calls a tool whose answer must hold some text, and returns that answer.
func (c client) want(name, part string) string {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Meta: mcp.Meta{"credential": "client-secret"}})
	if err != nil {
		c.t.Fatalf("%s: %v", name, err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if !strings.Contains(text, part) {
		c.t.Errorf("%s answered %q, which lacks %q", name, text, part)
	}
	return text
}
