package toolargs

import (
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// argumentOptions are mcp-go's options that add an argument, with its type.
var argumentOptions = map[string]string{
	"WithString": "string", "WithNumber": "number", "WithInteger": "integer", "WithBoolean": "boolean",
	"WithArray": "array", "WithObject": "object", "WithAny": "",
}

// itemOptions are mcp-go's options that give the elements of an array a type.
var itemOptions = map[string]string{
	"WithStringItems": "string", "WithStringEnumItems": "string", "WithNumberItems": "number", "WithIntegerItems": "integer", "WithBooleanItems": "boolean",
}

// An edit changes the schema of a tool that exists already: option(tool), a
// store to its schema or its properties, or an update of its properties.
type edit struct {
	tool  ssa.Value
	instr ssa.Instruction
}

// isTool reports whether t points to a framework's definition of a tool.
func isTool(t types.Type) bool {
	pointer, isPointer := t.(*types.Pointer)
	if !isPointer {
		return false
	}
	named, isNamed := types.Unalias(pointer.Elem()).(*types.Named)
	return isNamed && named.Obj().Name() == "Tool" && ofFramework(named)
}

// isOption reports whether t is a function that takes a tool and nothing else.
func isOption(t types.Type) bool {
	sig, isFunc := t.Underlying().(*types.Signature)
	return isFunc && sig.Recv() == nil && sig.Params().Len() == 1 && sig.Results().Len() == 0 && isTool(sig.Params().At(0).Type())
}

// toolOf returns the tool whose schema, or list of properties, is at an address.
func toolOf(addr ssa.Value) ssa.Value {
	field, isField := addr.(*ssa.FieldAddr)
	switch {
	case !isField:
		return nil
	case valueflow.FieldOf(field).Name() == "Properties":
		return toolOf(field.X)
	case isTool(field.X.Type()) && slices.Contains(schemaFields, valueflow.FieldOf(field).Name()):
		return field.X
	}
	return nil
}

func (r *Reader) indexEdit(instr ssa.Instruction) {
	e := edit{instr: instr}
	switch instr := instr.(type) {
	case *ssa.Call:
		if len(instr.Call.Args) == 1 && isTool(instr.Call.Args[0].Type()) && !instr.Call.IsInvoke() && isOption(instr.Call.Value.Type()) {
			e.tool = instr.Call.Args[0]
		}
	case *ssa.Store:
		e.tool = toolOf(instr.Addr)
	case *ssa.MapUpdate:
		if load, isLoad := instr.Map.(*ssa.UnOp); isLoad {
			e.tool = toolOf(load.X)
		}
	}
	if e.tool == nil {
		return
	}
	if fn := instr.Parent(); isOption(fn.Signature) && e.tool == fn.Params[0] {
		r.inOption[fn] = append(r.inOption[fn], e)
		return
	}
	tools := r.flow.Of(e.tool)
	for _, o := range tools.Holders() {
		r.byTool[o.Value] = append(r.byTool[o.Value], aimed[edit]{e, o, tools.When(o)})
	}
}

// laterEdits reads the edits that reach a tool, or a copy of it.
func (t trail) laterEdits(tool ssa.Value) (parts []*Shape) {
	holders := t.flow.Of(tool).Holders()
	if len(holders) == 0 {
		return nil
	}
	for _, a := range t.byTool[holders[0].Value] {
		_, isStore := a.change.instr.(*ssa.Store)
		if !a.object.Within(holders[0]) || isStore && a.change.tool == tool { // that one is part of the literal
			continue
		}
		if inner, agrees := t.under(t.flow.Called(a.object)); agrees {
			inner.conds = append(slices.Clip(inner.conds), a.when)
			parts = append(parts, inner.edited(a.change))
		}
	}
	// Options that only annotate give a tool no schema.
	return slices.DeleteFunc(parts, func(part *Shape) bool {
		return part != nil && part.Complete && len(part.Fields)+len(part.doubtful) == 0
	})
}

func (t trail) edited(e edit) *Shape {
	switch instr := e.instr.(type) {
	case *ssa.Call:
		return t.options(t.flow.Of(instr.Call.Value)).asLikelyAs(t.branchesTo(instr.Block()))
	case *ssa.MapUpdate:
		return propertiesOf(t.written(update{instr, instr.Map, instr.Key, instr.Value}))
	}
	store := e.instr.(*ssa.Store)
	if keys, rewrites := rewritten(store); rewrites {
		return &Shape{Complete: true, doubtful: keys}
	}
	if valueflow.FieldOf(store.Addr.(*ssa.FieldAddr)).Name() == "Properties" {
		return t.oneOf(t.flow.Of(store.Val), trail.properties)
	}
	return t.oneOf(t.flow.Of(store.Val), trail.schema)
}

// rewritten reports whether a store's function also reads the field that it
// replaces, as one does that works on a copy. It returns the keys that such a
// function spells out, which it may have added.
func rewritten(store *ssa.Store) (keys []string, rewrites bool) {
	replaced := valueflow.FieldOf(store.Addr.(*ssa.FieldAddr))
	for instr := range valueflow.Instructions(store.Parent()) {
		switch instr := instr.(type) {
		case *ssa.UnOp:
			field, isField := instr.X.(*ssa.FieldAddr)
			rewrites = rewrites || isField && valueflow.FieldOf(field) == replaced
		case *ssa.MapUpdate:
			if key, isConst := instr.Key.(*ssa.Const); isConst && key.Value != nil && key.Value.Kind() == constant.String {
				keys = append(keys, constant.StringVal(key.Value))
			}
		}
	}
	return keys, rewrites
}

// options reads what a set of options adds to a tool.
func (t trail) options(set valueflow.Set) *Shape {
	if len(t.conds) > maxTrail {
		return new(Shape)
	}
	s := object()
	for o, inner := range t.origins(set) {
		if fn := o.Func(); fn != nil {
			s.add(inner.ownOption(fn).asLikelyAs(inner.madeBy(o)))
		} else {
			s.add(inner.libraryOption(o))
		}
	}
	return s
}

func (t trail) ownOption(fn *ssa.Function) *Shape {
	if !t.flow.Inside(fn) || len(fn.Params) != 1 {
		return new(Shape)
	}
	s := object()
	for _, e := range t.inOption[fn] {
		s.add(t.edited(e))
	}
	// What else the option does with the tool is not followed.
	for _, use := range *fn.Params[0].Referrers() {
		switch use.(type) {
		case *ssa.FieldAddr, *ssa.BinOp, *ssa.DebugRef:
		default:
			s.Complete = s.Complete && slices.ContainsFunc(t.inOption[fn], func(e edit) bool { return e.instr == use })
		}
	}
	return s
}

// libraryOption returns nil for an option of the framework that leaves the schema alone.
func (t trail) libraryOption(o *valueflow.Origin) *Shape {
	if o.Call() == nil || !o.Whole() || o.Call().Call.StaticCallee() == nil {
		return new(Shape)
	}
	fn := valueflow.Callee(&o.Call().Call)
	if fn == nil {
		return new(Shape)
	}
	framework, _ := sinks.Of(fn.Pkg().Path())
	jsonType, addsArgument := argumentOptions[fn.Name()]
	switch {
	case framework == nil:
		return new(Shape)
	case addsArgument:
		s := object()
		for name, inner := range t.texts(t.flow.Arg(o, 0)) {
			if name.Unknown != nil {
				s.Complete = false
				continue
			}
			argument := &Shape{Type: jsonType, Items: inner.itemsOf(o, jsonType), Enum: inner.valuesOf(o, jsonType)}
			s.add(withField(name.Value, argument).asLikelyAs(inner.madeBy(o)))
		}
		return s
	case fn.Name() == "WithInputSchema":
		return fromType(o.Call().Call.StaticCallee().TypeArgs()[0], 0)
	case fn.Name() == "WithRawInputSchema":
		return t.oneOf(t.flow.Arg(o, 0), trail.schema)
	case fn.Name() == "WithSchemaAdditionalProperties":
		return &Shape{Complete: !located{t, t.flow.Arg(o, 0)}.given()}
	}
	return nil
}

// itemsOf returns the type of the elements of the argument that an option adds.
func (t trail) itemsOf(option *valueflow.Origin, jsonType string) string {
	if jsonType != "array" {
		return ""
	}
	var names []string
	for o := range t.origins(t.flow.Arg(option, 1).Elements()) {
		if o.Call() != nil && valueflow.Callee(&o.Call().Call) != nil {
			names = append(names, itemOptions[valueflow.Callee(&o.Call().Call).Name()])
		}
	}
	return oneType(names)
}

// valuesOf returns the enum of the argument that an option adds.
func (t trail) valuesOf(option *valueflow.Origin, jsonType string) []string {
	if jsonType != "string" {
		return nil
	}
	var lists []located
	for o, inner := range t.origins(t.flow.Arg(option, 1).Elements()) {
		if o.Call() == nil || valueflow.Callee(&o.Call().Call) == nil { // an option of the program's own may set another
			return nil
		}
		if valueflow.Callee(&o.Call().Call).Name() == "Enum" {
			lists = append(lists, located{inner, t.flow.Arg(o, 0)})
		}
	}
	return enumOf(lists)
}
