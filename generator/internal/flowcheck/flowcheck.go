// Package flowcheck finds, from declarations alone, the paths by which
// untrusted text can steer a tool or carry private data out.
package flowcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/policy"
)

// The kinds of Path.
const (
	Steered = "flow-steered" // untrusted text can steer a tool with effects
	Leak    = "flow-leak"    // private data, untrusted input and a way out meet
)

// A Path is a way from untrusted text to a tool, with nothing to gate it.
type Path struct {
	Kind    string
	Tool    *model.Tool
	Sources []*model.Tool // the tools whose results travel the path
	Message string        // with the key that would close the path
}

// Paths returns the ungated paths of a valid registry.
func Paths(reg *model.Registry) []Path { return PathsAmong(reg, policy.Compile(reg, new(diag.List))) }

// PathsAmong is [Paths] for a caller that has compiled the tools.
func PathsAmong(reg *model.Registry, tools []*policy.Tool) []Path {
	var sources, private []*model.Tool
	for _, t := range reg.Tools {
		if !t.Trusted {
			sources = append(sources, t)
		}
		if t.Secrecy != "" || t.Result.Marked(func(m model.Marks) bool { return m.Secret }) {
			private = append(private, t)
		}
	}
	overMCP := slices.ContainsFunc(reg.Adapters, func(a model.Ref) bool { return strings.HasPrefix(a.Name, "mcp") })
	source := "the result of " + names(sources)
	if len(sources) == 0 {
		source = "whatever else the model of an MCP client has read"
	}
	if len(sources) == 0 && !overMCP {
		return nil
	}

	var paths []Path
	for _, t := range tools {
		// A run over MCP is tainted before its first call, so order cannot help.
		gated := hasGate(t) || !overMCP && !slices.ContainsFunc(sources, func(s *model.Tool) bool { return !forbids(t.Tool, s) })
		if gated && !t.Observe || t.AlwaysAsks() && !t.Origin("approval").Observe {
			continue
		}
		if t.Effect != "read" {
			paths = append(paths, Path{Steered, t.Tool, sources, fmt.Sprintf("untrusted text (%s) can steer %s tool %s, and nothing gates it; %s",
				source, t.Effect, t.Name, fix(t.Tool, gated, ""))})
		}
		if leaked := carried(t.Tool, private); len(leaked) > 0 {
			paths = append(paths, Path{Leak, t.Tool, leaked, fmt.Sprintf("private data (from %s), untrusted text (%s) and an ungated way out (%s) meet; %s",
				names(leaked), source, t.Name, fix(t.Tool, gated, "set egress: public, or "))})
		}
	}
	return paths
}

// hasGate reports whether something stands between untrusted text and the tool. A
// rule does if it looks at taint, or if it stops every call.
func hasGate(t *policy.Tool) bool {
	return t.AlwaysAsks() && (t.Observe || !t.Origin("approval").Observe) ||
		t.Args.Marked(model.Marks.Gates) ||
		slices.ContainsFunc(t.Rules, func(r policy.Rule) bool {
			return r.Program != nil && (r.Program.Uses.Tainted || r.Program.NeverFalse) && (r.Observe == nil || !*r.Observe)
		})
}

func forbids(t, earlier *model.Tool) bool {
	onlyThisIsObserved := !t.Observe && t.Origin("not_after "+earlier.Name).Observe
	return !onlyThisIsObserved && slices.ContainsFunc(t.NotAfter, func(o model.Order) bool { return o.Tool.Name == earlier.Name && o.Key.Name == "" })
}

// carried returns the private tools whose data t may send out unasked. A tool
// with no egress is taken for a way out only if it is given a URL.
func carried(t *model.Tool, private []*model.Tool) []*model.Tool {
	if t.Egress == "" && !slices.ContainsFunc(t.Args.Deref().Fields, func(f *model.Field) bool { return Kind(f.Name, f.Type.Deref().Format) == "url" }) {
		return nil
	}
	level := func(name string) int { return slices.Index(model.Levels, name) }
	return slices.DeleteFunc(slices.Clone(private), func(p *model.Tool) bool {
		stopped := t.Egress != "" && (p.Secrecy == "" || level(p.Secrecy) > level(t.Egress))
		return stopped && !t.Origin("egress").Observe || !t.Observe && forbids(t, p)
	})
}

func fix(t *model.Tool, gated bool, first string) string {
	if gated {
		return "its gates are only observed, so set mode: enforce"
	}
	advice := first + "add approval: always"
	for _, f := range t.Args.Deref().Fields {
		if kind := Kind(f.Name, f.Type.Deref().Format); kind != "" {
			advice = fmt.Sprintf("%sadd origin: %s to its argument %s, or approval: always", first, kind, f.Name)
			break
		}
	}
	if !strings.Contains(advice, "origin") {
		advice += ", or origin to the argument that says what it acts on"
	}
	if t.Observe {
		advice += ", and set mode: enforce"
	}
	return advice
}

func names(tools []*model.Tool) string {
	const most = 3
	var list []string
	for _, t := range tools[:min(len(tools), most)] {
		list = append(list, t.Name)
	}
	if len(tools) > most {
		list = append(list, fmt.Sprint("and ", len(tools)-most, " more"))
	}
	return strings.Join(list, ", ")
}
