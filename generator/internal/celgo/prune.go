package celgo

import (
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
)

var (
	factory   = ast.NewExprFactory()
	evaluator = sync.OnceValue(func() *cel.Env {
		return must(cel.NewEnv(ext.Strings(), cel.Variable("tool", cel.MapType(cel.StringType, cel.StringType))))
	})
)

// prune settles the tests of tool.name and tool.effect in a shared rule, and
// cuts the branches that they rule out. It comes before type checking, since
// a branch about one tool need not suit another tool's arguments.
func (c *compiler) prune(e ast.Expr) {
	inner := children(e)
	if e.Kind() == ast.ComprehensionKind {
		loop := e.AsComprehension()
		inner = []ast.Expr{loop.IterRange()}
		if loop.IterVar() != "tool" {
			inner = append(inner, children(loop.LoopStep())...) // the step itself must keep its shape
		}
	}
	for _, child := range inner {
		c.prune(child)
	}
	if e.Kind() != ast.CallKind {
		return
	}
	args := e.AsCall().Args()
	switch name := e.AsCall().FunctionName(); {
	case c.known(e):
		c.settle(e)
	case name == operators.LogicalAnd || name == operators.LogicalOr:
		decisive := types.Bool(name == operators.LogicalOr)
		if slices.ContainsFunc(args, func(arg ast.Expr) bool { return arg.AsLiteral() == decisive }) {
			e.SetKindCase(factory.NewLiteral(0, decisive))
		}
	case name == operators.Conditional && args[0].AsLiteral() == types.True:
		c.replace(e, args[1])
	case name == operators.Conditional && args[0].AsLiteral() == types.False:
		c.replace(e, args[2])
	}
}

// known reports whether e depends on nothing but what is known of the tool.
func (c *compiler) known(e ast.Expr) bool {
	switch e.Kind() {
	case ast.LiteralKind, ast.CallKind, ast.ListKind, ast.MapKind:
		return !slices.ContainsFunc(children(e), func(child ast.Expr) bool { return !c.known(child) })
	}
	return c.knownTool()[toolField(e)] != ""
}

func (c *compiler) knownTool() map[string]string {
	return map[string]string{"name": c.env.Tool, "effect": c.env.Effect}
}

// settle replaces e by its value if that is a bool. Whatever does not check
// or evaluate is left for the checker to report.
func (c *compiler) settle(e ast.Expr) {
	env := evaluator()
	source, err := cel.ExprToString(e, c.tree.SourceInfo())
	if err != nil {
		return
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return
	}
	program, err := env.Program(checked)
	if err != nil {
		return
	}
	if out, _, err := program.Eval(map[string]any{"tool": c.knownTool()}); err == nil && out.Type() == types.BoolType {
		e.SetKindCase(factory.NewLiteral(0, out))
	}
}

// replace makes e a copy of another node, position included.
func (c *compiler) replace(e, with ast.Expr) {
	if span, ok := c.tree.SourceInfo().GetOffsetRange(with.ID()); ok {
		c.tree.SourceInfo().SetOffsetRange(e.ID(), span)
	}
	e.SetKindCase(with)
}
