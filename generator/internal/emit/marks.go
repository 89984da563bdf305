package emit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// A marker prints the functions that hand a tool's marked values to the
// runtime, and the table that says what policy holds for each.
type marker struct {
	*emitter
	tool  *model.Tool
	table []jen.Code
	names []string // of the constants that index the table
}

// orderKeys returns, by tool, the arguments that some order has as its key.
func orderKeys(reg *model.Registry) map[string][]string {
	keys := map[string][]string{}
	for _, t := range reg.Tools {
		for _, o := range slices.Concat(t.After, t.NotAfter) {
			for _, name := range append(o.Tools(), t.Name) {
				if o.Key.Name != "" && !slices.Contains(keys[name], o.Key.Name) {
					keys[name] = append(keys[name], o.Key.Name)
				}
			}
		}
	}
	return keys
}

// keyDirs returns the within of a tool's key. If it has none, it is that of the
// nearest tool that orders tie it to, since both must spell a file alike.
func keyDirs(reg *model.Registry, start *model.Tool, key string) *model.List {
	tied := []string{start.Name}
	for i := 0; i < len(tied); i++ {
		args := reg.Tool(tied[i]).Args
		for _, t := range args.Deref().Field(key).Type.SelfAndItems() {
			if dirs := cmp.Or(t.Within, args.Deref().Within); dirs != nil {
				return dirs
			}
		}
		for _, t := range reg.Tools {
			for _, o := range slices.Concat(t.After, t.NotAfter) {
				if names := append(o.Tools(), t.Name); o.Key.Name == key && slices.Contains(names, tied[i]) {
					tied = append(tied, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(tied, name) })...)
				}
			}
		}
	}
	return nil
}

// arguments returns the statements that add the marked arguments to vs.
func (m *marker) arguments(keys []string) []jen.Code {
	statements := m.visit(m.tool.Args, "args", "Marks", m.policyMarks)
	for _, key := range keys {
		var mark literal
		mark.text("Path", key)
		mark.flag("Key", true)
		if dirs := keyDirs(m.reg, m.tool, key); dirs != nil {
			mark.set("Names", jen.Qual(confinePkg, "Dirs").Values(jen.Id("Within").Op(":").Add(m.allowed(dirs))).Dot("Names"))
		}
		index := m.add(mark, key+" key")
		if f := m.tool.Args.Deref().Field(key); !plainKey(f.Type) {
			statements = append(statements, m.wholeKey(index, f))
			continue
		}
		verb := "Key" + gospell.Exported(key)
		statements = append(statements, m.visit(onlyField(m.tool.Args, key), "args", verb, func(model.Marks, string) []jen.Code { return []jen.Code{index} })...)
	}
	m.declareIndexes()
	return statements
}

// declareIndexes queues the constants that name the entries of the table.
func (m *marker) declareIndexes() {
	if len(m.names) == 0 {
		return
	}
	constants := each(m.names, func(name string) jen.Code { return jen.Id(name) })
	constants[0] = jen.Id(m.names[0]).Op("=").Iota()
	m.codecs.Add(m.tool.GoName, gospell.Comment("The entries of Marks in "+declarer(m.tool)+".").Const().Defs(constants...))
}

// plainKey reports whether a key holds nothing but strings and numbers.
func plainKey(t *model.Type) bool {
	t = t.Deref()
	if t.Kind == model.Array {
		t = t.Elem.Deref()
	}
	return slices.Contains([]model.Kind{model.String, model.Time, model.Int, model.Uint, model.Float}, t.Kind)
}

// wholeKey adds a key whose values are compared as JSON.
func (m *marker) wholeKey(index jen.Code, f *model.Field) jen.Code {
	absent := string(f.Default)
	if absent == "" && f.Type.Kind == model.Bool { // omitempty leaves it out
		absent = "false"
	}
	return jen.Id("vs").Dot("WholeKey").Call(index, gospell.Text(f.Name), gospell.Text(absent), writing(m.codecs.Encoder(m.tool.Args, m.tool.GoName+"Args"), "args"))
}

// onlyField returns a copy of args that has just one field, with a mark that
// makes a visitor reach it.
func onlyField(args *model.Type, name string) *model.Type {
	only := *args
	only.Marks = (model.Marks{})
	if args.Kind == model.Pointer {
		only.Elem = onlyField(args.Elem, name)
		return &only
	}
	f := *args.Field(name)
	f.Type = new(*f.Type)
	f.Type.Secret = true
	only.Fields, only.Extra = []*model.Field{&f}, nil
	return &only
}

func (m *marker) resultSecrets() []jen.Code {
	return m.visit(m.tool.Result, "result", "Secrets", func(marks model.Marks, _ string) []jen.Code {
		if marks.Secret {
			return []jen.Code{decl("ResultSecret")}
		}
		return nil
	})
}

// add puts an entry in the table, and returns the constant that is its index.
func (m *marker) add(mark literal, what string) jen.Code {
	name := gospell.Take("guardMark"+m.tool.GoName+gospell.Exported(what), m.markNames)
	m.table = append(m.table, jen.Values(mark...))
	m.names = append(m.names, name)
	return jen.Id(name)
}

// policyMarks adds the table's entries for one place in the arguments.
func (m *marker) policyMarks(marks model.Marks, path string) (indexes []jen.Code) {
	var mark literal
	mark.text("Path", path)
	confine := func(rule string, test jen.Code, check string, list *model.List) {
		if list != nil {
			entry := slices.Clone(mark)
			entry.text("Rule", rule)
			entry.set("Confine", test)
			entry.set("Allowed", m.allowed(list))
			entry.set("CheckEntry", jen.Qual(confinePkg, check))
			indexes = append(indexes, m.add(entry, path+" "+rule))
		}
	}
	if dirs := marks.Within; dirs != nil {
		confine("within", jen.Qual(confinePkg, "Within"), "CheckDir", dirs)
		confine("except", jen.Qual(confinePkg, "Except").Call(m.allowed(dirs)), "CheckPattern", dirs.Except)
	}
	confine("hosts", jen.Qual(confinePkg, "Hosts"), "CheckHost", marks.Hosts)
	if marks.Commands != nil {
		indexes = append(indexes, m.add(commandsMark(path, marks.Commands), path+" commands"))
	}
	if marks.Secret || len(marks.Kinds()) > 0 {
		mark.flag("Secret", marks.Secret)
		mark.text("Origin", marks.Origin)
		mark.text("Links", marks.Links)
		mark.text("Words", marks.Words)
		if len(marks.Kinds()) > 0 {
			mark.strings("Defaults", defaultsAt(m.tool.Args, path))
		}
		indexes = append(indexes, m.add(mark, path))
	}
	return indexes
}

func commandsMark(path string, c *model.Commands) (mark literal) {
	var policy literal
	policy.strings("Allow", c.Allow)
	policy.strings("Deny", c.Deny)
	policy.flag("DenyOthers", c.DenyOthers)
	mark.text("Path", path)
	mark.set("Judge", jen.Qual(shellPkg, "Judge"))
	mark.set("Commands", jen.Op("&").Add(decl("Commands")).Values(policy...))
	return mark
}

// allowed is the list of within, except or hosts, with its params filled in.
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

func valuesParam() jen.Code { return jen.Id("vs").Op("*").Add(decl("Values")) }

// visit returns the call of a visitor on a variable, unless t has no marks.
func (m *marker) visit(t *model.Type, variable, verb string, marksAt func(marks model.Marks, path string) []jen.Code) []jen.Code {
	visitor := m.visitor(t, verb, marksAt)
	if visitor == nil {
		return nil
	}
	return []jen.Code{jen.Add(visitor).Call(jen.Id("vs"), jen.Id(variable))}
}

// visitor prints a function that hands each marked value inside t to the
// runtime, once for each of the indexes that marksAt gives its place.
func (m *marker) visitor(t *model.Type, verb string, marksAt func(marks model.Marks, path string) []jen.Code) jen.Code {
	return m.codecs.Visitor(t, "guard"+verb+"Of", m.tool.GoName, []jen.Code{valuesParam()}, []jen.Code{jen.Id("vs")}, func(marks model.Marks, path string, kind model.Kind, value jen.Code) jen.Code {
		method := "Text"
		if kind == model.Any {
			method = "Any"
		} else if kind != model.String {
			value = jen.Qual(codecPkg, "NumberText").Call(value)
		}
		var statements *jen.Statement
		for _, index := range marksAt(marks, path) {
			call := jen.Id("vs").Dot(method).Call(index, value)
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
