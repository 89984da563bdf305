package changes

import (
	"bytes"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// onlyDrops reports whether the schemas after are those before, less some keywords
// in places where that lets more values through.
func onlyDrops(before, after []*model.Schema) bool {
	seen := map[[2]*model.Schema]bool{}
	for _, is := range after {
		if !slices.ContainsFunc(before, func(was *model.Schema) bool { return keptOf(was, is, seen) }) {
			return false
		}
	}
	return true
}

// keptOf reports whether was has each constraint that is has.
func keptOf(was, is *model.Schema, seen map[[2]*model.Schema]bool) bool {
	pair := [2]*model.Schema{was, is}
	if kept, known := seen[pair]; known {
		return kept
	}
	seen[pair] = true // ends a recursion
	isNew := func(k model.Keyword) bool {
		return !k.Note && !slices.ContainsFunc(was.Keywords, func(old model.Keyword) bool { return keeps(old, k, seen) })
	}
	seen[pair] = was.Never || !is.Never && !slices.ContainsFunc(is.Keywords, isNew)
	return seen[pair]
}

func keeps(was, is model.Keyword, seen map[[2]*model.Schema]bool) bool {
	tested := is.Name == "not" || is.Name == "if" // a keyword dropped under these may refuse more
	return was.Name == is.Name && bytes.Equal(was.Value, is.Value) && slices.Equal(was.Keys, is.Keys) &&
		slices.EqualFunc(was.Schemas, is.Schemas, func(a, b *model.Schema) bool {
			return keptOf(a, b, seen) && (!tested || keptOf(b, a, seen))
		})
}
