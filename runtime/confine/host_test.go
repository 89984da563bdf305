package confine_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/guardgen/guardgen/runtime/confine"
)

// These URLs are only parsed. Nothing is sent to them.
var (
	hosts       = []string{"API.example.com", "*.example.org", "192.0.2.1", "2001:db8::1", "key.example:8443", "web.example:443"}
	allowedURLs = strings.Fields(`https://api.example.com HTTP://Api.Example.COM/A?b#c https://api.example.com:8080/ https://a.example.org https://a.b.example.org/
		https://api.example.com/@other.example https://api.example.com?@other.example https://api.example.com#@other.example https://api.example.com/é\x
		http://192.0.2.1/ http://[2001:DB8:0::1]:80/ https://key.example:8443 https://web.example`)
	refusedURLs = append(strings.Fields(`api.example.com //api.example.com ftp://api.example.com https:api.example.com https:/api.example.com https:///api.example.com
		https://example.org https://.example.org https://a..example.org https://badexample.org https://api.example.com.other.example https://xapi.example.com https://x.api.example.com
		https://api.example.com@other.example https://user@api.example.com https://api.example.com:80@other.example https://other.example#@api.example.com https://other.example/.example.org
		https://api.example.com. https://a.example.org. https://other.example\.example.org https://api.example.com\@other.example https:\\api.example.com https://other.example%2f.example.org
		https://api%2eexample.com https://api。example.com https://other.example／.example.org https://*.example.org https://api.example.com: https://api.example.com:0 https://api.example.com:65536 https://api.example.com:+80
		http://3221225985 http://0xc0000201 http://0300.0.2.1 http://192.0.513 http://192.0.2.01 http://192.0.2.1. http://[::ffff:192.0.2.1] http://[192.0.2.1] http://[2001:db8::1%25eth0] http://2001:db8::1
		https://key.example https://key.example:443 http://web.example javascript:x//https://api.example.com`),
		"", " https://api.example.com", "https://api.example.com\t.other.example", "https://api.example.com/\r\nHost: x", "https://other.example .example.org", "https://\u212aey.example:8443")
)

func TestHosts(t *testing.T) {
	for _, u := range allowedURLs {
		if err := confine.Hosts(u, hosts); err != nil {
			t.Errorf("%q: %v", u, err)
		}
		if confine.Hosts(u, nil) == nil || confine.Hosts(u, []string{"", "**", "*."}) == nil {
			t.Errorf("%q is allowed by a list with no host", u)
		}
	}
	for _, u := range refusedURLs {
		if err := confine.Hosts(u, hosts); !errors.Is(err, confine.ErrOutside) || !strings.HasSuffix(err.Error(), "plainly written: "+strings.Join(hosts, ", ")) {
			t.Errorf("%q: %v", u, err)
		}
	}
}

func TestCheckHost(t *testing.T) {
	for _, entry := range append([]string{"localhost", "[::1]:80", "xn--bcher-kva.example", "*.example.org:443"}, hosts...) {
		if err := confine.CheckHost(entry); err != nil {
			t.Errorf("%q: %v", entry, err)
		}
	}
	for entry, want := range map[string]string{
		"https://example.com": "no scheme", "example.com/v1": "no scheme", "**": "* stands", "a.*.example": "* stands", "*example.com": "* stands",
		"bücher.example": "xn--", "": "malformed", "example.com.": "malformed", "192.0.513": "malformed", "*.192.0.2.1": "malformed", "example.com:http": "malformed",
	} {
		if err := confine.CheckHost(entry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want an error with %q", entry, err, want)
		}
	}
}

// FuzzHosts checks that net/url finds an allowed host wherever Hosts does.
func FuzzHosts(f *testing.F) {
	for _, u := range append(refusedURLs, allowedURLs...) {
		f.Add(u)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := url.Parse(raw)
		if err != nil || confine.Hosts(raw, hosts[:3]) != nil {
			return
		}
		if host := strings.ToLower(u.Hostname()); u.User != nil || host != "api.example.com" && host != "192.0.2.1" && !strings.HasSuffix(host, ".example.org") {
			t.Errorf("%q is allowed, and has the host %q", raw, host)
		}
	})
}

func TestClientStaysOnItsHosts(t *testing.T) {
	var reached atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer other.Close()
	mux := http.NewServeMux()
	mux.Handle("/near", http.RedirectHandler("/end", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.HandleFunc("/end", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })
	own := httptest.NewServer(mux)
	defer own.Close()

	client := confine.Client([]string{own.Listener.Addr().String()})
	defer client.CloseIdleConnections()
	post := func(address, host string) (int, error) {
		req, err := http.NewRequest(http.MethodPost, address, strings.NewReader("body"))
		check(t, err)
		req.Host = host
		resp, err := client.Do(req)
		if err != nil {
			return 0, err
		}
		return resp.StatusCode, resp.Body.Close()
	}
	if status, err := post(own.URL+"/near", ""); status != http.StatusAccepted {
		t.Errorf("a redirect on the same host: %d, %v", status, err)
	}
	for address, host := range map[string]string{own.URL + "/away": "", other.URL: "", own.URL + "/end": other.Listener.Addr().String()} {
		if _, err := post(address, host); !errors.Is(err, confine.ErrOutside) {
			t.Errorf("%s with Host %q: %v", address, host, err)
		}
	}
	if reached.Load() != 0 {
		t.Error("a request reached the other server")
	}
}
