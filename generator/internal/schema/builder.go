// Package schema turns JSON Schema, as a manifest or a saved tool list writes
// it, into the model's types, and turns those types back into JSON Schema.
//
// Reading has two steps. The parser checks the keywords and resolves
// references, giving a graph of nodes. Lowering then picks the Go type for each
// set of nodes that one value must match, and moves their keywords into its
// constraints.
package schema

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/gospell"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
	"github.com/guardgen/guardgen/runtime/codec"
)

// A Builder builds the types of one registry. It reports what is wrong with a
// schema to its list and still returns a type, so that checking can go on.
type Builder struct {
	diags  *diag.List
	lastID int
	named  map[string]*node // the manifest's types

	built    map[variant]*model.Type
	exported map[exportKey]*model.Schema
	goNames  map[string]string // by the identity of a set of nodes
	taken    map[string]bool
	names    []model.Ref
	shared   map[string]bool       // the Go names of the manifest's types, and of their parts
	demanded map[*model.Field]bool // the fields that the manifest itself requires

	// pending fills in the insides of types, in the order that they were made,
	// so that a recursive type exists before anything refers to it.
	pending []func()
	checks  []func() // need whole types
}

// NewBuilder returns a Builder that reports to diags.
func NewBuilder(diags *diag.List) *Builder {
	return &Builder{
		diags: diags, named: map[string]*node{}, built: map[variant]*model.Type{},
		exported: map[exportKey]*model.Schema{}, goNames: map[string]string{}, taken: map[string]bool{},
		shared: map[string]bool{}, demanded: map[*model.Field]bool{},
	}
}

// Names returns the exported Go names that the types declare. One that appears
// twice is a collision between names that the user chose.
func (b *Builder) Names() []model.Ref { return b.names }

// Define reads the manifest's types. It comes before the other methods.
func (b *Builder) Define(types *yamldoc.Node) []*model.Type {
	if !b.isMap(types, "types") {
		return nil
	}
	var pairs []yamldoc.Pair
	for _, pair := range types.Pairs {
		if slices.Contains(typeNames, pair.Key.Text) {
			b.diags.Errorf(pair.Key.Pos, "%s is one of JSON's own types; choose another name", pair.Key.Text)
			continue
		}
		n := b.newNode(pair.Key.Pos, dialect{})
		n.name = pair.Key.Text
		if !token.IsIdentifier(n.name) || !token.IsExported(n.name) {
			n.name = gospell.Exported(n.name)
		}
		if name := pair.Value.Get("go_name"); name != nil && name.Text != "" {
			n.name = name.Text
		}
		b.declare(n.name, n.pos)
		b.named[pair.Key.Text], pairs = n, append(pairs, pair)
	}
	p := b.newParser()
	for _, pair := range pairs {
		n := b.named[pair.Key.Text]
		p.read(n, pair.Value)
		n.goName = nil
		p.notProperty(n)
	}
	p.settle()
	var defined []*model.Type
	for _, pair := range pairs {
		n := b.named[pair.Key.Text]
		t := b.base([]*node{n}, place{prefix: n.name, name: n.name})
		if n.fallback != nil {
			b.checkDefault(&model.Field{Type: t, Default: n.fallback.JSON()}, n.fallback.Pos, n.dialect)
		}
		defined = append(defined, t)
	}
	b.finish(defined...)
	for _, t := range Reachable(defined...) {
		b.shared[t.Name] = true
	}
	return defined
}

// Args reads a map of properties, as under args or params, into a struct.
func (b *Builder) Args(goName string, args *yamldoc.Node, external bool) *model.Type {
	return b.root(goName, b.argsNode(args, dialect{external: external}))
}

func (b *Builder) argsNode(args *yamldoc.Node, d dialect) *node {
	p := b.newParser()
	n := b.newNode(diag.Pos{}, d)
	n.types = objectType
	n.record = true
	n.closed = d.implies() && !d.external
	if b.isMap(args, "a list of arguments") {
		n.pos, p.enclosing, p.created = args.Pos, []*yamldoc.Node{args}, []*node{n}
		p.nodes[site{args, d}] = n
		if kind := args.Get("type"); kind != nil && kind.Text == "object" {
			b.diags.Errorf(kind.Pos, "this must map each argument's name to its schema; write here what stands under properties")
			return n
		}
		for _, pair := range args.Pairs {
			if pair.Key.Text == "$defs" {
				p.frame(n, pair.Key, pair.Value)
			}
		}
		p.properties(n, slices.DeleteFunc(slices.Clone(args.Pairs), func(p yamldoc.Pair) bool { return p.Key.Text == "$defs" }))
	}
	p.settle()
	return n
}

// Result reads a manifest's result. With none, the result is a string, or any
// value for an external tool.
func (b *Builder) Result(goName string, doc *yamldoc.Node, external bool) *model.Type {
	switch {
	case doc != nil:
		return b.root(goName, b.parseWhole(doc, dialect{external: external, result: true}))
	case external:
		return &model.Type{Kind: model.Any, Nullable: true, External: true}
	}
	return &model.Type{Kind: model.String}
}

// Imported reads a tool's input or output schema from a file into a struct.
func (b *Builder) Imported(goName string, doc *yamldoc.Node, external bool) *model.Type {
	return b.imported(goName, doc, external, nil)
}

// imported leaves out what edit lifts, unless that is nil.
func (b *Builder) imported(goName string, doc *yamldoc.Node, external bool, edit *node) *model.Type {
	if doc == nil {
		doc = &yamldoc.Node{Kind: yamldoc.Map}
	}
	p := b.newParser()
	p.document = importedDocument(doc)
	n := p.schema(doc, dialect{imported: true, external: external})
	p.settle()
	if edit != nil {
		n = (&lifter{b, map[[2]*node]*node{}}).loosened(n, edit)
	}
	p.reportRejections(n)
	if n.allowed() == objectType && slices.ContainsFunc(flatten(n), func(n *node) bool { return len(n.properties) > 0 }) {
		return b.root(goName, n)
	}
	object := b.newNode(n.pos, n.dialect)
	object.types, object.record = objectType, true
	if n.allowed()&objectType == 0 {
		b.diags.Errorf(n.pos, "a tool's schema must describe an object; put this one under properties")
	} else {
		object.refer(n.pos, n)
	}
	return b.root(goName, object)
}

func (b *Builder) parseWhole(doc *yamldoc.Node, d dialect) *node {
	p := b.newParser()
	n := p.schema(doc, d)
	p.settle()
	return n
}

func (b *Builder) root(goName string, n *node) *model.Type {
	t := b.lower([]*node{n}, place{prefix: strings.TrimSuffix(goName, "Args"), name: goName, exact: true, external: n.external})
	b.finish(t)
	return t
}

func (b *Builder) isMap(doc *yamldoc.Node, what string) bool {
	if doc != nil && doc.Kind != yamldoc.Map && doc.Kind != yamldoc.Null {
		b.diags.Errorf(doc.Pos, "%s must be a map from names to schemas, not %v; write entries such as id: {type: string}", what, doc.Kind)
	}
	return doc != nil && doc.Kind == yamldoc.Map
}

func (b *Builder) declare(name string, pos diag.Pos) string {
	b.taken[name] = true
	b.names = append(b.names, model.Ref{Name: name, Pos: pos})
	return name
}

// derive declares a name that the user did not choose, and so cannot change.
func (b *Builder) derive(name string, pos diag.Pos) string {
	if strings.HasSuffix(name, "Args") || strings.HasSuffix(name, "Result") { // as a tool's own types do
		name += "Value"
	}
	return b.declare(unused(name, b.taken), pos)
}

func unused(name string, taken map[string]bool) string {
	free := name
	for i := 2; taken[free]; i++ {
		free = fmt.Sprint(name, i)
	}
	return free
}

// finish completes the types that are being built, and checks them.
func (b *Builder) finish(roots ...*model.Type) {
	for i := 0; i < len(b.pending); i++ {
		b.pending[i]()
	}
	for _, t := range Reachable(roots...) {
		b.breakCycle(t)
	}
	for _, check := range b.checks {
		check()
	}
	b.pending, b.checks = nil, nil
}

// breakCycle makes sure that Go can declare a type that contains itself.
func (b *Builder) breakCycle(t *model.Type) {
	spelled := func(t *model.Type) []*model.Type {
		if t.Name != "" || t.Go != nil || t.Elem == nil || t.Kind == model.Any {
			return nil
		}
		return []*model.Type{t.Elem}
	}
	if t.Kind != model.Pointer && slices.Contains(reach(spelled(t), spelled), t) {
		t.Name = b.derive("Nested", t.Pos)
	}
	embedded := func(t *model.Type) (types []*model.Type) {
		for _, f := range t.Fields {
			types = append(types, f.Type)
		}
		return types
	}
	for _, f := range t.Fields {
		if t.Go == nil && f.Type.Kind == model.Object && slices.Contains(reach([]*model.Type{f.Type}, embedded), t) {
			b.diags.Errorf(f.Pos, "%s is required at every depth, so no value ends; make it optional", f.Name)
			f.Type = &model.Type{Pos: f.Pos}
		}
	}
}

// checkDefault reports and drops a field's default that its type refuses. JSON
// Schema allows such a default, so in an imported schema it is a warning.
func (b *Builder) checkDefault(f *model.Field, pos diag.Pos, d dialect) {
	b.checks = append(b.checks, func() {
		if f.Default == nil { // an earlier check dropped it
			return
		}
		if err := Check(f.Type, f.Default); err != nil {
			b.diags.Add(diag.Diagnostic{
				Pos: pos, Warning: d.imported,
				Message: fmt.Sprintf("%v, by its own schema; correct it or remove it", codec.Under(err, "default")),
			})
			f.Default = nil
		}
	})
}

// Reachable returns the parts of each type.
func Reachable(types ...*model.Type) []*model.Type { return reach(types, (*model.Type).Inside) }

// Recursive reports whether t lies inside itself.
func Recursive(t *model.Type) bool { return slices.Contains(Reachable(t.Inside()...), t) }

// copyOf returns a type that may be changed without changing t. For nil it
// returns an Any.
func copyOf(t *model.Type) *model.Type {
	if t == nil {
		return &model.Type{}
	}
	c := *t
	c.Also, c.Notes = slices.Clip(c.Also), slices.Clip(c.Notes)
	return &c
}
