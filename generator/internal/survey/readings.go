package survey

import (
	"go/token"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/sinks"
	"github.com/guardgen/guardgen/generator/internal/toolargs"
)

// A Reading is what one definition says of its tool, for comparison with policy.
type Reading struct {
	Definition
	// Args is nil where the code shows nothing of the arguments.
	Args *toolargs.Shape
	// Registries are the packages whose guard the definition is known to reach.
	Registries []string
	// Exemptions are the comments that cover the definition.
	Exemptions []diag.Pos
}

// Readings returns one Reading for each of the tool's definitions. The work is
// done on the first call, which must not overlap with that for another tool.
func (t *Tool) Readings() []Reading {
	if t.read == nil {
		return nil
	}
	return t.read()
}

// read reads the definitions of a name, which are written at the places.
func (s *survey) read(n *naming, places []token.Pos) (readings []Reading) {
	if s.arguments == nil {
		s.arguments = toolargs.New(s.flow)
	}
	for _, pos := range places {
		mentions := slices.DeleteFunc(slices.Clone(n.mentions), func(m mention) bool { return m.definition != n.written[pos] })
		r := Reading{Definition: Definition{Pos: n.written[pos].Pos}, Args: s.argumentsOf(mentions)}
		for _, m := range mentions {
			s.describe(&r.Definition, m.at, m.when)
			for _, registry := range m.at.registries {
				r.Registries = append(r.Registries, registry.Package)
			}
		}
		for _, a := range s.allows {
			if s.covers(a, pos) {
				r.Exemptions = append(r.Exemptions, s.place(a.comment.Pos()))
			}
		}
		readings = append(readings, r)
	}
	return readings
}

// argumentsOf prefers the schema of a definition, which the model is shown, to
// the type that its handler takes.
func (s *survey) argumentsOf(mentions []mention) *toolargs.Shape {
	var defined, handled *toolargs.Shape
	for _, m := range mentions {
		if m.at.instr != nil && m.at.Kind == sinks.Define {
			defined = toolargs.Either(defined, s.arguments.Defined(m.at.instr, m.at.recv, m.when))
		} else if m.at.instr != nil {
			handled = toolargs.Either(handled, toolargs.Handled(m.at.instr))
		}
	}
	if defined == nil {
		return handled
	}
	if handled != nil && len(defined.Fields) == 0 && !defined.Complete {
		return &toolargs.Shape{Fields: handled.Fields} // the schema may list more
	}
	return defined
}
