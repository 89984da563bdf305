package survey

import (
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/valueflow"
)

// A said is one value of a hint, and when it holds.
type said struct {
	hint sinks.Hint
	valueflow.Text
	option valueflow.Cond // when the option that carries it is given
}

// describe adds what a site says about the tool that it names under a condition.
func (s *survey) describe(d *Definition, at *site, when valueflow.Cond) {
	if at.said == nil {
		at.said = s.hintsAt(at)
	}
	if d.Hints == nil {
		d.Hints = map[sinks.Hint]bool{}
	}
	values, stated := map[sinks.Hint][]string{}, map[sinks.Hint]bool{}
	for _, v := range at.said {
		if (v.Unknown == nil || v.hint != sinks.Description) && when.Agrees(v.When) && when.Agrees(v.option) {
			values[v.hint] = append(values[v.hint], v.Value)
			stated[v.hint] = stated[v.hint] || !v.Implied
		}
	}
	for hint, texts := range values {
		if len(slices.Compact(texts)) > 1 || !stated[hint] { // several values depend on something that is not known here
			continue
		}
		if hint == sinks.Description {
			d.Description = texts[0]
		} else if value, err := strconv.ParseBool(texts[0]); err == nil {
			d.Hints[hint] = value
		}
	}
}

func (s *survey) hintsAt(at *site) []said {
	found := []said{}
	collect := func(hint sinks.Hint, sets []valueflow.Set, option valueflow.Cond) {
		for _, set := range sets {
			if slices.ContainsFunc(set.Origins(), isPointer) {
				set = set.Deref()
			}
			for _, text := range set.Texts() {
				found = append(found, said{hint, text, option})
			}
		}
	}
	for hint, path := range at.Hints {
		collect(hint, s.selected(at, path), nil)
	}
	options := s.selected(at, at.Options)
	if _, isField := at.instr.(*ssa.Store); isField && at.Kind == sinks.Define {
		for hint, path := range at.Framework.Hints {
			collect(hint, s.follow(s.flow.Of(at.recv), string(path)), nil)
		}
		options = s.appliedTo(at.recv)
	}
	for _, set := range options {
		for _, o := range set.Origins() {
			if option := s.source(o); option != nil && option.Kind == sinks.Option {
				for hint, path := range option.Hints {
					_, rest, _ := strings.Cut(string(path), ".")
					collect(hint, s.follow(s.flow.Arg(o, 0), rest), set.When(o))
				}
			}
		}
	}
	return found
}

func isPointer(o *valueflow.Origin) bool {
	_, ok := o.Value.Type().Underlying().(*types.Pointer)
	return ok && o.Whole()
}

// appliedTo returns the function values that are called on a definition, as in
// option(&tool).
func (s *survey) appliedTo(definition ssa.Value) []valueflow.Set {
	var options []valueflow.Set
	if definition.Parent() == nil {
		return nil
	}
	made := s.flow.Of(definition).Holders()
	for instr := range valueflow.Instructions(definition.Parent()) {
		call, ok := instr.(*ssa.Call)
		if ok && valueflow.Callee(&call.Call) == nil && len(call.Call.Args) == 1 && types.Identical(call.Call.Args[0].Type(), definition.Type()) &&
			slices.ContainsFunc(s.flow.Of(call.Call.Args[0]).Holders(), func(o *valueflow.Origin) bool { return slices.Contains(made, o) }) {
			options = append(options, s.flow.Of(call.Call.Value))
		}
	}
	return options
}
