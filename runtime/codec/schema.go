package codec

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
)

// A Schema checks what no Go type expresses: a union, which is held as an
// untyped value, or a condition such as "not".
type Schema struct{ root func() *rule }

// NewSchema returns the Schema for JSON Schema text that the generator wrote.
// The text is read on first use.
func NewSchema(text string) *Schema {
	return &Schema{sync.OnceValue(func() *rule {
		doc := Must(ReadAny[any], text)
		c := compiler{defs: Members(Members(doc)["$defs"]), rules: map[string]*rule{}}
		return c.rule(doc)
	})}
}

// Check returns an error unless the JSON form of v is valid.
func (s *Schema) Check(v any) error {
	v, err := Normalize(v)
	if err != nil {
		return err
	}
	c := newChecker(v)
	f := c.check(s.root(), v)
	switch {
	case c.steps < 0:
		return Invalid(tooIntricate)
	case f != nil:
		return f
	}
	return nil
}

// CheckAs checks a typed value against s by way of its JSON.
func CheckAs[T any](s *Schema, v T, write func(*Writer, *T)) error {
	var w Writer
	write(&w, &v)
	text, err := w.Bytes()
	if err != nil {
		return err
	}
	untyped, _, f := reparse(text)
	if f != nil {
		return f
	}
	return s.Check(untyped)
}

// Read reads an untyped value. If that is not valid as it stands, it takes the
// spellings that typed values accept, such as "5" for 5.
func (s *Schema) Read(r *Reader, v *any) {
	*v = r.value()
	if r.fault == nil {
		c := newChecker(*v)
		c.readOnly = r.readOnly
		*v = c.respell(s.root(), *v)
	}
}

// ReadFilled is Read that also fills in the defaults of absent properties.
func (s *Schema) ReadFilled(r *Reader, v *any) {
	s.Read(r, v)
	if r.fault == nil {
		c := newChecker(*v)
		c.fill(s.root(), *v)
		if c.steps < 0 {
			r.fail(tooIntricate)
		}
	}
}

// SkipsBlank reports whether "" stands for an absent value: the schema wants a
// number, a boolean or one of some choices, and "" is not valid.
func (s *Schema) SkipsBlank() bool { return newChecker("").skipsBlank(s.root()) }

var problems = map[string]string{
	"type":             "must be of type %s",
	"enum":             "must be one of %s",
	"const":            "must be %s",
	"minimum":          "must be at least %s",
	"maximum":          "must be at most %s",
	"exclusiveMinimum": "must be greater than %s",
	"exclusiveMaximum": "must be less than %s",
	"multipleOf":       "must be a multiple of %s",
	"minLength":        "must be at least %s characters long",
	"maxLength":        "must be at most %s characters long",
	"pattern":          "must match the pattern %s",
	"minItems":         "must have at least %s items",
	"maxItems":         "must have at most %s items",
	"minProperties":    "must have at least %s keys",
	"maxProperties":    "must have at most %s keys",
	"minContains":      `must have at least %s items that match "contains"`,
	"maxContains":      `must have at most %s items that match "contains"`,
}

var singular = strings.NewReplacer(" 1 characters", " 1 character", " 1 items that match", " 1 item that matches", " 1 items", " 1 item", " 1 keys", " 1 key")

// Problem returns what is said of a value that breaks a keyword, given the
// keyword's value as text.
func Problem(keyword, value string) string {
	const longest = 400
	if len(value) > longest {
		value = strings.ToValidUTF8(value[:longest], "") + "…"
	}
	if value == "1" {
		return singular.Replace(fmt.Sprintf(problems[keyword], value))
	}
	return fmt.Sprintf(problems[keyword], value)
}

// A rule is one schema. A nil rule accepts everything.
type rule struct {
	never    bool
	types    []string
	choices  map[string]bool // enum or const, as canonical JSON
	unchosen string          // the problem with any other value
	fallback string          // the default, as JSON

	limits  map[string]limit // by keyword
	pattern *Pattern
	source  string // the pattern's
	format  format

	unique          bool
	prefixItems     []*rule
	items, contains *rule

	keys                      Keys     // every declared key, some in both lists
	order                     []string // of properties, the quickest to rule a form out first
	properties, dependents    map[string]*rule
	patterned                 []patternRule
	additional, propertyNames *rule

	allOf, anyOf, oneOf        []*rule
	not, when, then, otherwise *rule
}

type limit struct {
	decimal
	count int
	text  string
}

type patternRule struct {
	pattern *Pattern
	rule    *rule
}

type compiler struct {
	defs  map[string]any
	rules map[string]*rule
}

func (c *compiler) rule(doc any) *rule {
	if doc == nil {
		return nil
	}
	r := new(rule)
	c.fill(r, doc)
	return r
}

func (c *compiler) list(doc any) (rules []*rule) {
	for _, item := range Items(doc) {
		rules = append(rules, c.rule(item))
	}
	return rules
}

func (c *compiler) named(doc any) map[string]*rule {
	rules := map[string]*rule{}
	for key, item := range Members(doc) {
		rules[key] = c.rule(item)
	}
	return rules
}

func (c *compiler) ref(target string) *rule {
	name := strings.TrimPrefix(target, "#/$defs/")
	if c.rules[name] == nil {
		c.rules[name] = new(rule)
		c.fill(c.rules[name], c.defs[name])
	}
	return c.rules[name]
}

func (c *compiler) fill(r *rule, doc any) {
	m, _ := doc.(map[string]any)
	*r = rule{
		never: doc == false, types: texts(m["type"]), limits: map[string]limit{}, unique: m["uniqueItems"] == true,
		prefixItems: c.list(m["prefixItems"]), items: c.rule(m["items"]), contains: c.rule(m["contains"]),
		additional: c.rule(m["additionalProperties"]), propertyNames: c.rule(m["propertyNames"]),
		allOf: c.list(m["allOf"]), anyOf: c.list(m["anyOf"]), oneOf: c.list(m["oneOf"]),
		not: c.rule(m["not"]), when: c.rule(m["if"]), then: c.rule(m["then"]), otherwise: c.rule(m["else"]),
	}
	for keyword, value := range m {
		text, _ := value.(string)
		switch d, number := decimalOf(value); {
		case keyword == "$ref":
			r.allOf = append(r.allOf, c.ref(text))
		case keyword == "default" && value != nil:
			r.fallback = canonical(value)
		case keyword == "const":
			r.choose(keyword, []any{value})
		case keyword == "enum":
			r.choose(keyword, Items(value))
		case keyword == "pattern":
			r.pattern, r.source = NewPattern(text), text
		case keyword == "format":
			r.format = formats[text]
		case number:
			count, _ := d.int64()
			r.limits[keyword] = limit{d, int(min(count, math.MaxInt)), canonical(value)}
		}
	}
	c.fillObject(r, m)
}

func (c *compiler) fillObject(r *rule, m map[string]any) {
	r.properties = c.named(m["properties"])
	r.dependents = c.named(m["dependentSchemas"])
	r.keys = NewKeys(texts(m["required"]), slices.Sorted(maps.Keys(r.properties)))
	for _, first := range []bool{true, false} {
		for _, key := range r.keys.optional {
			if (r.properties[key].choices != nil) == first {
				r.order = append(r.order, key)
			}
		}
	}
	patterned := c.named(m["patternProperties"])
	for _, expr := range slices.Sorted(maps.Keys(patterned)) {
		r.patterned = append(r.patterned, patternRule{NewPattern(expr), patterned[expr]})
	}
}

func (r *rule) choose(keyword string, values []any) {
	r.choices = map[string]bool{}
	var listed []string
	for _, v := range values {
		listed = append(listed, canonical(v))
		r.choices[canonical(v)] = true
	}
	r.unchosen = Problem(keyword, strings.Join(listed, ", "))
}

// texts returns the strings in a string or in a list of them.
func texts(doc any) (list []string) {
	scalars(doc, func(text string, _ bool) { list = append(list, text) })
	return list
}

// canonical returns text that is equal for equal values in decoded form.
func canonical(v any) string {
	var w Writer
	w.value(v)
	return string(w.buf)
}
