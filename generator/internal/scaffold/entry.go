package scaffold

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/check"
	"github.com/guardgen/guardgen/generator/internal/toolargs"
)

// An argument is one of a tool's, as it is drafted. Each is optional, so that the
// draft refuses no call that leaves one out.
type argument struct{ Name, Type string }

func (a argument) String() string {
	if a.Type == "" {
		return quote(a.Name) + ": {optional: true}"
	}
	return fmt.Sprintf("%s: {type: %s, optional: true}", quote(a.Name), a.Type)
}

func (e *entry) shape() *toolargs.Shape { return check.ArgsOf(e.readings) }

// Args returns the arguments to declare. A tool with a saved schema needs none.
func (e *entry) Args() (args []argument) {
	shape := e.shape()
	if e.imported || shape == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(shape.Fields)) {
		if name != "" && name != "$defs" && declarable(name) {
			args = append(args, argument{name, shape.Fields[name].Type})
		}
	}
	return args
}

// String returns the entry as it stands under tools, without indentation.
func (e *entry) String() string {
	var b strings.Builder
	for _, comment := range e.Comments {
		fmt.Fprintf(&b, "# %s\n", comment)
	}
	fmt.Fprintf(&b, "%s:\n  external: true\n", quote(e.Name))
	if e.Remote {
		b.WriteString("  remote: true\n")
	}
	if e.GoName != "" {
		fmt.Fprintf(&b, "  go_name: %s\n", e.GoName)
	}
	fmt.Fprintf(&b, "  effect: %s  # %s\n", e.Effect, e.Why)
	if len(e.Origins) > 0 {
		b.WriteString("  args:  # proposed: ask unless the user gave the value, or a result vouches for its kind\n")
	}
	for _, o := range e.Origins {
		fmt.Fprintf(&b, "    %s: {origin: %s}\n", quote(o.Argument), quote(o.Kind))
	}
	args := e.Args()
	if len(args) > 0 {
		b.WriteString("  args:\n")
	}
	for _, a := range args {
		fmt.Fprintf(&b, "    %s\n", a)
	}
	return b.String()
}

// indent moves whole lines one level to the right.
func indent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("  " + line)
	}
	return b.String()
}
