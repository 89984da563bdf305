package toolargs

import (
	"cmp"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// ownForm are the methods by which a type chooses its own JSON or schema.
var ownForm = []string{"UnmarshalJSON", "UnmarshalText", "JSONSchema", "JSONSchemaAlias", "JSONSchemaExtend"}

// overridesType matches a jsonschema tag that replaces the field's type.
var overridesType = regexp.MustCompile(`(^|,)(type|oneof_type|anyof_type|oneof_ref|anyof_ref)=`)

// fromType returns the shape that encoding/json reads into a Go type.
func fromType(t types.Type, depth int) *Shape {
	t = deref(t)
	if types.Unalias(t).String() == "time.Time" {
		return &Shape{Type: "string"}
	}
	hasOwnForm := slices.ContainsFunc(ownForm, func(name string) bool {
		method, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		return method != nil
	})
	switch u := t.Underlying().(type) {
	case *types.Struct:
		if depth == 0 { // arguments are an object, however it is decoded
			s := fromStruct(u, depth)
			s.Complete = !hasOwnForm
			return s
		}
		if !hasOwnForm {
			return fromStruct(u, depth)
		}
	case *types.Basic:
		if !hasOwnForm && types.Unalias(t).String() != "encoding/json.Number" {
			return &Shape{Type: basicType(u)}
		}
	case *types.Map:
		if !hasOwnForm {
			return &Shape{Type: "object"}
		}
	case interface{ Elem() types.Type }:
		// Schema libraries disagree on whether bytes are a string.
		if !hasOwnForm && !types.Identical(u.Elem(), types.Typ[types.Byte]) {
			s := &Shape{Type: "array"}
			if depth < maxDepth {
				s.Items = fromType(u.Elem(), depth+1).Type
			}
			return s
		}
	}
	return new(Shape)
}

func basicType(t *types.Basic) string {
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		return "boolean"
	case info&types.IsString != 0:
		return "string"
	case info&types.IsInteger != 0:
		return "integer"
	case info&types.IsFloat != 0:
		return "number"
	}
	return ""
}

// fromStruct goes through embedded structs level by level, since the shallower
// of two fields with one name wins.
func fromStruct(t *types.Struct, depth int) *Shape {
	if depth == maxDepth {
		return &Shape{Type: "object"}
	}
	s := object()
	structs := []*types.Struct{t}
	for next := 0; next < len(structs); next++ {
		for i := range structs[next].NumFields() {
			field, tag := structs[next].Field(i), reflect.StructTag(structs[next].Tag(i))
			name, options, _ := strings.Cut(tag.Get("json"), ",")
			embedded, isStruct := deref(field.Type()).Underlying().(*types.Struct)
			promotes := field.Embedded() && isStruct && name == ""
			name = cmp.Or(name, field.Name())
			switch {
			case tag.Get("json") == "-":
			case promotes && !slices.Contains(structs, embedded):
				structs = append(structs, embedded)
			case promotes || !field.Exported() || s.Fields[name] != nil:
			case tag.Get("jsonschema") == "-": // the model is not shown it, and may still send it
				s.doubtful = append(s.doubtful, name)
			case slices.Contains(strings.Split(options, ","), "string") || overridesType.MatchString(tag.Get("jsonschema")):
				s.Fields[name] = new(Shape)
			default:
				s.Fields[name] = fromType(field.Type(), depth+1)
				if s.Fields[name].Type == "string" {
					s.Fields[name].Enum = taggedEnum(tag)
				}
			}
		}
	}
	return s
}

// taggedEnum returns the values in a tag such as jsonschema:"enum=a,enum=b".
func taggedEnum(tag reflect.StructTag) (values []string) {
	for option := range strings.SplitSeq(tag.Get("jsonschema"), ",") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(option), "enum="); ok {
			values = append(values, value)
		}
	}
	return values
}

func deref(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// hasField reports whether t is a struct with that field, or points to one.
func hasField(t types.Type, name string) bool {
	if t == nil {
		return false
	}
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	_, isField := obj.(*types.Var)
	return isField
}
