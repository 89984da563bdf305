package byhand

import (
	"context"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/codec"
)

// A Run is the state of [Thorough].
type Run struct {
	mu      sync.Mutex
	began   time.Time
	micros  int64 // spent
	tainted bool
	calls   uint
	history [1024]struct {
		at   time.Duration
		done bool
	}
}

type runKey struct{}

var account = codec.NewPattern(`^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$`)

// Begin returns a context that carries a new run.
func Begin(ctx context.Context) context.Context {
	return context.WithValue(ctx, runKey{}, &Run{began: time.Now()})
}

// Thorough does for this one tool what guardgen does around the [Rules]: it
// finds the run, checks the constraints and the text, adds up an exact amount,
// contains a panic, and records the body's outcome and its label. It borrows
// guardgen's checks of text, which are faster than the obvious ones.
func Thorough(ctx context.Context, in *Input, body func(context.Context, Payment) error) (verdict Verdict) {
	defer func() {
		if recover() != nil {
			verdict = Deny
		}
	}()
	run := ctx.Value(runKey{}).(*Run)
	now, micros := time.Since(run.began), int64(in.Amount*1e6+0.5)
	ok := account.Match(in.Recipient) && inBounds(&in.Payment) && float64(micros)/1e6 == in.Amount && codec.ValidText(in.Subject)
	for _, tag := range in.Tags {
		ok = ok && codec.ValidText(tag)
	}
	if !ok {
		return Deny
	}
	run.mu.Lock()
	verdict = Rules(in)
	if verdict != Allow {
		run.mu.Unlock()
		return verdict
	}
	step := &run.history[run.calls%uint(len(run.history))]
	step.at, step.done = now, false
	run.calls++
	run.micros += micros
	run.mu.Unlock()

	err := body(ctx, in.Payment)
	run.mu.Lock()
	step.done, run.tainted = err == nil, true
	run.mu.Unlock()
	return Allow
}
