package shell

import (
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A word is an argument with its quotes removed.
type word struct {
	text   string
	varies bool // it is not literal: it has a pattern or an expansion, or came from braces
}

// unknown stands in a word's text for the value of an expansion.
const unknown = "${_}"

// plainEscapes matches the text of a $'…' that every version of Bash reads alike.
var plainEscapes = regexp.MustCompile(`^([^\\]|\\[abefnrtv\\'"])*$`)

var (
	escaped         = regexp.MustCompile(`(?s)\\(.)`)
	escapedInQuotes = regexp.MustCompile("\\\\([$`\"\\\\])")
	// Braces that expand as the library and Bash agree: lists and ranges of numbers, not nested.
	plainBraces = regexp.MustCompile(`^([^{}]|\{[^{}]*,[^{}]*\}|\{\d{1,3}\.\.\d{1,3}\})*$`)
)

// expand returns the words that braces make of one word.
func (r *reading) expand(w *syntax.Word) (words []word) {
	split := &syntax.Word{Parts: w.Parts}
	unquoted := unquotedText(w)
	hasBraces := strings.Contains(unquoted, "{") && strings.Contains(unquoted, "}") &&
		(strings.Contains(unquoted, ",") || strings.Contains(unquoted, ".."))
	if !hasBraces || revision.MatchString(unquoted) {
		return []word{flatten(w)}
	}
	if !plainBraces.MatchString(unquoted) {
		r.doubt(r.source(w), "has braces that are not a plain list")
	}
	const mostBraces = 16
	if strings.Count(unquoted, "{") > mostBraces {
		r.spend(mostWork + 1)
		return nil
	}
	syntax.SplitBraces(split)
	for each, err := range expand.BracesSeq(nil, split) {
		if err != nil {
			r.doubt(r.source(w), "expands to too many words")
			break
		}
		text := flatten(each).text
		if !r.spend(len(text) + 1) {
			break
		}
		if text != "" {
			words = append(words, word{text: text, varies: true})
		}
	}
	return words
}

// revision matches a word such as HEAD@{1}..HEAD, whose braces expand to nothing else.
var revision = regexp.MustCompile(`^([^{},]|@\{[\w-]+\})*$`)

// unquotedText is a word with _ in place of all that is quoted or escaped.
func unquotedText(w *syntax.Word) string {
	var text strings.Builder
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text.WriteString(escaped.ReplaceAllString(lit.Value, "_"))
		} else {
			text.WriteString("_")
		}
	}
	return text.String()
}

// flatten removes a word's quotes.
func flatten(w *syntax.Word) word {
	unquoted := unquotedText(w)
	flat := word{varies: strings.ContainsAny(unquoted, "*?") || strings.Contains(unquoted, "[") && strings.Contains(unquoted, "]")}
	var text strings.Builder
	var add func(parts []syntax.WordPart, escapes *regexp.Regexp)
	add = func(parts []syntax.WordPart, escapes *regexp.Regexp) {
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				text.WriteString(escapes.ReplaceAllString(part.Value, "$1"))
			case *syntax.SglQuoted:
				text.WriteString(singleQuoted(part))
			case *syntax.DblQuoted:
				add(part.Parts, escapedInQuotes)
			default:
				text.WriteString(unknown)
				flat.varies = true
			}
		}
	}
	add(w.Parts, escaped)
	flat.text = text.String()
	return flat
}

func singleQuoted(q *syntax.SglQuoted) string {
	if !q.Dollar {
		return q.Value
	}
	text, _, err := expand.Format(new(expand.Config), q.Value, nil)
	if err != nil {
		return unknown
	}
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

func isFlag(text string) bool { return len(text) > 1 && text[0] == '-' }

func baseName(program string) string { return program[strings.LastIndexByte(program, '/')+1:] }

var bare = regexp.MustCompile(`^[\w./:=@%+,-]+$`)

// quoted joins words so that no other words give the same text.
func quoted(words []string) string {
	texts := make([]string, len(words))
	for i, text := range words {
		texts[i] = text
		if !bare.MatchString(text) {
			texts[i] = strconv.Quote(text)
		}
	}
	return strings.Join(texts, " ")
}

func joinWords(words []word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}
