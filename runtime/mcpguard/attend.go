package mcpguard

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/waiting"
)

// Waiting is how to stay in touch with a client while its call waits for a
// person. Each field may be left out.
type Waiting struct {
	// Progress sends a notification of progress, which keeps the client from giving up.
	Progress func(ctx context.Context, progress float64, message string) error
	// Ping finds out whether the client has gone, if its library does not say so.
	Ping func(context.Context) error
	// Session is the id that [Server.EndSession] gets.
	Session string
}

// What the functions of [Waiting] return when they find the client gone.
var (
	ErrSessionEnded = errors.New("the client has ended its session")
	ErrUndelivered  = errors.New("the client has closed its connection")
)

const (
	// firstTouch spares the client of a call that is answered at once.
	firstTouch = 10 * time.Millisecond
	touchEvery = time.Second
	// progressStep is tiny, since progress must rise and the tool's own comes later.
	progressStep = 1e-6
)

// A waiter is one request whose flight has asked a person.
type waiter struct {
	Waiting
	ctx      context.Context
	withdraw context.CancelCauseFunc
	flight   *flight

	notices, pings deliveries
}

// deliveries counts the messages of one kind.
type deliveries struct{ sent, failed atomic.Int64 }

// attend stays in touch with the client until the flight has been decided. If the
// client goes before that, it returns why.
func (fs *flights) attend(ctx context.Context, f *flight, client Waiting) (gone error) {
	w := &waiter{Waiting: client, flight: f}
	w.ctx, w.withdraw = context.WithCancelCause(ctx)
	defer w.withdraw(nil)
	defer waiting.Begin(ctx)()
	fs.waiters.Store(w, nil)
	defer fs.waiters.Delete(w)
	for pause := firstTouch; ; pause = touchEvery {
		select {
		case <-time.After(pause):
			w.notify()
			w.ping()
		case <-f.deciding.Done():
			return context.Cause(w.ctx)
		case <-w.ctx.Done():
			return context.Cause(w.ctx)
		}
	}
}

func (w *waiter) notify() {
	if w.Progress == nil {
		return
	}
	n := w.notices.sent.Add(1)
	err := w.Progress(w.ctx, float64(n)*progressStep, "Waiting for a person to approve this call.")
	w.judge(&w.notices, n, err)
}

// ping does not wait, since the client may never answer. The channel is closed
// once the ping has ended.
func (w *waiter) ping() <-chan struct{} {
	ended := make(chan struct{})
	if w.Ping == nil || waiting.Watched(w.ctx) {
		close(ended)
		return ended
	}
	n := w.pings.sent.Add(1)
	go func() {
		defer close(ended)
		w.judge(&w.pings, n, w.Ping(w.ctx))
	}()
	return ended
}

// judge withdraws the request if its nth message shows that the client has gone.
// A message that was not delivered shows that only after one that was, since a
// server that answers with plain JSON has no stream for any of them.
func (w *waiter) judge(d *deliveries, n int64, err error) {
	switch {
	case errors.Is(err, ErrSessionEnded):
		w.withdraw(ErrSessionEnded)
	case errors.Is(err, ErrUndelivered) && d.failed.Add(1) < n:
		w.withdraw(ErrUndelivered)
	}
}

// deserted looks once more, after a yes, for the clients of a flight. If all have
// gone, it returns why one of them did.
func (fs *flights) deserted(f *flight) (gone error) {
	const failsWithin = 100 * time.Millisecond // a ping that takes longer was delivered
	for key := range fs.waiters.Range {
		w := key.(*waiter)
		if w.flight != f {
			continue
		}
		select {
		case <-w.ping():
		case <-time.After(failsWithin):
		}
		gone = context.Cause(w.ctx)
		if gone == nil {
			return nil
		}
	}
	return gone
}

// EndSession withdraws the calls of a session that wait for a person.
func (s *Server) EndSession(id string) {
	for key := range s.flights.waiters.Range {
		if w := key.(*waiter); id != "" && w.Session == id {
			w.withdraw(ErrSessionEnded)
		}
	}
}
