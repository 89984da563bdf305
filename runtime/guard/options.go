package guard

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/guardgen/guardgen/runtime/codec"
)

// An Option configures the generated New.
type Option func(*config)

type config struct {
	clock     func() time.Time
	decoding  codec.Options
	workbench Workbench
	store     Store
	stateKey  []byte
	params    []param
	opened    []func(Tools)

	approver        Approver
	approvalTimeout time.Duration
	screens         []Screen

	logger  *slog.Logger
	hooks   []func(context.Context, Decision)
	auditor Auditor
	tracer  Tracer

	stdio    RunInfo
	resolver RunResolver
	runIdle  time.Duration
}

// defaultTimeout bounds an invocation and a wait for approval.
const defaultTimeout = 300 * time.Second

// Options returns one option that applies several, in order.
func Options(opts ...Option) Option {
	return func(c *config) {
		for _, opt := range opts {
			if opt != nil {
				opt(c)
			}
		}
	}
}

// WithWorkbench gives external tools their handler. Without one, calling them
// on Tools is refused as internal.
func WithWorkbench(w Workbench) Option { return func(c *config) { c.workbench = w } }

// WithApprover says whom to ask. Without one, an ask is refused as
// approval_unavailable.
func WithApprover(a Approver) Option { return func(c *config) { c.approver = a } }

// WithApprovalTimeout sets how long a request for approval lasts. The default
// is 300 seconds.
func WithApprovalTimeout(d time.Duration) Option { return func(c *config) { c.approvalTimeout = d } }

// WithScreen adds a screen, which can tighten a verdict and never loosen it.
func WithScreen(s Screen) Option { return func(c *config) { c.screens = append(c.screens, s) } }

// WithStore keeps budgets, rates and the runs of a [RunResolver] in a store
// that replicas share. By default they are in memory, and a restart forgets them.
func WithStore(s Store) Option { return func(c *config) { c.store = s } }

// WithStateKey sets the key that protects secrets in saved runs and in the store.
// It has at least 32 random bytes, and is kept apart from both. Give the same key
// to every process that shares a store or loads another's saved run.
//
// It matters only if the policy has secrets. Without it, each process makes a key
// of its own, and is stricter about the secrets that another process has seen.
func WithStateKey(key []byte) Option {
	return func(c *config) { c.stateKey = append([]byte{}, key...) }
}

// WithLogger logs every decision: an allow at the debug level, an ask at info,
// a deny at warn and a failure of the guard at error. Without it, only panics,
// failures and the verdicts of observe mode that nothing else records go to
// [slog.Default].
func WithLogger(l *slog.Logger) Option { return func(c *config) { c.logger = l } }

// WithDecisionHook calls f with each decision, on the caller's goroutine and
// before the body runs. A panic in f refuses the call.
func WithDecisionHook(f func(context.Context, Decision)) Option {
	return func(c *config) { c.hooks = append(c.hooks, f) }
}

// WithOpenHook calls f with the tools before New returns them, so that what was made
// before them, such as a console, can manage them.
func WithOpenHook(f func(Tools)) Option { return func(c *config) { c.opened = append(c.opened, f) } }

// WithAuditor records decisions and outcomes. A call whose decision cannot be
// recorded is refused.
func WithAuditor(a Auditor) Option { return func(c *config) { c.auditor = a } }

// WithTracer wraps each call, from its first stage to its last.
func WithTracer(t Tracer) Option { return func(c *config) { c.tracer = t } }

// WithClock replaces the clock behind now, windows, history and the deadlines
// of runs and approvals. Timeouts that interrupt a wait stay on real time.
func WithClock(now func() time.Time) Option { return func(c *config) { c.clock = now } }

// WithMaxArgBytes sets the size of the largest arguments accepted as JSON. The
// default is 4 MiB.
func WithMaxArgBytes(n int) Option { return func(c *config) { c.decoding.MaxBytes = n } }

// WithMaxArgDepth sets the deepest nesting accepted as JSON. The default is 64.
func WithMaxArgDepth(n int) Option { return func(c *config) { c.decoding.MaxDepth = n } }

// WithRunInfo gives the principal and roles of the one run that an MCP server
// over stdio is. That run is always tainted, and has no prompt.
func WithRunInfo(info RunInfo) Option { return func(c *config) { c.stdio = info } }

// A RunResolver says which run a request over HTTP belongs to. Requests with
// the same principal and key share a run, so the key should name a conversation
// and last as long as its transcript. With an empty key a request has a
// principal and roles, but no run. An error refuses the call.
type RunResolver func(ctx context.Context, header http.Header) (info RunInfo, key string, err error)

// WithRunResolver lets an MCP server over HTTP apply roles and stateful
// policy. Its runs are always tainted, and have no prompt.
func WithRunResolver(r RunResolver) Option { return func(c *config) { c.resolver = r } }

// WithRunExpiry sets how long a [RunResolver]'s run may go unused before it
// ends. The default is 24 hours. The key of an ended run stays refused for 30
// days; the resolver starts a new run by giving a new key.
func WithRunExpiry(idle time.Duration) Option { return func(c *config) { c.runIdle = idle } }
