package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/guard"
)

// WithDecoding puts gates after those that come before a call's arguments are validated.
func WithDecoding(gates []Gate, more ...Gate) []Gate {
	at := slices.IndexFunc(gates, func(g Gate) bool { return !slices.Contains([]string{"run", "roles", "decoding"}, g.Stage) })
	return slices.Insert(gates, at, more...)
}

// boundGates has a gate for each argument whose schema asks for more than a type.
func boundGates(t *model.Tool) (list []Gate) {
	for _, text := range bounds(t.Args, "args", nil) {
		list = append(list, Gate{Stage: "decoding", Text: text, Sign: Sign{Code: guard.CodeInvalidArgs}, observed: t.Observe})
	}
	return list
}

// bounds words the constraints in a type. A recursive type's are given once.
func bounds(t *model.Type, path string, inside []*model.Type) (found []string) {
	if t == nil || slices.Contains(inside, t) {
		return nil
	}
	inside = append(inside, t)
	if terms := constraints(t.Constraints); len(terms) > 0 {
		found = append(found, path+" "+strings.Join(terms, ", and "))
	}
	if t.Kind == model.Pointer {
		return append(found, bounds(t.Elem, path, inside)...)
	}
	for _, f := range t.Fields {
		found = append(found, bounds(f.Type, path+"."+f.Name, inside)...)
	}
	return slices.Concat(found, bounds(t.Key, path+"."+model.KeyStep, inside), bounds(t.Elem, path+"[]", inside), bounds(t.Extra, path+".*", inside))
}

func constraints(c model.Constraints) (terms []string) {
	add := func(format, value string) {
		if value != "" {
			terms = append(terms, fmt.Sprintf(format, value))
		}
	}
	add("is one of %s", joinValues(c.Enum))
	add("is at least %s", string(c.Minimum))
	add("is over %s", string(c.ExclusiveMinimum))
	add("is at most %s", string(c.Maximum))
	add("is under %s", string(c.ExclusiveMaximum))
	add("is a multiple of %s", string(c.MultipleOf))
	add("has a length of at least %s", count(c.MinLength))
	add("has a length of at most %s", count(c.MaxLength))
	add("has a length of at least %s", count(c.MinItems))
	add("has a length of at most %s", count(c.MaxItems))
	add("matches %s", c.Pattern)
	add("has the format %s", c.Format)
	if c.UniqueItems {
		terms = append(terms, "has no item twice")
	}
	if len(c.Also) > 0 {
		terms = append(terms, "meets the further conditions in the schema")
	}
	return terms
}

func joinValues(values []json.RawMessage) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ", ")
}

func count(n *int) string {
	if n == nil {
		return ""
	}
	return fmt.Sprint(*n)
}

// params has a row for each param: its name, its default, and its description and bounds.
func params(reg *model.Registry) (rows [][]string) {
	if reg.Params == nil {
		return nil
	}
	for _, f := range reg.Params.Fields {
		name, value := "params."+f.Name, string(f.Default)
		if value == "" && f.Optional {
			value = "none"
		} else if value == "" {
			value = "none; the program must set it"
		}
		notes := f.Doc + " " + strings.Join(bounds(f.Type, name, nil), "; ")
		rows = append(rows, []string{name, value, strings.TrimSpace(notes)})
	}
	return rows
}
