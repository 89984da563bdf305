package byhand

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// A Bank guards the README's send_money by hand.
type Bank struct {
	start time.Time
	days  sync.Map // of *day, by principal
}

// A day is what one principal has spent in the last 24 hours, by the minute.
type day struct {
	mu      sync.Mutex
	micros  int64
	minutes []minute
}

type minute struct{ number, micros int64 }

// A Session is one run of an agent at a [Bank].
type Session struct {
	Principal, Prompt string
	Roles             []string
	Tainted           bool

	mu       sync.Mutex
	ended    bool
	approved map[string]bool
	micros   int64
	calls    uint
	history  [1024]struct {
		at   time.Duration
		done bool
	}
	results []string // to tell a person where a value first appeared
}

type sessionKey struct{}

// NewBank returns a Bank at which nothing is spent.
func NewBank() *Bank { return &Bank{start: time.Now()} }

// With returns a context that carries the session.
func (s *Session) With(ctx context.Context) context.Context {
	return context.WithValue(ctx, sessionKey{}, s)
}

// SendMoney decides a call, and runs the body if it is allowed.
func (b *Bank) SendMoney(ctx context.Context, recipient string, amount float64, body func(context.Context) (string, error)) (verdict Verdict) {
	defer func() {
		if recover() != nil {
			verdict = Deny
		}
	}()
	s := ctx.Value(sessionKey{}).(*Session)
	if !slices.Contains(s.Roles, "teller") || !utf8.ValidString(recipient) || !(amount > 0) || math.IsInf(amount, 0) {
		return Deny
	}
	number, verdict := b.admit(s, recipient, amount)
	if verdict != Allow {
		return verdict
	}
	result, err := body(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.history[number%uint(len(s.history))].done, s.Tainted = err == nil, true
	if len(s.results) == 0 || s.results[len(s.results)-1] != result {
		s.results = append(s.results, result)
	}
	return Allow
}

func (b *Bank) admit(s *Session, recipient string, amount float64) (number uint, _ Verdict) {
	now, micros := time.Since(b.start), int64(amount*1e6+0.5)
	found, ok := b.days.Load(s.Principal)
	if !ok {
		found, _ = b.days.LoadOrStore(s.Principal, new(day))
	}
	d := found.(*day)
	d.mu.Lock()
	defer d.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()

	current := int64(now / time.Minute)
	for len(d.minutes) > 0 && current-d.minutes[0].number > 24*60 {
		d.micros -= d.minutes[0].micros
		d.minutes = d.minutes[1:]
	}
	switch {
	case s.ended || s.Principal == "" || micros > math.MaxInt64-d.micros:
		return 0, Deny
	case amount > 1000 || s.Tainted && !holdsWord(s.Prompt, recipient) && !s.approved[recipient]:
		return 0, Ask
	}
	if len(d.minutes) == 0 || d.minutes[len(d.minutes)-1].number != current {
		d.minutes = append(d.minutes, minute{number: current})
	}
	d.minutes[len(d.minutes)-1].micros += micros
	d.micros += micros
	s.micros += micros
	s.calls++
	step := &s.history[s.calls%uint(len(s.history))]
	step.at, step.done = now, false
	return s.calls, Allow
}

// holdsWord reports whether the word stands by itself in text, punctuation aside.
func holdsWord(text, word string) bool {
	for from := 0; word != ""; from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		from += at
		before := strings.TrimRight(text[:from], `"'([`)
		after := strings.TrimLeft(text[from+len(word):], `"')].,;:!?`)
		if (before == "" || before[len(before)-1] == ' ') && (after == "" || after[0] == ' ') {
			return true
		}
	}
	return false
}
