package celrt

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// The steps of a path that are no key.
const (
	Each      = "[]" // each item of a list
	EachValue = "*"  // each item of a list, or each value of an object
)

// Quoted is the failure of a rule that compares the untyped argument at a path
// with a boolean or a number, and got a string that spells one. A lenient
// handler would read it as the value that the rule missed.
type Quoted string

func (q Quoted) Error() string {
	return string(q) + " is a boolean or a number in quotes; send it without them"
}

// IsQuoted reports whether a path inside an untyped value leads to a string
// that spells a boolean or a number.
func IsQuoted(v any, path ...string) bool {
	if len(path) == 0 {
		text, isText := v.(string)
		return isText && spellsScalar(strings.ToLower(strings.TrimSpace(text)))
	}
	step, rest := path[0], path[1:]
	switch v := v.(type) {
	case []any:
		return (step == Each || step == EachValue) && slices.ContainsFunc(v, func(item any) bool { return IsQuoted(item, rest...) })
	case map[string]any:
		if step != EachValue {
			return IsQuoted(v[step], rest...)
		}
		for _, value := range v {
			if IsQuoted(value, rest...) {
				return true
			}
		}
	}
	return false
}

// spellsScalar accepts what strconv does, since that is what handlers call.
func spellsScalar(text string) bool {
	_, notBool := strconv.ParseBool(text)
	_, notInt := strconv.ParseInt(text, 0, 64)
	_, notFloat := strconv.ParseFloat(text, 64)
	return notBool == nil || notInt == nil || !errors.Is(notFloat, strconv.ErrSyntax)
}
