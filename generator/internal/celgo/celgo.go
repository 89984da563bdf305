// Package celgo compiles CEL expressions to Go.
//
// cel-go parses an expression and checks its types. This package then walks
// the checked tree. Each node becomes a Go expression that cannot fail,
// preceded by the statements, if any, that return where CEL would fail. Where
// Go types are known the result is what one would write by hand; everything
// else goes through the untyped operations of package celrt.
package celgo

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/logic"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// Env is what an expression may refer to.
type Env struct {
	// Args, Result and Params are the types of those variables. A variable
	// whose type is nil is unavailable.
	Args, Result, Params *model.Type
	// Claims is the type of run.claims, or nil if none is declared.
	Claims *model.Type
	// Into is the type of the argument that a Value fills.
	Into *model.Type
	// InBase marks an expression that is written for other manifests too, so
	// that it may name tools which this one lacks.
	InBase bool
	// Tools are the declared names, in which * is a wildcard.
	Tools []string
	// Kinds are those that some tool vouches for or asks about.
	Kinds []string
	// Tool and Effect are tool.name and tool.effect, or empty where they are
	// known only at run time.
	Tool, Effect string
	// Shared marks a rule for every tool. An argument that this tool lacks is
	// then absent and not a mistake, and the parts of the rule that tool.name
	// and tool.effect rule out are not checked against this tool's types.
	Shared bool
	// Enums, if set, defers the errors about constants that an enum lacks until
	// a shared rule has been compiled for every tool.
	Enums *Enums
	// RefuseQuoted makes the program fail on an untyped argument that it compares
	// with a boolean or a number, if that is a string that spells one.
	RefuseQuoted bool
	// Owner ends the names of the package-level declarations that the program
	// needs, and Names keeps those apart within one package.
	Owner string
	Names *Names
}

// Want is the type that an expression must have.
type Want int

// The types.
const (
	Bool    Want = iota
	Number       // an int, uint or double
	Strings      // a string or a number, or a list of them
	Value        // one that fits Env.Into
)

// A Program is a compiled expression.
type Program struct {
	// Body is the body of a function that returns a value and an error, and
	// has c *guard.Call, args *A, result *R and params *Params in scope.
	Body []jen.Code
	// Returns is model.Bool for bool, model.Int for int64, model.Float for
	// float64, model.Array for []string, or model.Any for a dyn.
	Returns model.Kind
	// Decls are the package-level declarations that Body needs. Two with the
	// same name have the same text.
	Decls map[string]jen.Code
	// AlwaysFalse is set when the value is the constant false, as that of a
	// shared rule is for the tools that it is not about.
	AlwaysFalse bool
	// NeverTrue and NeverFalse are set when a condition is shown to lack that
	// outcome. It may still fail.
	NeverTrue, NeverFalse bool
	// Condition is what package logic reasons about, for a program that gives a bool.
	Condition logic.Condition
	env       Env
	Uses      Uses
}

// Uses tells what a program reads.
type Uses struct {
	Principal, Roles, Calls, Tainted, Now, Args, Result, Params bool
	Prompt, Vouched                                             bool // given() reads the prompt too

	Claims    []string
	Counts    []string // the constant arguments of run.count, in order
	CountsAny bool     // run.count has an argument that is not a constant

	// Found and Missing are the arguments named by a shared rule that this
	// tool may have, and that it lacks.
	Found   []string
	Missing []model.Ref

	Reads []Read
	// ResultAsText are the functions that are applied to the whole result as if
	// it were text, where it may be an object.
	ResultAsText []model.Ref
}

// A compiler holds the state of one call of Compile.
type compiler struct {
	env    Env
	expr   model.Expr
	diags  *diag.List
	failed bool

	tree     *ast.AST
	provider *provider
	lastID   int64
	indexed  map[int64]bool // selections that were written x['name']
	uses     Uses
	unquoted [][]string // the arguments that are refused as strings that spell other values

	block *block
	scope map[string]value // the variables of macros
	node  ast.Expr         // the one being translated, after which variables are named
	local map[string]bool  // the names of variables given out so far
	decls map[string]jen.Code
}

// Compile translates an expression. It returns nil after adding an error to diags.
func Compile(expr model.Expr, env Env, want Want, diags *diag.List) *Program {
	c := newCompiler(expr, env, diags)
	if !c.parse() || !c.check() || !c.checkResult(want) {
		return nil
	}
	c.findReads(c.tree.Expr(), bindings{})
	if env.RefuseQuoted {
		c.refuseQuoted()
	}
	prelude := len(c.block.stmts)
	out := c.result(want)
	fixed := len(c.block.stmts) == prelude
	p := c.program(out)
	if p != nil && want == Value {
		p.Returns = model.Any
	}
	if p != nil && want == Bool {
		p.AlwaysFalse = fixed && out.is(false)
		p.Condition, p.env = c.asCondition(), env
		p.NeverTrue = p.AlwaysFalse || !p.Condition.Can(true)
		p.NeverFalse = fixed && out.is(true) || !p.Condition.Can(false)
	}
	return p
}

// Instead compiles another condition in the place of this one. It returns nil if
// that is not valid there.
func (p *Program) Instead(expr model.Expr) *Program {
	env := p.env
	env.Enums, env.Names = new(Enums), nil
	return Compile(expr, env, Bool, new(diag.List))
}

func (c *compiler) asCondition() logic.Condition {
	scope := logic.Scope{Args: c.env.Args, Result: c.env.Result, Params: c.env.Params, Claims: c.env.Claims, Tool: c.env.Tool, Effect: c.env.Effect}
	return logic.Condition{Tree: c.tree, Unquoted: c.unquoted, Scope: scope}
}

func newCompiler(expr model.Expr, env Env, diags *diag.List) *compiler {
	env.Names = cmp.Or(env.Names, new(Names))
	return &compiler{
		env: env, expr: expr, diags: diags, block: newBlock(nil),
		indexed: map[int64]bool{}, scope: map[string]value{}, local: map[string]bool{}, decls: map[string]jen.Code{},
	}
}

// program finishes the function that returns out.
func (c *compiler) program(out value) *Program {
	body := c.block
	if c.failed {
		return nil
	}
	p := &Program{Returns: out.typ.Kind, Uses: c.uses, Decls: c.decls}
	p.Body = body.function(out)
	p.Uses.record(body.reads)
	return p
}

// countOf prefixes a tool's name among the things that a block reads.
const countOf = "count of "

func (u *Uses) record(reads map[string]bool) {
	u.Principal, u.Roles, u.Calls, u.Tainted = reads["principal"], reads["roles"], reads["calls"], reads["tainted"]
	u.Now, u.Args, u.Result, u.Params = reads["now"], reads["args"], reads["result"], reads["params"]
	u.CountsAny, u.Prompt, u.Vouched = reads["count"], reads["prompt"], reads["vouched"]
	for _, read := range slices.Sorted(maps.Keys(reads)) {
		if name, ok := strings.CutPrefix(read, countOf); ok {
			u.Counts = append(u.Counts, name)
		}
	}
}

// checkResult reports whether the whole expression can have the wanted type.
func (c *compiler) checkResult(want Want) bool {
	if want == Value {
		return c.checkFits()
	}
	whole := c.typeOf(c.tree.Expr())
	numbers := []types.Kind{types.DynKind, types.IntKind, types.UintKind, types.DoubleKind}
	wanted := map[Want]struct {
		fits bool
		fix  string
	}{
		Bool:    {whole.Kind() == types.DynKind || whole.Kind() == types.BoolKind, "true or false; compare it with something"},
		Number:  {slices.Contains(numbers, whole.Kind()), "a number; use a numeric field, size() or a conversion"},
		Strings: {yieldsStrings(whole), "a string, a number or a list of them; select a field, with map() for a list"},
	}[want]
	if !wanted.fits {
		c.errorAt(0, "the expression has type %s, and must be %s", typeName(whole), wanted.fix)
	}
	return !c.failed
}

// result translates the whole expression and converts it to the wanted type.
func (c *compiler) result(want Want) value {
	v := c.operand(c.tree.Expr())
	switch kind := v.typ.Kind; {
	case want == Value:
		return c.dyn(v)
	case want == Bool:
		return c.as(v, boolType)
	case want == Number && (kind == model.Int || kind == model.Float):
		return v
	case want == Number && kind == model.Uint:
		return c.try(intType, "Int", v.typed())
	case want == Number:
		return c.try(floatType, "Number", c.dyn(v).code)
	}
	return c.strings(v)
}

// yieldsStrings reports whether a type is a string, a number or a list of them.
func yieldsStrings(t *types.Type) bool {
	for t.Kind() == types.ListKind {
		t = t.Parameters()[0]
	}
	return slices.Contains([]types.Kind{types.DynKind, types.IntKind, types.UintKind, types.DoubleKind, types.StringKind}, t.Kind())
}

// strings converts such a value to a list of strings.
func (c *compiler) strings(v value) value {
	switch kind := v.typ.Kind; {
	case kind == model.String:
		return c.list([]value{v})
	case kind == model.Array && v.typ.Elem.Kind == model.String && !isNamed(v.typ.Elem):
		return v
	}
	return c.try(listOf(stringType), "Strings", c.dyn(v).code)
}
