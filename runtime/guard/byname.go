package guard

import (
	"context"
	"fmt"
	"slices"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/spell"
)

// A Handler is the body of an existing tool. It gets the arguments that policy
// saw, encoded again, and returns its result as JSON.
type Handler func(ctx context.Context, args []byte) (result []byte, err error)

// Call runs a tool by name, with arguments and result as JSON. The result of a call
// that an approver has corrected is a string, which tells the model so first.
func (r *Registry) Call(ctx context.Context, name string, args []byte) ([]byte, error) {
	return r.Guard(ctx, name, args, nil)
}

// Guard is [Registry.Call] with handler in place of the tool's own body or the
// workbench, unless handler is nil.
func (r *Registry) Guard(ctx context.Context, name string, args []byte, handler Handler) (result []byte, err error) {
	t := r.lookup(name)
	if t == nil {
		return nil, r.refuseUnknown(ctx, name)
	}
	c := t.calls.Get().(*call)
	c.source, c.raw = namedCall, args
	if handler != nil {
		c.source = guardedCall
	}
	result, err = c.callByName(ctx, name, handler)
	if c.notes != nil {
		result, err = withNotice(c.notice(), result, err)
	}
	c.frame.typed.clear()
	c.recycle(err)
	return result, err
}

func (c *call) callByName(ctx context.Context, name string, handler Handler) ([]byte, error) {
	cleared, refusal := c.admit(ctx, name)
	switch {
	case refusal != nil:
		return nil, refusal
	case handler != nil:
		return cleared.forward(handler)
	case c.tool.external():
		return cleared.forward(c.reg.dispatch(name))
	}
	var result []byte
	err := cleared.runOwnBody()
	if err == nil {
		result, err = c.resultJSON()
	}
	if err := cleared.finish(err); err != nil {
		return nil, err
	}
	return c.edited(result), nil
}

func (c *call) resultJSON() (text []byte, err error) {
	defer catch(&err) // in a marshaler of the user's
	text, err = c.encodeResult(false)
	if err != nil {
		return nil, fmt.Errorf("%s ran, but its result is not JSON: %w", c.name, err)
	}
	return c.handOut(text), nil
}

// handOut returns a copy of text that is the caller's to keep. Short ones are
// cut from a block, each with no room to grow into the next.
func (c *call) handOut(text []byte) []byte {
	const short, block = 64, 512
	n := len(text)
	if n > short {
		return slices.Clone(text)
	}
	if n > len(c.block) {
		c.block = make([]byte, block)
	}
	own := c.block[:n:n]
	c.block = c.block[n:]
	copy(own, text)
	return own
}

// RefuseCutOff is for a loop that finds a call in a reply that the model did not
// finish. It returns the refusal for the model to read, which is logged and
// counted as any other is.
func (r *Registry) RefuseCutOff(ctx context.Context, name string) error {
	return r.refuseUnread(ctx, name, func(c *call) verdict {
		if checkLiveAt(c, c.runNow()) != passed {
			return refused
		}
		return c.reject(&Refusal{Code: CodeInvalidArgs, Reason: "The reply was cut off, so this call did not run. Make it again, in a shorter reply."})
	})
}

func (r *Registry) refuseUnknown(ctx context.Context, name string) error {
	return r.refuseUnread(ctx, name, checkUnknown)
}

// refuseUnread takes a call through a pipeline of one stage, which refuses it
// without reading its arguments. So it is traced, counted and reported as any
// refusal is.
func (r *Registry) refuseUnread(ctx context.Context, name string, check func(*call) verdict) error {
	if r == nil {
		return closed(name)
	}
	c := &call{reg: r, tool: &tool{Tool: decl.Tool{Enforcement: r.policy.Enforcement}, reg: r}}
	if declared := r.lookup(name); declared != nil {
		c.tool.Effect = declared.Effect
	}
	c.stages = newPipeline([]plan{stateless(stage{check: check})})
	c.deciding = step{do: c.decideHolding}
	c.undecoded = true
	_, refusal := c.admit(ctx, name)
	c.end(refusal)
	return refusal
}

// checkUnknown suggests only a name that the run may see.
func checkUnknown(c *call) verdict {
	r := c.reg
	if !r.open.Load() {
		return c.reject(closed(c.name))
	}
	var visible []string
	for _, t := range r.tools {
		if !t.isPattern() && r.Advertises(c.ctx, t.Name) {
			visible = append(visible, t.Name)
		}
	}
	reason := "No such tool is declared. Use one of the tools that are listed."
	if near, ok := spell.Nearest(c.name, visible); ok {
		reason = fmt.Sprintf("No such tool is declared. Did you mean %s?", near)
	}
	return c.reject(&Refusal{Code: CodeUnknownTool, Reason: reason, Halt: r.policy.Halt && !r.policy.Observe})
}
