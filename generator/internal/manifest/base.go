package manifest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// A Policy is what a manifest and a base may both hold.
type Policy struct {
	// Layer is nil in the manifest.
	Layer *model.Layer

	Extends               []model.Ref
	Types, Params, Claims *yamldoc.Node
	Limits                model.RunLimits
	// LimitsNode is where the limits stand, or nil.
	LimitsNode *yamldoc.Node
	Budgets    []*model.Budget
	Rules      []*model.Rule
	Groups     []*Group
	Redact     []model.Redaction
}

// policyKeys are the keys of a [Policy]. Prefix starts the id of a rule that has none.
func (r reader) policyKeys(p *Policy, prefix string) keys {
	return keys{
		"version": r.Version,
		"extends": func(n *yamldoc.Node) { p.Extends = r.names(n, "extends") },
		"types":   func(n *yamldoc.Node) { p.Types = r.schemas(n, "types") },
		"params":  func(n *yamldoc.Node) { p.Params = r.schemas(n, "params") },
		"claims":  func(n *yamldoc.Node) { p.Claims = r.schemas(n, "claims") },
		"limits":  func(n *yamldoc.Node) { p.Limits, p.LimitsNode = r.runLimits(n), n },
		"budgets": func(n *yamldoc.Node) { p.Budgets = r.budgets(n) },
		"rules":   func(n *yamldoc.Node) { p.Rules = r.rules(n, prefix+"all") },
		"groups":  func(n *yamldoc.Node) { p.Groups = r.groups(n, prefix) },
		"redact":  func(n *yamldoc.Node) { p.Redact = r.redactions(n) },
	}
}

// A baseLoader reads the bases of one manifest, each once.
type baseLoader struct {
	reader
	dir      string // the manifest's, whose go.mod versions every base
	loaded   map[string]bool
	prefixes map[string]bool
	bases    []*Policy
}

// A link is one file in a chain of extends.
type link struct{ name, path, resolved string }

// readBases returns all that a manifest extends, each before the files that extend it.
func (r reader) readBases(path string, extends []model.Ref) []*Policy {
	l := &baseLoader{reader: r, dir: filepath.Dir(path), loaded: map[string]bool{}, prefixes: map[string]bool{}}
	resolved, _ := filepath.EvalSymlinks(path) // it has just been read
	l.follow(extends, []link{{filepath.Base(path), path, resolved}})
	return l.bases
}

// follow loads the entries of the last file in a chain.
func (l *baseLoader) follow(extends []model.Ref, chain []link) {
	for _, ref := range extends {
		next, err := l.locate(ref.Name, chain[len(chain)-1])
		if err != nil {
			l.Errorf(ref.Pos, "cannot find the base %s: %v", ref.Name, err)
			continue
		}
		if start := slices.IndexFunc(chain, func(earlier link) bool { return earlier.resolved == next.resolved }); start >= 0 {
			var names []string
			for _, file := range chain[start:] {
				names = append(names, file.name)
			}
			l.Errorf(ref.Pos, "extends forms a cycle (%s extends %s); remove one step", strings.Join(names, " extends "), chain[start].name)
			continue
		}
		if l.loaded[next.resolved] {
			continue
		}
		l.loaded[next.resolved] = true
		root, err := yamldoc.Read(next.path, l.List)
		if err != nil {
			l.Errorf(ref.Pos, "cannot read the base %s: %v; name a YAML file", ref.Name, err)
		}
		if root != nil {
			base := l.base(next.name, root)
			l.follow(base.Extends, append(slices.Clip(chain), next))
			l.bases = append(l.bases, base)
		}
	}
}

func (l *baseLoader) base(name string, root *yamldoc.Node) *Policy {
	layer := &model.Layer{Base: name, Pos: root.Pos, Observe: new(false)}
	p := &Policy{Layer: layer}
	if root.Kind == yamldoc.Null {
		l.Errorf(root.Pos, "the base is empty; start it with version: 1")
		return p
	}
	known := l.policyKeys(p, l.prefix(name))
	known["mode"] = func(n *yamldoc.Node) { layer.Observe = l.mode(n) }
	known["on_refusal"] = func(n *yamldoc.Node) { layer.Halt = l.onRefusal(n) }
	if root.Get("tools") != nil {
		known["tools"] = func(n *yamldoc.Node) {
			l.Errorf(n.Pos, "a base has no tools; declare them in the manifest, and give them gates here with groups")
		}
	}
	l.Object(root, "a base", known, "version")
	for _, g := range p.Groups {
		g.Layer.Base = name
		g.Layer.Observe = cmp.Or(g.Layer.Observe, layer.Observe)
		g.Layer.Halt = cmp.Or(g.Layer.Halt, layer.Halt)
	}
	return p
}

// prefix returns what starts the ids that a base leaves out: its file's name, with
// a number if an earlier base has that name too.
func (l *baseLoader) prefix(name string) string {
	stem := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	free := stem
	for i := 2; l.prefixes[free]; i++ {
		free = fmt.Sprint(stem, i)
	}
	l.prefixes[free] = true
	return free + "-"
}
