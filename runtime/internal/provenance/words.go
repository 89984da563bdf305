package provenance

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/guardgen/guardgen/runtime/celrt"
)

// A word is a run of text between spaces. Its core is what is left without the
// quotes and brackets before it and the punctuation after it.
type word struct{ start, coreStart, coreEnd, end int }

func splitWords(text string) (words []word) {
	end := 0
	for field := range strings.FieldsSeq(text) {
		start := end + strings.IndexFunc(text[end:], func(r rune) bool { return !unicode.IsSpace(r) })
		end = start + len(field)
		opened := strings.TrimLeftFunc(field, celrt.Opens)
		coreStart := end - len(opened)
		words = append(words, word{start, coreStart, coreStart + len(strings.TrimRightFunc(opened, celrt.Closes)), end})
	}
	return words
}

func (w word) core(text string) string { return strings.ToLower(text[w.coreStart:w.coreEnd]) }

// A value may take in this many words of the prompt on each side of the words that
// the prompt lacks, and be this many bytes long.
const mostPromptWords, longestValue = 8, 1024

// MadeOf reports whether text is made of whole words of the prompt, case and
// punctuation aside, and of at most one value for which vouched holds.
func MadeOf(prompt, text string, vouched func(value string) bool) bool {
	typed := map[string]bool{"": true}
	for _, w := range splitWords(prompt) {
		typed[w.core(prompt)] = true
	}
	words := splitWords(text)
	first, last := -1, -1
	for i, w := range words {
		if typed[w.core(text)] {
			continue
		}
		if first < 0 {
			first = i
		}
		last = i
	}
	if first < 0 {
		return true
	}

	var starts, ends []int
	for _, w := range words[max(first-mostPromptWords, 0) : first+1] {
		starts = append(starts, boundaries(text, w.start, w.coreStart)...)
	}
	for _, w := range words[last:min(last+1+mostPromptWords, len(words))] {
		ends = append(ends, boundaries(text, w.coreEnd, w.end)...)
	}
	return slices.ContainsFunc(starts, func(start int) bool {
		return slices.ContainsFunc(ends, func(end int) bool {
			return start < end && end-start <= longestValue && vouched(text[start:end])
		})
	})
}

// boundaries returns the first few places between characters, from from to to.
func boundaries(text string, from, to int) []int {
	const most = 4
	places := []int{from}
	for from < to && len(places) < most {
		_, size := utf8.DecodeRuneInString(text[from:])
		from += size
		places = append(places, from)
	}
	return places
}
