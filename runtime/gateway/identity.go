package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
)

// RunHeader names the conversation that a request over HTTP belongs to. Without
// it, all requests of a principal share one run, however often it reconnects.
const RunHeader = "Guardgen-Run"

// NeedsToken reports whether a request over HTTP must carry a bearer token.
func (c Config) NeedsToken() bool { return c.Tokens != "" || c.OIDC.Issuer != "" }

var (
	errNoToken      = errors.New("the request has no bearer token")
	errUnknownToken = errors.New("the request has no valid bearer token")
)

// Identify returns whom a request over HTTP is from.
func (g *Gateway) Identify(header http.Header) (guard.RunInfo, error) {
	return g.identify(context.Background(), header)
}

func (g *Gateway) identify(ctx context.Context, header http.Header) (guard.RunInfo, error) {
	c := g.config
	if !c.NeedsToken() {
		return guard.RunInfo{Principal: c.Principal, Roles: c.Roles}, nil
	}
	fields := strings.Fields(header.Get("Authorization"))
	if len(fields) != 2 || !strings.EqualFold(fields[0], "Bearer") {
		return guard.RunInfo{}, errNoToken
	}
	if c.Tokens != "" {
		if h, ok := g.tokens.find(c.Tokens, fields[1], g.log); ok {
			return guard.RunInfo{Principal: h.Principal, Roles: h.Roles}, nil
		}
	}
	if g.issuer == nil || g.issuer.verify == nil {
		return guard.RunInfo{}, errUnknownToken
	}
	claims, err := g.issuer.verify(ctx, fields[1])
	if err != nil {
		return guard.RunInfo{}, err
	}
	return c.OIDC.runInfo(claims)
}

func (g *Gateway) resolve(ctx context.Context, header http.Header) (guard.RunInfo, string, error) {
	info, err := g.identify(ctx, header)
	return info, "gateway/" + cmp.Or(header.Get(RunHeader), g.config.Run), err
}
