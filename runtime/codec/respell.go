package codec

import (
	"maps"
	"slices"
)

// respell returns v if it is valid, and otherwise a copy of it in which the
// forgiven spellings are exact, which need not be valid either.
func (c *checker) respell(r *rule, value any) any {
	if c.steps < 0 || c.valid(r, value) {
		return value
	}
	if text, ok := value.(string); ok && holdsJSON(text) {
		value = c.unwrap(r, text)
	}
	switch v := value.(type) {
	case string:
		value = r.respellString(v)
	case []any:
		v = slices.Clone(v)
		for i, item := range v {
			v[i] = c.respell(r.item(i), item)
		}
		value = v
	case map[string]any:
		value = c.respellObject(r, maps.Clone(v))
	}
	for _, part := range r.allOf {
		value = c.respell(part, value)
	}
	return c.respellUnion(r.oneOf, c.respellUnion(r.anyOf, value))
}

// unwrap returns the object or array that text holds, if r wants one and no string.
func (c *checker) unwrap(r *rule, text string) any {
	wanted := slices.Contains(r.types, "object") || slices.Contains(r.types, "array")
	if !wanted || slices.Contains(r.types, "string") {
		return text
	}
	c.steps -= len(text) / 16
	meant, err := Parse([]byte(text), Options{MaxBytes: len(text)})
	if err != nil || !slices.ContainsFunc(r.types, func(name string) bool { return hasType(meant, name) }) {
		return text
	}
	return meant
}

func (r *rule) respellString(s string) any {
	var meant any = s == "true"
	if d, ok := parseDecimal(s); ok {
		meant = untypedNumber(d, s)
	} else if s != "true" && s != "false" {
		return s
	}
	wanted := r.choices[canonical(meant)] || slices.ContainsFunc(r.types, func(name string) bool { return hasType(meant, name) })
	if !wanted || slices.Contains(r.types, "string") && r.choices == nil {
		return s
	}
	return meant
}

func (c *checker) respellObject(r *rule, v map[string]any) map[string]any {
	for key, item := range v {
		declared := r.properties[key]
		optional := declared != nil && !slices.Contains(r.keys.required, key)
		if optional && (item == nil && !c.valid(declared, nil) || item == "" && c.skipsBlank(declared)) {
			delete(v, key)
			continue
		}
		for _, member := range append(r.member(key), declared) {
			v[key] = c.respell(member, v[key])
		}
	}
	return v
}

func (c *checker) respellUnion(union []*rule, v any) any {
	if exact, _ := c.branch(union, v); exact >= 0 {
		return v
	}
	for _, form := range union {
		if respelled := c.respell(form, v); c.valid(form, respelled) {
			return respelled
		}
	}
	return v
}

func (c *checker) skipsBlank(r *rule) bool { return (c.readOnly || c.closedSet(r)) && !c.valid(r, "") }

// closedSet reports whether r names numbers, booleans or a list of choices.
func (c *checker) closedSet(r *rule) bool {
	c.steps--
	if c.steps < 0 {
		return false
	}
	return r.choices != nil ||
		slices.ContainsFunc(r.types, func(name string) bool { return hasType(0.0, name) || hasType(true, name) }) ||
		slices.ContainsFunc(slices.Concat(r.allOf, r.anyOf, r.oneOf), c.closedSet)
}

// fill gives the objects in v the defaults of their absent properties, going
// by the first form of each union that matches.
func (c *checker) fill(r *rule, value any) {
	c.steps--
	if r == nil || c.steps < 0 {
		return
	}
	parts := slices.Clone(r.allOf)
	for _, union := range [][]*rule{r.anyOf, r.oneOf} {
		if i, _ := c.branch(union, value); i >= 0 {
			parts = append(parts, union[i])
		}
	}
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			c.fill(r.item(i), item)
		}
	case map[string]any:
		for key, item := range v {
			for _, member := range append(r.member(key), r.properties[key]) {
				c.fill(member, item)
			}
		}
		for key, property := range r.properties {
			if v[key] == nil && property.fallback != "" && !slices.Contains(r.keys.required, key) {
				v[key] = Must(ReadAny[any], property.fallback)
			}
		}
	}
	for _, part := range parts {
		c.fill(part, value)
	}
}
