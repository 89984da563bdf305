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
	killWithChildren(cmd)
	return cmd, nil
}

func unset(name string) error {
	return fmt.Errorf("the manifest names the variable %s, which is not set; set it where the gateway runs", name)
}

// client returns a client that follows no redirect, since that would send a call
// twice, and the gateway's token to another place.
func client(u Upstream) (*http.Client, error) {
	c := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error {
		return errors.New("the server redirects; put its final URL in the manifest")
	}}
	token := os.Getenv(u.TokenEnv)
	if u.TokenEnv != "" && token == "" {
		return nil, unset(u.TokenEnv)
	}
	c.Transport = transport{token}
	return c, nil
}

// maxReply matches the MCP SDK's limit on an event or a line. It has none on a
// plain reply.
const maxReply = 16 << 20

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
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxReply)
	}
	return resp, err
}
