package guard

import (
	"fmt"
	"runtime/debug"
	"strings"
)

// A panicError is a recovered panic on its way to the log.
type panicError struct {
	value any
	stack []byte
}

// newPanic is called by the deferred function that recovered the value.
func newPanic(value any) *panicError { return &panicError{value, debug.Stack()} }

func (*panicError) Error() string { return "panic" }

// catch, when deferred, turns a panic into an error.
func catch(err *error) {
	if value := recover(); value != nil {
		*err = newPanic(value)
	}
}

// logPanic gives the operator a panic's value and stack, and returns an error
// that holds neither, since the model reads it.
func (c *call) logPanic(p *panicError) error {
	c.reg.log().ErrorContext(c.ctx, "guard: panic", "tool", clip(c.name), "value", c.shownText(fmt.Sprint(p.value)), "stack", shownStack(p.stack))
	return fmt.Errorf("%s failed with a panic", clip(c.name))
}

// safely runs bookkeeping that cannot change a verdict any more.
func (r *Registry) safely(f func()) {
	defer func() {
		if v := recover(); v != nil {
			r.log().Error("guard: panic after a verdict", "type", fmt.Sprintf("%T", v), "stack", shownStack(debug.Stack()))
		}
	}()
	f()
}

// shownStack drops the arguments from the calls in a trace, as a number may be secret.
func shownStack(trace []byte) string {
	var b strings.Builder
	for line := range strings.Lines(string(trace)) {
		if open := strings.LastIndexByte(line, '('); open > 0 && strings.HasSuffix(line, ")\n") {
			line = line[:open] + "\n"
		}
		b.WriteString(line)
	}
	return b.String()
}
