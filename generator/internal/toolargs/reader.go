package toolargs

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// A Reader reads the tools of one program.
type Reader struct {
	flow *valueflow.Program

	updates  []update                       // of maps with string keys
	byMap    map[ssa.Value][]aimed[update]  // by the map that they change
	aimedAt  []types.Type                   // the types of map whose updates are in byMap
	inOption map[*ssa.Function][]edit       // the edits that an option makes to its parameter
	byTool   map[ssa.Value][]aimed[edit]    // the other edits, by the tool that they change
	clones   map[*ssa.Function][]types.Type // the types of map that a function clones
}

// aimed is a change together with one object that it may reach, and when it does.
type aimed[T any] struct {
	change T
	object *valueflow.Origin
	when   valueflow.Cond
}

// New indexes the code that changes maps and tools.
func New(flow *valueflow.Program) *Reader {
	r := &Reader{
		flow: flow, byMap: map[ssa.Value][]aimed[update]{}, clones: map[*ssa.Function][]types.Type{},
		inOption: map[*ssa.Function][]edit{}, byTool: map[ssa.Value][]aimed[edit]{},
	}
	for _, fn := range flow.Funcs() {
		for instr := range valueflow.Instructions(fn) {
			r.indexUpdate(instr)
			r.indexEdit(instr)
		}
	}
	return r
}

// A trail is the way from one tool's name to a part of its schema. Its
// conditions keep that tool apart from others that share a helper or a table.
type trail struct {
	*Reader
	home  *ssa.BasicBlock // where the tool is defined
	conds []valueflow.Cond
	depth int // of objects inside the arguments
}

// maxTrail ends a trail through code that refers to itself.
const maxTrail = 64

// under returns the trail with more conditions, and whether they can hold.
func (t trail) under(more ...valueflow.Cond) (trail, bool) {
	for _, cond := range more {
		if slices.ContainsFunc(t.conds, func(earlier valueflow.Cond) bool { return !earlier.Agrees(cond) }) {
			return t, false
		}
	}
	t.conds = slices.Concat(t.conds, more)
	return t, true
}

// origins yields where the values of a set come from for this tool.
func (t trail) origins(set valueflow.Set) func(func(*valueflow.Origin, trail) bool) {
	return func(yield func(*valueflow.Origin, trail) bool) {
		for _, o := range set.Origins() {
			inner, agrees := t.under(set.When(o), t.flow.Called(o))
			if agrees && !yield(o, inner) {
				return
			}
		}
	}
}

// texts yields the strings that a set holds for this tool.
func (t trail) texts(set valueflow.Set) func(func(valueflow.Text, trail) bool) {
	return func(yield func(valueflow.Text, trail) bool) {
		for _, text := range set.Texts() {
			inner, agrees := t.under(text.When)
			if agrees && !yield(text, inner) {
				return
			}
		}
	}
}

// oneOf reads each value of a set, and returns what holds of them all.
func (t trail) oneOf(set valueflow.Set, read func(trail, *valueflow.Origin) *Shape) (s *Shape) {
	if len(t.conds) > maxTrail {
		return new(Shape)
	}
	for o, inner := range t.origins(set) {
		s = Either(s, read(inner, o))
	}
	return s
}

// schemaFields are the fields in which frameworks keep a tool's schema.
var schemaFields = []string{"InputSchema", "RawInputSchema", "Parameters", "ParametersJsonSchema", "ParamsOneOf"}

// Defined reads the definition that an instruction names under a condition. The
// instruction is a call of a constructor, or a store to a field of the struct
// tool. It returns nil if the definition has no schema.
func (r *Reader) Defined(instr ssa.Instruction, tool ssa.Value, when valueflow.Cond) *Shape {
	t := trail{Reader: r, home: instr.Block(), conds: []valueflow.Cond{when}}
	var parts []*Shape
	if call, isCall := instr.(*ssa.Call); isCall {
		tool = call
		parts = append(parts, t.constructed(call))
	} else if tool != nil {
		parts = t.literal(tool)
	}
	if tool == nil {
		return nil
	}
	parts = slices.DeleteFunc(append(parts, t.laterEdits(tool)...), func(part *Shape) bool { return part == nil })
	if len(parts) == 0 {
		return nil
	}
	s := object()
	for _, part := range parts {
		s.add(part)
	}
	if s.Complete {
		return s
	}
	// A project's own constructor makes the schema from its handler, by reflection.
	if taken := t.handlerOf(instr.Parent()); taken != nil {
		s.Complete = len(s.Fields) == 0
		s.add(taken)
	}
	return s
}

func (t trail) literal(tool ssa.Value) (parts []*Shape) {
	for _, name := range schemaFields {
		if !hasField(tool.Type(), name) {
			continue
		}
		field := t.flow.Of(tool).Field(name)
		if hasField(tool.Type(), "Required") { // the tool stands in the place of the schema
			parts = append(parts, t.oneOf(field, trail.properties))
		} else {
			parts = append(parts, t.oneOf(field, trail.schema))
		}
	}
	return parts
}

// constructed reads the arguments of a framework's constructor.
func (t trail) constructed(call *ssa.Call) *Shape {
	for _, arg := range call.Call.Args {
		list, isList := arg.Type().Underlying().(*types.Slice)
		switch {
		case isList && isOption(list.Elem()):
			return t.options(t.flow.Of(arg).Elements())
		case types.Unalias(arg.Type()).String() == "encoding/json.RawMessage" || isList && types.Identical(list.Elem(), types.Typ[types.Byte]):
			return t.oneOf(t.flow.Of(arg), trail.schema)
		case hasField(arg.Type(), "Properties"):
			return t.oneOf(t.flow.Of(arg), trail.schema)
		}
	}
	return nil
}

// Handled reads the type that a framework's generic function, such as
// mcp.AddTool, decodes the arguments into. It returns nil for any other call.
func Handled(instr ssa.Instruction) *Shape {
	call, isCall := instr.(ssa.CallInstruction)
	if !isCall || call.Common().StaticCallee() == nil {
		return nil
	}
	typeArgs := call.Common().StaticCallee().TypeArgs()
	for _, arg := range call.Common().Args {
		handler, isFunc := arg.Type().Underlying().(*types.Signature)
		if !isFunc || len(typeArgs) == 0 {
			continue
		}
		for param := range handler.Params().Variables() {
			if types.Identical(param.Type(), typeArgs[0]) {
				return fromType(param.Type(), 0)
			}
		}
	}
	return nil
}

// handlerOf reads the struct that the handler among a function's parameters takes.
func (t trail) handlerOf(constructor *ssa.Function) *Shape {
	for _, param := range constructor.Params {
		s := handlerInput(param.Type())
		if types.IsInterface(param.Type()) {
			s = t.oneOf(t.flow.Of(param), func(_ trail, o *valueflow.Origin) *Shape { return handlerInput(o.Value.Type()) })
		}
		if s != nil {
			return s
		}
	}
	return nil
}

// handlerInput reads the last parameter of a function, if that is a struct made for JSON.
func handlerInput(t types.Type) *Shape {
	handler, isFunc := t.Underlying().(*types.Signature)
	if !isFunc || handler.Params().Len() == 0 || handler.Results().Len() == 0 {
		return nil
	}
	last := deref(handler.Params().At(handler.Params().Len() - 1).Type())
	input, isStruct := last.Underlying().(*types.Struct)
	if !isStruct || ofFramework(last) || !madeForJSON(input) {
		return nil
	}
	return fromType(last, 0)
}

func madeForJSON(t *types.Struct) bool {
	for i := range t.NumFields() {
		if t.Tag(i) != "" || t.Field(i).Embedded() {
			return true
		}
	}
	return t.NumFields() == 0
}

// ofFramework reports whether a framework declares t.
func ofFramework(t types.Type) bool {
	named, isNamed := types.Unalias(t).(*types.Named)
	if !isNamed || named.Obj().Pkg() == nil {
		return false
	}
	framework, _ := sinks.Of(named.Obj().Pkg().Path())
	return framework != nil
}
