package screen

import (
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/credential"
)

// Credentials objects, with an ask or a deny, to well-known formats of keys and
// tokens in the arguments of a tool that has effects or egress. An argument that
// is declared secret is expected to hold one, and is not looked at.
func Credentials(verdict guard.Verdict) guard.Screen {
	return textScreen{"credentials", verdict, acts, func(text string) string {
		if match, found := credential.Next(text, 0); found {
			return "An argument holds what looks like " + match.Name + ". Leave it out."
		}
		return ""
	}}
}
