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
	// Principal and Roles are those of a client that needs no token.
	Principal string
	Roles     []string
	// Run names the run of a client that names none, which the store then keeps
	// from one process to the next.
	Run string
	// PageSize is the most tools on a page of tools/list, or 0 for the default.
	PageSize int

	// Snapshot and AddToken select the chores of [Gateway.Chore].
	Snapshot string
	AddToken bool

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
	return c
}

// Config returns the settings that the gateway was given.
func (g *Gateway) Config() Config { return g.config }

// Chore takes a snapshot or adds a token, if the settings ask for either in
// place of serving, and reports whether they did. A new token goes to out.
func (g *Gateway) Chore(ctx context.Context, out io.Writer) (done bool, err error) {
	switch c := g.config; {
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
		if err = errors.Join(err, g.Stop(ctx)); err == nil {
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
	inMemory := reflect.TypeOf(g.registry.Store()) == reflect.TypeOf(guard.NewMemoryStore())
	if g.config.Run != "" && inMemory {
		return errors.New("-run needs a store that outlives the process; add -store file -store-dsn /path/to/runs.json")
	}
	return nil
}
