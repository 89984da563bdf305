package logic

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/debug"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"github.com/go-air/gini/z"

	"github.com/guardgen/guardgen/generator/internal/model"
)

// A subject is a value that conditions test.
type subject struct {
	class  class
	parent *subject // the value that it lies inside, if reading it fails without that

	// path is where a trace gives it, and says what kind of fact that is. It is nil
	// for a value that is computed.
	path []string
	says FactKind
	item any // of Contains

	typ       *model.Type  // nil if no schema describes it
	field     *model.Field // nil if it is not declared
	undefined bool         // its object cannot have it
	mayFail   bool         // for one that is not declared
	isClaim   bool
	only      any // its one value, if that is known

	numbers                     []float64
	strings, prefixes, suffixes []string
	ordered                     bool // it is compared with strings by order

	candidates []candidate
}

// A class is the kind of values that a subject has.
type class int

const (
	untyped class = iota
	boolean
	integer
	number
	text
	container // only its presence is tested
)

// A candidate stands for the values of a subject that no test tells apart.
type candidate struct {
	value any
	// absent is set if reading it fails, and unset if only has() is false. With
	// miscased has() fails too, as the key came in another case or a claim in another type.
	absent, unset, miscased bool
	// quoted is set if it stands for strings that spell a number or a boolean.
	quoted bool
	// unusual is set if this very value would not do in a trace.
	unusual bool

	picked z.Lit
}

func (s *subject) note(constant any) {
	switch k := constant.(type) {
	case float64:
		s.numbers = append(s.numbers, k)
	case string:
		s.strings = append(s.strings, k)
	}
}

func (s *subject) fact(c candidate) (Fact, bool) {
	switch {
	case s.says == Contains:
		return Fact{s.path, Contains, s.item}, c.value == true
	case c.miscased:
		return Fact{s.path, Miscased, nil}, true
	case c.absent || c.unset:
		return Fact{s.path, Absent, nil}, true
	case s.class == container:
		return Fact{s.path, Present, nil}, true
	}
	return Fact{s.path, s.says, c.value}, true
}

// once returns the subject with a key, which it makes the first time.
func (p *problem) once(key string, create func() *subject) *subject {
	if p.byKey[key] == nil {
		s := create()
		p.byKey[key], p.subjects = s, append(p.subjects, s)
	}
	return p.byKey[key]
}

// subject returns the subject that an expression stands for.
func (p *problem) subject(e ast.Expr) *subject {
	if s := p.root(e); s != nil {
		return s
	}
	if s := p.field(e); s != nil && !e.AsSelect().IsTestOnly() {
		return s
	}
	key := debug.ToDebugString(e)
	if operand := sized(e); operand != nil {
		key = "size of " + debug.ToDebugString(operand)
	}
	return p.once(key, func() *subject { return p.computed(e) })
}

// sized returns the x of size(x) or x.size(), or else nil.
func sized(e ast.Expr) ast.Expr {
	switch call := e.AsCall(); {
	case call.FunctionName() != overloads.Size:
		return nil
	case call.IsMemberFunction():
		return call.Target()
	default:
		return call.Args()[0]
	}
}

// root returns args, result or params, if e is one of them.
func (p *problem) root(e ast.Expr) *subject {
	t := map[string]*model.Type{"args": p.Args, "result": p.Result, "params": p.Params}[e.AsIdent()]
	if t == nil || t.Kind != model.Object && e.AsIdent() != "args" {
		return nil
	}
	return p.once(e.AsIdent(), func() *subject { return &subject{class: container, path: []string{e.AsIdent()}, typ: t.Deref()} })
}

// field returns the subject of a selection from an object whose schema says when
// it has that field, or else nil.
func (p *problem) field(e ast.Expr) *subject {
	if e.Kind() != ast.SelectKind {
		return nil
	}
	operand := e.AsSelect().Operand()
	name := e.AsSelect().FieldName()
	if slices.Equal(selected(operand), []string{"run", "claims"}) {
		return p.claim(name)
	}
	parent := p.root(operand)
	if parent == nil {
		parent = p.field(operand)
	}
	if parent == nil || parent.typ == nil || parent.typ.Kind != model.Object || parent.field != nil && parent.field.Default != nil {
		return nil
	}
	s := &subject{parent: parent, path: append(slices.Clip(parent.path), name), field: parent.typ.Field(name)}
	switch extra := parent.typ.Extra; {
	case s.field != nil && isPlain(s.field):
		s.typ = s.field.Type.Deref()
		s.class = classes[s.typ.Kind]
	case s.field == nil && extra == nil:
		s.undefined = true
	case s.field == nil && extra.Kind == model.Any && s.path[0] == "args" && p.Result == nil:
		s.mayFail = true
	default:
		return nil
	}
	return p.once(fmt.Sprintf("%q", s.path), func() *subject { return s })
}

// claim returns the subject of a declared claim, which a run may lack.
func (p *problem) claim(name string) *subject {
	return p.once("the claim "+name, func() *subject {
		t := p.Claims.Field(name).Type.Deref()
		s := &subject{path: []string{"run", "claims", name}, isClaim: true}
		s.field = &model.Field{Name: name, Optional: true, Type: &model.Type{Kind: model.Pointer, Elem: t}}
		if slices.Contains([]model.Kind{model.Bool, model.Int, model.Float, model.String}, t.Kind) {
			s.typ = t
			s.class = classes[t.Kind]
		}
		return s
	})
}

var classes = map[model.Kind]class{
	model.Any: untyped, model.Bool: boolean, model.Int: integer, model.Uint: integer, model.Float: number,
	model.String: text, model.Array: container, model.Map: container, model.Object: container,
}

// isPlain reports whether a field is either absent or a value of its type.
func isPlain(f *model.Field) bool {
	t := f.Type.Deref()
	_, known := classes[t.Kind]
	canBeNull := !f.Optional && (f.Type.Kind == model.Pointer || f.Type.Nullable || t.Kind == model.Any)
	unsetWhenZero := f.Optional && !f.Type.Nilable()
	return known && len(f.Via) == 0 && !canBeNull && !f.KeepsNull && (!unsetWhenZero || classes[t.Kind] != container)
}

var checkedClasses = map[types.Kind]class{
	types.BoolKind: boolean, types.IntKind: integer, types.UintKind: integer, types.DoubleKind: number, types.StringKind: text,
}

// computed returns the subject of an expression that no schema describes.
func (p *problem) computed(e ast.Expr) *subject {
	s := &subject{class: checkedClasses[p.tree.GetType(e.ID()).Kind()], mayFail: true}
	call, path := e.AsCall(), selected(e)
	switch {
	case sized(e) != nil:
		p.placeInside(s, sized(e), HasSize)
	case call.FunctionName() == "count":
		s.says, s.mayFail = Counts, constant(call.Args()[0]) == nil
		if !s.mayFail {
			s.path = []string{"run", fmt.Sprint(constant(call.Args()[0]))}
		}
	case len(path) == 2 && path[0] == "tool":
		s.mayFail = false
		if known := map[string]string{"name": p.Tool, "effect": p.Effect}[path[1]]; known != "" {
			s.only = known
		}
	case len(path) > 0:
		s.path, s.mayFail = path, path[0] != "run" || len(path) != 2
	}
	return s
}

// member returns the subject that says whether a list or a map holds a constant.
func (p *problem) member(list ast.Expr, item any) *subject {
	return p.once(fmt.Sprintf("%#v in %s", item, debug.ToDebugString(list)), func() *subject {
		s := &subject{class: boolean, item: item}
		p.placeInside(s, list, Contains)
		return s
	})
}

func (p *problem) placeInside(s *subject, outer ast.Expr, says FactKind) {
	s.parent, s.says = p.subject(outer), says
	kind := p.tree.GetType(outer.ID()).Kind()
	s.path, s.mayFail = s.parent.path, kind != types.ListKind && kind != types.MapKind && kind != types.StringKind
	if kind == types.ListKind && s.parent.typ == nil {
		s.parent.class = container
	}
}

// selected returns the names of a chain of selections from a variable, or nil.
func selected(e ast.Expr) []string {
	if e.Kind() == ast.IdentKind {
		return []string{e.AsIdent()}
	}
	if e.Kind() != ast.SelectKind || e.AsSelect().IsTestOnly() {
		return nil
	}
	if outer := selected(e.AsSelect().Operand()); outer != nil {
		return append(outer, e.AsSelect().FieldName())
	}
	return nil
}
