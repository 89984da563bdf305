package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/codec"
)

// A marker prints the functions that hand a tool's marked values to the
// runtime, and the table that says what policy holds for each.
type marker struct {
	*emitter
	tool  *model.Tool
	table []jen.Code
}

// orderKeys returns, by tool, the arguments that some order has as its key.
func orderKeys(reg *model.Registry) map[string][]string {
	keys := map[string][]string{}
	for _, t := range reg.Tools {
		for _, o := range slices.Concat(t.After, t.NotAfter) {
			for _, name := range []string{t.Name, o.Tool.Name} {
				if o.Key.Name != "" && !slices.Contains(keys[name], o.Key.Name) {
					keys[name] = append(keys[name], o.Key.Name)
				}
			}
		}
	}
	return keys
}

func (m *marker) arguments(keys []string) (visitors []jen.Code) {
	if v := m.visitor(m.tool.Args, "Marks", m.policyMarks); v != nil {
		visitors = append(visitors, v)
	}
	for i, key := range keys {
		var mark literal
		mark.text("Path", key)
		mark.flag("Key", true)
		index := m.add(mark)
		if f := m.tool.Args.Deref().Field(key); !plainKey(f.Type) {
			visitors = append(visitors, m.wholeKey(index, f))
			continue
		}
		visitors = append(visitors, m.visitor(onlyField(m.tool.Args, key), fmt.Sprint("Key", i+1), func(model.Marks, string) []int { return []int{index} }))
	}
	return visitors
}

// plainKey reports whether a key holds nothing but strings and numbers.
func plainKey(t *model.Type) bool {
	if t = t.Deref(); t.Kind == model.Array {
		t = t.Elem.Deref()
	}
	return slices.Contains([]model.Kind{model.String, model.Time, model.Int, model.Uint, model.Float}, t.Kind)
}

// wholeKey is the collector of a key whose values are compared as JSON.
func (m *marker) wholeKey(index int, f *model.Field) jen.Code {
	absent := string(f.Default)
	if absent == "" && f.Type.Kind == model.Bool { // omitempty leaves it out
		absent = "false"
	}
	return guard("WholeKey").Call(jen.Lit(index), gospell.Text(f.Name), gospell.Text(absent), m.codecs.Encoder(m.tool.Args))
}

// onlyField returns a copy of args that has just one field, with a mark that
// makes a visitor reach it.
func onlyField(args *model.Type, name string) *model.Type {
	only := *args
	if only.Marks = (model.Marks{}); args.Kind == model.Pointer {
		only.Elem = onlyField(args.Elem, name)
		return &only
	}
	f := *args.Field(name)
	f.Type = new(*f.Type)
	f.Type.Secret = true
	only.Fields, only.Extra = []*model.Field{&f}, nil
	return &only
}

func (m *marker) resultSecrets() jen.Code {
	return m.visitor(m.tool.Result, "Secrets", func(marks model.Marks, _ string) []int {
		if marks.Secret {
			return []int{0}
		}
		return nil
	})
}

func (m *marker) add(mark literal) int {
	m.table = append(m.table, jen.Values(mark...))
	return len(m.table) - 1
}

// policyMarks adds the table's entries for one place in the arguments.
func (m *marker) policyMarks(marks model.Marks, path string) (indexes []int) {
	var mark literal
	mark.text("Path", path)
	confine := func(rule, test, check string, list *model.List) {
		if list != nil {
			entry := slices.Clone(mark)
			entry.text("Rule", rule)
			entry.set("Confine", jen.Qual(confinePkg, test))
			entry.set("Allowed", m.allowed(list))
			entry.set("CheckEntry", jen.Qual(confinePkg, check))
			indexes = append(indexes, m.add(entry))
		}
	}
	confine("within", "Within", "CheckDir", marks.Within)
	confine("hosts", "Hosts", "CheckHost", marks.Hosts)
	if marks.Secret || marks.Origin != "" || marks.Links != "" {
		mark.flag("Secret", marks.Secret)
		mark.text("Origin", marks.Origin)
		mark.text("Links", marks.Links)
		if marks.Origin != "" || marks.Links != "" {
			mark.strings("Defaults", defaultsAt(m.tool.Args, path))
		}
		indexes = append(indexes, m.add(mark))
	}
	return indexes
}

// defaultsAt returns the strings and numbers in the default of the field at a
// visitor's path.
func defaultsAt(t *model.Type, path string) (texts []string) {
	t, path = t.Deref(), strings.TrimPrefix(path, ".")
	switch t.Kind {
	case model.Array:
		if rest, ok := strings.CutPrefix(path, "[]"); ok {
			return defaultsAt(t.Elem, rest)
		}
	case model.Map:
		if rest, ok := strings.CutPrefix(path, "*"); ok {
			return defaultsAt(t.Elem, rest)
		}
	case model.Object:
		for _, f := range t.Fields {
			switch rest, ok := strings.CutPrefix(path, f.Name); {
			case !ok:
			case rest == "" || rest == "[]":
				if f.Optional {
					codec.Scalars(f.Default, func(text string, _ bool) { texts = append(texts, text) })
				}
				return texts
			case f.Name != "" && (rest[0] == '.' || rest[0] == '['):
				texts = append(texts, defaultsAt(f.Type, rest)...)
			}
		}
	}
	return texts
}

// allowed is the list of within or hosts, with its params filled in.
func (m *marker) allowed(list *model.List) jen.Code {
	var parts []jen.Code
	for _, entry := range list.Entries {
		name, isParam := strings.CutPrefix(entry, "params.")
		if !isParam {
			parts = append(parts, stringList([]string{entry}))
			continue
		}
		f := m.reg.Params.Field(name)
		if param := jen.Id("params").Dot(f.GoName); f.Type.Kind == model.Array {
			parts = append(parts, param)
		} else {
			parts = append(parts, jen.Index().String().Values(param))
		}
	}
	switch {
	case len(list.Params) == 0:
		return stringList(list.Values)
	case len(parts) == 1:
		return parts[0]
	}
	return jen.Qual("slices", "Concat").Call(parts...)
}

// visitor prints a function that hands each marked value inside t to the
// runtime, once for each of the indexes that marksAt gives its place.
func (m *marker) visitor(t *model.Type, suffix string, marksAt func(marks model.Marks, path string) []int) jen.Code {
	name := declarer(m.tool) + "_" + suffix
	params := []jen.Code{jen.Id("vs").Op("*").Add(guard("Values"))}
	return m.codecs.Visitor(t, name, params, []jen.Code{jen.Id("vs")}, func(marks model.Marks, path string, kind model.Kind, value jen.Code) jen.Code {
		method := "Text"
		if kind == model.Any {
			method = "Any"
		} else if kind != model.String {
			value = jen.Qual(codecPkg, "NumberText").Call(value)
		}
		var statements *jen.Statement
		for _, index := range marksAt(marks, path) {
			call := jen.Id("vs").Dot(method).Call(jen.Lit(index), value)
			if statements == nil {
				statements = call
			} else {
				statements.Line().Add(call)
			}
		}
		if statements == nil {
			return nil
		}
		return statements
	})
}
