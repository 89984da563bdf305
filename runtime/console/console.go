// Package console is a web page, and the API behind it, on which people answer
// the requests in an [approval.Queue], see recent decisions, revoke standing grants,
// and switch tools off and on.
package console

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/guardgen/guardgen/runtime/approval"
	"github.com/guardgen/guardgen/runtime/guard"
)

// Options configure a [Console]. With neither Tokens nor Authenticate, it makes
// one random token, which [Console.Token] returns.
type Options struct {
	// Tokens maps each person's name to a bearer token of 16 characters or more.
	Tokens map[string]string
	// Authenticate names the person behind a request, in place of Tokens. An
	// error or an empty name turns the request away.
	Authenticate func(*http.Request) (name string, err error)
	// ForbidSelf keeps people from answering requests of which they are the
	// principal. It compares names, so it needs Tokens or Authenticate.
	ForbidSelf bool
}

// A Console is an [http.Handler]. Its links are relative, so it can be mounted
// under a prefix with [http.StripPrefix].
type Console struct {
	queue   *approval.Queue
	opts    Options
	token   string
	handler http.Handler
	recent  recent
	managed managed
}

//go:embed assets
var assets embed.FS

// New returns the console of a queue.
func New(queue *approval.Queue, opts Options) (*Console, error) {
	c := &Console{queue: queue, opts: opts}
	switch {
	case queue == nil:
		return nil, errors.New("console: the queue is nil")
	case opts.Authenticate != nil && len(opts.Tokens) > 0:
		return nil, errors.New("console: set Tokens or Authenticate, not both")
	case opts.Authenticate == nil:
		if len(opts.Tokens) == 0 {
			if opts.ForbidSelf {
				return nil, errors.New("console: forbidding people to answer their own requests needs their names; give each a token")
			}
			c.token = rand.Text()
			opts.Tokens = map[string]string{"operator": c.token}
		}
		var err error
		c.opts.Authenticate, err = byToken(opts.Tokens)
		if err != nil {
			return nil, err
		}
	}
	files, err := fs.Sub(assets, "assets")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files)) // the page holds no data
	mux.Handle("GET /api/requests", c.api(c.list))
	mux.Handle("GET /api/requests/{id}", c.api(c.show))
	mux.Handle("POST /api/requests/{id}/answer", c.api(c.answer))
	mux.Handle("GET /api/decisions", c.api(c.decisions))
	mux.Handle("GET /api/switches", c.api(c.switches))
	mux.Handle("POST /api/switches/disable", c.api(c.flip((*guard.Registry).Disable)))
	mux.Handle("POST /api/switches/enable", c.api(c.flip((*guard.Registry).Enable)))
	mux.Handle("GET /api/grants", c.api(c.grants))
	mux.Handle("POST /api/grants/{id}/revoke", c.api(c.revoke))
	c.handler = http.NewCrossOriginProtection().Handler(mux)
	return c, nil
}

// Token returns the token that New made, if it made one. The page reads it from
// an address that ends in #token= and the token.
func (c *Console) Token() string { return c.token }

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	c.handler.ServeHTTP(w, r)
}

func byToken(tokens map[string]string) (func(*http.Request) (string, error), error) {
	names := map[[sha256.Size]byte]string{}
	for name, token := range tokens {
		sum := sha256.Sum256([]byte(token))
		if name == "" || len(token) < 16 || names[sum] != "" {
			return nil, fmt.Errorf("console: the token of %q needs a name, 16 characters or more, and to be nobody else's", name)
		}
		names[sum] = name
	}
	return func(r *http.Request) (found string, _ error) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given := sha256.Sum256([]byte(token))
		for sum, name := range names {
			if subtle.ConstantTimeCompare(sum[:], given[:]) == 1 && strings.EqualFold(scheme, "Bearer") {
				found = name
			}
		}
		return found, nil
	}, nil
}
