package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
)

// OIDC says which access tokens the gateway takes, and what their claims mean.
// A claim is named by its key, or by a path such as realm_access.roles.
type OIDC struct {
	Issuer string
	// Resource is the URL at which clients reach the gateway. By default it is the
	// gateway's own address, which must then be on loopback.
	Resource string
	Audience string   // by default, Resource
	Scopes   []string // that each token must have

	PrincipalClaim string // by default, sub
	RolesClaim     string // by default, roles
	// Claims maps a claim of the manifest to the token's claim that gives it. Any
	// other is taken from the claim of its own name.
	Claims map[string]string
}

func (o *OIDC) mapClaim(text string) error {
	name, claim, _ := strings.Cut(text, "=")
	if name == "" || claim == "" {
		return errors.New("write the manifest's name and the token's, as in tenant=org_id")
	}
	if o.Claims == nil {
		o.Claims = map[string]string{}
	}
	o.Claims[name] = claim
	return nil
}

// A Verifier checks a token's signature, issuer, audience and expiry, and returns
// its claims as a JSON object.
type Verifier func(ctx context.Context, token string) (claims json.RawMessage, err error)

// A Discovery finds the keys of an issuer. It also returns the handler that serves
// the gateway's metadata as a protected resource.
type Discovery func(context.Context, OIDC) (Verifier, http.Handler, error)

type issuer struct {
	discover Discovery
	verify   Verifier
	metadata http.Handler
	resource *url.URL
}

// UseOIDC lets the gateway take an issuer's tokens. The generated code calls it.
func (g *Gateway) UseOIDC(discover Discovery) { g.issuer = &issuer{discover: discover} }

func (o OIDC) check() error {
	u, err := url.Parse(o.Issuer)
	switch {
	case o.Issuer == "" && (o.Resource+o.Audience+o.PrincipalClaim+o.RolesClaim != "" || len(o.Scopes)+len(o.Claims) > 0):
		return errors.New("the other -oidc flags need -oidc-issuer")
	case o.Issuer == "":
		return nil
	case err != nil || u.Scheme != "https" && (u.Scheme != "http" || !loopback(u.Hostname())):
		return fmt.Errorf("-oidc-issuer is %q; give its https URL, or an http one on loopback", o.Issuer)
	}
	return nil
}

// startOIDC reaches the issuer. Own is the gateway's address, as a URL.
func (g *Gateway) startOIDC(ctx context.Context, own string) (err error) {
	o := g.config.OIDC
	if o.Issuer == "" {
		return nil
	}
	if g.issuer == nil {
		return errors.New("-oidc-issuer needs the adapter oidc; add it to the manifest's adapters, then run go generate and go mod tidy")
	}
	resource, err := url.Parse(cmp.Or(o.Resource, own))
	switch {
	case err != nil || resource.Host == "" || resource.Fragment != "" || resource.Scheme != "https" && resource.Scheme != "http":
		return fmt.Errorf("-oidc-resource is %q; give the URL that clients connect to, such as https://tools.example/mcp", o.Resource)
	case o.Resource == "" && (!loopback(resource.Hostname()) || len(g.config.Hosts) > 0):
		return errors.New("a gateway that other machines can reach needs -oidc-resource, the URL that its clients connect to")
	}
	o.Resource = resource.String()
	o.Audience = cmp.Or(o.Audience, o.Resource)
	g.issuer.resource = resource
	g.issuer.verify, g.issuer.metadata, err = g.issuer.discover(ctx, o)
	if err != nil {
		return fmt.Errorf("the issuer %s cannot be used: %w; -oidc-issuer must be exactly the iss of its tokens", o.Issuer, err)
	}
	return nil
}

// resource returns the URL that clients connect to, or nil if tokens of an issuer
// are not taken.
func (g *Gateway) resource() *url.URL {
	if g.issuer == nil {
		return nil
	}
	return g.issuer.resource
}

const metadataPath = "/.well-known/oauth-protected-resource"

// asksForMetadata reports whether a request is for either place of the metadata.
func (g *Gateway) asksForMetadata(r *http.Request) bool {
	rest, ok := strings.CutPrefix(strings.TrimSuffix(r.URL.Path, "/"), metadataPath)
	return ok && g.resource() != nil && (rest == "" || rest == strings.TrimSuffix(g.resource().Path, "/"))
}

var errScope = errors.New("the token lacks a scope that the gateway needs")

// challenge answers a request whose token will not do, and says where to get one.
func (g *Gateway) challenge(w http.ResponseWriter, r *http.Request, why error) {
	var params []string
	status := http.StatusUnauthorized
	switch {
	case errors.Is(why, errScope):
		params, status = []string{`error="insufficient_scope"`}, http.StatusForbidden
	case !errors.Is(why, errNoToken) && g.resource() != nil:
		params = []string{`error="invalid_token"`}
		g.log.InfoContext(r.Context(), "gateway: a token was refused", "error", why)
	}
	if resource := g.resource(); resource != nil {
		metadata := url.URL{Scheme: resource.Scheme, Host: resource.Host, Path: metadataPath + strings.TrimSuffix(resource.Path, "/")}
		params = append(params, fmt.Sprintf("resource_metadata=%q", &metadata))
	}
	if scopes := g.config.OIDC.Scopes; len(scopes) > 0 {
		params = append(params, fmt.Sprintf("scope=%q", strings.Join(scopes, " ")))
	}
	w.Header().Set("WWW-Authenticate", strings.TrimSpace("Bearer "+strings.Join(params, ", ")))
	http.Error(w, "The gateway needs a valid bearer token.", status)
}

// runInfo says whom the verified claims of a token stand for.
func (o OIDC) runInfo(text json.RawMessage) (info guard.RunInfo, _ error) {
	var claims map[string]json.RawMessage
	if err := json.Unmarshal(text, &claims); err != nil {
		return info, err
	}
	principalClaim := cmp.Or(o.PrincipalClaim, "sub")
	if json.Unmarshal(claim(claims, principalClaim), &info.Principal) != nil || info.Principal == "" {
		return info, fmt.Errorf("the token has no text under %s to name its principal; see -oidc-principal-claim", principalClaim)
	}
	scopes := append(words(claims["scope"]), words(claims["scp"])...)
	if slices.ContainsFunc(o.Scopes, func(scope string) bool { return !slices.Contains(scopes, scope) }) {
		return info, errScope
	}
	info.Roles = words(claim(claims, cmp.Or(o.RolesClaim, "roles")))

	named := maps.Clone(claims)
	for name, source := range o.Claims {
		named[name] = claim(claims, source)
	}
	info.Claims = map[string]any{}
	for name, value := range named {
		info.Claims[name] = value
	}
	return info, nil
}

// claim returns the claim under a key, which may hold dots, or else at a path.
func claim(claims map[string]json.RawMessage, name string) json.RawMessage {
	if value, ok := claims[name]; ok {
		return value
	}
	outer, rest, _ := strings.Cut(name, ".")
	var inner map[string]json.RawMessage
	if json.Unmarshal(claims[outer], &inner) != nil {
		return nil
	}
	return claim(inner, rest)
}

// words reads a list of strings, or one string of words. Any other value has none.
func words(value json.RawMessage) (list []string) {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return strings.Fields(text)
	}
	if json.Unmarshal(value, &list) != nil {
		return nil
	}
	return list
}
