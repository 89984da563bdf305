// Package credential finds well-known formats of keys and tokens in text.
package credential

import (
	"regexp"
	"strings"
	"sync"
)

// A Match is a credential, from one byte offset up to another.
type Match struct {
	Name     string // of its format, with an article
	From, To int
}

// A format is found by a prefix, and only then by its pattern, which is far
// cheaper than running each pattern over all of the text.
type format struct {
	name     string
	prefixes string // with | between them
	// rest is the least that must follow. If it has a group, only that is secret.
	rest string
	// end returns how far the credential goes on after rest. It may be nil.
	end func(text string) int
	// may spares the pattern where the prefix is common. It may be nil.
	may func(rest string) bool
	// word is set if the prefix is common inside words, where it does not count.
	word bool
}

const assigned = `\\?["']?\s*[:=]\s*\\?["']?`

var formats = []format{
	{name: "a private key", prefixes: "-----BEGIN ", rest: `[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-{0,5}`, end: keyEnd},
	{name: "an AWS access key", prefixes: "AKIA", rest: `[A-Z0-9]{16}\b`},
	{name: "an AWS access key", prefixes: "ASIA", rest: `[A-Z2-7]{16}\b`},
	{name: "an AWS secret key", prefixes: "secret_access_key|SECRET_ACCESS_KEY|SecretAccessKey|secretAccessKey", rest: assigned + `([A-Za-z0-9/+]{40})`},
	{name: "a GitHub token", prefixes: "ghp_|gho_|ghu_|ghs_|ghr_", rest: `[A-Za-z0-9]{36}`, end: tokenEnd},
	{name: "a GitHub token", prefixes: "github_pat_", rest: `\w{40}`, end: tokenEnd},
	{name: "a GitLab token", prefixes: "glpat-", rest: `[\w-]{20}`, end: dottedEnd},
	{name: "a Slack token", prefixes: "xox", rest: `[abeprs]-\d[\w-]{18}`, end: tokenEnd},
	{name: "a Slack webhook", prefixes: "hooks.slack.com/services/", rest: `T\w+/B\w+/\w{20}`, end: tokenEnd},
	{name: "a Stripe key", prefixes: "sk_live_|rk_live_", rest: `[A-Za-z0-9]{20}`, end: tokenEnd},
	{name: "a model provider's API key", prefixes: "sk-ant-|sk-proj-|sk-svcacct-|sk-admin-", rest: `[\w-]{32}`, end: tokenEnd, word: true},
	{name: "a model provider's API key", prefixes: "sk-", rest: `[A-Za-z0-9]{40}`, end: tokenEnd},
	{name: "a Google API key", prefixes: "AIza", rest: `[\w-]{35}`, end: tokenEnd},
	{name: "an npm token", prefixes: "npm_", rest: `[A-Za-z0-9]{36}`, end: tokenEnd},
	{name: "a PyPI token", prefixes: "pypi-AgE", rest: `[\w-]{50}`, end: tokenEnd},
	{name: "a Hugging Face token", prefixes: "hf_", rest: `[A-Za-z]{34}`, end: tokenEnd},
	{name: "a Terraform token", prefixes: ".atlasv1.", rest: `[\w-]{60}`, end: tokenEnd},
	{name: "a Vault token", prefixes: "hvs.|hvb.", rest: `[\w-]{24}`, end: tokenEnd, word: true},
	{name: "a SendGrid key", prefixes: "SG.", rest: `[\w-]{22}\.[\w-]{43}`, end: tokenEnd},
	{name: "a JSON web token", prefixes: "eyJ", rest: `[\w-]{8,}\.eyJ[\w-]{8}`, end: dottedEnd, word: true},
	{name: "a password in a URL", prefixes: "://", rest: `[^\s/:@]*:([^\s/]{4,})@\w`, may: hasUserInfo},
}

func hasUserInfo(rest string) bool {
	authority, _, _ := strings.Cut(rest, "/")
	return strings.Contains(authority, "@")
}

// A start is one prefix of a format.
type start struct {
	*format
	prefix  string
	pattern *regexp.Regexp
}

type index struct {
	byFirst [256][]start
	// pairs marks the first two bytes of each prefix, the first as the low one.
	pairs [1 << 16]bool
}

var starts = sync.OnceValue(func() *index {
	all := new(index)
	for i := range formats {
		f := &formats[i]
		pattern := regexp.MustCompile("^(?:" + f.rest + ")")
		for prefix := range strings.SplitSeq(f.prefixes, "|") {
			all.byFirst[prefix[0]] = append(all.byFirst[prefix[0]], start{f, prefix, pattern})
			all.pairs[uint16(prefix[0])|uint16(prefix[1])<<8] = true
		}
	}
	return all
})

// longestRest bounds the work at each prefix.
const longestRest = 2048

// Next returns the first credential that starts at or after an offset. Finding
// them all, each from the end of the last, takes linear time.
func Next(text string, offset int) (Match, bool) {
	all := starts()
	for at := NextPrefix(text, offset); at >= 0; at = NextPrefix(text, at+1) {
		for i := range all.byFirst[text[at]] {
			if match, found := all.byFirst[text[at]][i].matchAt(text, at); found {
				return match, true
			}
		}
	}
	return Match{}, false
}

// NextPrefix returns the first place at or after an offset where a credential may
// start, or -1. It finds the same places in a JSON string as in its value, unless
// that string escapes a slash or writes a character by its number.
func NextPrefix(text string, offset int) int {
	all := starts()
	for at := all.nextPair(text, offset); at >= 0; at = all.nextPair(text, at+1) {
		for i := range all.byFirst[text[at]] {
			s := &all.byFirst[text[at]][i]
			if len(text)-at > len(s.prefix) && text[at+2] == s.prefix[2] && s.mayStart(text[at:]) {
				return at
			}
		}
	}
	return -1
}

func (all *index) nextPair(text string, offset int) int {
	for at := offset; at+1 < len(text); at++ {
		if all.pairs[uint16(text[at])|uint16(text[at+1])<<8] {
			return at
		}
	}
	return -1
}

// IsNamed reports whether the value of a JSON member, which starts at an offset, is a
// credential that only the member's key shows to be one.
func IsNamed(member string, valueAt int) bool {
	member = strings.ReplaceAll(member, `\/`, "/")
	match, found := Next(member, 0)
	return found && match.From == valueAt+1 && NextPrefix(member[:valueAt], 0) >= 0
}

func (s *start) mayStart(text string) bool {
	rest, hasPrefix := strings.CutPrefix(text, s.prefix)
	return hasPrefix && (s.may == nil || s.may(rest))
}

func (s *start) matchAt(text string, at int) (Match, bool) {
	if !s.mayStart(text[at:]) || s.word && insideWord(text[:at]) {
		return Match{}, false
	}
	rest := at + len(s.prefix)
	window := text[rest:min(len(text), rest+longestRest)]
	found := s.pattern.FindStringSubmatchIndex(window)
	switch {
	case found == nil:
		return Match{}, false
	case len(found) > 2:
		return Match{s.name, rest + found[2], rest + found[3]}, true
	}
	to := rest + found[1]
	if s.end != nil {
		to += s.end(text[to:])
	}
	return Match{s.name, at, to}, true
}

// insideWord reports whether text ends in a letter that is not that of an
// escape, such as \n or %3D.
func insideWord(text string) bool {
	n := len(text)
	escaped := n >= 2 && text[n-2] == '\\' || n >= 3 && text[n-3] == '%'
	return n > 0 && strings.Contains(letters, text[n-1:]) && !escaped
}

const (
	letters    = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	tokenBytes = letters + "0123456789_-"
	keyBytes   = letters + "0123456789+/=\\ \t\r\n"
)

func runOf(text, set string) int { return len(text) - len(strings.TrimLeft(text, set)) }

func tokenEnd(text string) int { return runOf(text, tokenBytes) }

func dottedEnd(text string) int {
	return len(strings.TrimRight(text[:runOf(text, tokenBytes+".")], "."))
}

var keyFooter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-----END [A-Z0-9 ]{0,40}-{0,5}`) })

// keyEnd takes in a key up to its END line, or if it was cut off, what there is of it.
func keyEnd(text string) int {
	if next := strings.Index(text, "-----"); next >= 0 {
		if footer := keyFooter().FindString(text[next:min(len(text), next+longestRest)]); footer != "" {
			return next + len(footer)
		}
	}
	return runOf(text, keyBytes)
}
