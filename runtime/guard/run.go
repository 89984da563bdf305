package guard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/internal/runstate"
)

// RunInfo says who a run acts for.
type RunInfo struct {
	Principal string
	Roles     []string
	// Claims are facts about the caller, such as a tenant, which policy reads as
	// run.claims.NAME. A value is anything that encodes as JSON.
	Claims map[string]any
	// Prompt is what the user typed, and nothing else: values in it count as
	// given by the user.
	Prompt string
	// Tainted says that the model has already read untrusted text.
	Tainted bool
}

// A Run is one conversation of an agent: the calls that share history, limits,
// budgets and labels. It must last as long as the transcript that the model sees.
type Run struct {
	run     *run // nil for a request over HTTP that has no key
	roles   []string
	roleSet roleSet
	claims  claims
	// principal is that of a handle with no run.
	principal string
	// barred refuses every call through this handle.
	barred *Refusal
	// end is nil where the run was joined.
	end func()
}

// runKey finds a registry's Run in a context.
type runKey struct{ reg *Registry }

func (r *Registry) runIn(ctx context.Context) *Run {
	h, _ := ctx.Value(runKey{r}).(*Run)
	return h
}

// Caller returns a text that is equal for two contexts exactly if their calls are
// in one run and have the same rights. It is empty if ctx has no run.
func (r *Registry) Caller(ctx context.Context) string {
	h := r.runIn(ctx)
	if h == nil || h.run == nil || h.barred != nil {
		return ""
	}
	return fmt.Sprintf("%s %q %s", h.run.id, h.roles, h.claims.text)
}

// newHandle returns a Run that has a copy of the roles, and nothing else yet.
func (r *Registry) newHandle(roles []string) *Run {
	return &Run{roles: slices.Clone(roles), roleSet: r.setOf(roles)}
}

func (r *Registry) with(ctx context.Context, h *Run) context.Context {
	return context.WithValue(ctx, runKey{r}, h)
}

// Begin starts a run and returns the context that carries it. If the policy
// sets a timeout, that context has it too, and End cancels it.
//
// If ctx already carries a run of this registry, Begin joins it, as a sub-agent
// does. The joined run keeps its prompt, only the outermost End ends it, and
// info can drop roles but not add any, nor change a claim. With a different
// principal, every call is refused.
func (r *Registry) Begin(ctx context.Context, info RunInfo) (context.Context, *Run) {
	if r == nil {
		return ctx, &Run{barred: closed("")}
	}
	return r.begin(ctx, info, r.policy.Timeout)
}

func (r *Registry) begin(ctx context.Context, info RunInfo, timeout time.Duration) (context.Context, *Run) {
	h := r.newHandle(info.Roles)
	h.claims = r.readClaims(info.Claims)
	if outer := r.runIn(ctx); outer != nil {
		h = r.join(ctx, outer, info)
		if h.run != nil || h.barred != nil {
			return r.with(ctx, h), h
		}
		info.Principal, info.Prompt, info.Tainted = h.principal, "", true
	}
	h.run = r.newRun(rand.Text(), info, timeout)
	h.run.Binding = h.claims.binding
	h.end = func() { h.run.end(runstate.Ended) }
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		h.end = func() {
			h.run.end(runstate.Ended)
			cancel()
		}
	}
	return r.with(ctx, h), h
}

func (r *Registry) join(ctx context.Context, h *Run, info RunInfo) *Run {
	roles := h.roles
	stranger := info.Principal != "" && info.Principal != h.statedPrincipal()
	if stranger {
		roles = nil
	} else if info.Roles != nil {
		roles = slices.DeleteFunc(slices.Clone(info.Roles), func(role string) bool { return !slices.Contains(h.roles, role) })
	}
	inner := r.newHandle(roles)
	inner.claims = h.claims
	inner.run = h.run
	inner.principal = h.statedPrincipal()
	inner.barred = h.barred
	if stranger {
		inner.barred = &Refusal{Code: CodeRole, Halt: true, Reason: "This agent acts for a different principal than the run that started it. Make no more calls."}
	} else if info.Tainted && h.run != nil {
		if err := h.run.change(ctx, func(int64) { h.run.Tainted = true }); err != nil {
			inner.barred = internal("The guard's store", err)
		}
	}
	return inner
}

// End ends the run, unless it was joined. Every later call in it is refused.
func (h *Run) End() {
	if h != nil && h.end != nil {
		h.end()
	}
}

// maxPrompt bounds what a run keeps of the user's messages.
const maxPrompt = 1 << 20

// AddPrompt adds a later message that the user typed. It does nothing on a
// joined run, whose prompts a model wrote. A run keeps the last MiB.
func (h *Run) AddPrompt(text string) {
	if h == nil || h.end == nil {
		return
	}
	h.run.mu.Lock()
	defer h.run.mu.Unlock()
	prompt := h.run.Prompt + "\n" + text
	if len(prompt) > maxPrompt {
		// Cut at a line's end, so that the tail of a word is not taken for a word.
		_, prompt, _ = strings.Cut(prompt[min(len(prompt)-maxPrompt, len(h.run.Prompt)):], "\n")
	}
	h.run.Prompt = prompt
}

// State returns a copy of the run's state.
func (h *Run) State() State {
	if h == nil || h.run == nil {
		return State{Phase: Idle, Principal: h.statedPrincipal(), Roles: h.copyOfRoles()}
	}
	now := h.run.reg.now()
	h.run.mu.Lock()
	defer h.run.mu.Unlock()
	return h.run.snapshot(h.roles, now, runstate.MaxHistory)
}

var errNoRun = errors.New("guard: there is no run; call Begin first")

// Save returns the run's history, limits, budgets and labels in a versioned
// form. It holds the prompt and recent results, so keep it as the transcript is
// kept: whoever can change it can reset a limit. What could give a secret away
// is encrypted, as [WithStateKey] describes.
func (h *Run) Save() ([]byte, error) {
	if h == nil || h.run == nil {
		return nil, errNoRun
	}
	h.run.mu.Lock()
	defer h.run.mu.Unlock()
	return h.run.Save()
}

// Load resumes a saved run in this one, which must be of the same principal and
// have made no call yet. The claims that fill arguments must be equal too. It keeps
// its own roles, claims, deadline and taint, and adds its prompt to the saved one.
// A run that was halted stays halted.
func (h *Run) Load(data []byte) error {
	if h == nil || h.run == nil {
		return errNoRun
	}
	r := h.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Numbered > 0 || r.Denials > 0 || r.Ended != "" || r.isStored() {
		return errors.New("guard: loading would forget what this run has done; load into a run that has just begun")
	}
	loaded, err := r.Load(data)
	if err != nil {
		return err
	}
	if loaded.Binding != "" && loaded.Binding != r.Binding {
		return errors.New("guard: the saved run is of a caller with other claims; give Begin the claims that it was saved with")
	}
	loaded.Binding = r.Binding
	if loaded.Ended != runstate.Halted {
		loaded.Ended = ""
	}
	if r.Prompt != loaded.Prompt {
		loaded.Prompt += "\n" + r.Prompt
	}
	loaded.Deadline, loaded.LastUsed = r.Deadline, r.LastUsed
	loaded.Tainted = loaded.Tainted || r.Tainted
	r.State = loaded
	return nil
}

func (h *Run) currentRoles() []string {
	if h == nil {
		return nil
	}
	return h.roles
}

func (h *Run) runID() string {
	if h == nil || h.run == nil {
		return ""
	}
	return h.run.id
}

func (h *Run) copyOfRoles() []string { return slices.Clone(h.currentRoles()) }

func (h *Run) statedPrincipal() string {
	switch {
	case h == nil:
		return ""
	case h.run != nil:
		return h.run.principal
	}
	return h.principal
}

func runEnded(why runstate.Ending) *Refusal {
	return &Refusal{Code: CodeRunEnded, Halt: true, Reason: "This run has " + string(why) + ". Make no more calls."}
}
