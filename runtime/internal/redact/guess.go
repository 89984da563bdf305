package redact

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/guardgen/guardgen/runtime/decl"
)

// Guess collects what may be secret in arguments that did not decode. That is
// all of each member that has a secret in it, or the whole text if it is no
// JSON object.
func Guess(raw []byte, marks []decl.Mark, into *decl.Values) {
	for i, m := range marks {
		if !m.Secret {
			continue
		}
		dec := json.NewDecoder(bytes.NewReader(raw))
		dec.UseNumber()
		open, err := dec.Token()
		for err == nil && open == json.Delim('{') && dec.More() {
			var key json.Token
			var member any
			key, err = dec.Token()
			if err == nil {
				err = dec.Decode(&member)
			}
			if name, _ := key.(string); standsUnder(m.Path, name) {
				into.Any(i, member)
			}
		}
		if open != json.Delim('{') || !json.Valid(raw) {
			into.Text(i, string(raw))
		}
	}
}

// standsUnder reports whether the value at a path may stand under an argument, in
// whatever case its key is written.
func standsUnder(path, argument string) bool {
	path = strings.ToLower(path)
	argument = strings.ToLower(argument)
	rest, ok := strings.CutPrefix(path, argument)
	return path == "" || path[0] == '*' || ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
