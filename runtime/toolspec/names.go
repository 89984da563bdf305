package toolspec

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// A nameRule says what a tool may be called. The zero rule takes any name.
type nameRule struct {
	longest int
	// punctuation may stand beside ASCII letters and digits.
	punctuation string
	// letterFirst is set if a name must start with a letter or an underscore.
	letterFirst bool
}

// respell returns name with an underscore for each character that the rule refuses.
func (rule nameRule) respell(name string) string {
	respelled := strings.Map(func(r rune) rune {
		if isLetter(r) || '0' <= r && r <= '9' || strings.ContainsRune(rule.punctuation, r) {
			return r
		}
		return '_'
	}, name)
	if rule.letterFirst && respelled != "" && respelled[0] != '_' && !isLetter(rune(respelled[0])) {
		return "_" + respelled
	}
	return respelled
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// TakesName reports whether a tool may have the name.
func (p *Provider) TakesName(name string) bool {
	return p.names.longest == 0 || len(name) <= p.names.longest && p.names.respell(name) == name
}

// Names returns, for each of a set of tools, the name to send. That is its own
// if the provider takes it, and else has underscores for what it does not. A
// name that is then too long, or another tool's, ends in a hash of the tool's own.
func (p *Provider) Names(tools []string) map[string]string {
	sent := map[string]string{}
	for _, name := range tools {
		sent[name] = name
		if !p.TakesName(name) {
			sent[name] = p.names.respell(name)
		}
	}
	uses := map[string]int{}
	for _, respelled := range sent {
		uses[respelled]++
	}
	for name, respelled := range sent {
		if p.TakesName(name) || uses[respelled] == 1 && p.TakesName(respelled) {
			continue
		}
		sum := sha256.Sum256([]byte(name))
		suffix := fmt.Sprintf("_%x", sum[:4])
		sent[name] = respelled[:min(len(respelled), p.names.longest-len(suffix))] + suffix
	}
	return sent
}
