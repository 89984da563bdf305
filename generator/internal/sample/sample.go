// Package sample makes up values that a schema is likely to take.
package sample

import (
	"encoding/json"
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// Value returns a small value of t, as encoding/json would decode it. An object
// has only its required fields.
func Value(t *model.Type) any { return value(t, 0) }

func value(t *model.Type, depth int) any {
	const deepest = 16
	t = t.Deref()
	switch {
	case depth > deepest:
		return nil
	case t.Enum != nil:
		var first any
		_ = json.Unmarshal(t.Enum[0], &first) // the model holds valid JSON
		return first
	case t.Kind == model.Object || t.Kind == model.Map:
		members := map[string]any{}
		for _, f := range t.Fields {
			if !f.Optional {
				members[f.Name] = value(f.Type, depth+1)
			}
		}
		return members
	case t.Kind == model.Array:
		length := int(t.Len)
		if t.MinItems != nil {
			length = max(length, min(*t.MinItems, 1000))
		}
		return append([]any{}, slices.Repeat([]any{value(t.Elem, depth+1)}, length)...)
	case t.Kind == model.String:
		return Text(t)
	case t.Kind == model.Time:
		return formats["date-time"]
	}
	return firstValid(t, append(numbers(t), false, "", "x", []any{}, map[string]any{}))
}

func firstValid[T any](t *model.Type, values []T) T {
	return values[max(0, slices.IndexFunc(values, func(v T) bool {
		text, err := json.Marshal(v)
		return err == nil && schema.Check(t, text) == nil
	}))]
}

func numbers(t *model.Type) []any {
	all := []any{1.0, 0.0}
	var bounds []float64
	step, _ := t.MultipleOf.Float64() // 0 if there is none
	for _, bound := range []json.Number{t.MultipleOf, t.Minimum, t.ExclusiveMinimum, t.Maximum, t.ExclusiveMaximum} {
		if n, err := bound.Float64(); err == nil {
			all = append(all, n, math.Floor(n)+1, math.Ceil(n)-1, (math.Floor(n/step)+1)*step)
			bounds = append(bounds, n)
		}
	}
	if len(bounds) > 1 {
		all = append(all, (bounds[len(bounds)-2]+bounds[len(bounds)-1])/2)
	}
	return all
}

var formats = map[string]string{
	"date-time": "2026-01-05T12:00:00Z", "date": "2026-01-05", "email": "someone@example.com",
	"uri": "https://example.com/", "uuid": "00000000-0000-4000-8000-000000000000",
}

// Text returns a string of t, which is of kind String.
func Text(t *model.Type) string {
	least := 1
	if t.MinLength != nil {
		least = min(max(*t.MinLength, 1), 10000)
	}
	var texts []string
	if t.Commands != nil {
		texts = append(texts, t.Commands.Allow...)
	}
	if t.Within != nil {
		texts = append(texts, "file")
	}
	if t.Hosts != nil && len(t.Hosts.Values) > 0 {
		texts = append(texts, "https://"+strings.Replace(strings.Replace(t.Hosts.Values[0], "*.", "www.", 1), "*", "example.com", 1)+"/")
	}
	if pattern, err := syntax.Parse(t.Pattern, syntax.Perl); err == nil && t.Pattern != "" {
		short, long := matching(pattern, 1), matching(pattern, least)
		texts = append(texts, short, long, short+strings.Repeat("a", max(0, least-utf8.RuneCountInString(short))))
	}
	if formats[t.Format] != "" {
		texts = append(texts, formats[t.Format])
	}
	return firstValid(t, append(texts, strings.Repeat("a", least), ""))
}

// matching returns a string that matches a pattern, with each open repetition taken
// some number of times.
func matching(re *syntax.Regexp, times int) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		return member(re.Rune)
	case syntax.OpCapture, syntax.OpAlternate:
		return matching(re.Sub[0], times)
	case syntax.OpStar, syntax.OpPlus:
		return strings.Repeat(matching(re.Sub[0], 1), times)
	case syntax.OpRepeat:
		return strings.Repeat(matching(re.Sub[0], 1), re.Min)
	case syntax.OpConcat:
		var b strings.Builder
		for _, part := range re.Sub {
			b.WriteString(matching(part, times))
		}
		return b.String()
	}
	return ""
}

// Matches returns short strings that match a pattern: up to a bound, one for each
// way through its alternatives.
func Matches(pattern string) []string {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	return alternatives(re)
}

func alternatives(re *syntax.Regexp) (all []string) {
	const most = 64
	switch re.Op {
	case syntax.OpCapture, syntax.OpAlternate, syntax.OpPlus, syntax.OpQuest:
		if re.Op == syntax.OpQuest {
			all = []string{""}
		}
		for _, part := range re.Sub {
			all = append(all, alternatives(part)...)
		}
	case syntax.OpConcat:
		all = []string{""}
		for _, part := range re.Sub {
			var longer []string
			for _, end := range alternatives(part) {
				for _, start := range all {
					longer = append(longer, start+end)
				}
			}
			all = longer[:min(len(longer), most)]
		}
	default:
		all = []string{matching(re, 1)}
		if re.Flags&syntax.FoldCase != 0 { // the parser keeps such a literal in upper case
			all[0] = strings.ToLower(all[0])
		}
	}
	return all[:min(len(all), most)]
}

// member returns a character of a class, given as ranges: a plain one if it has one.
func member(ranges []rune) string {
	for _, plain := range "aA1" {
		for pair := range slices.Chunk(ranges, 2) {
			if pair[0] <= plain && plain <= pair[1] {
				return string(plain)
			}
		}
	}
	return string(ranges[:min(1, len(ranges))])
}
