package logic

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/sample"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// findCandidates returns at least one candidate for each class of values that the
// subject can have. It may have some for classes that it cannot.
func (s *subject) findCandidates(unchecked bool) []candidate {
	if s.undefined {
		return []candidate{{absent: true}}
	}
	if s.only != nil {
		return []candidate{{value: s.only}}
	}
	described := s.typ != nil && s.class != untyped && s.class != container
	checked := described && s.heldToSchema(unchecked)
	if s.says == HasSize {
		checked = s.parent.heldToSchema(unchecked)
	}
	var all []candidate
	for _, c := range s.values(checked) {
		c.unusual = c.unusual || described && !s.accepts(c.value)
		all = append(all, c)
	}
	all = append(all, s.whenNotGiven()...)
	if s.isParam() { // a trace cannot set one
		for i := range all {
			all[i].unusual = s.field.Default != nil && described && all[i].value != decoded(s.field.Default)
		}
	}
	if len(all) == 0 { // nothing is valid, so no condition is ever evaluated
		return []candidate{{absent: true, unusual: true}}
	}
	return all
}

func (s *subject) isParam() bool {
	return len(s.path) > 1 && s.path[0] == "params" && s.says == Is && s.field != nil
}

// heldToSchema reports whether the subject's constraints have been checked by the
// time that a condition reads it. Those of a result never are.
func (s *subject) heldToSchema(unchecked bool) bool {
	return s.field != nil && (s.path[0] == "args" && !unchecked || s.path[0] == "params" || s.isClaim)
}

func (s *subject) accepts(value any) bool {
	text, err := json.Marshal(value)
	return err == nil && schema.Check(s.typ, text) == nil
}

func decoded(text json.RawMessage) (value any) {
	_ = json.Unmarshal(text, &value) // the model holds valid JSON
	return value
}

func (s *subject) whenNotGiven() []candidate {
	switch f := s.field; {
	case s.isClaim:
		return []candidate{{absent: true}, {absent: true, miscased: true, unusual: true}}
	case f == nil && s.mayFail && s.parent != nil && s.says == Is: // an undeclared argument
		return []candidate{{absent: true}, {absent: true, miscased: true}}
	case f == nil && s.mayFail:
		return []candidate{{absent: true, unusual: true}}
	case f == nil || !f.Optional:
		return nil
	case f.Default != nil && string(f.Default) != "null":
		value := decoded(f.Default)
		if _, isObject := value.(map[string]any); isObject {
			value = []any{}
		}
		return []candidate{{value: value}}
	case f.Type.Nilable():
		return []candidate{{absent: true}}
	}
	return []candidate{{value: zeros[s.class], unset: true}}
}

var zeros = map[class]any{boolean: false, integer: 0.0, number: 0.0, text: ""}

// values returns the candidates for a subject that is given.
func (s *subject) values(checked bool) (all []candidate) {
	switch {
	case checked && s.says == Is && s.typ.Enum != nil && s.typ.Bits != 32:
		for _, value := range s.typ.Enum {
			all = append(all, candidate{value: decoded(value)})
		}
	case s.class == boolean:
		all = []candidate{{value: false}, {value: true}}
	case s.class == integer, s.class == number:
		all = s.numberCandidates(checked)
	case s.class == text:
		all = s.textCandidates(checked)
	case s.class == container:
		all = []candidate{{}}
	default:
		all = slices.Concat(s.numberCandidates(false), s.textCandidates(false), s.quotedCandidates(),
			[]candidate{{value: false}, {value: true}, {value: []any{}}, {unusual: true}})
	}
	if s.field != nil && s.field.Optional && !s.field.Type.Nilable() && s.field.Default == nil {
		all = slices.DeleteFunc(all, func(c candidate) bool { return c.value == zeros[s.class] })
	}
	return all
}

// quotedCandidates stand for the strings of each class that spell other values.
func (s *subject) quotedCandidates() []candidate {
	all := []candidate{{value: "8080808"}}
	for _, c := range s.textCandidates(false) {
		if !slices.Contains(s.strings, c.value.(string)) {
			all = append(all, candidate{value: c.value, quoted: true, unusual: true})
		}
	}
	return all
}

// An interval holds the numbers that a subject may be.
type interval struct {
	least, most               float64
	withoutLeast, withoutMost bool
}

func (i interval) holds(n float64) bool {
	return (n > i.least || n == i.least && !i.withoutLeast) && (n < i.most || n == i.most && !i.withoutMost)
}

func (s *subject) interval(checked bool) interval {
	i := interval{least: math.Inf(-1), most: math.Inf(1)}
	if s.says == HasSize || s.says == Counts || slices.Equal(s.path, []string{"run", "calls"}) {
		i.least = 0
	}
	if checked && s.says == HasSize {
		return s.parent.sizes()
	}
	if !checked || s.typ.Kind == model.Float && s.typ.Bits == 32 { // which is rounded before it is compared
		return i
	}
	if s.typ.Kind != model.Float {
		_, _, least, most := schema.Range(s.typ)
		i.least, _ = least.Float64()
		i.most, _ = most.Float64()
		return i
	}
	if n, err := s.typ.Minimum.Float64(); err == nil {
		i.least = n
	}
	if n, err := s.typ.ExclusiveMinimum.Float64(); err == nil && n >= i.least {
		i.least, i.withoutLeast = n, true
	}
	if n, err := s.typ.Maximum.Float64(); err == nil {
		i.most = n
	}
	if n, err := s.typ.ExclusiveMaximum.Float64(); err == nil && n <= i.most {
		i.most, i.withoutMost = n, true
	}
	return i
}

// sizes holds those of a string or a list that is held to its schema.
func (s *subject) sizes() interval {
	i := interval{most: math.Inf(1)}
	if s.class == untyped || s.field.Default != nil {
		return i
	}
	if least := cmp.Or(s.typ.MinLength, s.typ.MinItems); least != nil && (!s.field.Optional || s.field.Type.Nilable()) {
		i.least = float64(*least)
	}
	if most := cmp.Or(s.typ.MaxLength, s.typ.MaxItems); most != nil {
		i.most = float64(*most)
	}
	return i
}

// numberCandidates are each constant and bound, and a number in each gap between them.
func (s *subject) numberCandidates(checked bool) (all []candidate) {
	allowed := s.interval(checked)
	points := append(slices.Clone(s.numbers), 0, allowed.least, allowed.most)
	points = slices.DeleteFunc(points, func(n float64) bool { return math.IsInf(n, 0) })
	slices.Sort(points)
	var step float64
	if s.typ != nil {
		step, _ = s.typ.MultipleOf.Float64() // 0 if there is none
	}
	var numbers []float64
	for i, n := range points {
		numbers = append(numbers, math.Floor(n)-1, math.Floor(n), math.Floor(n)+1)
		if step > 0 {
			numbers = append(numbers, math.Floor(n/step)*step, (math.Floor(n/step)+1)*step)
		}
		if s.class != integer {
			numbers = append(numbers, n, (n+points[max(i-1, 0)])/2)
		}
	}
	slices.Sort(numbers)
	for _, n := range slices.Compact(numbers) {
		if allowed.holds(n) && (s.class != integer || n == math.Floor(n)) {
			all = append(all, candidate{value: n + 0, unusual: math.Abs(n) >= exact})
		}
	}
	if s.typ == nil && s.class != integer && (s.parent == nil || s.says != Is) { // one that is computed
		all = append(all, candidate{value: math.NaN(), unusual: true})
	}
	return all
}

// textCandidates are each constant, and for each prefix and suffix a string that has
// them and no longer ones.
func (s *subject) textCandidates(checked bool) (all []candidate) {
	constants := append(slices.Clone(s.strings), "")
	slices.Sort(constants)
	for _, k := range slices.Compact(constants) {
		if !checked || s.accepts(k) {
			all = append(all, candidate{value: k})
		}
	}
	if s.ordered {
		all = append(all, s.gapCandidates()...)
	}
	filler, used := 'x', strings.Join(constants, "")
	for strings.ContainsRune(used, filler) {
		filler++
	}
	var valid string
	if s.typ != nil && s.typ.Kind == model.String {
		valid = sample.Text(s.typ)
	}
	for _, prefix := range append([]string{""}, s.prefixes...) {
		for _, suffix := range append([]string{""}, s.suffixes...) {
			shortest := max(utf8.RuneCountInString(prefix), utf8.RuneCountInString(suffix))
			if checked && s.typ.MaxLength != nil && shortest > *s.typ.MaxLength {
				continue
			}
			all = append(all, candidate{value: prefix + string(filler) + suffix})
			if valid != "" { // these are likelier to fit a pattern or a format
				middle := valid[min(len(prefix), len(valid)):max(len(valid)-len(suffix), min(len(prefix), len(valid)))]
				all = append(all, candidate{value: prefix + middle + suffix}, candidate{value: prefix + valid + suffix})
			}
		}
	}
	return all
}

// lowest is the character that sorts before all others.
const lowest = "\x00"

// gapCandidates lie straight after each constant, and after all that has each
// prefix. There is one for each suffix.
func (s *subject) gapCandidates() (all []candidate) {
	starts := append(slices.Clone(s.strings), "")
	for _, prefix := range s.prefixes {
		if runes := []rune(prefix); len(runes) > 0 {
			runes[len(runes)-1]++
			starts = append(starts, string(runes))
			all = append(all, candidate{value: string(runes)})
		}
	}
	for _, start := range starts {
		for _, suffix := range append([]string{""}, s.suffixes...) {
			all = append(all, candidate{value: start + "0" + suffix}, candidate{value: start + lowest + suffix, unusual: true})
		}
	}
	return all
}
