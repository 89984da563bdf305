package celgo

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// Names gives out the names of one package's declarations. Its zero value is ready.
type Names struct {
	byContent map[[2]string]string // by the name that was wanted, and the content
	taken     map[string]bool
}

// declared returns the name of a package-level declaration with this content.
func (c *compiler) declared(kind, content string) string {
	n := c.env.Names
	if n.taken == nil {
		n.byContent, n.taken = map[[2]string]string{}, map[string]bool{}
	}
	wanted := "guard" + kind + "Of" + c.env.Owner
	key := [2]string{wanted, content}
	if n.byContent[key] == "" {
		n.byContent[key] = gospell.Take(wanted, n.taken)
	}
	return n.byContent[key]
}

// inScope are the variables and the packages that a program's code may name.
var inScope = strings.Fields("args c err from params result bytes celrt codec math regexp slices strconv strings time utf8 zone")

// variable returns a new local variable, which the caller declares.
func (c *compiler) variable(word string, t *model.Type) value {
	letters := []rune(gospell.Exported(word))
	for i := 0; i < len(letters) && unicode.IsUpper(letters[i]); i++ {
		letters[i] = unicode.ToLower(letters[i])
	}
	name := string(letters)
	switch {
	case strings.HasPrefix(name, "guard"): // as the package's own declarations start
		name = "the" + gospell.Exported(word)
	case token.IsKeyword(name) || types.Universe.Lookup(name) != nil || slices.Contains(inScope, name):
		name += "Value"
	}
	return value{code: jen.Id(gospell.Take(name, c.local)), typ: t, simple: true}
}

// visit makes e the node after which variables are named, until leave is called.
func (c *compiler) visit(e ast.Expr) (leave func()) {
	outer := c.node
	c.node = e
	return func() { c.node = outer }
}

var operatorWords = map[string]string{
	operators.Add: "sum", operators.Subtract: "difference", operators.Multiply: "product",
	operators.Divide: "quotient", operators.Modulo: "remainder", operators.Negate: "negated",
	operators.Less: "less", operators.LessEquals: "atMost", operators.Greater: "greater", operators.GreaterEquals: "atLeast",
	operators.Equals: "equal", operators.NotEquals: "equal", operators.In: "found", operators.Index: "entry",
	operators.LogicalAnd: "both", operators.LogicalOr: "either", operators.LogicalNot: "holds", operators.Conditional: "chosen",
}

// subject returns a word for the value of the node that is being translated.
func (c *compiler) subject() string {
	switch e := c.node; {
	case e == nil:
		return "value"
	case e.Kind() == ast.IdentKind:
		return e.AsIdent()
	case e.Kind() == ast.SelectKind:
		return e.AsSelect().FieldName()
	case e.Kind() == ast.CallKind:
		return cmp.Or(operatorWords[e.AsCall().FunctionName()], e.AsCall().FunctionName())
	}
	return "outcome"
}

// itemName returns the name that the macro being translated gives each item.
func (c *compiler) itemName() string {
	if c.node != nil && c.node.Kind() == ast.ComprehensionKind {
		return c.node.AsComprehension().IterVar()
	}
	return "item"
}
