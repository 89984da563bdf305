package codec

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const tooIntricate = "is too intricate to check; send a simpler value"

// A checker applies rules to one untyped value.
type checker struct {
	// steps is the work left. Unions inside recursive unions can take time
	// exponential in a value's depth, so running out refuses the value.
	steps int
	// testing is set under not, if and contains, where refusing more than JSON
	// Schema does could let a value through.
	testing bool
	// readOnly is that of the [Reader].
	readOnly bool
}

func newChecker(v any) *checker {
	const perValue, most = 1 << 11, 1 << 24
	return &checker{steps: min(4+countValues(v), most/perValue) * perValue}
}

func countValues(value any) int {
	n := 1
	switch v := value.(type) {
	case string:
		if holdsJSON(v) { // which respell may read
			n += strings.Count(v, ",")
		}
	case []any:
		for _, item := range v {
			n += countValues(item)
		}
	case map[string]any:
		for _, item := range v {
			n += countValues(item)
		}
	}
	return n
}

func (c *checker) valid(r *rule, v any) bool { return c.check(r, v) == nil }

// test is valid for a schema that is a condition.
func (c *checker) test(r *rule, v any) bool {
	was := c.testing
	c.testing = true
	valid := c.valid(r, v)
	c.testing = was
	return valid
}

func (c *checker) check(r *rule, value any) (f *fault) {
	if r == nil {
		return nil
	}
	c.steps--
	if c.steps < 0 || r.never {
		return &fault{problem: "is not allowed; leave it out"}
	}
	if r.types != nil && !slices.ContainsFunc(r.types, func(name string) bool { return hasType(value, name) }) {
		return &fault{problem: Problem("type", strings.Join(r.types, " or "))}
	}
	if r.choices != nil && !r.choices[canonical(value)] {
		return &fault{problem: r.unchosen}
	}
	switch v := value.(type) {
	case string:
		f = r.checkString(v)
	case []any:
		f = c.checkArray(r, v)
	case map[string]any:
		f = c.checkObject(r, v)
	default:
		f = r.checkNumber(v)
	}
	if f != nil {
		return f
	}
	return c.checkCombined(r, value)
}

func hasType(value any, name string) bool {
	switch value.(type) {
	case nil:
		return name == "null"
	case bool:
		return name == "boolean"
	case string:
		return name == "string"
	case []any:
		return name == "array"
	case map[string]any:
		return name == "object"
	}
	if name != "integer" {
		return name == "number"
	}
	d, _ := decimalOf(value)
	return d.whole()
}

var numberLimits = []struct {
	keyword string
	holds   func(v, limit decimal) bool
}{
	{"minimum", func(v, limit decimal) bool { return v.compare(limit) >= 0 }},
	{"maximum", func(v, limit decimal) bool { return v.compare(limit) <= 0 }},
	{"exclusiveMinimum", func(v, limit decimal) bool { return v.compare(limit) > 0 }},
	{"exclusiveMaximum", func(v, limit decimal) bool { return v.compare(limit) < 0 }},
	{"multipleOf", decimal.multipleOf},
}

func (r *rule) checkNumber(v any) *fault {
	if len(r.limits) == 0 {
		return nil
	}
	d, number := decimalOf(v)
	for _, l := range numberLimits {
		if limit, ok := r.limits[l.keyword]; ok && number && !l.holds(d, limit.decimal) {
			return &fault{problem: Problem(l.keyword, limit.text)}
		}
	}
	return nil
}

func (r *rule) checkCount(n int, least, most string) *fault {
	if limit, ok := r.limits[least]; ok && n < limit.count {
		return &fault{problem: Problem(least, limit.text)}
	}
	if limit, ok := r.limits[most]; ok && n > limit.count {
		return &fault{problem: Problem(most, limit.text)}
	}
	return nil
}

func (r *rule) checkString(v string) *fault {
	switch {
	case r.pattern != nil && !r.pattern.Match(v):
		return &fault{problem: Problem("pattern", r.source)}
	case r.format.valid != nil && !r.format.valid(v):
		return &fault{problem: r.format.problem}
	case len(r.limits) == 0:
		return nil
	}
	return r.checkCount(utf8.RuneCountInString(v), "minLength", "maxLength")
}

// item returns the rule for an array's item.
func (r *rule) item(index int) *rule {
	if index < len(r.prefixItems) {
		return r.prefixItems[index]
	}
	return r.items
}

func (c *checker) checkArray(r *rule, v []any) *fault {
	if f := r.checkCount(len(v), "minItems", "maxItems"); f != nil {
		return f
	}
	var spelled []string
	matches := 0
	for i, item := range v {
		if f := c.check(r.item(i), item); f != nil {
			return f.under(i)
		}
		if r.unique {
			spelled = append(spelled, canonical(item))
		}
		if r.contains != nil && c.test(r.contains, item) {
			matches++
		}
	}
	switch _, counted := r.limits["minContains"]; {
	case !Unique(spelled):
		return &fault{problem: "must not hold the same item twice"}
	case r.contains == nil:
		return nil
	case !counted && matches == 0:
		return &fault{problem: Problem("minContains", "1")}
	}
	return r.checkCount(matches, "minContains", "maxContains")
}

// member returns the rules for the value under a key, apart from its entry in
// properties.
func (r *rule) member(key string) (rules []*rule) {
	for _, p := range r.patterned {
		if p.pattern.Match(key) {
			rules = append(rules, p.rule)
		}
	}
	if rules == nil && r.properties[key] == nil && r.additional != nil {
		rules = append(rules, r.additional)
	}
	return rules
}

func (c *checker) checkObject(r *rule, v map[string]any) *fault {
	keys := slices.Sorted(maps.Keys(v))
	for _, key := range keys {
		if f := c.checkKey(r, key); f != nil {
			return f
		}
	}
	missing := slices.DeleteFunc(slices.Clone(r.keys.required), func(key string) bool {
		_, ok := v[key]
		return ok
	})
	if len(missing) > 0 {
		return missingKeys(missing)
	}
	for _, key := range r.order {
		if item, ok := v[key]; ok {
			if f := c.check(r.properties[key], item); f != nil {
				return f.under(key)
			}
		}
	}
	for _, key := range keys {
		for _, member := range r.member(key) {
			if f := c.check(member, v[key]); f != nil {
				return f.under(key)
			}
		}
		if f := c.check(r.dependents[key], v); f != nil {
			return f
		}
	}
	return r.checkCount(len(v), "minProperties", "maxProperties")
}

func (c *checker) checkKey(r *rule, key string) *fault {
	if f := c.check(r.propertyNames, key); f != nil {
		return &fault{quotes: true, problem: "has the key " + quoteKey(key) + ", which " + f.problem}
	}
	if r.properties[key] != nil || slices.Contains(r.keys.required, key) {
		return nil
	}
	if declared, ok := r.keys.variant(key); ok && !c.testing {
		return miscasedKey(key, declared)
	}
	if r.additional != nil && r.additional.never && r.patterned == nil {
		return unknownKey(key, r.keys.optional)
	}
	return nil
}

func (c *checker) checkCombined(r *rule, v any) *fault {
	for _, part := range r.allOf {
		if f := c.check(part, v); f != nil {
			return f
		}
	}
	if _, f := c.branch(r.anyOf, v); f != nil {
		return f
	}
	first, f := c.branch(r.oneOf, v)
	switch {
	case f != nil:
		return f
	case first >= 0 && slices.ContainsFunc(r.oneOf[first+1:], func(other *rule) bool { return c.valid(other, v) }):
		return &fault{problem: "matches more than one of the allowed forms; make it match exactly one"}
	case r.not != nil && c.test(r.not, v):
		return &fault{problem: `must not match the schema under "not"`}
	case r.when == nil:
		return nil
	case c.test(r.when, v):
		return c.check(r.then, v)
	}
	return c.check(r.otherwise, v)
}

// branch returns the index of the first form of a union that v matches, or -1.
func (c *checker) branch(union []*rule, v any) (int, *fault) {
	var failures []*fault
	for i, form := range union {
		f := c.check(form, v)
		if f == nil {
			return i, nil
		}
		failures = append(failures, f)
	}
	if failures == nil {
		return -1, nil
	}
	return -1, &fault{problem: "must match one of the allowed forms", branches: failures}
}
