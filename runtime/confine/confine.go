// Package confine keeps paths inside directories and URLs on hosts.
//
// Generated code calls [Within] and [Hosts] before a tool runs. A check made
// then cannot stop a link that is swapped afterwards, or a redirect, so a
// tool's body should reach files through [OpenFile] or [Root], and the network
// through [Client], with the same lists.
//
// An empty list allows nothing, and neither does a malformed entry. The errors
// of the checks say what is allowed and never repeat the value.
package confine

import (
	"errors"
	"fmt"
	"strings"
)

// ErrOutside matches, with [errors.Is], every refusal of this package.
var ErrOutside = errors.New("outside the allowed directories or hosts")

type refusal string

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == ErrOutside }

// refuse completes a requirement with the list of what meets it.
func refuse(requirement string, allowed []string) error {
	const mostListed = 20
	list := strings.Join(allowed[:min(len(allowed), mostListed)], ", ")
	switch {
	case len(allowed) == 0:
		list = "none is allowed"
	case len(allowed) > mostListed:
		list += fmt.Sprintf(" and %d more", len(allowed)-mostListed)
	}
	return refusal(requirement + ": " + list)
}
