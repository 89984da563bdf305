package guard

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/guardgen/guardgen/runtime/internal/provenance"
)

// shownArgs returns the arguments with every secret redacted, or nil if they
// have no decoded value.
func (c *Call) shownArgs() json.RawMessage {
	if c.undecoded {
		return nil
	}
	text, err := c.encoded(true)
	if err != nil {
		return nil
	}
	return c.shown(text)
}

// shownResult returns the result of a call that succeeded, redacted likewise.
func (c *Call) shownResult() json.RawMessage {
	if c.notes != nil && c.notes.result != nil && !c.tool.hidesResult {
		return c.shown(c.notes.result)
	}
	text, err := c.encodedResult(true)
	if err != nil || c.unreadable != nil || c.unrecorded {
		return nil
	}
	return c.shown(text)
}

// recordedResult is shownResult without the call's secret arguments, which a
// result may echo.
func (c *Call) recordedResult() json.RawMessage {
	var own provenance.Secrets
	for _, v := range c.values.List {
		if c.tool.Marks[v.Mark].Secret {
			own.Add(v.Text)
		}
	}
	text := c.shownResult()
	if len(own.Known) == 0 {
		return text
	}
	if own.Overflowed || !json.Valid(text) {
		return nil
	}
	text, _ = scrubJSON(text, own)
	return text
}

// shown copies JSON without the secrets that earlier results held.
func (c *Call) shown(text []byte) json.RawMessage {
	if c.notes != nil && len(c.notes.secrets.Known) > 0 {
		text, _ = scrubJSON(text, c.notes.secrets)
	}
	return slices.Clone(text)
}

// scrubJSON replaces the secrets in the keys, strings and numbers of valid
// JSON, and reports whether there were any.
func scrubJSON(text []byte, secrets provenance.Secrets) (scrubbed []byte, found bool) {
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	for copied := 0; ; {
		from := len(text) - len(bytes.TrimLeft(text[dec.InputOffset():], " \t\r\n,:"))
		token, err := dec.Token()
		if err != nil {
			return append(scrubbed, text[copied:]...), found
		}
		scalar, _ := token.(string)
		if number, ok := token.(json.Number); ok {
			scalar = number.String()
		}
		if clean, had := secrets.Scrub(scalar); had {
			quoted, _ := json.Marshal(clean) // a string always encodes
			scrubbed = append(append(scrubbed, text[copied:from]...), quoted...)
			copied, found = int(dec.InputOffset()), true
		}
	}
}

// scrub removes from text the call's secret arguments, as they are and as Go
// and JSON quote them, and the secrets of earlier results.
func (c *Call) scrub(text string) string {
	var secrets provenance.Secrets
	if c.notes != nil {
		secrets.Known = slices.Clip(c.notes.secrets.Known)
	}
	for _, v := range c.values.List {
		if c.tool.Marks[v.Mark].Secret {
			asGo := strconv.Quote(v.Text)
			asJSON, _ := json.Marshal(v.Text) // a string always encodes
			forms := []string{v.Text, asGo[1 : len(asGo)-1], string(asJSON[1 : len(asJSON)-1])}
			if decoded, err := base64.StdEncoding.DecodeString(v.Text); err == nil && len(decoded) > 0 {
				forms = append(forms, string(decoded)) // what the body sees of a []byte
			}
			for _, form := range forms {
				if secrets.Add(form); secrets.Overflowed {
					text = strings.ReplaceAll(text, form, provenance.Redacted)
				}
			}
		}
	}
	text, _ = secrets.Scrub(text)
	return text
}

// guessSecrets collects what may be secret in arguments that did not decode and
// that observe mode forwards even so: all of each member that has a secret in
// it, or the whole text if it is no JSON object.
func (c *Call) guessSecrets(raw []byte) {
	if !c.tool.Observe || !c.tool.external {
		return
	}
	for i, m := range c.tool.Marks {
		if !m.Secret {
			continue
		}
		dec := json.NewDecoder(bytes.NewReader(raw))
		dec.UseNumber()
		open, err := dec.Token()
		for err == nil && open == json.Delim('{') && dec.More() {
			var key json.Token
			var member any
			if key, err = dec.Token(); err == nil {
				err = dec.Decode(&member)
			}
			if name, _ := key.(string); standsUnder(m.Path, name) {
				c.values.Any(i, member)
			}
		}
		if open != json.Delim('{') || !json.Valid(raw) {
			c.values.Text(i, string(raw))
		}
	}
}

// standsUnder reports whether the value at a path may stand under an argument, in
// whatever case its key is written.
func standsUnder(path, argument string) bool {
	path, argument = strings.ToLower(path), strings.ToLower(argument)
	rest, ok := strings.CutPrefix(path, argument)
	return path == "" || path[0] == '*' || ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// scrubError returns err, or if its text holds a secret, a stand-in.
func (c *Call) scrubError(err error) error {
	text := err.Error()
	if clean := c.scrub(text); clean != text {
		return &scrubbedError{clean, err}
	}
	return err
}

// A scrubbedError matches what the original matches. It has no Unwrap, so that
// nothing that prints a chain of errors comes upon the secret.
type scrubbedError struct {
	text     string
	original error
}

func (e *scrubbedError) Error() string        { return e.text }
func (e *scrubbedError) Is(target error) bool { return errors.Is(e.original, target) }
func (e *scrubbedError) As(target any) bool   { return errors.As(e.original, target) }
