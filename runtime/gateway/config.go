package gateway

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"reflect"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
)

// Config is how one process runs the gateway. The zero value serves over stdio.
type Config struct {
	// HTTP is the address to serve on. With no host it is on loopback.
	HTTP string
	// Hosts and Origins are accepted beside loopback and the gateway's own origin.
	Hosts, Origins []string
	// Tokens is the file that maps bearer tokens to principals and roles.
	Tokens string
	// OIDC, if it has an issuer, accepts that issuer's access tokens.
	OIDC OIDC
	// TLSCert and TLSKey are PEM files. With them HTTP is served over TLS.
	TLSCert, TLSKey string
	// Principal and Roles are those of a client that needs no token.
	Principal string
	Roles     []string
	// Run names the run of a client that names none, which the store then keeps
	// from one process to the next.
	Run string
	// PageSize is the most tools on a page of tools/list, or 0 for the default.
	PageSize int

	// Snapshot, AddToken and RevokeTokens select the chores of [Gateway.Chore].
	Snapshot     string
	AddToken     bool
	RevokeTokens string // the principal whose tokens to remove

	Logger *slog.Logger // by default, [slog.Default]
}

// Flags defines a flag for each setting.
func Flags(fs *flag.FlagSet) *Config {
	c := new(Config)
	list := func(to *[]string, name, usage string) {
		fs.Func(name, usage+", separated by commas", func(text string) error {
			*to = append(*to, strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })...)
			return nil
		})
	}
	fs.StringVar(&c.HTTP, "http", "", "serve over HTTP on this `address`, such as :8080, and not over stdio; on loopback unless it names a host")
	list(&c.Hosts, "hosts", "the `names` under which clients reach the gateway, beside loopback")
	list(&c.Origins, "origins", "the `origins` of other web pages that may connect")
	fs.StringVar(&c.Tokens, "tokens", "", "the `file` of bearer tokens that HTTP requires")
	fs.StringVar(&c.TLSCert, "tls-cert", "", "the `file` of a certificate, to serve over TLS")
	fs.StringVar(&c.TLSKey, "tls-key", "", "the `file` of that certificate's key")
	fs.StringVar(&c.OIDC.Issuer, "oidc-issuer", "", "accept the access tokens of the OpenID Connect issuer at this `URL`")
	fs.StringVar(&c.OIDC.Resource, "oidc-resource", "", "the `URL` at which clients reach the gateway (default its address on loopback)")
	fs.StringVar(&c.OIDC.Audience, "oidc-audience", "", "the `audience` that a token must have (default -oidc-resource)")
	list(&c.OIDC.Scopes, "oidc-scopes", "the `scopes` that a token must have")
	fs.StringVar(&c.OIDC.PrincipalClaim, "oidc-principal-claim", "", "the `claim` that names the principal (default sub)")
	fs.StringVar(&c.OIDC.RolesClaim, "oidc-roles-claim", "", "the `claim` that lists the roles, such as realm_access.roles (default roles)")
	fs.Func("oidc-claim", "take a claim of the manifest from another of the token, as `name=claim`; may be repeated", c.OIDC.mapClaim)
	fs.StringVar(&c.Principal, "principal", "local", "the `name` of a client with no token, or of a new token's holder")
	list(&c.Roles, "roles", "that principal's `roles`")
	fs.Func("run", "keep limits and history across processes, in -store, as the run of this `name`", func(name string) error {
		if name == "" { // as from a variable that is not set
			return errors.New("the name is empty; name the conversation, or drop the flag")
		}
		c.Run = name
		return nil
	})
	fs.IntVar(&c.PageSize, "page-size", 0, "the most tools on one page of a listing (default 1000)")
	fs.StringVar(&c.Snapshot, "snapshot", "", "write the upstreams' tools to this `file` and exit")
	fs.BoolVar(&c.AddToken, "add-token", false, "add a token for -principal and -roles to -tokens, print it and exit")
	fs.StringVar(&c.RevokeTokens, "revoke-tokens", "", "remove the tokens of this `principal` from -tokens and exit")
	return c
}

// Config returns the settings that the gateway was given.
func (g *Gateway) Config() Config { return g.config }

// Chore takes a snapshot or changes the tokens, if the settings ask for either in
// place of serving, and reports whether they did. A new token goes to out.
func (g *Gateway) Chore(ctx context.Context, out io.Writer) (done bool, err error) {
	switch c := g.config; {
	case c.RevokeTokens != "" && (c.Tokens == "" || c.Snapshot != "" || c.AddToken):
		return true, errors.New("-revoke-tokens needs -tokens, and cannot go with -snapshot or -add-token")
	case c.RevokeTokens != "":
		return true, revokeTokens(c.Tokens, c.RevokeTokens)
	case c.AddToken && (c.Tokens == "" || c.Snapshot != ""):
		return true, errors.New("-add-token needs -tokens, and cannot go with -snapshot")
	case c.AddToken:
		token, err := addToken(c.Tokens, holder{Principal: c.Principal, Roles: c.Roles})
		if err == nil {
			_, err = fmt.Fprintln(out, token)
		}
		return true, err
	case c.Snapshot != "":
		text, err := g.Snapshot(ctx)
		err = errors.Join(err, g.Stop(ctx))
		if err == nil {
			err = os.WriteFile(c.Snapshot, text, 0o666)
		}
		return true, err
	}
	return false, nil
}

// Option tells a registry whom each request is from. Give it to New.
func (g *Gateway) Option() guard.Option {
	return guard.Options(guard.WithRunInfo(guard.RunInfo{Principal: g.config.Principal, Roles: g.config.Roles}), guard.WithRunResolver(g.resolve))
}

// Attach tells the gateway which registry guards it.
func (g *Gateway) Attach(tools guard.Tools) error {
	g.registry = guard.RegistryOf(tools)
	g.registry.OnSwitch(func() { g.changed.Store(true) })
	inMemory := reflect.TypeOf(g.registry.Store()) == reflect.TypeOf(guard.NewMemoryStore())
	if g.config.Run != "" && inMemory {
		return errors.New("-run needs a store that outlives the process; add -store file -store-dsn /path/to/runs.json")
	}
	return nil
}
