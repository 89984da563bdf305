package codec

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Bounds on what an error repeats of the input.
const (
	longestKey   = 64
	longestPath  = 16
	mostBranches = 6
)

// A fault says what is wrong with one value.
type fault struct {
	path     []any // indexes and keys, innermost first
	problem  string
	quotes   bool     // problem may hold text from the input
	branches []*fault // why each form of a union failed
}

func (f *fault) Error() string {
	text := f.describe("the input")
	for i, branch := range f.branches[:min(len(f.branches), mostBranches)] {
		text += fmt.Sprintf("; for form %d, %s", i+1, branch.describe("it"))
	}
	return text
}

func (f *fault) describe(root string) string {
	if len(f.path) == 0 {
		return root + " " + f.problem
	}
	var b strings.Builder
	for i, step := range slices.Backward(f.path) {
		if len(f.path)-i > longestPath {
			b.WriteString("…")
			break
		}
		switch key := fmt.Sprint(step); {
		case step != any(key):
			b.WriteString("[" + key + "]")
		case !isWord(key):
			b.WriteString("[" + quoteKey(key) + "]")
		case b.Len() > 0:
			b.WriteString("." + key)
		default:
			b.WriteString(key)
		}
	}
	return b.String() + " " + f.problem
}

func isWord(key string) bool {
	return key != "" && len(key) <= longestKey && onlyAlnumOr(key, "_-$")
}

func quoteKey(key string) string {
	if len(key) > longestKey {
		key = strings.ToValidUTF8(key[:longestKey], "") + "…"
	}
	return strconv.Quote(key)
}

// under records that the value lies one step further down.
func (f *fault) under(step any) *fault {
	f.path = append(f.path, step)
	return f
}

func (f *fault) conceal() {
	f.path, f.branches = nil, nil
	if f.quotes {
		f.problem, f.quotes = "is not valid; compare it with the schema", false
	}
}

func asFault(err error) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	return &fault{problem: "is not valid: " + err.Error(), quotes: true}
}

// Invalid returns the error for a value that breaks a constraint. The problem
// continues a sentence, as in "must be at most 5", and the path holds the keys
// and indexes that lead to the value.
func Invalid(problem string, path ...any) error {
	return Under(&fault{problem: problem}, path...)
}

// Under puts path in front of the place that err names.
func Under(err error, path ...any) error {
	f := asFault(err)
	for _, step := range slices.Backward(path) {
		f = f.under(step)
	}
	return f
}

// Conceal drops from err all that it says about the inside of a secret value.
func Conceal(err error) error {
	f := asFault(err)
	f.conceal()
	return f
}
