package scaffold

import (
	"cmp"
	"slices"

	"github.com/guardgen/guardgen/generator/internal/flowcheck"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// An origin is a proposed kind for a control argument.
type origin struct{ Argument, Kind string }

// proposeOrigins marks the arguments that look like recipients, URLs or ids. Of
// a tool that only reads, just a URL can do harm.
func (e *entry) proposeOrigins(input *yamldoc.Node) {
	text := func(n *yamldoc.Node) string { return cmp.Or(n, new(yamldoc.Node)).Text }
	for _, p := range cmp.Or(input.Get("properties"), new(yamldoc.Node)).Pairs {
		value := cmp.Or(p.Value.Get("items"), p.Value)
		if forms := value.Get("anyOf"); forms != nil && len(forms.Items) > 0 {
			value = cmp.Or(forms.Items[0].Get("items"), forms.Items[0])
		}
		kind := flowcheck.Kind(p.Key.Text, text(value.Get("format")))
		scalar := slices.Contains([]string{"string", "integer", "number"}, text(value.Get("type"))) && value.Get("enum") == nil
		if kind != "" && scalar && (e.Effect != "read" || kind == "url") {
			e.Origins = append(e.Origins, origin{p.Key.Text, kind})
		}
	}
}
