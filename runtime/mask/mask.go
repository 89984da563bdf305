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
	find  func(text string) []span
	field string
}

// Credentials matches well-known formats of keys and tokens.
func Credentials() Kind {
	return Kind{find: func(text string) (matches []span) {
		for match, found := credential.Next(text, 0); found; match, found = credential.Next(text, match.To) {
			matches = append(matches, span{match.From, match.To})
		}
		return matches
	}}
}

// Email matches e-mail addresses.
func Email() Kind { return Kind{find: findEmails} }

// Card matches numbers of payment cards that pass the Luhn check.
func Card() Kind { return Kind{find: findCards} }

// Pattern matches a regular expression, which the generator has checked.
func Pattern(expr string) Kind {
	pattern := regexp.MustCompile(expr)
	prefix, _ := pattern.LiteralPrefix()
	return Kind{find: func(text string) (matches []span) {
		if !strings.Contains(text, prefix) {
			return nil
		}
		for _, match := range pattern.FindAllStringIndex(text, -1) {
			if match[0] < match[1] {
				matches = append(matches, span{match[0], match[1]})
			}
		}
		return matches
	}}
}

// Field matches the whole value of each member of an object that has the name,
// case aside.
func Field(name string) Kind { return Kind{field: name} }

// Kinds are the entries of redact that hold for one tool.
type Kinds []Kind

// A span is a stretch of text, from one byte offset up to another.
type span struct{ from, to int }

// Text returns text without its matches, and how many there were. Text that
// holds a JSON object or list is masked as [Kinds.JSON] does it.
func (kinds Kinds) Text(text string) (masked string, count int) {
	if len(kinds) == 0 {
		return text, 0
	}
	start := strings.TrimSpace(text)
	if start != "" && (start[0] == '{' || start[0] == '[') && isJSON(text) {
		return kinds.inJSON(text)
	}
	return kinds.inPlainText(text)
}

// JSON masks each string of a JSON value, keys too, and leaves every other byte
// as it is. What is not JSON is masked as text.
func (kinds Kinds) JSON(text []byte) (masked []byte, count int) {
	if len(kinds) == 0 {
		return text, 0
	}
	whole, mask := string(text), kinds.inPlainText
	if isJSON(whole) {
		mask = kinds.inJSON
	}
	clean, count := mask(whole)
	if count == 0 {
		return text, 0
	}
	return []byte(clean), count
}

// inPlainText looks for every kind in the text as it came, so that one match
// cannot break up another. Matches that overlap become one.
func (kinds Kinds) inPlainText(text string) (string, int) {
	var matches []span
	for _, kind := range kinds {
		if kind.find != nil {
			matches = append(matches, kind.find(text)...)
		}
	}
	if matches == nil {
		return text, 0
	}
	slices.SortFunc(matches, func(a, b span) int { return cmp.Compare(a.from, b.from) })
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

// inJSON masks text for which isJSON holds.
func (kinds Kinds) inJSON(text string) (string, int) {
	var out strings.Builder
	count, copied := 0, 0
	replace := func(at span, with string, matches int) {
		out.WriteString(text[copied:at.from])
		out.WriteString(quote(with))
		copied = at.to
		count += matches
	}
	for at := nextString(text, 0); at.to > 0; at = nextString(text, at.to) {
		value := unquote(text[at.from:at.to])
		if masked, matches := kinds.Text(value); matches > 0 {
			replace(at, masked, matches)
		}
		if !kinds.hasField(value) {
			continue
		}
		member, isKey := valueAfterKey(text, at.to)
		if hidden := text[member.from:member.to]; isKey && hidden != "null" && hidden != `"`+Mark+`"` {
			replace(member, Mark, 1)
			at = member
		}
	}
	if count == 0 {
		return text, 0
	}
	out.WriteString(text[copied:])
	return out.String(), count
}

func (kinds Kinds) hasField(name string) bool {
	for _, kind := range kinds {
		if kind.find == nil && strings.EqualFold(kind.field, name) {
			return true
		}
	}
	return false
}
