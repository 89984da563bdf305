package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// QueueOptions configure a [Queue]. The zero value is a queue in memory, whose
// calls wait.
type QueueOptions struct {
	// Store holds the requests. Queues on one store are one queue.
	Store guard.Store
	// Pending refuses a call at once as approval_pending. After a yes, the same
	// call succeeds once; after a no, it is denied until the request expires.
	Pending bool
	// MaxOpen is how many requests may be open, 1,000 by default. Beyond it,
	// asks are refused as approval_unavailable.
	MaxOpen int
	// Announce is called with each new request, by the replica that made it.
	// It must not block. [Webhook.Announce] fits.
	Announce func(Entry)
	// Record is called with each answer, by the replica that took it. A failure
	// is logged. The Answered method of an audit log fits.
	Record func(context.Context, guard.Request, guard.Answer) error
	// Now is the clock that was given to [guard.WithClock], if one was.
	Now func() time.Time
}

// A Status is what has become of a request.
type Status string

// The statuses.
const (
	Pending  Status = "pending"
	Approved Status = "approved"
	Denied   Status = "denied"
	// Abandoned is a request that was answered, but whose call had gone. Nothing ran.
	Abandoned Status = "abandoned"
)

// An Entry is a request in a [Queue].
type Entry struct {
	ID       string        `json:"id"`
	Request  guard.Request `json:"request"`
	Status   Status        `json:"status"`
	By       string        `json:"by,omitempty"`
	Note     string        `json:"note,omitempty"`
	Answered time.Time     `json:"answered,omitzero"`

	Remember   bool             `json:"remember,omitempty"`
	Correction guard.Correction `json:"correction,omitempty"`

	// Waiter names the process in which the call waits. It is empty if the call
	// is to be repeated.
	Waiter string `json:"waiter,omitempty"`
}

func (e Entry) answer() guard.Answer {
	return guard.Answer{
		ID: e.ID, Approved: e.Status == Approved, Pending: e.Status == Pending,
		By: e.By, Note: e.Note, Remember: e.Remember, Correction: e.Correction,
	}
}

// Errors of a [Queue].
var (
	ErrNotFound  = errors.New("approval: no such request; it may have expired, or its caller has stopped waiting")
	ErrAnswered  = errors.New("approval: the request has already been answered")
	ErrAbandoned = errors.New("approval: no call took the answer, so nothing ran; the process that asked has stopped")
	ErrFull      = errors.New("approval: too many requests are open")
)

// A Queue is a [guard.Approver] whose requests application code, or the
// console, lists and answers. It is safe for concurrent use.
type Queue struct {
	opts QueueOptions
	name string // as a waiter

	lastBeat atomic.Pointer[time.Time]

	mu      sync.Mutex
	changed chan struct{} // closed by each change that this process makes
}

// pollEvery is how soon a change made by another replica is seen.
const pollEvery = 500 * time.Millisecond

// NewQueue returns a queue.
func NewQueue(opts QueueOptions) *Queue {
	opts.MaxOpen = cmp.Or(opts.MaxOpen, 1000)
	if opts.Store == nil {
		opts.Store = guard.NewMemoryStore()
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Queue{opts: opts, name: rand.Text(), changed: make(chan struct{})}
}

// Approve implements [guard.Approver].
func (q *Queue) Approve(ctx context.Context, req guard.Request) (guard.Answer, error) {
	if !q.opts.Pending {
		q.beat(ctx)
	}
	entry, created, err := q.submit(ctx, req)
	if err != nil {
		return guard.Answer{}, err
	}
	if created {
		q.notify()
		if q.opts.Announce != nil {
			q.opts.Announce(entry)
		}
	}
	if q.opts.Pending {
		return entry.answer(), nil
	}
	defer q.notify()
	return q.wait(ctx, entry.ID)
}

// Answer says yes or no to a pending request, on behalf of answer.By, whom the
// caller has authenticated. The first answer stands. If the call waits in another
// process, Answer returns once that has taken the answer, or with [ErrAbandoned].
func (q *Queue) Answer(ctx context.Context, id string, answer guard.Answer) (Entry, error) {
	if answer.By == "" || answer.Pending {
		return Entry{}, errors.New("approval: an answer is a yes or a no, and names who gave it in By")
	}
	entry, err := q.settle(ctx, id, answer)
	if err != nil {
		return Entry{}, err
	}
	if q.opts.Record != nil {
		if err := q.opts.Record(context.WithoutCancel(ctx), entry.Request, entry.answer()); err != nil {
			slog.ErrorContext(ctx, "approval: an answer was not recorded", "request", id, "error", err)
		}
	}
	q.notify()
	if q.waitsElsewhere(entry) {
		return q.seeTaken(context.WithoutCancel(ctx), entry)
	}
	return entry, nil
}

// check reports why a request cannot take an answer.
func check(req guard.Request, answer guard.Answer) error {
	if answer.Remember && (!answer.Approved || Summarize(req).Covers() == "") {
		return fmt.Errorf("%w: only a yes can be remembered, and only where the policy has remember", guard.ErrInvalidAnswer)
	}
	return req.Check(answer)
}

// Pending returns the requests that await an answer, oldest first.
func (q *Queue) Pending(ctx context.Context) ([]Entry, error) {
	entries, err := q.scan(ctx, openPrefix)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Status != Pending })
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Request.Time.Compare(b.Request.Time) })
	return q.withoutOrphans(ctx, entries)
}

// Answered returns the requests that were answered in the last hour, newest first.
func (q *Queue) Answered(ctx context.Context) ([]Entry, error) {
	entries, err := q.scan(ctx, answeredPrefix)
	slices.SortStableFunc(entries, func(a, b Entry) int { return b.Answered.Compare(a.Answered) })
	return entries, err
}

// Watch yields the pending requests at once, and again whenever they change,
// until ctx is done. It goes on after an error of the store.
func (q *Queue) Watch(ctx context.Context) iter.Seq2[[]Entry, error] {
	return func(yield func([]Entry, error) bool) {
		var last []Entry
		known := false
		for range q.changes(ctx) {
			entries, err := q.Pending(ctx)
			if err == nil && known && slices.EqualFunc(entries, last, func(a, b Entry) bool { return a.ID == b.ID }) {
				continue
			}
			last, known = slices.Clone(entries), err == nil
			if ctx.Err() != nil || !yield(entries, err) {
				return
			}
		}
	}
}

// changes yields at once, and then whenever the queue may have changed.
func (q *Queue) changes(ctx context.Context) func(yield func() bool) {
	return func(yield func() bool) {
		for ctx.Err() == nil {
			q.mu.Lock()
			changed := q.changed
			q.mu.Unlock()
			if !yield() {
				return
			}
			select {
			case <-changed:
			case <-time.After(pollEvery):
			case <-ctx.Done():
			}
		}
	}
}

func (q *Queue) notify() {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.changed)
	q.changed = make(chan struct{})
}
