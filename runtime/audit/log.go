package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
)

// Options configure a [Log].
type Options struct {
	// Encrypt seals each record with AES-256-GCM.
	Encrypt bool
	// Results logs what tools return, with secrets redacted.
	Results bool
	// Prompts logs each decision's prompt as the user typed it, which replaying
	// data flow needs. The guard cannot tell which of its words are secret.
	Prompts bool
	// MaxFileBytes is the size at which a file is rotated, 64 MiB by default.
	MaxFileBytes int64
}

// ErrLocked is the error of opening a log that has a writer.
var ErrLocked = errors.New("another writer has this log open; give each process a log of its own")

var errTooLarge = fmt.Errorf("audit: the record is over %d MiB", maxRecord>>20)

// A Log is a [guard.Auditor] that appends to a file. It is safe for concurrent
// use, and by several registries.
//
// Every record reaches the operating system before the call goes on, so the
// death of the process loses none. The allow of a call with effects also reaches
// the disk first; other records do within a second.
type Log struct {
	path string
	key  *key
	opts Options
	lock *os.File

	mu      sync.Mutex
	file    *os.File // nil while a rotation has not been completed
	size    int64    // of the whole records in file
	last    Checkpoint
	durable uint64 // the last record known to be on disk
	syncing bool
	synced  sync.Cond
	flush   *time.Timer // pending while some record is not durable
	failed  error       // refuses every later record
}

// Open starts a log at path, or goes on with the one that is there, whose last
// file must verify.
func Open(path string, keys *Keys, opts Options) (*Log, error) {
	if err := keys.check(); err != nil {
		return nil, err
	}
	opts.MaxFileBytes = cmp.Or(opts.MaxFileBytes, 64<<20)
	if opts.MaxFileBytes < 0 {
		return nil, errors.New("audit: MaxFileBytes is negative")
	}
	l := &Log{key: keys.current, opts: opts}
	l.synced.L = &l.mu
	dropped, err := l.resume(path, keys)
	if err == nil {
		err = l.write(Record{Time: time.Now().UTC(), Kind: KindStart, Dropped: dropped}, true)
	}
	if err != nil {
		l.release()
		return nil, fmt.Errorf("audit: opening %s: %w", path, err)
	}
	return l, nil
}

// Decided implements [guard.Auditor].
func (l *Log) Decided(_ context.Context, d guard.Decision) error {
	if !l.opts.Prompts {
		d.Prompt = ""
	}
	return l.write(Record{
		Time: d.Time.UTC(), Kind: KindDecision, Policy: d.Policy, Call: d.CallID,
		Run: d.RunID, Principal: d.Principal, Roles: d.Roles, Prompt: d.Prompt, Tainted: d.Tainted,
		Claims: d.Claims, Tool: d.Tool, Effect: d.Effect, Args: d.Args, Set: d.Set,
		Verdict: d.Verdict, Code: d.Code, Rule: d.Rule, Reason: d.Reason, Asks: d.Asks, Answer: d.Answer,
		Observed: d.Observed, Executed: d.Executed,
	}, d.Verdict == guard.VerdictAllow && d.Effect != guard.Read)
}

// Completed implements [guard.Auditor].
func (l *Log) Completed(_ context.Context, c guard.Completion) error {
	r := Record{Time: c.Time.UTC(), Kind: KindOutcome, Call: c.CallID, Run: c.RunID, Tool: c.Tool, Outcome: c.Outcome.String(), Error: c.Error, Redacted: c.Redacted}
	if l.opts.Results && c.Result != nil {
		r.Result = c.Result()
		if !embeddable(r.Result) {
			r.Result = nil
		}
	}
	err := l.write(r, false)
	if errors.Is(err, errTooLarge) && r.Result != nil {
		r.Result = nil
		return l.write(r, false)
	}
	return err
}

// embeddable reports whether a result, which from an existing handler may be
// anything, is JSON that can still be read from a few levels down in a line.
func embeddable(result []byte) bool {
	return json.Valid(result) && json.Valid(slices.Concat([]byte("[[[["), result, []byte("]]]]")))
}

// Answered records an answer when it is given. The decision that acts on an
// answer holds it too, but a call that does not wait may never come back for it.
func (l *Log) Answered(_ context.Context, req guard.Request, answer guard.Answer) error {
	return l.write(Record{
		Time: time.Now().UTC(), Kind: KindApproval, Call: req.CallID, Run: req.Run.ID, Principal: req.Run.Principal,
		Tool: req.Tool, Effect: req.Effect, Args: req.Args, Asks: req.Asks, Answer: &answer,
	}, true)
}

// Switched implements [guard.SwitchAuditor].
func (l *Log) Switched(_ context.Context, s guard.Switch, disabled bool) error {
	record := Record{Time: s.Time, Kind: KindEnable, Switch: &s}
	if disabled {
		record.Kind = KindDisable
	}
	return l.write(record, true)
}

// Revoked implements [guard.GrantAuditor].
func (l *Log) Revoked(_ context.Context, g guard.Grant, by string) error {
	return l.write(Record{Time: time.Now().UTC(), Kind: KindRevoke, Run: g.Run, Principal: g.Principal, Tool: g.Tool, Grant: &g, By: by}, true)
}

// Checkpoint makes every record durable, and names the last.
func (l *Log) Checkpoint() (Checkpoint, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.last
	return last, l.sync(last.Seq)
}

// Close makes every record durable and frees the log for another writer. Later
// calls are refused.
func (l *Log) Close() error {
	_, err := l.Checkpoint()
	l.release()
	return err
}

func (l *Log) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failed = errors.New("audit: the log is closed")
	_, _ = l.file.Close(), l.lock.Close() // what had to be durable was synced
}

func (l *Log) write(r Record, durable bool) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if len(text) > maxRecord {
		return errTooLarge
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.append(text); err != nil {
		return err
	}
	if durable {
		return l.sync(l.last.Seq)
	}
	if l.flush == nil {
		l.flush = time.AfterFunc(time.Second, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.flush = nil
			_ = l.sync(l.last.Seq) // a failure refuses the next record
		})
	}
	return nil
}
