package guard

import (
	"slices"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/internal/redact"
)

// planArguments decodes the arguments once, and refuses those that do not fit
// the schema.
func planArguments(t *tool) plan {
	enforces := slices.ContainsFunc(t.code.Rules, func(rule decl.Rule) bool { return !rule.Observe }) ||
		slices.ContainsFunc(t.code.Ensures, func(e decl.Ensure) bool { return !e.Observe })
	enforces = enforces || t.enforcesSomeGate() || len(t.code.Sets) > 0
	// Only an external handler can take arguments that did not decode, and only
	// if no enforced rule needed to read them.
	takesUndecoded := t.Observe && t.external() && !enforces

	return stateless(stage{
		prepare:     readArguments,
		passesPlain: true,
		check: func(c *call) verdict {
			invalid := c.noted().invalid
			if invalid == nil {
				return passed
			}
			enforcement := t.Enforcement
			if t.Observe && c.undecoded && (!takesUndecoded || c.source == typedCall) {
				enforcement = decl.Enforcement{}
			}
			reason, _ := c.noted().secrets.Scrub(invalid.Error()) // it may quote a key
			return c.deny(enforcement, CodeInvalidArgs, "", reason)
		},
	})
}

func readArguments(c *call) {
	fromJSON := c.source != typedCall
	if fromJSON {
		options := c.reg.decoding
		options.ReadOnly = Effect(c.tool.Effect) == Read
		c.reader.Reset(c.raw, options)
		c.frame.Decode(&c.reader)
		if err := c.reader.Finish(); err != nil {
			c.cannotDecode(err)
			return
		}
	}
	if c.frame.Validate != nil {
		if err := c.frame.Validate(fromJSON); err != nil {
			c.note().invalid = err
		}
	}
	if c.frame.Collect != nil {
		c.frame.Collect(&c.values)
		if c.values.Err != nil {
			c.cannotDecode(c.values.Err)
			return
		}
	}
	if c.source == guardedCall || c.tool.external() || c.tool.keepsArgs {
		c.keepArguments()
	}
}

// keepArguments fills c.canonical, once, or finds that the arguments have no JSON form.
func (c *call) keepArguments() {
	if c.undecoded || len(c.canonical) > 0 {
		return
	}
	text, err := c.encodeArgs(false)
	if err != nil {
		c.cannotDecode(err)
		return
	}
	c.canonical = append(c.canonical, text...)
}

func (c *call) cannotDecode(why error) {
	c.undecoded = true
	if c.note().invalid == nil {
		c.notes.invalid = why
	}
	if c.tool.Observe && c.tool.external() && c.source != typedCall { // they may be forwarded even so
		redact.Guess(c.raw, c.tool.Marks, &c.values)
	}
}
