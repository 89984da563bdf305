package codecgen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
	"github.com/guardgen/guardgen/runtime/codec"
)

// chosenKey visits a key of t under the gates that cover t, since in
// {path: content} or {account: amount} the key is what matters. It passes over
// the keys that only name a field.
func (v *visitor) chosenKey(t *model.Type, key string, at trail) []jen.Code {
	numeric := t.Key != nil && (t.Key.Kind == model.Int || t.Key.Kind == model.Uint)
	covering := at.marks
	at.marks = nil
	for _, m := range covering {
		if numeric { // it is no path or URL
			m = model.Marks{Secret: m.Secret, Origin: m.Origin}
		}
		if m.Gates() {
			at.marks = append(at.marks, m)
		}
	}
	visits := v.visit(model.String, jen.Id(key), at.to(model.KeyStep))
	if visits == nil {
		return nil
	}
	var conditions []jen.Code
	declared, chosen := schema.KeysOf(t)
	if !chosen {
		conditions = append(conditions, jen.Op("!").Add(rt("LikeField")).Call(jen.Id(key)))
		declared = slices.DeleteFunc(declared, codec.LikeField)
	}
	for _, name := range declared {
		if t.Kind != model.Object || t.Field(name) == nil { // a field is not among the others
			conditions = append(conditions, jen.Id(key).Op("!=").Lit(name))
		}
	}
	return when(conditions, visits)
}

// markedKey visits a key of t under the marks that t's propertyNames has.
func (v *visitor) markedKey(t *model.Type, key string, at trail) []jen.Code {
	if t.Key == nil || !t.Key.Gates() {
		return nil
	}
	return v.visit(model.String, jen.Id(key), at.onlySecret().under(t.Key.Marks).to(model.KeyStep))
}

// untypedKeys visits the keys at every depth of an untyped value.
func (v *visitor) untypedKeys(t *model.Type, value jen.Code, at trail) []jen.Code {
	_, name := at.loop()
	body := v.chosenKey(t, name("key"), at)
	if body == nil {
		return nil
	}
	return stmts(jen.For(jen.Id("_, " + name("key")).Op(":=").Range().Add(rt("AllKeys")).Call(value)).Block(body...))
}
