package toolargs

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// schema reads one value that is a JSON Schema.
func (t trail) schema(o *valueflow.Origin) *Shape {
	switch v := o.Value.(type) {
	case *ssa.MakeMap:
		return t.schemaMap(o)
	case *ssa.Convert:
		return t.schemaText(t.flow.Of(v.X))
	case *ssa.Const:
		if v.Value == nil { // a struct's zero value
			return nil
		}
		return t.schemaText(t.flow.At(o))
	case *ssa.BinOp:
		return t.schemaText(t.flow.At(o))
	}
	switch {
	case o.Call() != nil:
		return t.schemaFromLibrary(o)
	case !o.Unseen() && (hasField(o.Type, "Type") || hasField(o.Type, "Properties")):
		return t.schemaStruct(o)
	case !o.Unseen() && hasField(o.Type, "Value") && ofFramework(deref(o.Type)): // a member of one of Bedrock's unions
		return t.oneOf(t.flow.At(o).Field("Value"), trail.schema)
	}
	return new(Shape)
}

func (t trail) schemaText(set valueflow.Set) (s *Shape) {
	for text := range t.texts(set) {
		if text.Unknown != nil {
			return new(Shape)
		}
		s = Either(s, fromJSON([]byte(text.Value), t.depth))
	}
	return s
}

// schemaFromLibrary reads what a library makes of a Go type or of another schema.
func (t trail) schemaFromLibrary(o *valueflow.Origin) *Shape {
	call := o.Call()
	fn := valueflow.Callee(&call.Call)
	if fn == nil || fn.Pkg() == nil || call.Call.IsInvoke() {
		return new(Shape)
	}
	arg := func(i int) valueflow.Set { return t.flow.Arg(o, i) }
	last := len(call.Call.Args) - 1
	typeArgs := call.Call.StaticCallee().TypeArgs()
	reflects := strings.Contains(fn.Pkg().Path(), "jsonschema")
	switch name := fn.Name(); {
	case fn.FullName() == "encoding/json.Unmarshal":
		return t.oneOf(arg(0), trail.schema)
	case !o.Whole():
	case fn.Pkg().Path() == "encoding/json" && strings.HasPrefix(name, "Marshal"), name == "MarshalJSON", name == "NewParamsOneOfByJSONSchema", name == "NewLazyDocument":
		return t.oneOf(arg(0), trail.schema)
	case name == "NewParamsOneOfByParams":
		return t.oneOf(arg(0), trail.properties)
	case fn.FullName() == "reflect.TypeFor", reflects && name == "For" && len(typeArgs) == 1:
		return fromType(typeArgs[0], t.depth)
	case reflects && name == "ReflectFromType":
		return t.oneOf(arg(last), trail.schema)
	case reflects && name == "ForType":
		return t.oneOf(arg(0), trail.schema)
	case fn.FullName() == "reflect.TypeOf", reflects && (name == "Reflect" || name == "GenerateSchemaForType"):
		return t.oneOf(arg(last), func(t trail, sample *valueflow.Origin) *Shape {
			if sample.Type == nil {
				return new(Shape)
			}
			return fromType(sample.Type, t.depth)
		})
	}
	return new(Shape)
}

// schemaStruct reads a schema of any library whose fields are named as the keywords are.
func (t trail) schemaStruct(o *valueflow.Origin) *Shape {
	return t.keywords(func(keyword string) []located {
		name := strings.ToUpper(keyword[:1]) + keyword[1:]
		if keyword == "$ref" {
			name = "Ref"
		}
		if !hasField(o.Type, name) {
			return nil
		}
		return []located{{t, t.flow.At(o).Field(name)}}
	})
}

func (t trail) schemaMap(o *valueflow.Origin) *Shape {
	entries, complete := t.entries(o)
	s := t.keywords(func(keyword string) (values []located) {
		for _, e := range entries {
			if e.key == keyword && e.chance != never {
				values = append(values, e.value)
			}
		}
		return values
	})
	s.Complete = s.Complete && complete
	if !complete || slices.ContainsFunc(entries, func(e entry) bool { return e.key == "enum" && e.chance == never }) {
		s.Enum = nil // a clone may have another
	}
	return s
}

// located is a value with the trail that leads to it.
type located struct {
	trail
	set valueflow.Set
}

// given reports whether the value is there, and is not one that forbids: false,
// or the schema {not: {}}.
func (l located) given() bool {
	for o := range l.origins(l.set) {
		constant, isConst := o.Value.(*ssa.Const)
		switch {
		case isConst && (constant.Value == nil || slices.Contains([]string{"false", `""`}, constant.Value.String())):
		case !o.Unseen() && hasField(o.Type, "Not") && len(l.flow.At(o).Field("Not").Origins()) > 0:
		default:
			return true
		}
	}
	return false
}

// keywords reads a schema from the values of its keywords.
func (t trail) keywords(values func(keyword string) []located) *Shape {
	var names []string
	for _, value := range slices.Concat(values("type"), values("types")) {
		names = append(names, value.typeNames()...)
	}
	s := &Shape{Type: oneType(names)}
	if s.Type == "string" {
		s.Enum = enumOf(values("enum"))
	}
	if t.depth == maxDepth || s.Type != "" && s.Type != "object" {
		return s
	}
	var listed *Shape
	for _, value := range values("properties") {
		listed = Either(listed, value.oneOf(value.set, trail.properties))
	}
	if listed == nil { // an object with no list of properties takes any
		return s
	}
	listed.Type = s.Type
	for _, keyword := range append([]string{"additionalProperties"}, widening...) {
		listed.Complete = listed.Complete && !slices.ContainsFunc(values(keyword), located.given)
	}
	return listed
}

// enumOf reads the strings in some lists. It returns nil unless all are known.
func enumOf(lists []located) (values []string) {
	for _, list := range lists {
		for text := range list.texts(list.set.Elements()) {
			if text.Unknown != nil {
				return nil
			}
			values = append(values, text.Value)
		}
	}
	return values
}

// typeNames reads a string or a list of them.
func (l located) typeNames() (names []string) {
	for o, inner := range l.origins(l.set) {
		set := l.flow.At(o)
		if o.Type != nil {
			if _, isList := o.Type.Underlying().(*types.Array); isList {
				set = set.Elements()
			}
		}
		for text := range inner.texts(set) {
			names = append(names, text.Value)
		}
	}
	return names
}

// properties reads a map from names to schemas.
func (t trail) properties(o *valueflow.Origin) *Shape {
	return propertiesOf(t.entries(o))
}

func propertiesOf(entries []entry, complete bool) *Shape {
	s := object()
	s.Complete = complete
	for _, e := range entries {
		property := new(Shape)
		if e.chance != never {
			property = e.value.property()
		}
		s.add(withField(e.key, property).asLikelyAs(e.chance))
	}
	return s
}

// property reads the schema of one property.
func (l located) property() *Shape {
	l.depth++
	if s := l.oneOf(l.set, trail.schema); s != nil {
		return s
	}
	return new(Shape)
}
