package gateway

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/guardgen/guardgen/runtime/gateway/internal/rpc"
)

func TestOnlyAStreamMayBeLong(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.URL.Path[1:])
		_, _ = w.Write(make([]byte, rpc.MaxMessage+1))
	}))
	defer server.Close()
	c, err := client(Upstream{})
	if err != nil {
		t.Fatal(err)
	}
	for kind, bounded := range map[string]bool{"application/json": true, "text/event-stream": false} {
		resp, err := c.Get(server.URL + "/" + kind)
		if err != nil {
			t.Fatal(err)
		}
		n, err := io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
		if bounded != (err != nil) {
			t.Errorf("%s: read %d bytes, %v", kind, n, err)
		}
	}
}
