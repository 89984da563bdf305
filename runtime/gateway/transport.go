package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/gateway/internal/rpc"
)

// basicEnv is what a program needs to run at all, on Unix and on Windows.
var basicEnv = strings.Fields(`PATH HOME USER LOGNAME SHELL TERM LANG LC_ALL TZ TMPDIR
	APPDATA LOCALAPPDATA COMSPEC HOMEDRIVE HOMEPATH PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE`)

// command returns the upstream's process, which is killed when ctx ends.
func command(ctx context.Context, u Upstream) (*exec.Cmd, error) {
	if len(u.Command) == 0 {
		return nil, errors.New("it has neither a command nor a URL")
	}
	cmd := exec.CommandContext(ctx, u.Command[0], u.Command[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env = u.Dir, os.Stderr, []string{}
	for _, name := range slices.Concat(basicEnv, u.Env) {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		} else if slices.Contains(u.Env, name) {
			return nil, unset(name)
		}
	}
	rpc.Isolate(cmd)
	return cmd, nil
}

func unset(name string) error {
	return fmt.Errorf("the manifest names the variable %s, which is not set; set it where the gateway runs", name)
}

// checkRedirect follows only a redirect that keeps the request and adds or drops
// the path's last slash, as routers do before any handler runs. Any other could
// send a call twice, and the gateway's token to another place.
func checkRedirect(next *http.Request, via []*http.Request) error {
	from, to := *via[0].URL, *next.URL
	differs := from.Path != to.Path
	from.Path = strings.TrimSuffix(from.Path, "/")
	to.Path = strings.TrimSuffix(to.Path, "/")
	if len(via) == 1 && differs && from == to && next.Method == via[0].Method {
		return nil
	}
	return errors.New("the server redirects; put its final URL in the manifest")
}

func client(u Upstream) (*http.Client, error) {
	c := &http.Client{CheckRedirect: checkRedirect}
	token := os.Getenv(u.TokenEnv)
	if u.TokenEnv != "" && token == "" {
		return nil, unset(u.TokenEnv)
	}
	c.Transport = transport{token}
	return c, nil
}

// A transport adds the gateway's token, if it has one, and bounds each reply
// that is not a stream of events.
type transport struct{ token string }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if t.token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+t.token)
	}
	resp, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && (resp.StatusCode != http.StatusOK || !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")) {
		resp.Body = http.MaxBytesReader(nil, resp.Body, rpc.MaxMessage)
	}
	return resp, err
}
