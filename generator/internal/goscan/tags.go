package goscan

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/runtime/spell"
)

var (
	tagFlags = []string{"required", "nullable", "uniqueItems", "-"}
	tagKeys  = []string{
		"description", "title", "example", "default", "enum", "required", "nullable",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems",
	}
	keyed      = regexp.MustCompile(`^\s*([\w-]+)=`)
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d{1,3})?$`)
)

// A setting is one key=value part of a tag. A flag has the value "true".
type setting struct{ key, value string }

// applyTags reads a field's jsonschema tag, which is either a description or
// a list of settings as other schema libraries write them.
func (c *converter) applyTags(field *model.Field, tag reflect.StructTag) {
	if text := tag.Get("jsonschema_description"); text != "" {
		field.Doc = text
	}
	var enum []string
	all := append(settings(field, tag.Get("jsonschema")), settings(field, tag.Get("jsonschema_extras"))...)
	report := func(key string, err error) {
		if err != nil {
			c.diags.Errorf(field.Pos, "%q in the jsonschema tag of field %s: %v", key, field.GoName, err)
		}
	}
	for _, s := range all {
		if s.key == "enum" {
			enum = append(enum, s.value)
		} else {
			report(s.key, apply(field, s))
		}
	}
	if enum != nil {
		report("enum", narrow(own(field, true), enum))
	}
}

// settings splits a tag at its commas. A part that starts no setting goes on
// with the one before, so that descriptions and patterns may hold commas.
func settings(field *model.Field, tag string) []setting {
	const escapedComma = "\x00"
	if tag == "" {
		return nil
	}
	var all []setting
	parts := strings.Split(strings.ReplaceAll(tag, `\,`, escapedComma), ",")
	plain := isPlain(parts)
	for i, part := range parts {
		part = strings.ReplaceAll(part, escapedComma, ",")
		s, isKeyed := keyedSetting(part)
		last := len(all) - 1
		inText := i > 0 && slices.Contains([]string{"description", "title", "pattern"}, all[last].key)
		// In running text, only what follows a comma directly or is a known key starts a setting.
		prose := inText && strings.HasPrefix(part, " ")
		switch {
		case plain && i == 0:
			all = append(all, setting{"description", part})
		case plain && last == 0 && isKeyed && (!meansKey(s.key) || prose && !fits(field, s)):
			all[last].value += "," + part
		case isKeyed && (!prose || slices.Contains(tagKeys, s.key)):
			all = append(all, s)
		case !prose && slices.Contains(tagFlags, strings.TrimSpace(part)):
			all = append(all, setting{strings.TrimSpace(part), "true"})
		case inText:
			all[last].value += "," + part
		case part != "":
			all = append(all, setting{strings.TrimSpace(part), "true"})
		}
	}
	return all
}

func keyedSetting(part string) (setting, bool) {
	m := keyed.FindStringSubmatch(part)
	if m == nil {
		return setting{}, false
	}
	return setting{m[1], part[len(m[0]):]}, true
}

// isPlain reports whether a tag starts with a description that has no key, as
// "Page size" and "0=off, 1=on" do.
func isPlain(parts []string) bool {
	first, isKeyed := keyedSetting(parts[0])
	if !isKeyed {
		return !slices.Contains(tagFlags, strings.TrimSpace(parts[0]))
	}
	for _, part := range parts {
		if s, ok := keyedSetting(part); ok && meansKey(s.key) {
			break
		}
		if strings.Contains(part, " ") {
			return true
		}
	}
	return jsonNumber.MatchString(first.key)
}

// meansKey reports whether a word is the key of a setting, or a slip for one.
func meansKey(word string) bool {
	const shortestSlip = 6 // a shorter word that is near a key is likely a word of its own
	_, near := spell.Nearest(word, tagKeys)
	return slices.Contains(tagKeys, word) || near && len(word) >= shortestSlip
}

// fits reports whether a part of running text is a whole setting for the field,
// as "default=10" is and "default=10 rows" is not.
func fits(field *model.Field, s setting) bool {
	if s.key != "description" && strings.Contains(strings.TrimSpace(s.value), " ") {
		return false
	}
	trial := *field
	if s.key == "enum" {
		return narrow(own(&trial, true), []string{s.value}) == nil
	}
	return apply(&trial, s) == nil
}

// own gives a field its own copy of its type, and returns the part of it that
// a constraint goes on: behind pointers and, if asked, inside arrays.
func own(field *model.Field, items bool) *model.Type {
	slot := &field.Type
	for range maxDepth {
		copied := **slot
		*slot = &copied
		if copied.Kind != model.Pointer && (!items || copied.Kind != model.Array) {
			break
		}
		slot = &copied.Elem
	}
	return *slot
}

func apply(field *model.Field, s setting) (err error) {
	switch s.key {
	case "description":
		field.Doc = strings.TrimSpace(s.value)
	case "title", "example", "nullable": // annotations, which constrain nothing
	case "required":
		required, err := flag(s.value)
		field.Optional = !required
		return err
	case "default":
		field.Default, err = literal(field.Type.Deref(), s.value)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return bound(own(field, true), s)
	case "minLength", "maxLength", "pattern", "format":
		return constrainText(own(field, true), s)
	case "minItems", "maxItems", "uniqueItems":
		return constrainItems(own(field, false), s)
	case "-":
		return errors.New(`the field would still be decoded; leave it out with json:"-"`)
	default:
		return fmt.Errorf("it cannot be enforced; %s", diag.Suggest(s.key, tagKeys))
	}
	return err
}

func bound(t *model.Type, s setting) error {
	if t.Kind != model.Int && t.Kind != model.Uint && t.Kind != model.Float {
		return errors.New("it applies to numbers; remove it")
	}
	s.value = schema.Nanoseconds(t, s.value)
	if !jsonNumber.MatchString(s.value) {
		return fmt.Errorf("%q is not a number; write one such as 10 or 0.5", s.value)
	}
	*map[string]*json.Number{
		"minimum": &t.Minimum, "maximum": &t.Maximum, "multipleOf": &t.MultipleOf,
		"exclusiveMinimum": &t.ExclusiveMinimum, "exclusiveMaximum": &t.ExclusiveMaximum,
	}[s.key] = json.Number(s.value)
	if t.MultipleOf != "" && compare(t.MultipleOf, "0") <= 0 {
		return errors.New("it must be above 0")
	}
	for i, low := range []json.Number{t.Minimum, t.ExclusiveMinimum} {
		for j, high := range []json.Number{t.Maximum, t.ExclusiveMaximum} {
			if low != "" && high != "" && compare(low, high)+min(i+j, 1) > 0 {
				return fmt.Errorf("no number lies between %s and %s; widen the range", low, high)
			}
		}
	}
	return nil
}

func compare(a, b json.Number) int {
	x, _ := new(big.Rat).SetString(string(a))
	y, _ := new(big.Rat).SetString(string(b))
	return x.Cmp(y)
}

func constrainText(t *model.Type, s setting) error {
	switch {
	case s.key == "format" && s.value == "date-time" && t.Kind == model.Time:
		return nil
	case t.Kind != model.String:
		return errors.New("it applies to strings; remove it")
	case s.key == "format":
		t.Format = s.value
		return nil
	case s.key == "pattern":
		if _, err := regexp.Compile(s.value); err != nil {
			return fmt.Errorf("%w; use RE2 syntax", err)
		}
		t.Pattern = s.value
		return nil
	}
	return count(&t.MinLength, &t.MaxLength, s)
}

func constrainItems(t *model.Type, s setting) (err error) {
	switch {
	case t.Kind != model.Array:
		return errors.New("it applies to slices and arrays; remove it")
	case s.key == "uniqueItems":
		t.UniqueItems, err = flag(s.value)
		return err
	}
	return count(&t.MinItems, &t.MaxItems, s)
}

// count sets the lower or the upper end of a range of sizes.
func count(low, high **int, s setting) error {
	n, err := strconv.Atoi(s.value)
	if err != nil || n < 0 {
		return fmt.Errorf("%q is not a count; write a whole number from 0", s.value)
	}
	if strings.HasPrefix(s.key, "min") {
		*low = &n
	} else {
		*high = &n
	}
	if *low != nil && *high != nil && **low > **high {
		return fmt.Errorf("no size lies between %d and %d; widen the range", **low, **high)
	}
	return nil
}

func flag(text string) (bool, error) {
	if text != "true" && text != "false" {
		return false, fmt.Errorf("%q is not a boolean; write true or false", text)
	}
	return text == "true", nil
}

// narrow limits a type to the values of a tag's enum settings.
func narrow(t *model.Type, texts []string) error {
	values := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		var err error
		values[i], err = literal(t, text)
		if err != nil {
			return err
		}
	}
	t.Enum = values
	return nil
}

// literal reads a value of a scalar type from a tag, as JSON.
func literal(t *model.Type, text string) (json.RawMessage, error) {
	text = schema.Nanoseconds(t, text)
	value, bits := json.RawMessage(text), t.Bits
	var err error
	switch t.Kind {
	case model.String:
		value = quote(text)
	case model.Bool:
		_, err = flag(text)
	case model.Int:
		_, err = strconv.ParseInt(text, 10, bits)
	case model.Uint:
		_, err = strconv.ParseUint(text, 10, bits)
	case model.Float:
		_, err = strconv.ParseFloat(text, bits)
	default:
		return nil, errors.New("a tag can give it only for strings, numbers and booleans; move it to guardgen.yaml")
	}
	known := t.Enum == nil || slices.ContainsFunc(t.Enum, func(v json.RawMessage) bool { return slices.Equal(v, value) })
	if err != nil || !json.Valid(value) || !known {
		return nil, fmt.Errorf("%q is not a value of the field's type; correct it", text)
	}
	return value, nil
}
