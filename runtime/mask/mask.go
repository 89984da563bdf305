// Package mask hides what a manifest's redact names in results and errors, and
// cuts them to limits.result. It is for generated code; programs have no need of it.
package mask

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/runtime/internal/credential"
)

// Mark stands where a match was.
const Mark = "[redacted]"

// A Kind is one entry of redact.
type Kind struct {
	find func(text string) []span
	// hints finds a place inside each match of a JSON text's strings, without
	// decoding them. It may find more. If it is nil, every string is searched.
	hints func(text string) []span
	// holdsSecret reports whether the text of a member, whose value starts at an
	// offset, has a match that only its key makes one. It may be nil.
	holdsSecret func(member string, valueAt int) bool
	field       string
}

// Credentials matches well-known formats of keys and tokens.
func Credentials() Kind {
	find := func(text string) (matches []span) {
		for match, found := credential.Next(text, 0); found; match, found = credential.Next(text, match.To) {
			matches = append(matches, span{match.From, match.To})
		}
		return matches
	}
	hints := func(text string) (places []span) {
		for at := credential.NextPrefix(text, 0); at >= 0; at = credential.NextPrefix(text, at+1) {
			places = append(places, span{at, at})
		}
		return places
	}
	return Kind{find: find, hints: hints, holdsSecret: credential.IsNamed}
}

// Email matches e-mail addresses.
func Email() Kind { return Kind{find: findEmails, hints: hintsAt("@")} }

// Card matches numbers of payment cards that pass the Luhn check.
func Card() Kind { return Kind{find: findCards, hints: findCards} }

// Pattern matches a regular expression, which the generator has checked.
func Pattern(expr string) Kind {
	pattern := regexp.MustCompile(expr)
	prefix, _ := pattern.LiteralPrefix()
	var kind Kind
	kind.find = func(text string) (matches []span) {
		if !strings.Contains(text, prefix) {
			return nil
		}
		for _, match := range pattern.FindAllStringIndex(text, -1) {
			if match[0] < match[1] {
				matches = append(matches, span{match[0], match[1]})
			}
		}
		return matches
	}
	kind.holdsSecret = func(member string, valueAt int) bool {
		return slices.ContainsFunc(kind.find(member), func(match span) bool { return match.from < valueAt && valueAt < match.to })
	}
	if prefix != "" && quote(prefix) == `"`+prefix+`"` {
		kind.hints = hintsAt(prefix)
	}
	return kind
}

// Field matches the whole value of each member of an object that has the name,
// case aside.
func Field(name string) Kind {
	find := func(text string) []span { return findMembers(text, name) }
	hints := func(text string) []span { // a key inside a string ends in an escaped quote
		return placesOf(text, `\`, func(at int) bool { return endsInName(text[:at], name) })
	}
	kind := Kind{find: find, field: name}
	if quote(name) == `"`+name+`"` {
		kind.hints = hints
	}
	return kind
}

// placesOf returns the places where a literal starts, of those that count.
func placesOf(text, literal string, counts func(at int) bool) (places []span) {
	for at := 0; ; at++ {
		skipped := strings.Index(text[at:], literal)
		if skipped < 0 {
			return places
		}
		at += skipped
		if counts(at) {
			places = append(places, span{at, at})
		}
	}
}

// hintsAt returns the hints of a kind whose every match holds a literal.
func hintsAt(literal string) func(text string) []span {
	return func(text string) []span { return placesOf(text, literal, func(int) bool { return true }) }
}

// Kinds are the entries of redact that hold for one tool.
type Kinds []Kind

// A span is a stretch of text, from one byte offset up to another.
type span struct{ from, to int }

func byStart(a, b span) int { return cmp.Compare(a.from, b.from) }

// Text returns text without its matches, and how many there were. Text that
// holds a JSON object or list is masked as [Kinds.JSON] does it, and in its numbers too.
func (kinds Kinds) Text(text string) (masked string, count int) {
	if len(kinds) == 0 {
		return text, 0
	}
	start := strings.TrimSpace(text)
	if start == "" || start[0] != '{' && start[0] != '[' || !isJSON(text) {
		return kinds.inPlainText(text)
	}
	clean, count := kinds.inJSON(text, true)
	if count == 0 {
		return text, 0
	}
	return string(clean), count
}

// JSON masks each string of a JSON value, keys too, and leaves every other byte
// as it is. What is not JSON is masked as text.
func (kinds Kinds) JSON(text []byte) (masked []byte, count int) {
	if len(kinds) == 0 {
		return text, 0
	}
	whole := string(text)
	if !isJSON(whole) {
		clean, count := kinds.inPlainText(whole)
		return []byte(clean), count
	}
	masked, count = kinds.inJSON(whole, false)
	if count == 0 {
		return text, 0
	}
	return masked, count
}

// inPlainText looks for every kind in the text as it came, so that one match
// cannot break up another. Matches that overlap become one.
func (kinds Kinds) inPlainText(text string) (string, int) {
	var matches []span
	for _, kind := range kinds {
		matches = append(matches, kind.find(text)...)
	}
	if matches == nil {
		return text, 0
	}
	slices.SortFunc(matches, byStart)
	var out strings.Builder
	count, copied := 0, 0
	for _, match := range matches {
		if match.from >= copied {
			out.WriteString(text[copied:match.from])
			out.WriteString(Mark)
			count++
		}
		copied = max(copied, match.to)
	}
	out.WriteString(text[copied:])
	return out.String(), count
}
