package schema

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// A document holds what a $ref can point at.
type document struct {
	enclosing []*yamldoc.Node // the schemas being read, outermost first

	// Only an imported schema has these.
	draft7    bool
	base      map[*yamldoc.Node]*url.URL
	resources map[string]*yamldoc.Node // by $id or $anchor
}

func importedDocument(root *yamldoc.Node) document {
	d := document{base: map[*yamldoc.Node]*url.URL{}, resources: map[string]*yamldoc.Node{}}
	if draft := root.Get("$schema"); draft != nil {
		d.draft7 = strings.Contains(draft.Text, "/draft-0")
	}
	base := &url.URL{Scheme: "schema", Host: "root", Path: "/"}
	d.resources[base.String()] = root
	d.index(root, base)
	return d
}

func (d *document) index(doc *yamldoc.Node, base *url.URL) {
	if id := doc.Get("$id"); id != nil && id.Kind == yamldoc.String && (!d.draft7 || doc.Get("$ref") == nil) {
		if u, err := base.Parse(id.Text); err == nil {
			base = u
			d.resources[u.String()] = doc
		}
	}
	if anchor := cmp.Or(doc.Get("$anchor"), doc.Get("$dynamicAnchor")); anchor != nil {
		d.resources[base.ResolveReference(&url.URL{Fragment: anchor.Text}).String()] = doc
	}
	d.base[doc] = base
	for _, item := range doc.Items {
		d.index(item, base)
	}
	for _, pair := range doc.Pairs {
		if slices.Contains(schemaMaps, pair.Key.Text) {
			for _, entry := range pair.Value.Pairs {
				d.index(entry.Value, base)
			}
		} else if !slices.Contains([]string{"enum", "const", "default", "examples"}, pair.Key.Text) {
			d.index(pair.Value, base)
		}
	}
}

// find returns what an imported schema's reference points at, or nil.
func (d *document) find(from *yamldoc.Node, ref *url.URL) *yamldoc.Node {
	if d.base[from] == nil {
		return nil
	}
	target := d.base[from].ResolveReference(ref)
	if ref.Fragment != "" && !strings.HasPrefix(ref.Fragment, "/") {
		return d.resources[target.String()]
	}
	target.Fragment, target.RawFragment = "", ""
	return follow(d.resources[target.String()], ref.Fragment)
}

var unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")

// follow applies a JSON pointer.
func follow(doc *yamldoc.Node, pointer string) *yamldoc.Node {
	for _, token := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(token); err == nil && doc != nil && 0 <= i && i < len(doc.Items) {
			doc = doc.Items[i]
		} else {
			doc = doc.Get(unescapeToken.Replace(token))
		}
	}
	return doc
}

// resolve returns the schema that a $ref names. A manifest is not one schema,
// so there a pointer starts from the nearest schema around it that has the
// target, and failing that may name an entry of types.
func (p *parser) resolve(n *node, from, v *yamldoc.Node) *node {
	ref, err := url.Parse(v.Text)
	if err != nil {
		p.reject(n, v.Pos, "$ref %q is not a URI; write one such as #/$defs/name", v.Text)
		return nil
	}
	last := strings.LastIndex(ref.Fragment, "/")
	folder := ref.Fragment[:last+1]
	key := unescapeToken.Replace(ref.Fragment[last+1:])
	var target *yamldoc.Node
	switch {
	case n.imported:
		target = p.find(from, ref)
	case v.Text == "#":
		target = p.enclosing[0]
	case strings.HasPrefix(v.Text, "#/"):
		for _, around := range slices.Backward(p.enclosing) {
			target = follow(around, ref.Fragment)
			if target != nil {
				break
			}
		}
		if target == nil && slices.Contains([]string{"/types/", "/$defs/", "/definitions/"}, folder) && p.named[key] != nil {
			return p.named[key]
		}
	}
	if target == nil {
		p.dangling(n, v)
		return nil
	}
	resolved := p.parse(target, n.dialect)
	if folder == "/$defs/" || folder == "/definitions/" {
		resolved.hint = key
	}
	return resolved
}

// dangling reports a $ref that leads nowhere.
func (p *parser) dangling(n *node, v *yamldoc.Node) {
	if !strings.HasPrefix(v.Text, "#") {
		p.reject(n, v.Pos, "$ref %q points outside this schema, and nothing is fetched; copy its target into $defs", v.Text)
		return
	}
	var valid []string
	for _, around := range p.enclosing {
		for _, pair := range around.Pairs {
			for _, def := range pair.Value.Pairs {
				if pair.Key.Text == "$defs" || pair.Key.Text == "definitions" {
					valid = append(valid, "#/"+pair.Key.Text+"/"+def.Key.Text)
				}
			}
		}
	}
	if !n.imported {
		for name := range maps.Keys(p.named) {
			valid = append(valid, "#/types/"+name)
		}
	}
	p.reject(n, v.Pos, "$ref %q points at nothing; %s", v.Text, diag.Suggest(v.Text, valid))
}

// settle finishes the nodes that p has read, now that all references lead
// somewhere.
func (p *parser) settle() {
	for _, n := range p.created {
		if slices.Contains(reach(n.inPlace(), (*node).inPlace), n) {
			p.reject(n, n.pos, "this schema is defined as itself; recur through a property or an item")
			n.subs = nil
		}
	}
	for _, n := range p.created {
		if n.implies() {
			p.require(n)
		}
		if n.imported {
			n.loosen()
		}
	}
	p.created = nil
}

// require applies the manifest's rule for which properties are required.
func (p *parser) require(n *node) {
	listed := n.required != nil
	for _, prop := range n.properties {
		inList := slices.ContainsFunc(n.required, func(k *yamldoc.Node) bool { return k.Text == prop.key.Text })
		switch optional := prop.node.optional; {
		case optional == nil:
			// A union of T and null is an optional T; an untyped value is not.
			if !listed && (prop.node.allowed() == anyType || !prop.node.acceptsNull()) {
				n.required = append(n.required, prop.key)
			}
		case optional.Text == "true" && inList:
			p.diags.Errorf(optional.Pos, "%s is optional, but its object lists it as required; remove one of the two", prop.key.Text)
		case optional.Text == "false" && !inList:
			n.required = append(n.required, prop.key)
		}
	}
}

// loosen drops the keywords that would refuse valid values because a schema
// under them now accepts more than it should.
func (n *node) loosen() {
	var kept []sub
	for _, s := range n.subs {
		nodes := s.nodes
		if s.name == "then" || s.name == "else" {
			nodes = n.all("if")
		}
		switch {
		case !slices.Contains([]string{"oneOf", "not", "if", "then", "else", "contains"}, s.name),
			!slices.ContainsFunc(reach(nodes, (*node).children), func(n *node) bool { return n.lossy }):
			kept = append(kept, s)
		case s.name == "oneOf":
			s.name, n.lossy = "anyOf", true
			kept = append(kept, s)
		default:
			n.lossy = true
		}
	}
	n.subs = kept
}
