// Package redact takes secrets out of what the guard shows: arguments, results
// and errors.
package redact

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

// JSON returns a copy of valid JSON without the secrets in its keys, strings
// and numbers, and reports whether there were any.
func JSON(text []byte, secrets provenance.Secrets) (clean []byte, found bool) {
	if len(secrets.Known) == 0 {
		return slices.Clone(text), false
	}
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	for copied := 0; ; {
		from := len(text) - len(bytes.TrimLeft(text[dec.InputOffset():], " \t\r\n,:"))
		token, err := dec.Token()
		if err != nil {
			return append(clean, text[copied:]...), found
		}
		scalar, _ := token.(string)
		if number, ok := token.(json.Number); ok {
			scalar = number.String()
		}
		if scrubbed, had := secrets.Scrub(scalar); had {
			quoted, _ := json.Marshal(scrubbed) // a string always encodes
			clean = append(clean, text[copied:from]...)
			clean = append(clean, quoted...)
			copied = int(dec.InputOffset())
			found = true
		}
	}
}

// Text removes from text the secrets of earlier results, and a call's own secret
// arguments in each form in which a body may have printed them.
func Text(text string, earlier provenance.Secrets, arguments []string) string {
	secrets := provenance.Secrets{Known: slices.Clip(earlier.Known)}
	for _, argument := range arguments {
		for _, form := range forms(argument) {
			secrets.Add(form)
			if secrets.Overflowed {
				text = strings.ReplaceAll(text, form, provenance.Redacted)
			}
		}
	}
	text, _ = secrets.Scrub(text)
	return text
}

// forms returns a value as it is, and as Go and JSON quote it.
func forms(value string) []string {
	asGo := strconv.Quote(value)
	asJSON, _ := json.Marshal(value) // a string always encodes
	forms := []string{value, asGo[1 : len(asGo)-1], string(asJSON[1 : len(asJSON)-1])}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && len(decoded) > 0 {
		forms = append(forms, string(decoded)) // what the body sees of a []byte
	}
	return forms
}

// Error returns err if clean is its text, and otherwise a stand-in with that text.
func Error(err error, clean string) error {
	if clean == err.Error() {
		return err
	}
	return &standIn{clean, err}
}

// A standIn matches what the original matches. It has no Unwrap, so that
// nothing that prints a chain of errors comes upon the secret.
type standIn struct {
	text     string
	original error
}

func (e *standIn) Error() string        { return e.text }
func (e *standIn) Is(target error) bool { return errors.Is(e.original, target) }
func (e *standIn) As(target any) bool   { return errors.As(e.original, target) }
