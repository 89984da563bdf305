package celgo

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/stdlib"
	"cel.dev/cel-go/common/types"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/spell"
)

var (
	effects    = []string{"read", "write", "destructive"}
	macroNames = []string{"has", "all", "exists", "exists_one", "map", "filter"}
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

	unavailable = map[string]string{
		"args":   "args is not available here; use it in a tool's rules, spends, ensures or vouches",
		"result": "result is not available here; only ensures and vouches see it, and only for a tool that returns one",
		"params": "no params are declared; add them under the manifest's top-level params key",
	}
)

// children returns the nodes directly inside e.
func children(e ast.Expr) (all []ast.Expr) {
	switch e.Kind() {
	case ast.CallKind:
		return arguments(e.AsCall())
	case ast.SelectKind:
		return []ast.Expr{e.AsSelect().Operand()}
	case ast.ListKind:
		return e.AsList().Elements()
	case ast.ComprehensionKind:
		return []ast.Expr{e.AsComprehension().IterRange(), e.AsComprehension().LoopStep()}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			all = append(all, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	}
	return all
}

// checkNames reports unknown variables, functions and tools. Bound holds the
// variables of the macros around e.
func (c *compiler) checkNames(e ast.Expr, bound []string) {
	switch e.Kind() {
	case ast.IdentKind:
		if !slices.Contains(bound, e.AsIdent()) {
			c.checkVariable(e, bound)
		}
	case ast.StructKind:
		c.errorf(e, "messages are not supported; write a map such as {'name': value}")
	case ast.CallKind:
		c.checkFunction(e)
		if !slices.Contains(bound, "tool") {
			c.checkToolTest(e.AsCall())
		}
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		c.checkNames(loop.IterRange(), bound)
		c.checkNames(loop.LoopStep(), append(slices.Clip(bound), loop.IterVar(), loop.AccuVar()))
		return
	}
	for _, child := range children(e) {
		c.checkNames(child, bound)
	}
}

func (c *compiler) checkVariable(e ast.Expr, bound []string) {
	name := strings.TrimPrefix(e.AsIdent(), ".")
	variables := c.variables()
	isType := slices.ContainsFunc(stdlib.Types(), func(t *decls.VariableDecl) bool {
		first, _, _ := strings.Cut(t.Name(), ".")
		return first == name
	})
	if isType || variables[name] != nil {
		return
	}
	if why := unavailable[name]; why != "" {
		c.errorf(e, "%s", why)
		return
	}
	valid := append(slices.Sorted(maps.Keys(variables)), bound...)
	for _, variable := range valid {
		if t := variables[variable]; t != nil && t.Deref().Field(name) != nil {
			c.errorf(e, "unknown variable %q; did you mean %s.%s?", name, variable, name)
			return
		}
	}
	valid = slices.DeleteFunc(valid, func(name string) bool { return !identifier.MatchString(name) })
	if near, likely := spell.Nearest(name, append([]string{"true", "false", "null"}, valid...)); likely {
		c.errorf(e, "unknown variable %q; did you mean %q?", name, near)
		return
	}
	c.errorf(e, "unknown variable %q; %s, or put quotes around a string", name, diag.Suggest(name, valid))
}

func (c *compiler) checkFunction(e ast.Expr) {
	name := e.AsCall().FunctionName()
	valid := slices.Clone(macroNames)
	for _, fn := range library() {
		if fn.Name() == name {
			return
		}
		if identifier.MatchString(fn.Name()) && !fn.IsDeclarationDisabled() {
			valid = append(valid, fn.Name())
		}
	}
	switch near, likely := spell.Nearest(name, valid); {
	case name == "has":
		c.errorf(e, "has() takes one field; write has(args.name)")
	case name == near:
		c.errorf(e, "%s() takes a variable and an expression; write list.%[1]s(x, …)", name)
	case likely:
		c.errorf(e, "function %s() is not supported; did you mean %s()?", name, near)
	default:
		slices.Sort(valid)
		c.errorf(e, "function %s() is not supported; write a Go check, or use %s", name, strings.Join(valid, ", "))
	}
}

// toolField returns "name" for tool.name, and likewise for other fields.
func toolField(e ast.Expr) string {
	if e.Kind() == ast.SelectKind && !e.AsSelect().IsTestOnly() && e.AsSelect().Operand().AsIdent() == "tool" {
		return e.AsSelect().FieldName()
	}
	return ""
}

// checkToolTest reports a comparison of tool.name or tool.effect with a
// constant that no tool has.
func (c *compiler) checkToolTest(call ast.CallExpr) {
	var field string
	var candidates []ast.Expr
	switch args := call.Args(); call.FunctionName() {
	case operators.Equals, operators.NotEquals:
		field, candidates = toolField(args[0])+toolField(args[1]), args
	case operators.In:
		field = toolField(args[0])
		candidates = args[1].AsList().Elements()
	}
	for _, e := range candidates {
		switch text, ok := e.AsLiteral().(types.String); {
		case ok && field == "name":
			c.checkTool(e, string(text))
		case ok && field == "effect" && !slices.Contains(effects, string(text)):
			c.errorf(e, "no tool has the effect %q; %s", string(text), diag.Suggest(string(text), effects))
		}
	}
}

func (c *compiler) checkTool(e ast.Expr, name string) {
	declares := func(pattern string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
	}
	if !c.env.InBase && !slices.Contains(c.env.Tools, name) && !slices.ContainsFunc(c.env.Tools, declares) {
		c.errorf(e, "no tool is named %q; %s", name, diag.Suggest(name, c.env.Tools))
	}
}

// checkField reports a selection of a field that its object lacks.
func (c *compiler) checkField(e ast.Expr) {
	name := e.AsSelect().FieldName()
	o, ok := c.provider.object(c.typeOf(e.AsSelect().Operand()).TypeName())
	if !ok {
		return
	}
	var declared []string
	for _, f := range o.typ.Fields {
		declared = append(declared, f.Name)
	}
	_, typo := spell.Nearest(name, declared)
	found := slices.Contains(declared, name) || o.typ.Extra != nil && (!typo || c.indexed[e.ID()])
	switch shared := c.env.Shared && o.path == "args"; {
	case shared && !found:
		c.uses.Missing = append(c.uses.Missing, model.Ref{Name: name, Pos: c.locate(c.offset(e))})
	case shared && !slices.Contains(c.uses.Found, name):
		c.uses.Found = append(c.uses.Found, name)
	case found:
	case o.typ == c.provider.claims && typo:
		c.errorf(e, "the claim %q is not declared; %s", name, suggestField(name, declared))
	case o.typ == c.provider.claims:
		c.errorf(e, "the claim %q is not declared; add it under the top-level claims key, as in %[1]s: {type: string}", name)
	case o.typ == runType && name == "count":
		c.errorf(e, "count is a function; write run.count('tool_name')")
	case o.typ.Extra != nil:
		c.errorf(e, "%s declares no field %q; %s If not, declare it, or write ['%[2]s']", o.path, name, diag.Suggest(name, declared))
	default:
		c.errorf(e, "%s has no field %q; %s", o.path, name, suggestField(name, declared))
	}
}

// suggestField also covers a name with a hyphen, which reads as a subtraction.
func suggestField(name string, declared []string) string {
	near, likely := spell.Nearest(name, declared)
	for _, field := range declared {
		if !identifier.MatchString(field) && (likely && field == near || strings.HasPrefix(field, name+"-")) {
			return fmt.Sprintf("did you mean ['%s']?", field)
		}
	}
	return diag.Suggest(name, declared)
}
