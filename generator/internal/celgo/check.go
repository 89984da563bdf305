package celgo

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"cel.dev/cel-go/checker"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/containers"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/stdlib"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/parser"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// must unwraps a result from cel-go that depends on no input.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	celParser = sync.OnceValue(func() *parser.Parser {
		return must(parser.NewParser(parser.Macros(parser.AllMacros...), parser.EnableIdentEscapeSyntax(true)))
	})
	registry = sync.OnceValue(func() *types.Registry { return must(types.NewRegistry()) })

	// library declares every function that an expression may call.
	library = sync.OnceValue(func() []*decls.FunctionDecl {
		text := types.StringType
		texts := types.NewListType(types.StringType)
		signature := func(params ...*types.Type) []*types.Type { return params }
		method := func(name string, result *types.Type, signatures ...[]*types.Type) *decls.FunctionDecl {
			var overloads []decls.FunctionOpt
			for _, params := range signatures {
				overloads = append(overloads, decls.MemberOverload(fmt.Sprint(name, len(params)), params, result))
			}
			return must(decls.NewFunction(name, overloads...))
		}
		return append(slices.Clone(stdlib.Functions()),
			method("lowerAscii", text, signature(text)),
			method("upperAscii", text, signature(text)),
			method("trim", text, signature(text)),
			method("split", texts, signature(text, text), signature(text, text, types.IntType)),
			method("replace", text, signature(text, text, text), signature(text, text, text, types.IntType)),
			method("count", types.IntType, signature(types.NewObjectType(objectName("run")), text)),
			must(decls.NewFunction("urls", decls.Overload("urls", signature(text), texts))),
			must(decls.NewFunction("given", decls.Overload("given", signature(types.DynType), types.BoolType))),
			must(decls.NewFunction("vouched", decls.Overload("vouched", signature(types.DynType, text), types.BoolType))),
			must(decls.NewFunction(adaptFunction, decls.Overload(adaptFunction, signature(types.IntType), types.DynType))),
		)
	})
)

func (c *compiler) parse() bool {
	if strings.TrimSpace(c.expr.Text) == "" {
		c.errorAt(0, "the expression is empty; write one such as args.amount > 100")
		return false
	}
	source := common.NewTextSource(c.expr.Text)
	tree, errs := celParser().Parse(source)
	// Syntax errors after the first are its echoes.
	if all := errs.GetErrors(); len(all) > 0 {
		offset, _ := source.LocationOffset(all[0].Location)
		at := c.byteOffset(offset)
		c.errorAt(at, "invalid CEL: %s", syntaxMessage(all[0].Message, c.expr.Text[at:]))
		return false
	}
	if typeGrowth(tree) > maxTypeGrowth {
		c.errorAt(0, "the expression builds maps of maps that may hold over %d values; split it into simpler rules", maxTypeGrowth)
		return false
	}
	c.tree, c.lastID = tree, ast.MaxID(tree)
	return true
}

const maxTypeGrowth = 4096

// typeGrowth bounds how much an expression multiplies the size of a type. Each
// link of l.map(x, {x: x}).map(x, {x: x}) doubles it, and the checker's time too.
func typeGrowth(tree *ast.AST) int {
	growth := 1
	for _, loop := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.ComprehensionKind)) {
		step := ast.NavigateExpr(tree, loop.AsComprehension().LoopStep())
		growth = min(growth*(1+len(ast.MatchDescendants(step, ast.KindMatcher(ast.MapKind)))), maxTypeGrowth+1)
	}
	return growth
}

// habits maps what other languages write to what CEL does.
var habits = []struct {
	start *regexp.Regexp
	fix   string
}{
	{regexp.MustCompile(`^=`), "compare with =="},
	{regexp.MustCompile(`^(?i:and\b|&)`), "write && for and"},
	{regexp.MustCompile(`^(?i:or\b|\|)`), "write || for or"},
	{regexp.MustCompile(`^(?i:not\b)`), "write !(…) for not"},
	{regexp.MustCompile(`^['"]`), "check that the string is closed, and double each backslash or write r'…'"},
	{regexp.MustCompile(`^\s*$`), "the expression ends too soon"},
}

func syntaxMessage(message, rest string) string {
	message, _, _ = strings.Cut(strings.TrimPrefix(message, "Syntax error: "), " expecting {")
	message = strings.ReplaceAll(message, "\n", " ")
	for _, habit := range habits {
		if habit.start.MatchString(rest) {
			return message + "; " + habit.fix
		}
	}
	return message
}

// variables returns the available variables that have a type in the model.
func (c *compiler) variables() map[string]*model.Type {
	all := map[string]*model.Type{"run": runType, "tool": toolType, "now": timeType}
	for name, t := range map[string]*model.Type{"args": c.env.Args, "result": c.env.Result, "params": c.env.Params} {
		if t != nil {
			all[name] = t
		}
	}
	return all
}

// check type-checks the tree, rewriting it until it is standard CEL.
func (c *compiler) check() bool {
	c.checkNames(c.tree.Expr(), nil)
	if c.env.Shared && !c.failed {
		c.prune(c.tree.Expr())
	}
	c.provider = &provider{Provider: registry(), claims: claimsType(c.env.Claims)}
	env := must(checker.NewEnv(containers.DefaultContainer, c.provider, checker.CrossTypeNumericComparisons(true)))
	idents := slices.Clone(stdlib.Types())
	for _, name := range []string{"args", "result", "params", "run", "tool", "now"} {
		if t := c.variables()[name]; t != nil {
			idents = append(idents, decls.NewVariable(name, c.provider.celType(t, name, nil)))
		}
	}
	must(env, env.AddIdents(idents...))
	must(env, env.AddFunctions(library()...))

	var errs *common.Errors
	for again := true; again; again = c.rewrite() {
		c.tree, errs = checker.Check(c.tree, common.NewTextSource(c.expr.Text), env)
	}
	nodes := map[int64]ast.Expr{}
	c.walk(func(e ast.Expr) {
		nodes[e.ID()] = e
		if e.Kind() == ast.SelectKind {
			c.checkField(e)
		}
	})
	misspelt := c.failed
	for _, err := range errs.GetErrors() {
		if !misspelt || !strings.HasPrefix(err.Message, "undeclared reference") {
			c.typeError(nodes[err.ExprID], err.Message)
		}
	}
	return !c.failed
}

// typeError words one of cel-go's errors for someone who wrote a manifest.
func (c *compiler) typeError(e ast.Expr, message string) {
	where := ""
	if c.env.Shared && c.env.Tool != "" {
		where = fmt.Sprintf("for tool %q, ", c.env.Tool)
	}
	switch {
	case e == nil:
		c.errorAt(0, "%s%s", where, message)
	case e.Kind() == ast.CallKind && strings.HasPrefix(message, "found no matching overload"):
		c.errorf(e, "%s%s", where, c.mismatch(e.AsCall()))
	case e.Kind() == ast.SelectKind && strings.HasSuffix(message, "does not support field selection"):
		t := c.typeOf(e.AsSelect().Operand())
		fix := "remove ." + e.AsSelect().FieldName()
		if t.Kind() == types.ListKind {
			fix = "use size(), an index, or a macro such as exists() or map()"
		}
		c.errorf(e, "%sa value of type %s has no fields; %s", where, typeName(t), fix)
	default:
		c.errorf(e, "%s%s", where, message)
	}
}

func (c *compiler) mismatch(call ast.CallExpr) string {
	var names []string
	for _, arg := range arguments(call) {
		names = append(names, typeName(c.typeOf(arg)))
	}
	name := call.FunctionName()
	if name == operators.Conditional {
		return fmt.Sprintf("?: needs a bool and two branches of one type, and has %s", strings.Join(names, ", "))
	}
	if symbol, ok := operators.FindReverse(name); ok {
		if name == operators.Index {
			symbol = "[]"
		}
		fix := "give it operands of one type, converting with int(), double(), string() or timestamp()"
		switch {
		case name == operators.In && names[1] == "string":
			fix = "write text.contains(part) to search a string"
		case name == operators.LogicalNot:
			fix = "write !(a == b) with parentheses, or !has(args.name) for an absent field"
		case name == operators.Index:
			fix = "index a list with an int, and a map with its key"
		case names[0] == names[len(names)-1]:
			fix = "convert with int() or double(), or use size()"
		}
		return fmt.Sprintf("operator %s does not apply to %s; %s", symbol, strings.Join(names, " and "), fix)
	}
	var forms []string
	for _, fn := range library() {
		if fn.Name() != name {
			continue
		}
		for _, overload := range fn.OverloadDecls() {
			var params []string
			for _, t := range overload.ArgTypes() {
				params = append(params, typeName(t))
			}
			forms = append(forms, form(name, params, overload.IsMemberFunction()))
		}
	}
	return fmt.Sprintf("there is no %s; use %s", form(name, names, call.IsMemberFunction()), strings.Join(forms, " or "))
}

func form(name string, params []string, member bool) string {
	if member {
		name, params = params[0]+"."+name, params[1:]
	}
	return name + "(" + strings.Join(params, ", ") + ")"
}

var typeNames = strings.NewReplacer(objectName("run"), "run", "<A>", "A", "<B>", "B")

func typeName(t *types.Type) string { return typeNames.Replace(checker.FormatCELType(t)) }

// arguments returns a call's operands, with its receiver first.
func arguments(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return call.Args()
}

func (c *compiler) typeOf(e ast.Expr) *types.Type { return c.tree.GetType(e.ID()) }

// walk visits every node after its children.
func (c *compiler) walk(visit func(ast.Expr)) {
	ast.PostOrderVisit(c.tree.Expr(), ast.NewExprVisitor(visit))
}

// byteOffset converts cel-go's offsets, which count code points.
func (c *compiler) byteOffset(runes int32) int {
	for i := range c.expr.Text {
		if runes <= 0 {
			return i
		}
		runes--
	}
	return len(c.expr.Text)
}

// offset returns where a node is: for a field or a function, at its name.
func (c *compiler) offset(e ast.Expr) int {
	span, _ := c.tree.SourceInfo().GetOffsetRange(e.ID())
	at, text := c.byteOffset(span.Start), c.expr.Text
	switch e.Kind() {
	case ast.SelectKind:
		// cel-go places a selection at its dot, and has() at its parenthesis.
		if e.AsSelect().IsTestOnly() && !c.indexed[e.ID()] {
			at = c.offset(e.AsSelect().Operand())
		}
		if i := strings.Index(text[at:], "."+e.AsSelect().FieldName()); i >= 0 && !c.indexed[e.ID()] {
			return at + i + 1
		}
	case ast.CallKind:
		if before, ok := strings.CutSuffix(strings.TrimRightFunc(text[:at], unicode.IsSpace), e.AsCall().FunctionName()); ok {
			return len(before)
		}
	}
	return at
}

func (c *compiler) locate(offset int) diag.Pos {
	if c.expr.Locate == nil {
		return diag.Pos{Line: 1, Col: offset + 1}
	}
	return c.expr.Locate(offset)
}

func (c *compiler) errorAt(offset int, format string, args ...any) {
	c.diags.Errorf(c.locate(offset), format, args...)
	c.failed = true
}

// errorf reports a mistake in a node, and returns a value to go on with.
func (c *compiler) errorf(e ast.Expr, format string, args ...any) value {
	c.errorAt(c.offset(e), format, args...)
	return constant(nil)
}
