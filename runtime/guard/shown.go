package guard

import (
	"encoding/json"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
	"github.com/guardgen/guardgen/runtime/internal/redact"
)

// This file gives a call's arguments, result and errors as text: as they are,
// and as they may be shown, with no secret in them.

// encodeArgs returns the frame's arguments as JSON, valid until the next use of
// the writer.
func (c *call) encodeArgs(redacted bool) ([]byte, error) {
	c.writer.Reset()
	c.writer.Redact = redacted
	c.frame.Encode(&c.writer)
	return c.writer.Bytes()
}

// encodeResult is encodeArgs for the result.
func (c *call) encodeResult(redacted bool) ([]byte, error) {
	c.writer.Reset()
	c.writer.Redact = redacted
	c.frame.encodeResult(&c.writer)
	return c.writer.Bytes()
}

// shownArgs returns the arguments, or nil if they have no decoded value.
func (c *call) shownArgs() json.RawMessage {
	if c.undecoded {
		return nil
	}
	text, err := c.encodeArgs(true)
	if err != nil {
		return nil
	}
	text, _ = redact.JSON(text, c.noted().secrets)
	return text
}

// shownResult returns the result of a call that succeeded, or nil if it has none.
// A result may echo the call's secret arguments, so those go too.
func (c *call) shownResult() json.RawMessage {
	n := c.noted()
	text := n.result
	if text == nil || c.tool.code.Secrets != nil {
		var err error
		text, err = c.encodeResult(true)
		if err != nil || n.unreadable != nil || n.unrecorded {
			return nil
		}
	}
	text, _ = redact.JSON(c.tool.maskedJSON(text), n.secrets)

	var own provenance.Secrets
	for _, secret := range c.secretArgs() {
		own.Add(secret)
	}
	if len(own.Known) == 0 {
		return text
	}
	if own.Overflowed || !json.Valid(text) {
		return nil
	}
	text, _ = redact.JSON(text, own)
	return text
}

// shownText returns text that a body or a check wrote.
func (c *call) shownText(text string) string {
	return redact.Text(text, c.noted().secrets, c.secretArgs())
}

func (c *call) secretArgs() (secrets []string) {
	for _, v := range c.values.List {
		if c.tool.Marks[v.Mark].Secret {
			secrets = append(secrets, v.Text)
		}
	}
	return secrets
}

// isSecret reports whether a marked value of the call holds a secret: one of the
// call's own, or one from an earlier result.
func (c *call) isSecret(value string) bool {
	mayBe := c.tool.hasSecretArgs || len(c.noted().secrets.Known) > 0
	return mayBe && c.shownText(value) != value
}
