// Package spell compares names: a misspelt one with the valid ones, and any
// with a pattern. The generator and the runtime share it; programs have no need
// of it.
package spell

import "strings"

// longest bounds the work spent on a word that a model or a file made up.
const longest = 128

// Nearest returns the valid word at the least edit distance from word,
// ignoring case, and whether it is close enough to be a likely typo.
func Nearest(word string, valid []string) (nearest string, likely bool) {
	if len(word) > longest {
		word = word[:longest]
	}
	typed := []rune(strings.ToLower(word))
	least := -1
	for _, v := range valid {
		if d := distance(typed, []rune(strings.ToLower(v))); least < 0 || d < least {
			nearest, least = v, d
		}
	}
	return nearest, least >= 0 && least <= max(1, (len(typed)+1)/3)
}

// Matches reports whether a name fits a pattern, in which * stands for any text.
func Matches(pattern, name string) bool {
	part, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return part == name
	}
	name, ok := strings.CutPrefix(name, part)
	for ok {
		part, pattern, wild = strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	before := make([]int, len(b)+1)
	above := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitute := above[j-1]
			if a[i-1] != b[j-1] {
				substitute++
			}
			row[j] = min(above[j]+1, row[j-1]+1, substitute)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], before[j-2]+1)
			}
		}
		before, above, row = above, row, before
	}
	return above[len(b)]
}
