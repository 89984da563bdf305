package celgo

import (
	"slices"

	"cel.dev/cel-go/common/types"

	"github.com/guardgen/guardgen/generator/internal/model"
)

var (
	runType = &model.Type{Kind: model.Object, Fields: []*model.Field{
		{Name: "principal", GoName: "Principal", Type: stringType},
		{Name: "roles", GoName: "Roles", Type: listOf(stringType)},
		{Name: "calls", GoName: "Calls", Type: intType},
		{Name: "prompt", GoName: "Prompt", Type: stringType},
		{Name: "tainted", GoName: "Tainted", Type: boolType},
		{Name: "claims"}, // its type is the provider's
	}}
	toolType = &model.Type{Kind: model.Object, Fields: []*model.Field{
		{Name: "name", GoName: "Tool", Type: stringType},
		{Name: "effect", GoName: "Effect", Type: stringType},
		{Name: "tags", GoName: "Tags", Type: listOf(stringType)},
	}}

	celScalars = map[model.Kind]*types.Type{
		model.Bool: types.BoolType, model.Int: types.IntType, model.Uint: types.UintType,
		model.Float: types.DoubleType, model.String: types.StringType,
		model.Time: types.TimestampType, model.Bytes: types.BytesType,
	}
)

// A provider shows the model's objects to cel-go's checker as message types.
type provider struct {
	types.Provider

	objects []object
	claims  *model.Type
}

// An object is named after the path by which the checker first reaches it.
type object struct {
	path string
	typ  *model.Type
}

// objectName is not a CEL identifier, so that no expression can mean the type.
func objectName(path string) string { return "object(" + path + ")" }

func (p *provider) object(name string) (object, bool) {
	i := slices.IndexFunc(p.objects, func(o object) bool { return objectName(o.path) == name })
	if i < 0 {
		return object{}, false
	}
	return p.objects[i], true
}

// celType returns the CEL type of the values at a path. Outer holds the lists
// and maps around t, which CEL cannot make recursive.
func (p *provider) celType(t *model.Type, path string, outer []*model.Type) *types.Type {
	t = t.Deref()
	switch {
	case celScalars[t.Kind] != nil:
		return celScalars[t.Kind]
	case slices.Contains(outer, t):
		return types.DynType
	case t.Kind == model.Array:
		return types.NewListType(p.celType(t.Elem, path+"[]", append(outer, t)))
	case t.Kind == model.Map:
		key := types.StringType
		if t.Key != nil && t.Key.Kind != model.Custom {
			key = celScalars[t.Key.Kind]
		}
		return types.NewMapType(key, p.celType(t.Elem, path+"[]", append(outer, t)))
	case t.Kind != model.Object:
		return types.DynType
	}
	// The arguments stay apart from a nested value of their type, since a
	// shared rule treats their fields differently.
	for _, o := range p.objects {
		if o.path == path || o.path != "args" && (o.typ == t || isNamed(t) && sameName(o.typ, t)) {
			return types.NewObjectType(objectName(o.path))
		}
	}
	p.objects = append(p.objects, object{path, t})
	return types.NewObjectType(objectName(path))
}

// FindStructType implements [types.Provider].
func (p *provider) FindStructType(name string) (*types.Type, bool) {
	if _, ok := p.object(name); ok {
		return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
	}
	return p.Provider.FindStructType(name)
}

// FindStructFieldType implements [types.Provider]. It finds every name, and
// leaves it to checkField to say which are mistakes.
func (p *provider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	o, ok := p.object(name)
	if !ok {
		return nil, false
	}
	t := o.typ.Extra
	if f := o.typ.Field(field); f != nil {
		t = f.Type
	}
	if o.typ == runType && field == "claims" {
		t = p.claims
	}
	if t == nil {
		return &types.FieldType{Type: types.DynType}, true
	}
	return &types.FieldType{Type: p.celType(t, o.path+"."+field, nil)}, true
}
