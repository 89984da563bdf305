package emit

import (
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/runtime/codec"
)

// defaultsAt returns the strings and numbers that defaults put at a visitor's
// path inside t.
func defaultsAt(t *model.Type, path string) (texts []string) {
	t, path = t.Deref(), strings.TrimPrefix(path, ".")
	switch t.Kind {
	case model.Array:
		if rest, ok := strings.CutPrefix(path, "[]"); ok {
			return defaultsAt(t.Elem, rest)
		}
	case model.Map:
		if rest, ok := step(path, "*"); ok {
			return defaultsAt(t.Elem, rest)
		}
	case model.Object:
		for _, f := range t.Fields {
			rest, ok := step(path, f.Name)
			if ok && f.Optional && f.Default != nil {
				texts = append(texts, textsAt(codec.Value(f.Default), rest)...)
			}
			if ok && rest != "" {
				texts = append(texts, defaultsAt(f.Type, rest)...)
			}
		}
	}
	return texts
}

// textsAt returns the strings and numbers at a path inside a value.
func textsAt(v any, path string) (texts []string) {
	path = strings.TrimPrefix(path, ".")
	switch path {
	case "":
		codec.Scalars(v, func(text string, _ bool) { texts = append(texts, text) })
		return texts
	case model.KeyStep:
		return codec.AllKeys(v)
	}
	if rest, ok := strings.CutPrefix(path, "[]"); ok {
		for _, item := range codec.Items(v) {
			texts = append(texts, textsAt(item, rest)...)
		}
	}
	for key, member := range codec.Sorted(codec.Members(v), codec.StringKey) {
		for _, name := range []string{key, "*"} {
			if rest, ok := step(path, name); ok {
				texts = append(texts, textsAt(member, rest)...)
			}
		}
	}
	return texts
}

// step takes a name off the start of a path.
func step(path, name string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, name)
	return rest, ok && (rest == "" || name != "" && (rest[0] == '.' || rest[0] == '['))
}
