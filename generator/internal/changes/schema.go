package changes

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/schema"
)

// schema compares what two types of an argument accept, and the policy on them.
func (r recorder) schema(path string, before, after *model.Type, seen map[[2]*model.Type]bool) {
	was, is := before.Deref(), after.Deref()
	pair := [2]*model.Type{was, is}
	if seen[pair] {
		return
	}
	seen[pair] = true
	r.marks(path, was.Marks, is.Marks)
	if was.Kind != is.Kind || was.Bits != is.Bits || was.Len != is.Len || was.Kind == model.Custom && fmt.Sprint(was.Go) != fmt.Sprint(is.Go) {
		r.note(Unknown, "the type of %s changes", path)
		return
	}
	r.value("null for "+path, before.Nullable || was.Nullable, after.Nullable || is.Nullable, looserIf(after.Nullable || is.Nullable))
	r.constraints(" of "+path, was, is)

	// A new field of a closed object lets more in; one of an open object checks more.
	joining := looserIf(was.Extra == nil && was.Kind == model.Object)
	members(r, "in "+path+", field", was.Fields, is.Fields, func(f *model.Field) string { return f.Name }, joining, func(was, is *model.Field) {
		path := path + "." + is.Name
		r.value("optional on "+path, was.Optional, is.Optional, looserIf(is.Optional))
		r.value("the default of "+path, string(was.Default), string(is.Default), Unknown)
		r.schema(path, was.Type, is.Type, seen)
	})
	for _, f := range was.Fields {
		if is.Field(f.Name) == nil && (is.Extra == nil) != (was.Extra == nil) {
			r.note(Unknown, "%s.%s is no longer declared, as its object opens or closes", path, f.Name)
		}
	}
	r.inner(path+"[]", was.Elem, is.Elem, seen)
	r.inner("the keys of "+path, was.Key, is.Key, seen)
	if was.Kind == model.Object && (was.Extra == nil) != (is.Extra == nil) {
		r.value("taking undeclared fields in "+path, was.Extra != nil, is.Extra != nil, looserIf(is.Extra != nil))
	} else {
		r.inner(path+".*", was.Extra, is.Extra, seen)
	}
}

func (r recorder) inner(path string, was, is *model.Type, seen map[[2]*model.Type]bool) {
	if was != nil || is != nil {
		r.schema(path, cmp.Or(was, new(model.Type)), cmp.Or(is, new(model.Type)), seen)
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
	rest := func(t *model.Type) string {
		return schema.Residue(&model.Type{Constraints: model.Constraints{Also: t.Also}})
	}
	r.gate("the further schema"+of, rest(was), rest(is))
}

func (r recorder) marks(path string, was, is model.Marks) {
	r.value("secret on "+path, was.Secret, is.Secret, looserIf(was.Secret))
	r.gate("origin of "+path, was.Origin, is.Origin)
	r.gate("links of "+path, was.Links, is.Links)
	entries := func(l *model.List) []string { return cmp.Or(l, new(model.List)).Entries }
	r.allowed("within of "+path, entries(was.Within), entries(is.Within))
	r.allowed("hosts of "+path, entries(was.Hosts), entries(is.Hosts))
}
