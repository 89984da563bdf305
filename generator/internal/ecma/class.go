package ecma

import (
	"maps"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// writeClass writes a class, which is pairs of a first and a last character.
func writeClass(pairs []rune) string {
	switch {
	case len(pairs) == 0:
		return fixed[syntax.OpNoMatch]
	case pairs[0] == 0 && pairs[1] == unicode.MaxRune:
		return fixed[syntax.OpAnyChar]
	case pairs[0] == 0 && pairs[len(pairs)-1] == unicode.MaxRune:
		gaps := slices.Clone(pairs[1 : len(pairs)-1])
		for gap := range slices.Chunk(gaps, 2) {
			gap[0]++
			gap[1]--
		}
		return "[^" + members(gaps) + "]"
	}
	return "[" + members(pairs) + "]"
}

// members names the Unicode categories that a long class holds whole, since
// \pL alone is some 700 ranges, and lists the other ranges.
func members(pairs []rune) string {
	const longClass = 20
	var b strings.Builder
	var named []*unicode.RangeTable
	for _, name := range slices.Sorted(maps.Keys(unicode.Categories)) {
		table := unicode.Categories[name]
		isNew := func(r rune) bool { return !unicode.In(r, named...) }
		if len(pairs) > 2*longClass && holdsAll(pairs, table) && isNew(rune(table.R16[0].Lo)) {
			named = append(named, table)
			b.WriteString(`\p{` + name + `}`)
		}
	}
	const special = `\^-[]`
	for pair := range slices.Chunk(pairs, 2) {
		first, last := pair[0], pair[1]
		for first <= last && unicode.In(first, named...) {
			first++
		}
		for first <= last && unicode.In(last, named...) {
			last--
		}
		if first <= last {
			b.WriteString(escape(first, special))
		}
		if first < last {
			b.WriteString("-" + escape(last, special))
		}
	}
	return b.String()
}

func holdsAll(pairs []rune, table *unicode.RangeTable) bool {
	holds := func(first, last, stride rune) bool {
		for r := first; r <= last; r += stride {
			if i, isEnd := slices.BinarySearch(pairs, r); !isEnd && i%2 == 0 {
				return false
			}
		}
		return true
	}
	lacks16 := func(r unicode.Range16) bool { return !holds(rune(r.Lo), rune(r.Hi), rune(r.Stride)) }
	lacks32 := func(r unicode.Range32) bool { return !holds(rune(r.Lo), rune(r.Hi), rune(r.Stride)) }
	return !slices.ContainsFunc(table.R16, lacks16) && !slices.ContainsFunc(table.R32, lacks32)
}
