package celgo

import (
	"maps"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/celrt"
)

// A Read is one place where an expression names an argument or a part of one.
type Read struct {
	// Path leads there from args. It holds [celrt.Each] for a list's items.
	Path []string
	Pos  diag.Pos
	// Indexed is set if the last step is written ['name'].
	Indexed bool
	// ComparedWith is set where the value is untyped and is compared with a
	// boolean, a number or a string. It is that word.
	ComparedWith string
	// Equals is set where the value is tested for being this constant string.
	Equals string
	// Examined is set where a function or an operator gets the value for anything else.
	Examined bool
}

// bindings holds the paths that the variable of each macro stands for.
type bindings map[string][][]string

var comparedTypes = map[types.Kind]string{
	types.BoolKind: "boolean", types.StringKind: "string",
	types.IntKind: "number", types.UintKind: "number", types.DoubleKind: "number",
}

// findReads records what e and the nodes inside it read of args and result.
func (c *compiler) findReads(e ast.Expr, bound bindings) {
	if e.Kind() == ast.ComprehensionKind {
		loop := e.AsComprehension()
		c.findReads(loop.IterRange(), bound)
		c.findReads(loop.LoopStep(), bound.inside(loop))
		return
	}
	if container, name, ok := member(e); ok {
		for _, path := range extend(bound.paths(container), name) {
			indexed := c.indexed[e.ID()] || e.Kind() == ast.CallKind
			c.uses.Reads = append(c.uses.Reads, Read{Path: path, Pos: c.locate(c.offset(e)), Indexed: indexed})
		}
	}
	if e.Kind() == ast.CallKind {
		c.findComparisons(e.AsCall(), bound)
		c.findEqualities(e.AsCall(), bound)
		c.findResultAsText(e, bound)
	}
	for _, child := range children(e) {
		c.findReads(child, bound)
	}
}

func (c *compiler) findComparisons(call ast.CallExpr, bound bindings) {
	note := func(e ast.Expr, paths [][]string, own, other *types.Type) {
		if own.Kind() != types.DynKind || comparedTypes[other.Kind()] == "" {
			return
		}
		for _, path := range paths {
			c.uses.Reads = append(c.uses.Reads, Read{Path: path, Pos: c.locate(c.offset(e)), ComparedWith: comparedTypes[other.Kind()]})
		}
	}
	args := call.Args()
	switch name := call.FunctionName(); {
	case isComparison(name):
		for i, side := range args {
			note(side, bound.paths(side), c.typeOf(side), c.typeOf(args[1-i]))
		}
	case name == operators.In:
		value, list := args[0], args[1]
		item := types.DynType
		if t := c.typeOf(list); t.Kind() == types.ListKind || t.Kind() == types.MapKind {
			item = t.Parameters()[0]
		}
		note(value, bound.paths(value), c.typeOf(value), item)
		for _, listed := range list.AsList().Elements() {
			note(value, bound.paths(value), c.typeOf(value), c.typeOf(listed))
		}
		if c.typeOf(value).Kind() != types.StringKind { // a string may be a key
			note(list, bound.items(list), item, c.typeOf(value))
		}
	}
}

// findEqualities records what a call does with each value that it gets.
func (c *compiler) findEqualities(call ast.CallExpr, bound bindings) {
	args := arguments(call)
	for i, value := range args {
		var others []ast.Expr // what the value is tested for being
		switch name := call.FunctionName(); {
		case name == operators.Equals, name == operators.NotEquals:
			others = []ast.Expr{args[1-i]}
		case name == operators.In && i == 0:
			others = args[1].AsList().Elements()
		}
		for _, path := range bound.paths(value) {
			read := Read{Path: path, Pos: c.locate(c.offset(value)), Examined: true}
			if len(others) == 0 {
				c.uses.Reads = append(c.uses.Reads, read)
			}
			for _, other := range others {
				text, isText := other.AsLiteral().(types.String)
				read.Equals, read.Examined = string(text), !isText
				c.uses.Reads = append(c.uses.Reads, read)
			}
		}
	}
}

func isComparison(function string) bool {
	_, orders := orderings[function]
	return orders || function == operators.Equals || function == operators.NotEquals
}

// findResultAsText records a call that takes the whole result for text, where
// it may be an object. A test for emptiness means the same of both.
func (c *compiler) findResultAsText(e ast.Expr, bound bindings) {
	if _, shadowed := bound["result"]; shadowed || c.env.Result == nil {
		return
	}
	if kind := c.env.Result.Deref().Kind; kind != model.Any && kind != model.Object {
		return
	}
	note := func(call ast.Expr) {
		if args := arguments(call.AsCall()); len(args) > 0 && undyn(args[0]).AsIdent() == "result" {
			c.uses.ResultAsText = append(c.uses.ResultAsText, model.Ref{Name: call.AsCall().FunctionName(), Pos: c.locate(c.offset(call))})
		}
	}
	name, args := e.AsCall().FunctionName(), e.AsCall().Args()
	if _, isText := textFunctions[name]; isText || name == overloads.Matches || name == overloads.TypeConvertString {
		note(e)
	}
	for i, side := range args {
		if isComparison(name) && side.AsCall().FunctionName() == overloads.Size && args[1-i].AsLiteral() != types.IntZero {
			note(side)
		}
	}
}

// undyn looks through dyn(), which changes no value.
func undyn(e ast.Expr) ast.Expr {
	for e.AsCall().FunctionName() == overloads.TypeConvertDyn {
		e = e.AsCall().Args()[0]
	}
	return e
}

// member takes apart x.name, has(x.name) and x['name'].
func member(e ast.Expr) (container ast.Expr, name string, ok bool) {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().Operand(), e.AsSelect().FieldName(), true
	}
	if e.AsCall().FunctionName() != operators.Index {
		return nil, "", false
	}
	key, ok := e.AsCall().Args()[1].AsLiteral().(types.String)
	return e.AsCall().Args()[0], string(key), ok
}

func extend(paths [][]string, step string) (longer [][]string) {
	for _, path := range paths {
		longer = append(longer, append(slices.Clip(path), step))
	}
	return longer
}

// paths returns the parts of the arguments that e may be, unchanged.
func (b bindings) paths(e ast.Expr) [][]string {
	e = undyn(e)
	if container, name, ok := member(e); ok && !e.AsSelect().IsTestOnly() {
		return extend(b.paths(container), name)
	}
	if paths, isBound := b[e.AsIdent()]; isBound {
		return paths
	}
	switch args := e.AsCall().Args(); {
	case e.AsIdent() == "args" || e.AsIdent() == ".args":
		return [][]string{{}}
	case e.AsCall().FunctionName() == operators.Index && args[1].Kind() == ast.LiteralKind:
		return b.items(args[0])
	case e.AsCall().FunctionName() == operators.Index:
		return extend(b.paths(args[0]), celrt.EachValue)
	case e.AsCall().FunctionName() == operators.Conditional:
		return slices.Concat(b.paths(args[1]), b.paths(args[2]))
	}
	return nil
}

// items is paths for the items of the list e.
func (b bindings) items(e ast.Expr) (paths [][]string) {
	switch function := e.AsCall().FunctionName(); {
	case e.Kind() == ast.ComprehensionKind: // map and filter add their items in the step
		return b.inside(e.AsComprehension()).items(e.AsComprehension().LoopStep())
	case e.Kind() == ast.ListKind:
		for _, item := range children(e) {
			paths = append(paths, b.paths(item)...)
		}
		return paths
	case function == operators.Add || function == operators.Conditional:
		args := e.AsCall().Args()
		return slices.Concat(b.items(args[len(args)-2]), b.items(args[len(args)-1]))
	}
	return extend(b.paths(e), celrt.Each)
}

func (b bindings) inside(loop ast.ComprehensionExpr) bindings {
	inner := maps.Clone(b)
	inner[loop.IterVar()] = b.items(loop.IterRange())
	return inner
}
