package resolve

import (
	"slices"

	"github.com/guardgen/guardgen/generator/internal/manifest"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// addMarks puts a group's marks on a tool's arguments.
func (g gatherer) addMarks(group *manifest.Group) {
	if group.Args == nil {
		return
	}
	t := g.tool
	fitting := *group.Args
	fitting.Pairs = slices.DeleteFunc(slices.Clone(fitting.Pairs), func(argument yamldoc.Pair) bool {
		return len(argument.Value.Pairs) == 0 || !g.takesMarks(argument, group.Layer)
	})
	if len(fitting.Pairs) == 0 {
		return
	}
	for _, argument := range fitting.Pairs {
		for _, mark := range argument.Value.Pairs {
			if key := mark.Key.Text; key != "secret" { // which has no mode
				_, noted := t.Origins[key]
				g.note(key, noted || t.Args.Marked(func(m model.Marks) bool { return hasMark(m, key) }), group.Layer)
			}
		}
	}
	t.Args = g.schemas.Refine(t.Args, &fitting)

	if t.Origin("commands").From.InBase() && t.RememberedCommands() != nil && !t.Origin("approval").From.InBase() {
		g.Errorf(t.Pos, "tool %q would let a yes cover later commands that the group at %s asks about; remove remember, or give it to that group", t.Name, group.Layer.Pos)
	}
}

// takesMarks reports whether the tool has an argument, and no other value for its marks.
func (g gatherer) takesMarks(argument yamldoc.Pair, l *model.Layer) bool {
	t, name := g.tool, argument.Key.Text
	field := t.Args.Deref().Field(name)
	if field == nil {
		g.Errorf(t.Pos, "the group at %s marks the argument %q, which tool %q does not declare; add it to the tool's args", l.Pos, name, t.Name)
		return false
	}
	own := field.Type.Deref().Marks
	kinds := map[string]string{"origin": own.Origin, "links": own.Links, "words": own.Words}
	for _, mark := range argument.Value.Pairs {
		key := mark.Key.Text
		agrees := key == "except" || kinds[key] != "" && kinds[key] == mark.Value.Text // lists of except add up
		if hasMark(own, key) && !agrees {
			g.Errorf(t.Pos, "tool %q gets %s on %q from the group at %s, and a value can have only one; remove its own, or that of another group", t.Name, key, name, l.Pos)
			return false
		}
	}
	return true
}

// hasMark reports whether marks include the gate with a key.
func hasMark(m model.Marks, key string) bool {
	return map[string]bool{
		"origin": m.Origin != "", "links": m.Links != "", "words": m.Words != "",
		"within": m.Within != nil, "except": m.Within != nil && m.Within.Except != nil,
		"hosts": m.Hosts != nil, "commands": m.Commands != nil,
	}[key]
}
