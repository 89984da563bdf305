// Package matching decides a group's match for a tool. That is at generate time,
// so cel-go evaluates it and no Go is generated.
package matching

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/sample"
)

// A Condition is a compiled match.
type Condition struct {
	program cel.Program
	// Words are its constant strings, the words in them, and strings that its
	// regular expressions match.
	Words []string
	// Tags are those that it looks for, and Names those that it compares tool.name with.
	Tags  []string
	Names []model.Ref
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(ext.Strings(), cel.Variable("tool.name", cel.StringType), cel.Variable("tool.effect", cel.StringType),
		cel.Variable("tool.tags", cel.ListType(cel.StringType)))
})

var (
	word    = regexp.MustCompile(`[\w-]+`)
	effects = []string{"read", "write", "destructive"}
)

// Compile reads a condition on a tool. It returns nil after adding an error to diags.
func Compile(expr model.Expr, diags *diag.List) *Condition {
	const mostSteps = 1_000_000
	env, err := environment()
	if err != nil {
		panic(err) // it depends on no input
	}
	checked, issues := env.Compile(expr.Text)
	if issues.Err() != nil {
		problem, _, _ := strings.Cut(issues.Errors()[0].Message, " (in container")
		problem, _, _ = strings.Cut(problem, " expecting {")
		diags.Errorf(expr.Locate(0), "invalid match: %s; write CEL over the strings tool.name and tool.effect, and the list tool.tags", problem)
		return nil
	}
	if !checked.OutputType().IsExactType(cel.BoolType) {
		diags.Errorf(expr.Locate(0), "match has type %s, and must be true or false; compare it with something", checked.OutputType())
		return nil
	}
	program, err := env.Program(checked, cel.CostLimit(mostSteps))
	if err != nil {
		diags.Errorf(expr.Locate(0), "invalid match: %v; correct it", err)
		return nil
	}

	c := &Condition{program: program}
	ast.PostOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if text, ok := e.AsLiteral().(types.String); ok {
			c.Words = append(append(c.Words, string(text)), word.FindAllString(string(text), -1)...)
		}
		if call := e.AsCall(); call.FunctionName() == overloads.Matches {
			pattern, _ := call.Args()[len(call.Args())-1].AsLiteral().(types.String)
			c.Words = append(c.Words, sample.Matches(string(pattern))...)
		}
		variable, constants := compared(e)
		for _, constant := range constants {
			pos := expr.Locate(max(strings.Index(expr.Text, constant)-1, 0))
			switch {
			case variable == "tool.tags":
				c.Tags = append(c.Tags, constant)
			case variable == "tool.name":
				c.Names = append(c.Names, model.Ref{Name: constant, Pos: pos})
			case variable == "tool.effect" && !slices.Contains(effects, constant):
				diags.Errorf(pos, "no tool has the effect %q; %s", constant, diag.Suggest(constant, effects))
			}
		}
	}))
	return c
}

// compared returns the variable and the constant strings of an ==, != or in.
func compared(e ast.Expr) (variable string, constants []string) {
	if !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, e.AsCall().FunctionName()) {
		return "", nil
	}
	for _, operand := range e.AsCall().Args() {
		variable += operand.AsIdent()
		for _, item := range append(slices.Clip(operand.AsList().Elements()), operand) {
			if text, ok := item.AsLiteral().(types.String); ok {
				constants = append(constants, string(text))
			}
		}
	}
	return variable, constants
}

// Holds decides the condition for a tool.
func (c *Condition) Holds(name, effect string, tags []string) (bool, error) {
	out, _, err := c.program.Eval(map[string]any{"tool.name": name, "tool.effect": effect, "tool.tags": tags})
	return out == types.True, err
}
