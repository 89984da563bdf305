package mcpguard

import (
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/admission"
)

// unfinished holds the calls whose handlers have asked the client for input. The
// client gets a token in place of the handler's state, and may use it once.
type unfinished struct {
	mu    sync.Mutex
	calls map[string]unfinishedCall
}

type unfinishedCall struct {
	call   *admission.Call
	state  string // the handler's own
	expiry *time.Timer
}

const (
	tokenPrefix   = "guardgen-call."
	maxUnfinished = 10_000
	maxWait       = 10 * time.Minute
)

func (u *unfinished) put(call *admission.Call, state string) (token string, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.calls) >= maxUnfinished {
		go call.Abandon()
		return "", errors.New("too many calls are waiting for input; try again later")
	}
	if u.calls == nil {
		u.calls = map[string]unfinishedCall{}
	}
	id := tokenPrefix + rand.Text()
	u.calls[id] = unfinishedCall{call, state, time.AfterFunc(maxWait, func() {
		if expired, ok := u.take(&Request{Name: call.Tool.Name, State: id}); ok {
			expired.Abandon()
		}
	})}
	return id, nil
}

// take returns the call that a request continues, and gives the request the
// handler's own state back. A token that is spent makes it a new call.
func (u *unfinished) take(req *Request) (*admission.Call, bool) {
	token := req.State
	if !strings.HasPrefix(token, tokenPrefix) {
		return nil, false
	}
	req.State = ""
	u.mu.Lock()
	defer u.mu.Unlock()
	found, ok := u.calls[token]
	if !ok || found.call.Tool.Name != req.Name {
		return nil, false
	}
	delete(u.calls, token)
	found.expiry.Stop()
	req.State = found.state
	return found.call, true
}
