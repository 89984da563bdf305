package diag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/spell"
)

// Suggest returns the end of a message about an unknown word: the nearest
// valid spelling if one is close, or else the valid words.
func Suggest(word string, valid []string) string {
	const mostListed = 12
	valid = slices.Compact(slices.Sorted(slices.Values(valid)))
	if near, ok := spell.Nearest(word, valid); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	switch {
	case len(valid) == 0:
		return "none is declared"
	case len(valid) > mostListed:
		return "use one of " + strings.Join(valid[:mostListed], ", ") + ", …"
	}
	return "use one of " + strings.Join(valid, ", ")
}
