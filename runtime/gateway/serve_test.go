package gateway

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHostOriginAndTokenAreChecked(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens.json")
	token, err := addToken(file, holder{Principal: "ann"})
	if text, _ := os.ReadFile(file); err != nil || strings.Contains(string(text), token) {
		t.Fatalf("got %v, and the file holds %s", err, text)
	}
	g := &Gateway{config: Config{HTTP: ":0", Tokens: file, Hosts: []string{"tools.example"}, Origins: []string{"https://app.example"}}}
	listener, err := g.listen()
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	if !strings.HasPrefix(listener.Addr().String(), "127.0.0.1:") {
		t.Errorf("it listens on %s", listener.Addr())
	}
	handler := g.protect(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for _, c := range []struct {
		host, origin, token string
		want                int
	}{
		{"127.0.0.1:80", "", token, 200},
		{"[::1]:80", "http://[::1]:80", token, 200},
		{"Tools.example", "https://app.example", token, 200},
		{"localhost:80", "http://localhost:81", token, 403},
		{"localhost:80", "null", token, 403},
		{"rebound.example:80", "http://rebound.example:80", token, 403},
		{"localhost.example", "", token, 403},
		{"", "", token, 403},
		{"localhost:80", "", "", 401},
		{"localhost:80", "", hash(token), 401},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil)
		r.Host, r.Header = c.host, http.Header{"Origin": {c.origin}, "Authorization": {"bearer " + c.token}}
		handler.ServeHTTP(w, r)
		if w.Code != c.want {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
}

func TestUnsafeOrIdleSettingsAreErrors(t *testing.T) {
	damaged := filepath.Join(t.TempDir(), "tokens.json")
	if err := os.WriteFile(damaged, []byte(`{"version":1,"tokens":[{"sha256":"a token in the clear","principal":"ann"}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, config := range map[string]Config{
		"other machines":  {HTTP: "0.0.0.0:0"},
		"needs -tokens":   {HTTP: ":0", Hosts: []string{"tools.example"}},
		"only over HTTP":  {Tokens: damaged},
		"such as :8080":   {HTTP: "8080"},
		"drop -roles":     {HTTP: ":0", Tokens: damaged, Roles: []string{"admin"}},
		"entry 1 needs a": {HTTP: ":0", Tokens: damaged},
	} {
		if _, err := (&Gateway{config: config}).listen(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v", config, err)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect))
	defer server.Close()
	c, _ := client(Upstream{})
	resp, err := c.Post(server.URL, "application/json", strings.NewReader("{}"))
	if resp != nil {
		resp.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "final URL") {
		t.Errorf("got %v", err)
	}
}
