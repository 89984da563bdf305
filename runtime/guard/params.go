package guard

import (
	"fmt"
	"slices"

	"github.com/guardgen/guardgen/runtime/codec"
)

type param struct {
	name string
	// set reports whether params is of the type that the option was made for.
	set func(params any) bool
}

// Param makes the option for one field of a generated Params.
//
// Deprecated: Only generated code uses it, as bind.Param.
func Param[P any](name string, set func(*P)) Option {
	return func(c *config) {
		c.params = append(c.params, param{name, func(params any) bool {
			p, ok := params.(*P)
			if ok {
				set(p)
			}
			return ok
		}})
	}
}

// ParamSet describes a generated Params.
//
// Deprecated: Only generated code uses it, as bind.ParamSet.
type ParamSet[P any] struct {
	Required []string // those with no default
	Decode   func(*codec.Reader, *P)
	Validate func(p *P, decoded bool) error
	Encode   func(*codec.Writer, *P)
}

// Load applies the registry's options to p, which holds the defaults. It
// checks the outcome, and leaves p sharing no memory with the caller's values.
func (s ParamSet[P]) Load(r *Registry, p *P) error {
	for _, name := range s.Required {
		if !slices.ContainsFunc(r.params, func(given param) bool { return given.name == name }) {
			return fmt.Errorf("guard: param %s has no default; pass its option to New", name)
		}
	}
	r.params = slices.DeleteFunc(r.params, func(given param) bool { return given.set(p) })
	if s.Validate != nil {
		if err := s.Validate(p, false); err != nil {
			return fmt.Errorf("guard: invalid param: %w", err)
		}
	}
	var w codec.Writer
	s.Encode(&w, p)
	text, err := w.Bytes()
	if err == nil {
		var reader codec.Reader
		reader.Reset(text, codec.Options{MaxBytes: len(text)})
		*p = *new(P)
		s.Decode(&reader, p)
		err = reader.Finish()
	}
	if err != nil {
		return fmt.Errorf("guard: invalid param: %w", err)
	}
	return nil
}
