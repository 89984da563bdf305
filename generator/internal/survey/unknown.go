package survey

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/sinks"
)

const fixUnknown = "name the function that registers them under registrars in guardgen.yaml and have each forward to the generated Tools, " +
	"or accept them with " + allowDirective + " <reason>"

// checkUnknownIn reports tools that no table describes: those of an SDK without
// an adapter, and definitions that are spelled out for a model's HTTP API.
func (s *survey) checkUnknownIn(src source) {
	if sinks.Known(src.Types.Path()) || s.hasRegistrarIn(src.Types.Path()+".") {
		return
	}
	for _, decl := range src.file.Decls {
		if len(s.unadapted) > 0 {
			s.checkUnadapted(src, decl)
		}
		s.checkSpelledOut(src, decl)
	}
}

func (s *survey) hasRegistrarIn(prefix string) bool {
	return slices.ContainsFunc(s.registries(), func(r *Registry) bool {
		return slices.ContainsFunc(r.Registrars, func(registrar Registrar) bool { return strings.HasPrefix(registrar.Func, prefix) })
	})
}

// callsRegistrar reports whether a declaration hands tools to one of the manifest's registrars.
func (s *survey) callsRegistrar(decl ast.Decl) bool {
	return slices.ContainsFunc(s.sites, func(at *site) bool {
		return at.Framework == ownFramework && decl.Pos() <= at.pos && at.pos < decl.End()
	})
}

// checkUnadapted reports the first use of each SDK's tools in a declaration. An
// exemption at any use there, or at the import, covers it.
func (s *survey) checkUnadapted(src source, decl ast.Decl) {
	uses, names := map[*sinks.SDK][]token.Pos{}, map[*sinks.SDK]string{}
	note := func(obj types.Object, pos token.Pos) {
		sdk := s.unadapted[obj.Pkg()]
		if sdk == nil {
			return
		}
		if _, rel := sinks.UnadaptedOf(obj.Pkg().Path()); !sdk.DefinesTool(rel, obj.Name()) {
			return
		}
		if len(uses[sdk]) == 0 {
			names[sdk] = obj.Pkg().Name() + "." + obj.Name()
		}
		uses[sdk] = append(uses[sdk], pos)
	}
	for n := range ast.Preorder(decl) {
		switch n := n.(type) {
		case *ast.CompositeLit: // its type may be left out, or be an alias
			if named := namedOf(src.Info.TypeOf(n)); named != nil {
				note(named.Obj(), n.Pos())
			}
		case *ast.Ident:
			switch obj := src.Info.Uses[n].(type) {
			case *types.Func, *types.TypeName:
				note(obj, n.Pos())
			case *types.Var:
				if tool := toolsField(obj); tool != nil {
					note(tool, n.Pos())
				}
			}
		}
	}
	for sdk, places := range uses {
		if s.callsRegistrar(decl) {
			continue
		}
		for _, spec := range src.file.Imports {
			if imported, _ := sinks.UnadaptedOf(strings.Trim(spec.Path.Value, "\"`")); imported == sdk {
				places = append(places, spec.Pos())
			}
		}
		s.report(RuleUnknown, places[0], sdk.Module, places, "%s is part of the tools of %s, which guardgen has no adapter for, "+
			"so it cannot show that they are guarded; %s", names[sdk], sdk.Module, fixUnknown)
	}
}

// toolsField returns the type of the elements of a field such as Request.Tools.
func toolsField(field *types.Var) types.Object {
	list, ok := field.Type().Underlying().(*types.Slice)
	if !ok || !field.IsField() || namedOf(list.Elem()) == nil || field.Pkg() == nil || !sinks.Known(field.Pkg().Path()) {
		return nil
	}
	return namedOf(list.Elem()).Obj()
}

// checkSpelledOut reports the tool definitions in a declaration that are JSON
// text, maps, or structs with the tags of a provider's API.
func (s *survey) checkSpelledOut(src source, decl ast.Decl) {
	report := func(pos token.Pos, form string, k keys) bool {
		if !k.definesTool(s.speaksMCP) || s.callsRegistrar(decl) {
			return false
		}
		s.spelledOut = true
		s.report(RuleUnknown, pos, strings.TrimSpace(form+" "+k["name"]), nil, "this %s defines tools for a model, and guardgen cannot show "+
			"what runs them; take the definitions from the generated Tools, or %s", form, fixUnknown)
		return true
	}
	assigned := map[string]keys{} // by the map that they are assigned in
	ast.Inspect(decl, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if entry, ok := n.Lhs[0].(*ast.IndexExpr); ok && src.text(entry.Index) != "*" {
				target := types.ExprString(entry.X)
				if assigned[target] == nil {
					assigned[target] = keys{}
				}
				assigned[target][src.text(entry.Index)] = src.jsonValue(n.Rhs[0])
				if assigned[target]["name"] != "" && !src.namesFromRegistry(decl) && report(n.Pos(), "map", assigned[target]) {
					delete(assigned, target)
				}
			}
		case *ast.Field: // a tag is no text
			return false
		case *ast.BasicLit:
			return n.Kind != token.STRING || !strings.Contains(n.Value, "name") || !report(n.Pos(), "JSON text", keysOfText(src.text(n)))
		case *ast.BinaryExpr:
			return n.Op != token.ADD || !report(n.Pos(), "JSON text", keysOfText(src.text(n)))
		case *ast.CompositeLit:
			form, k := src.keysOfLiteral(n)
			if k.offersTools(form, n) {
				s.requests = append(s.requests, n.Pos())
			}
			return !k.definesTool(s.speaksMCP) || src.namesFromRegistry(decl) || !report(n.Pos(), form, k)
		case *ast.GenDecl:
			s.readEmbedded(n.Doc, func(text string) { report(n.Pos(), "embedded file", keysOfText(text)) })
		case *ast.ValueSpec:
			s.readEmbedded(n.Doc, func(text string) { report(n.Pos(), "embedded file", keysOfText(text)) })
		}
		return true
	})
}

// speaksMCP reports whether the program links an MCP library, whose servers
// guard the tools that are defined in MCP's form.
func (s *survey) speaksMCP() bool {
	for path := range s.visible {
		if framework, _ := sinks.Of(path); framework != nil && framework.HasServer() {
			return true
		}
	}
	return false
}

// namesFromRegistry reports whether a declaration reads the definitions of a registry's tools.
func (src source) namesFromRegistry(decl ast.Decl) bool {
	for n := range ast.Preorder(decl) {
		if field, ok := n.(*ast.SelectorExpr); ok && field.Sel.Name == "Name" && namedOf(src.Info.TypeOf(field.X)) != nil {
			if namedOf(src.Info.TypeOf(field.X)).String() == guardPackage+".ToolInfo" {
				return true
			}
		}
	}
	return false
}

func (s *survey) readEmbedded(doc *ast.CommentGroup, visit func(text string)) {
	if doc == nil {
		return
	}
	for _, comment := range doc.List {
		for _, text := range s.embedded(comment) {
			visit(text)
		}
	}
}

// embedded returns the JSON files that a go:embed comment names.
func (s *survey) embedded(comment *ast.Comment) (texts []string) {
	patterns, ok := strings.CutPrefix(comment.Text, "//go:embed ")
	if !ok {
		return nil
	}
	dir := filepath.Dir(s.Fset.Position(comment.Pos()).Filename)
	for pattern := range strings.FieldsSeq(patterns) {
		names, _ := filepath.Glob(filepath.Join(dir, strings.Trim(pattern, "\"`"))) // the compiler has checked the pattern
		for _, name := range names {
			if filepath.Ext(name) == ".json" {
				text, _ := os.ReadFile(name) // and read the file
				texts = append(texts, string(text))
			}
		}
	}
	return texts
}

// text returns the constant parts of a string, with * for the others.
func (src source) text(expr ast.Expr) string {
	if v := src.Info.Types[expr].Value; v != nil && v.Kind() == constant.String {
		return constant.StringVal(v)
	}
	if sum, ok := expr.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
		return src.text(sum.X) + src.text(sum.Y)
	}
	return "*"
}

// keys maps the keys of JSON objects, at any depth, to their first values: a
// string, "{" for an object, "[" for an array, or "*" for what is not known.
type keys map[string]string

var jsonKey = regexp.MustCompile(`"(\w+)"\s*:\s*(?:"([^"]*)"|([{\[]))?`)

func keysOfText(text string) keys {
	if !strings.Contains(text, `"name"`) {
		return nil
	}
	k := keys{}
	for _, m := range jsonKey.FindAllStringSubmatch(text, -1) {
		if value := m[2] + m[3]; k[m[1]] == "" || m[1] == "type" && value == "function" {
			k[m[1]] = cmp.Or(value, "*")
		}
	}
	return k
}

// jsonValue describes the value of an entry of a map, as in [keys]. A map that
// is written out and is no JSON Schema is "map".
func (src source) jsonValue(expr ast.Expr) string {
	t := src.Info.TypeOf(expr)
	if _, isList := underlying(t).(*types.Slice); isList && !strings.Contains(t.String(), "RawMessage") {
		return "["
	}
	if literal, ok := expr.(*ast.CompositeLit); ok && len(literal.Elts) > 0 {
		if form, k := src.keysOfLiteral(literal); form == "map" && k["type"] == "" && k["properties"] == "" {
			return "map"
		}
	}
	return src.text(expr)
}

// keysOfLiteral returns the keys of a map literal, or of one of a struct type
// that no table describes. It is nil for any other.
func (src source) keysOfLiteral(literal *ast.CompositeLit) (form string, k keys) {
	t := src.Info.TypeOf(literal)
	if named := namedOf(t); named != nil {
		t = named
	}
	k = keys{}
	switch u := underlying(t).(type) {
	case *types.Map:
		for _, element := range literal.Elts {
			entry := element.(*ast.KeyValueExpr)
			key := src.text(entry.Key)
			k[key] = src.jsonValue(entry.Value)
			if list, ok := entry.Value.(*ast.CompositeLit); ok && key == "tools" && len(list.Elts) > 0 {
				if first, ok := list.Elts[0].(*ast.CompositeLit); ok {
					_, inner := src.keysOfLiteral(first)
					if inner["type"] == "function" && inner["function"] == "" && !inner.definesTool(func() bool { return true }) {
						k["type"], k["name"] = "function", inner["name"] // too little to tell by itself
					}
				}
			}
		}
		return "map", k
	case *types.Struct:
		if len(literal.Elts) == 0 || u.NumFields() == 0 || isDescribed(u.Field(0).Pkg()) {
			return "", nil
		}
		for i := range u.NumFields() {
			if name, _, _ := strings.Cut(reflect.StructTag(u.Tag(i)).Get("json"), ","); name != "" {
				k[name] = "*"
			}
		}
		saysFunction := slices.ContainsFunc(literal.Elts, func(e ast.Expr) bool {
			if entry, ok := e.(*ast.KeyValueExpr); ok {
				e = entry.Value
			}
			return src.text(e) == "function"
		})
		if k["type"] != "" && k["id"] == "" && saysFunction {
			k["type"] = "function"
		} else {
			delete(k, "parameters") // too common a field to tell by itself
		}
		return "struct", k
	}
	return "", nil
}

// isDescribed reports whether a package is a known SDK's, or the runtime's.
func isDescribed(pkg *types.Package) bool {
	return sinks.Known(pkg.Path()) || strings.HasPrefix(pkg.Path(), runtimePackages)
}

// definesTool reports whether the keys are those of a tool in a provider's API.
func (k keys) definesTool(speaksMCP func() bool) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return k[name] != "" })
	}
	schema := k["parameters"] == "{" || k["parameters"] == "*"
	switch {
	case has("stateMutability", "inputs", "openapi", "swagger", "$schema") && !has("input_schema", "function"): // other kinds of interface
		return false
	case has("functionDeclarations", "function_declarations", "toolSpec"), has("name") && has("input_schema"):
		return true
	case has("name") && has("inputSchema"):
		return !speaksMCP()
	case has("arguments", "tool_calls") && !schema && !has("tools"): // a call, not a definition
		return false
	case k["type"] == "function" && has("function"):
		return !has("id")
	}
	return has("name") && (k["type"] == "function" && (schema || has("tools")) || has("description") && schema || k["functions"] == "[" && has("model"))
}
