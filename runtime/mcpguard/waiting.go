package mcpguard

import (
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"
)

// waiting holds the calls whose handlers have asked the client for input. The
// client gets a token in place of the handler's state, and may use it once.
type waiting struct {
	mu    sync.Mutex
	calls map[string]waitingCall
}

type waitingCall struct {
	*admitted
	expiry *time.Timer
}

const (
	tokenPrefix = "guardgen-call."
	maxWaiting  = 10_000
	maxWait     = 10 * time.Minute
)

func (w *waiting) put(call *admitted, state string) (token string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.calls) >= maxWaiting {
		go call.pass.Abandon()
		return "", errors.New("too many calls are waiting for input; try again later")
	}
	if w.calls == nil {
		w.calls = map[string]waitingCall{}
	}
	token, call.state = tokenPrefix+rand.Text(), state
	w.calls[token] = waitingCall{call, time.AfterFunc(maxWait, func() {
		if expired, ok := w.take(&Request{Name: call.name, State: token}); ok {
			expired.pass.Abandon()
		}
	})}
	return token, nil
}

// take returns the call that a request continues, and gives the request the
// handler's own state back. A token that is spent makes it a new call.
func (w *waiting) take(req *Request) (*admitted, bool) {
	token := req.State
	if !strings.HasPrefix(token, tokenPrefix) {
		return nil, false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	call, ok := w.calls[token]
	if req.State = ""; !ok || call.name != req.Name {
		return nil, false
	}
	delete(w.calls, token)
	call.expiry.Stop()
	req.State = call.state
	return call.admitted, true
}
