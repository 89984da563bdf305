package screen

import (
	"regexp"
	"strings"

	"github.com/guardgen/guardgen/runtime/guard"
)

// Credentials objects, with an ask or a deny, to well-known formats of keys and
// tokens in the arguments of a tool that has effects or egress. An argument that
// is declared secret is expected to hold one, and is not looked at.
func Credentials(verdict guard.Verdict) guard.Screen {
	return textScreen{"credentials", verdict, acts, func(text string) string {
		for _, format := range formats {
			if format.occursIn(text) {
				return "An argument holds what looks like " + format.name + ". Leave it out."
			}
		}
		return ""
	}}
}

// A format is found by its prefix, and only then by its pattern, which is far
// cheaper than running each pattern over all of the text.
type format struct {
	name, prefix string
	rest         *regexp.Regexp
}

func known(name, prefix, rest string) format {
	return format{name, prefix, regexp.MustCompile("^(?:" + rest + ")")}
}

var formats = []format{
	known("a private key", "-----BEGIN ", `[A-Z ]{0,20}PRIVATE KEY`),
	known("an AWS access key", "AKIA", `[A-Z0-9]{16}\b`),
	known("an AWS access key", "ASIA", `[A-Z2-7]{16}\b`),
	known("a GitHub token", "gh", `[pousr]_[A-Za-z0-9]{36}`),
	known("a GitHub token", "github_pat_", `\w{40}`),
	known("a GitLab token", "glpat-", `[\w-]{20}`),
	known("a Slack token", "xox", `[abeprs]-\d[\w-]{18}`),
	known("a Slack webhook", "hooks.slack.com/services/", `T\w+/B\w+/\w{20}`),
	known("a Stripe key", "sk_live_", `[A-Za-z0-9]{20}`),
	known("a Stripe key", "rk_live_", `[A-Za-z0-9]{20}`),
	known("a model provider's API key", "sk-", `(?:ant|proj|svcacct|admin)-[\w-]{32}|[A-Za-z0-9]{40}`),
	known("a Google API key", "AIza", `[\w-]{35}`),
	known("an npm token", "npm_", `[A-Za-z0-9]{36}`),
	known("a Hugging Face token", "hf_", `[A-Za-z]{34}`),
	known("a JSON web token", "eyJ", `[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8}`),
	known("a password in a URL", "://", `[^\s/:@]+:[^\s/@]{4,}@\w`),
}

// longestCredential bounds the work at each prefix.
const longestCredential = 2048

func (f format) occursIn(text string) bool {
	for {
		var found bool
		if _, text, found = strings.Cut(text, f.prefix); !found {
			return false
		}
		if f.rest.MatchString(text[:min(len(text), longestCredential)]) {
			return true
		}
	}
}
