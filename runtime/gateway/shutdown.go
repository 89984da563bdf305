package gateway

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/guardgen/guardgen/runtime/gateway/internal/rpc"
)

// shutdown is how far the gateway has got with ending.
type shutdown struct {
	open atomic.Int64 // requests that have no reply yet

	// clientEnded ends with the input of the client over stdio.
	clientEnded context.Context
	clientGone  context.CancelFunc
	// running ends when the gateway starts to drain.
	running    context.Context
	startDrain context.CancelFunc
	// refusing is set by a signal. The end of the input refuses nothing, since
	// the requests before it may not have reached a handler yet.
	refusing atomic.Bool
	drained  chan struct{}
}

var errShuttingDown = errors.New("the gateway is shutting down")

func (s *shutdown) init() {
	s.clientEnded, s.clientGone = context.WithCancel(context.Background())
	s.running, s.startDrain = context.WithCancel(context.Background())
	s.drained = make(chan struct{})
}

// Track notes a request. The gateway does not shut down until done is called.
func (g *Gateway) Track() (done func()) {
	g.shutdown.open.Add(1)
	return func() { g.shutdown.open.Add(-1) }
}

// Drain says that the client over stdio has sent its last request, and returns
// when all are answered.
func (g *Gateway) Drain() {
	g.shutdown.clientGone()
	<-g.shutdown.drained
}

// drain waits until no request is open, or patience ends. ctx has ended if a
// signal asked for this.
func (s *shutdown) drain(ctx, patience context.Context, log *slog.Logger) {
	// The pause also lets a reply out that no call of Track covers.
	const pause = 50 * time.Millisecond
	defer close(s.drained)
	s.refusing.Store(ctx.Err() != nil)
	s.startDrain()
	open := s.open.Load()
	if open > 0 {
		log.Info("gateway: shutting down once the calls under way have finished; a second signal stops it at once")
	}
	for open > 0 {
		open = s.open.Load()
		if !rpc.Sleep(patience, pause) {
			return
		}
	}
}

// untilNextSignal returns a context that ends when the gateway must stop at
// once: at a signal after the one that ended ctx. If ctx has not ended, the
// client has closed its end. It sends one signal and then kills, so that signal
// leaves the calls only a moment.
func untilNextSignal(ctx context.Context) (context.Context, func()) {
	moment := time.Second
	if ctx.Err() != nil {
		moment = 0
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	patience, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		select {
		case <-signals:
			rpc.Sleep(patience, moment)
		case <-patience.Done():
		}
	}()
	return patience, func() {
		signal.Stop(signals)
		cancel()
	}
}
