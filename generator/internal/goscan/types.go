package goscan

import (
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
)

// maxDepth stops a generic type that expands without end.
const maxDepth = 200

// A place is where a type is used, for messages.
type place struct {
	pos  diag.Pos
	what string
}

// A converter builds the graph of one tool's arguments or result.
type converter struct {
	*scanner
	built typeutil.Map // types.Type to *model.Type, for types that can recur
	depth int
	// pending applies tags once the graph is whole, because a tag's constraint
	// goes on a copy of the field's type.
	pending []func()
}

// convert describes a Go type. What it cannot describe is reported and stands
// as Any, so that the rest is still checked.
func (s *scanner) convert(t types.Type, where place) *model.Type {
	c := &converter{scanner: s}
	out := c.typeOf(t, where)
	for _, apply := range c.pending {
		apply()
	}
	return out
}

func (c *converter) typeOf(t types.Type, where place) *model.Type {
	if known, ok := c.built.At(t).(*model.Type); ok {
		return known
	}
	out := &model.Type{Pos: where.pos}
	if !c.resolved(t, where) {
		return out
	}
	c.depth++
	defer func() { c.depth-- }()
	if c.depth > maxDepth {
		c.diags.Errorf(where.pos, "the type of %s nests more than %d levels deep; use a simpler type", where.what, maxDepth)
		return out
	}
	// An alias is kept only where it is the one way to name its target.
	if target := types.Unalias(t); c.hidden(target) == "" {
		t = target
	}
	if why := c.hidden(t); why != "" {
		c.diags.Errorf(where.pos, "the generated code cannot name the type of %s: %s", where.what, why)
		return out
	}
	switch {
	case isNamed(t, "time", "Time"):
		out.Kind = model.Time
		return out
	case isNamed(t, "encoding/json", "RawMessage"), isNamed(t, "encoding/json/jsontext", "Value"):
		out.Kind = model.Raw
		return out
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		out.Go, out.Doc = t, c.typeDoc(named.Obj())
	}
	out.Marshals, out.Unmarshals = methods(t)
	if out.Marshals != model.NoMethod || out.Unmarshals != model.NoMethod || isNamed(t, "encoding/json", "Number") {
		out.Kind, out.Go = model.Custom, t
		describeWellKnown(out)
		return out
	}
	out.Duration = isNamed(t, "time", "Duration")
	c.structure(t, out, where)
	return out
}

// resolved reports whether the checker understood t's own declaration.
func (c *converter) resolved(t types.Type, where place) bool {
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok {
		if decl := c.sourceOf(named.Obj()); decl != nil && !c.loader.sound(decl) {
			return false
		}
	}
	if isInvalid(t) {
		c.loader.unresolved(where)
		return false
	}
	return true
}

// structure fills in out from t's underlying type.
func (c *converter) structure(t types.Type, out *model.Type, where place) {
	if _, basic := t.Underlying().(*types.Basic); !basic && out.Go != nil {
		c.built.Set(t, out)
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		c.scalar(t, out, where)
	case *types.Pointer:
		elem := c.typeOf(u.Elem(), where)
		if elem.Deref() == out {
			c.uncarried(t, where, "point it at a value")
			return
		}
		out.Kind, out.Elem = model.Pointer, elem
	case *types.Slice:
		elem, _ := u.Elem().Underlying().(*types.Basic)
		marshals, _ := methods(u.Elem())
		switch {
		case types.Identical(u.Elem(), types.Typ[types.Byte]):
			out.Kind = model.Bytes
		case elem != nil && elem.Kind() == types.Byte && marshals == model.NoMethod:
			out.Kind, out.Go = model.Custom, t // base64 too, but not convertible to []byte
		default:
			out.Kind = model.Array
			out.Elem = c.typeOf(u.Elem(), where)
		}
	case *types.Array:
		if u.Len() <= 0 {
			c.uncarried(t, where, "give the array a length, or use a slice")
			return
		}
		out.Kind, out.Len = model.Array, u.Len()
		out.Elem = c.typeOf(u.Elem(), where)
	case *types.Map:
		out.Kind = model.Map
		out.Key = c.key(u.Key(), where)
		out.Elem = c.typeOf(u.Elem(), where)
	case *types.Struct:
		out.Kind, out.Go = model.Object, t
		out.Fields = c.fields(t, where)
	case *types.Interface:
		if !u.Empty() {
			c.uncarried(t, where, "use a concrete type, any or json.RawMessage")
		}
	default:
		c.uncarried(t, where, `use another type, or leave a field out with the tag json:"-"`)
	}
}

func (c *converter) uncarried(t types.Type, where place, fix string) {
	c.diags.Errorf(where.pos, "JSON cannot carry the %s in %s; %s", c.spell(t), where.what, fix)
}

var scalars = map[types.BasicKind]struct {
	kind model.Kind
	bits int
}{
	types.Bool: {model.Bool, 0}, types.String: {model.String, 0},
	types.Int: {model.Int, 0}, types.Int8: {model.Int, 8}, types.Int16: {model.Int, 16},
	types.Int32: {model.Int, 32}, types.Int64: {model.Int, 64},
	types.Uint: {model.Uint, 0}, types.Uint8: {model.Uint, 8}, types.Uint16: {model.Uint, 16},
	types.Uint32: {model.Uint, 32}, types.Uint64: {model.Uint, 64}, types.Uintptr: {model.Uint, 0},
	types.Float32: {model.Float, 32}, types.Float64: {model.Float, 64},
}

func (c *converter) scalar(t types.Type, out *model.Type, where place) {
	basic := t.Underlying().(*types.Basic)
	scalar, ok := scalars[basic.Kind()]
	if !ok {
		c.uncarried(t, where, `use a number or a string, or leave a field out with the tag json:"-"`)
		return
	}
	out.Kind, out.Bits = scalar.kind, scalar.bits
	if basic.Kind() == types.Uintptr {
		out.Go = t
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		out.Enum = c.enum(named, where)
	}
}

// key describes a map's key, for which encoding/json ignores JSON methods.
func (c *converter) key(t types.Type, where place) *model.Type {
	if types.Identical(t, types.Typ[types.String]) || !c.resolved(t, where) {
		return nil
	}
	out := &model.Type{Pos: where.pos, Go: t}
	basic, _ := t.Underlying().(*types.Basic)
	plain := basic != nil && basic.Info()&(types.IsString|types.IsInteger) != 0
	// A key is not addressable when it is written, and is when it is read.
	if hasMethod(t, "MarshalText", marshalSignature) && (!plain || basic.Info()&types.IsString == 0) {
		out.Marshals = model.TextMethod
	}
	if hasMethod(types.NewPointer(t), "UnmarshalText", unmarshalSignature) {
		out.Unmarshals = model.TextMethod
	}
	switch {
	case plain && out.Marshals == model.NoMethod && out.Unmarshals == model.NoMethod:
		c.scalar(t, out, where)
	case plain || out.Marshals == model.TextMethod && out.Unmarshals == model.TextMethod:
		out.Kind = model.Custom
	default:
		c.diags.Errorf(where.pos, "JSON cannot carry the map keys of type %s in %s; use strings, integers, or a type with MarshalText and UnmarshalText", c.spell(t), where.what)
		return nil
	}
	return out
}

var (
	bytesVar           = types.NewParam(0, nil, "", types.NewSlice(types.Typ[types.Byte]))
	errorVar           = types.NewParam(0, nil, "", types.Universe.Lookup("error").Type())
	marshalSignature   = types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(bytesVar, errorVar), false)
	unmarshalSignature = types.NewSignatureType(nil, nil, nil, types.NewTuple(bytesVar), types.NewTuple(errorVar), false)
)

// methods returns the encoding methods of an addressable value of type t.
func methods(t types.Type) (marshals, unmarshals model.Method) {
	pick := func(verb string, sig *types.Signature) model.Method {
		switch pointer := types.NewPointer(t); {
		case hasMethod(pointer, verb+"JSON", sig):
			return model.JSONMethod
		case hasMethod(pointer, verb+"Text", sig):
			return model.TextMethod
		}
		return model.NoMethod
	}
	return pick("Marshal", marshalSignature), pick("Unmarshal", unmarshalSignature)
}

func hasMethod(t types.Type, name string, sig *types.Signature) bool {
	obj, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
	method, ok := obj.(*types.Func)
	return ok && types.Identical(method.Type(), sig)
}

// hidden says why the generated package cannot spell t, or returns "".
func (s *scanner) hidden(t types.Type) string {
	var parts []types.Type
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		switch obj := t.Obj(); {
		case !s.accessible(obj):
			return obj.Pkg().Name() + "." + obj.Name() + " is not exported; export it"
		case obj.Pkg() != nil && !s.visible(obj.Pkg().Path()):
			return obj.Pkg().Path() + " is internal to other code; move " + obj.Name() + " out of it, or export an alias"
		}
		for arg := range t.TypeArgs().Types() {
			parts = append(parts, arg)
		}
	case *types.Map:
		parts = append(parts, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if !s.accessible(field) {
				return "it is an unnamed struct with the unexported field " + field.Name() + "; give the struct an exported name"
			}
			parts = append(parts, field.Type())
		}
	}
	for _, part := range parts {
		if why := s.hidden(part); why != "" {
			return why
		}
	}
	return ""
}

// accessible reports whether the generated package may use an object's name.
func (s *scanner) accessible(obj types.Object) bool {
	return obj.Exported() || obj.Pkg() == nil || obj.Pkg().Path() == s.importPath
}
