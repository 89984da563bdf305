package celrt

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"
)

// delegated are the top-level domains in ASCII letters, as the ICANN section of the
// Public Suffix List had them on 2026-02-06.
//
//go:embed domains.txt
var delegated string

// private are endings that are reserved, or that local networks commonly resolve.
const private = "alt cluster consul corp domain eth example home internal intranet invalid lan local localdomain localhost mail onion private svc test"

var topLevelDomains = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for name := range strings.FieldsSeq(delegated + " " + private) {
		all[name] = true
	}
	return all
})

// isFileName reports whether a word is a bare name whose ending no host can have.
func isFileName(word string) bool {
	bare := !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	})
	ending := LowerASCII(word[strings.LastIndexByte(word, '.')+1:])
	letters := strings.TrimRight(ending, "0123456789") // as in mp3
	return bare && letters != "" && strings.Trim(letters, "abcdefghijklmnopqrstuvwxyz") == "" &&
		!topLevelDomains()[ending] && !strings.HasPrefix(LowerASCII(word), "www.")
}
