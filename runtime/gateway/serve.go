package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Serve starts the upstreams, and serves until ctx or the client over stdio
// ends. It then lets the calls under way finish, unless the process gets another
// signal, and stops the upstreams. Over HTTP, a request reaches handler only once
// its Host, Origin and token have passed.
func (g *Gateway) Serve(ctx context.Context, stdio func(context.Context) error, handler http.Handler) (err error) {
	if g.config.Run != "" && g.registry == nil {
		return errors.New("-run needs newer generated code; run go generate, and build again")
	}
	listener, err := g.listen()
	if err != nil {
		return err
	}
	if listener != nil {
		defer listener.Close()
		if err := g.startOIDC(ctx, g.address(listener)); err != nil {
			return err
		}
	}
	// Writing to a client that has gone must not end the process before its children.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)
	for _, p := range g.pins {
		g.warnMended(p.upstream, p.original, p.mended)
	}
	g.refreshAll()

	serve := stdio
	if listener != nil {
		serve = func(ctx context.Context) error { return g.serveHTTP(ctx, listener, handler) }
	}
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	served := make(chan error, 1)
	go func() {
		served <- serve(serving)
		g.shutdown.clientGone()
	}()
	select {
	case <-ctx.Done():
	case <-g.shutdown.clientEnded.Done():
	}

	patience, release := untilNextSignal(ctx)
	defer release()
	defer g.stop(patience)
	g.shutdown.drain(ctx, patience, g.log)
	stopServing()
	select {
	case err = <-served:
	case <-patience.Done():
		return errors.New("the gateway was stopped before its calls had finished")
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (g *Gateway) serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	g.log.Info("gateway: listening", "url", g.address(listener))
	server := &http.Server{
		Handler: g.protect(g.watchPosts(handler)), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx }, // so that open streams end with it
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	flushing, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = server.Shutdown(flushing) // a connection that is still open holds no call
	return nil
}

func (g *Gateway) address(listener net.Listener) string {
	if g.config.TLSCert != "" {
		return "https://" + listener.Addr().String()
	}
	return "http://" + listener.Addr().String()
}

// listen checks the settings, and returns nil for stdio.
func (g *Gateway) listen() (net.Listener, error) {
	c := g.config
	if err := c.OIDC.check(); err != nil {
		return nil, err
	}
	if c.HTTP == "" {
		if c.NeedsToken() || len(c.Hosts)+len(c.Origins) > 0 || c.TLSCert+c.TLSKey != "" {
			return nil, errors.New("-tokens, -hosts, -origins, -tls-cert and -oidc-issuer apply only over HTTP; add -http, or drop them")
		}
		return nil, nil
	}
	host, port, err := net.SplitHostPort(c.HTTP)
	if err != nil {
		return nil, fmt.Errorf("-http: %w; write an address such as :8080", err)
	}
	address := net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
	switch {
	case !c.NeedsToken() && (host != "" && !loopback(host) || len(c.Hosts) > 0):
		return nil, errors.New("a gateway that other machines can reach needs -tokens or -oidc-issuer; make a token with -add-token")
	case c.NeedsToken() && len(c.Roles) > 0:
		return nil, errors.New("with -tokens or -oidc-issuer, roles come from each token; drop -roles")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return nil, errors.New("-tls-cert and -tls-key go together; give both")
	case c.Tokens != "":
		if _, err := readTokens(c.Tokens); err != nil {
			return nil, err
		}
	}
	if c.TLSCert == "" {
		return net.Listen("tcp", address)
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("-tls-cert and -tls-key: %w; give a certificate and its key as PEM files", err)
	}
	return tls.Listen("tcp", address, &tls.Config{Certificates: []tls.Certificate{certificate}})
}

func loopback(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

// protect keeps out web pages, whether of another origin or under a name that
// was rebound to this address, and clients with no token.
func (g *Gateway) protect(next http.Handler) http.Handler {
	listed := func(list []string, name string) bool {
		return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, name) })
	}
	names := slices.Clone(g.config.Hosts)
	if own, _, _ := net.SplitHostPort(g.config.HTTP); own != "" {
		names = append(names, own)
	}
	if resource := g.resource(); resource != nil {
		names = append(names, resource.Hostname())
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		origin := r.Header.Get("Origin")
		switch {
		case !loopback(host) && !listed(names, host):
			http.Error(w, "The gateway does not answer under this name; see its flag -hosts.", http.StatusForbidden)
		case g.asksForMetadata(r): // which is public
			g.issuer.metadata.ServeHTTP(w, r)
		case origin != "" && !listed([]string{"http://" + r.Host, "https://" + r.Host}, origin) && !listed(g.config.Origins, origin):
			http.Error(w, "The gateway does not answer this origin; see its flag -origins.", http.StatusForbidden)
		default:
			if _, stranger := g.identify(r.Context(), r.Header); stranger != nil {
				g.challenge(w, r, stranger)
			} else {
				next.ServeHTTP(w, r)
			}
		}
	})
}
