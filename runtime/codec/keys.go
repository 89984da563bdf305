package codec

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/guardgen/guardgen/runtime/spell"
)

// Keys are the declared keys of an object. A key's number is its index in the
// required ones followed by the optional ones.
type Keys struct {
	required, optional []string
	declared           []string       // both, by number
	numbers            map[string]int // nil for few keys
	guesses            []guess        // by number, for the first 64
}

// A guess is a key as it stands in compact JSON when the keys come in the order
// of their numbers, with the comma before it and the colon after it. Masks keep
// its bytes of two words of text.
type guess struct {
	key          string
	size         int
	words, masks [2]uint64
}

const fewEnoughToSearch = 8

// NewKeys returns the keys of an object.
func NewKeys(required, optional []string) Keys {
	k := Keys{required: required, optional: optional, declared: slices.Concat(required, optional)}
	if len(k.declared) > fewEnoughToSearch {
		k.numbers = map[string]int{}
	}
	for n, key := range k.declared {
		if k.numbers != nil {
			k.numbers[key] = n
		}
		if n < 64 {
			k.guesses = append(k.guesses, newGuess(key, n == 0))
		}
	}
	return k
}

func newGuess(key string, first bool) guess {
	text := "," + string(appendString(nil, key)) + ":"
	if first {
		text = text[1:]
	}
	if len(text) > 16 || !utf8.ValidString(key) {
		return guess{words: [2]uint64{1}} // no masked word equals it
	}
	padding := strings.Repeat("\x00", 16)
	padded := text + padding
	mask := strings.Repeat("\xff", len(text)) + padding
	return guess{key, len(text), [2]uint64{word(padded), word(padded[8:])}, [2]uint64{word(mask), word(mask[8:])}}
}

// number returns a key's number, or -1 if it is not declared.
func (k *Keys) number(key string) int {
	if k.numbers == nil {
		return slices.Index(k.declared, key)
	}
	if n, ok := k.numbers[key]; ok {
		return n
	}
	return -1
}

// variant returns the declared key that equals key if case is ignored.
func (k *Keys) variant(key string) (string, bool) {
	for _, declared := range k.declared {
		if strings.EqualFold(key, declared) {
			return declared, true
		}
	}
	return "", false
}

// CheckExtra checks a key among an open object's undeclared properties, which
// must not pass for a declared one.
func (k *Keys) CheckExtra(key string) error {
	if !utf8.ValidString(key) {
		return Invalid("has a key that is not valid UTF-8 text")
	}
	if declared, ok := k.variant(key); ok {
		return &fault{quotes: true, problem: fmt.Sprintf("has the undeclared key %s; use the declared %q", quoteKey(key), declared)}
	}
	return nil
}

// CheckOthers checks an open object's undeclared properties, which have no type.
func (k *Keys) CheckOthers(others map[string]any) error {
	for key, value := range others {
		if err := k.CheckExtra(key); err != nil {
			return err
		}
		if err := CheckAny(value); err != nil {
			return Under(err, key)
		}
	}
	return nil
}

func repeatedKey(key string) *fault {
	return &fault{quotes: true, problem: "repeats the key " + quoteKey(key) + "; give it once"}
}

func miscasedKey(key, declared string) *fault {
	return &fault{quotes: true, problem: fmt.Sprintf("has the key %s in the wrong case; write %q", quoteKey(key), declared)}
}

func unknownKey(key string, declared []string) *fault {
	fix := "it takes no keys"
	if nearest, likely := spell.Nearest(key, declared); likely {
		fix = fmt.Sprintf("did you mean %q?", nearest)
	} else if len(declared) > 0 {
		fix = fmt.Sprintf("remove it, or use a valid key, of which the nearest is %q", nearest)
	}
	return &fault{quotes: true, problem: "has the unknown key " + quoteKey(key) + "; " + fix}
}

func missingKeys(keys []string) *fault {
	if len(keys) == 1 {
		return &fault{problem: fmt.Sprintf("lacks the required key %q; add it", keys[0])}
	}
	return &fault{problem: fmt.Sprintf("lacks the required keys %q; add them", keys)}
}
