// Package mcpguard is the part of the generated MCP adapters that needs no MCP
// library. Programs use the generated functions, not this package.
package mcpguard

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"sync"
	"weak"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Server guards the tools of one MCP server.
type Server struct {
	*guard.Registry
	unfinished unfinished
	flights    flights
}

// guarded maps each server, weakly, to the registry that guards it.
var guarded sync.Map

// Attach returns the guard for a server. It returns nil and no error if these
// tools already guard it.
func Attach[S any](tools guard.Tools, server *S) (*Server, error) {
	if server == nil {
		return nil, errors.New("guard: the server is nil")
	}
	reg := guard.RegistryOf(tools)
	key, owner := weak.Make(server), weak.Make(reg)
	if first, taken := guarded.LoadOrStore(key, owner); taken {
		if first != owner {
			return nil, guard.ErrOtherRegistry
		}
		return nil, nil
	}
	runtime.AddCleanup(server, func(key weak.Pointer[S]) { guarded.Delete(key) }, key)
	reg.WarnOfMissingRuns()
	return &Server{Registry: reg}, nil
}

// TellOfSwitches calls notify with a server whenever an operator has changed which
// tools are offered. It does not keep the server alive, and notify must not either.
func TellOfSwitches[S any](tools guard.Tools, server *S, notify func(*S)) {
	alive := weak.Make(server)
	stop := guard.RegistryOf(tools).OnSwitch(func() {
		if server := alive.Value(); server != nil {
			notify(server)
		}
	})
	runtime.AddCleanup(server, func(stop func()) { stop() }, stop)
}

type headerKey struct{}

// WithHeader keeps a request's headers for a library that does not pass them on.
func WithHeader(ctx context.Context, header http.Header) context.Context {
	return context.WithValue(ctx, headerKey{}, header)
}

// Enter returns the context of a request, with its run. Any sign of HTTP keeps
// a request out of the one run that stdio has.
func (s *Server) Enter(ctx context.Context, header http.Header, overHTTP bool) context.Context {
	if len(header) == 0 {
		header, _ = ctx.Value(headerKey{}).(http.Header)
	}
	if overHTTP || len(header) > 0 || ctx.Value(http.ServerContextKey) != nil {
		return s.HTTP(withSession(ctx, header), header)
	}
	return s.Stdio(ctx)
}
