package changes

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// schema compares what two types of an argument accept, and the policy on them.
func (r recorder) schema(path string, before, after *model.Type, seen map[[2]*model.Type]bool) {
	was, is := before.Deref(), after.Deref()
	nullable := after.Nullable || is.Nullable
	r.value("null for "+path, before.Nullable || was.Nullable, nullable, looserIf(nullable))
	pair := [2]*model.Type{was, is}
	if seen[pair] {
		return
	}
	seen[pair] = true
	r.marks(path, was.Marks, is.Marks)
	r.annotations(path, was.Doc, is.Doc, was.Notes, is.Notes)
	switch differs := was.Kind != is.Kind || was.Bits != is.Bits; {
	case differs && holds(is, was) != holds(was, is):
		r.note(looserIf(holds(is, was)), "the type of %s goes from %s to %s", path, numberName(was), numberName(is))
	case differs && is.Kind == model.Any && !restricts(is):
		r.note(Looser, "%s may now be of any type", path)
		return
	case was.Kind == model.Object && was.Fields == nil && was.Extra == nil && is.Kind == model.Map:
		r.note(Looser, "%s, which took no keys, now takes some", path)
		return
	case differs || was.Len != is.Len || was.Duration != is.Duration || was.Kind == model.Custom && fmt.Sprint(was.Go) != fmt.Sprint(is.Go):
		r.note(Unknown, "the type of %s changes", path)
		return
	}
	r.constraints(" of "+path, was, is)
	r.fields(path, was, is, seen)
	r.inner(path+"[]", was.Elem, is.Elem, seen)
	if text := (&model.Type{Kind: model.String}); was.Key != nil || is.Key != nil {
		r.inner("the keys of "+path, cmp.Or(was.Key, text), cmp.Or(is.Key, text), seen)
	}
	if was.Kind == model.Object && (was.Extra == nil) != (is.Extra == nil) {
		r.value("taking undeclared fields in "+path, was.Extra != nil, is.Extra != nil, looserIf(is.Extra != nil))
	} else {
		r.inner(path+".*", was.Extra, is.Extra, seen)
	}
}

func (r recorder) fields(path string, before, after *model.Type, seen map[[2]*model.Type]bool) {
	names := func(t *model.Type) (all []string) {
		for _, f := range t.Fields {
			all = append(all, f.Name)
		}
		return all
	}
	closed := func(t *model.Type) bool { return t.Kind == model.Object && t.Extra == nil }
	for _, name := range union(names(before), names(after)) {
		switch was, is := before.Field(name), after.Field(name); {
		case was == nil && closed(before):
			r.note(Looser, "in %s, field %s is added", path, name)
		case was == nil && (is.Default != nil || restricts(before.Extra)):
			// It escapes what held for undeclared fields, or rules now see a value.
			r.note(Unknown, "in %s, field %s is added, in place of what held for an undeclared one", path, name)
		case was == nil:
			r.note(Tighter, "in %s, field %s is added", path, name)
		case is == nil && !closed(after):
			r.note(Looser, "in %s, field %s is dropped", path, name)
		case is == nil && (!was.Optional || was.Default != nil):
			r.note(Unknown, "in %s, field %s is dropped, so calls now run with no value for it", path, name)
		case is == nil:
			r.note(Tighter, "in %s, field %s is dropped", path, name)
		default:
			r.field(path+"."+name, was, is, seen)
		}
	}
}

func (r recorder) field(path string, was, is *model.Field, seen map[[2]*model.Type]bool) {
	r.value("optional on "+path, was.Optional, is.Optional, looserIf(is.Optional))
	r.value("keep_null on "+path, was.KeepsNull, is.KeepsNull, Unknown)
	r.value("the default of "+path, string(was.Default), string(is.Default), Unknown)
	r.value("the Go field that receives "+path, was.GoName, is.GoName, Unknown)
	r.annotations(path, was.Doc, is.Doc, was.Notes, is.Notes)
	r.schema(path, was.Type, is.Type, seen)
}

// inner compares the types of items or values, of which a pointer allows null.
func (r recorder) inner(path string, was, is *model.Type, seen map[[2]*model.Type]bool) {
	item := func(t *model.Type) *model.Type {
		t = cmp.Or(t, new(model.Type))
		if t.Kind == model.Pointer {
			return &model.Type{Kind: model.Pointer, Elem: t.Elem, Nullable: true}
		}
		return t
	}
	if was != nil || is != nil {
		r.schema(path, item(was), item(is), seen)
	}
}

// restricts reports whether t, which may be nil, refuses or marks some value.
func restricts(t *model.Type) bool {
	return t != nil && (schema.Accepts(t) != "{}" || t.Places("") != nil)
}

// holds reports whether every number of one Go type is a number of another.
func holds(wide, narrow *model.Type) bool {
	bits := func(t *model.Type) int { return cmp.Or(t.Bits, 64) }
	switch {
	case numberName(wide) == "" || numberName(narrow) == "":
		return false
	case wide.Kind == narrow.Kind:
		return bits(wide) >= bits(narrow)
	}
	return wide.Kind == model.Float || wide.Kind == model.Int && narrow.Kind == model.Uint && bits(wide) > bits(narrow)
}

// numberName returns the Go name of a number's type, and "" for any other.
func numberName(t *model.Type) string {
	name := map[model.Kind]string{model.Int: "int", model.Uint: "uint", model.Float: "float"}[t.Kind]
	if name == "" || t.Bits == 0 {
		return name
	}
	return fmt.Sprint(name, t.Bits)
}

// annotations compares the text in a schema that is shown and not enforced.
func (r recorder) annotations(path, wasDoc, isDoc string, was, is []model.Keyword) {
	if text := func(doc string, notes []model.Keyword) string {
		return string(schema.JSON(&model.Type{Doc: doc, Notes: notes}))
	}; text(wasDoc, was) != text(isDoc, is) {
		r.note(Unknown, "a description or an annotation of %s, which the model reads, changes", path)
	}
}

func (r recorder) constraints(of string, was, is *model.Type) {
	bound := func(key string, before, after json.Number, upper bool) {
		if a, b := before.String(), after.String(); a == "" || b == "" {
			r.gate(key+of, a, b)
		} else if less(a, b) || less(b, a) {
			r.value(key+of, a, b, looserIf(less(a, b) == upper))
		}
	}
	count := func(n *int) json.Number {
		if n == nil {
			return ""
		}
		return json.Number(fmt.Sprint(*n))
	}
	bound("minimum", was.Minimum, is.Minimum, false)
	bound("maximum", was.Maximum, is.Maximum, true)
	bound("exclusiveMinimum", was.ExclusiveMinimum, is.ExclusiveMinimum, false)
	bound("exclusiveMaximum", was.ExclusiveMaximum, is.ExclusiveMaximum, true)
	bound("minLength", count(was.MinLength), count(is.MinLength), false)
	bound("maxLength", count(was.MaxLength), count(is.MaxLength), true)
	bound("minItems", count(was.MinItems), count(is.MinItems), false)
	bound("maxItems", count(was.MaxItems), count(is.MaxItems), true)
	r.gate("multipleOf"+of, was.MultipleOf.String(), is.MultipleOf.String())
	r.gate("pattern"+of, was.Pattern, is.Pattern)
	r.gate("format"+of, was.Format, is.Format)
	r.value("uniqueItems"+of, was.UniqueItems, is.UniqueItems, looserIf(was.UniqueItems))
	texts := func(values []json.RawMessage) (all []string) {
		for _, v := range values {
			all = append(all, string(v))
		}
		return all
	}
	r.allowed("enum"+of, texts(was.Enum), texts(is.Enum))
	restWas, restIs := &model.Type{Constraints: model.Constraints{Also: was.Also}}, &model.Type{Constraints: model.Constraints{Also: is.Also}}
	if was.Also != nil && onlyDrops(was.Also, is.Also) && !onlyDrops(is.Also, was.Also) {
		r.value("the further schema"+of, schema.Residue(restWas), schema.Residue(restIs), Looser)
	} else {
		r.gate("the further schema"+of, schema.Residue(restWas), schema.Residue(restIs))
	}
	if schema.Residue(restWas) == schema.Residue(restIs) && !bytes.Equal(schema.JSON(restWas), schema.JSON(restIs)) {
		r.note(Unknown, "a description or an annotation in the further schema%s, which the model reads, changes", of)
	}
}

func (r recorder) marks(path string, was, is model.Marks) {
	r.value("secret on "+path, was.Secret, is.Secret, looserIf(was.Secret))
	r.gate("origin of "+path, was.Origin, is.Origin)
	r.gate("links of "+path, was.Links, is.Links)
	r.gate("words of "+path, was.Words, is.Words)
	entries := func(l *model.List) []string { return cmp.Or(l, new(model.List)).Entries }
	r.allowed("within of "+path, entries(was.Within), entries(is.Within))
	if was.Within != nil && is.Within != nil {
		r.value("the directory of a relative path in "+path, was.Within.Entries[0], is.Within.Entries[0], Unknown)
	}
	r.except(path, was.Within, is.Within)
	r.hosts("hosts of "+path, entries(was.Hosts), entries(is.Hosts))
	r.commands("commands of "+path, was.Commands, is.Commands)
}
