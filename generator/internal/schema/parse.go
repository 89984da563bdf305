package schema

import (
	"encoding/json"
	"fmt"
	"go/token"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
	"github.com/guardgen/guardgen/runtime/codec"
)

var (
	boundKeywords = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
	countKeywords = []string{"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains"}
	noteKeywords  = []string{"title", "examples", "example", "deprecated", "readOnly", "writeOnly", "$comment", "contentEncoding", "contentMediaType"}
	// These say how to find or read a schema, and nothing of values.
	frameKeywords = []string{"$schema", "$id", "$anchor", "$defs", "definitions"}
	// Schema generators write these beside the standard keywords.
	foreignNotes = []string{"discriminator", "enumNames", "enumDescriptions", "markdownDescription", "propertyOrdering", "contentSchema", "externalDocs"}

	oneSchema   = []string{"items", "additionalItems", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else"}
	schemaLists = []string{"allOf", "anyOf", "oneOf", "prefixItems"}
	schemaMaps  = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
	// Under these the manifest's defaults would change what is being tested.
	conditions = []string{"not", "if", "then", "else", "contains", "propertyNames", "dependentSchemas"}

	refusedKeywords = map[string]string{
		"unevaluatedProperties": "use additionalProperties",
		"unevaluatedItems":      "use items",
		"$dynamicRef":           "use $ref",
		"$dynamicAnchor":        "use $anchor",
		"$recursiveRef":         "use $ref",
		"$recursiveAnchor":      "use $anchor",
		"$vocabulary":           "remove it",
	}
	knownKeywords = slices.Concat(boundKeywords, countKeywords, noteKeywords, frameKeywords, oneSchema, schemaLists, schemaMaps, []string{
		"type", "nullable", "enum", "const", "pattern", "format", "uniqueItems", "required", "dependentRequired", "$ref", "description", "default",
	})
	manifestKeywords = []string{"optional", "keep_null", "lift", "go_name", "secret", "origin", "links", "words", "within", "except", "hosts", "commands"}
)

// maxChain bounds the nesting of schemas through references.
const maxChain = 1000

// A parser reads the schemas of one declaration.
type parser struct {
	*Builder
	document
	nodes      map[site]*node
	created    []*node
	rejections []*rejection // of an imported schema
}

type site struct {
	doc *yamldoc.Node
	dialect
}

func (b *Builder) newParser() *parser { return &parser{Builder: b, nodes: map[site]*node{}} }

func (b *Builder) newNode(pos diag.Pos, d dialect) *node {
	b.lastID++
	return &node{id: b.lastID, pos: pos, dialect: d, types: anyType}
}

// schema reads a schema that is not a property's.
func (p *parser) schema(doc *yamldoc.Node, d dialect) *node {
	n := p.parse(doc, d)
	p.notProperty(n)
	return n
}

func (p *parser) notProperty(n *node) {
	for key, given := range map[string]*yamldoc.Node{"optional": n.optional, "keep_null": n.keepNull, "go_name": n.goName} {
		if given != nil {
			p.diags.Errorf(given.Pos, "%s applies only to a property; move it to one, or remove it", key)
		}
	}
}

func (p *parser) parse(doc *yamldoc.Node, d dialect) *node {
	n := p.nodes[site{doc, d}]
	if n == nil {
		n = p.newNode(doc.Pos, d)
		if len(p.enclosing) < maxChain {
			p.read(n, doc)
		} else {
			p.diags.Errorf(doc.Pos, "references lead more than %d schemas deep; flatten them", maxChain)
		}
	}
	return n
}

func isNull(doc *yamldoc.Node) bool { return doc.Kind == yamldoc.Null && doc.Text == "null" }

// inUnion reports whether doc is a branch of the schema that is being read.
func (p *parser) inUnion(doc *yamldoc.Node) bool {
	if len(p.enclosing) == 0 {
		return false
	}
	return slices.ContainsFunc(p.enclosing[len(p.enclosing)-1].Pairs, func(pair yamldoc.Pair) bool {
		return (pair.Key.Text == "anyOf" || pair.Key.Text == "oneOf") && slices.Contains(pair.Value.Items, doc)
	})
}

func (p *parser) read(n *node, doc *yamldoc.Node) {
	p.nodes[site{doc, n.dialect}] = n
	p.created = append(p.created, n)
	switch {
	case doc.Kind == yamldoc.Bool && doc.Text == "false":
		n.types = 0
	case isNull(doc) && !n.imported && p.inUnion(doc):
		p.typeKeyword(n, doc)
	case doc.Kind == yamldoc.String && !n.imported:
		p.reject(n, doc.Pos, "a schema must be a map; write {type: %s}", doc.Text)
	case doc.Kind != yamldoc.Bool && doc.Kind != yamldoc.Map:
		p.reject(n, doc.Pos, "a schema must be a map, not %v; write one such as {type: string}, or {} for any value", doc.Kind)
	}
	p.enclosing = append(p.enclosing, doc)
	for _, pair := range doc.Pairs {
		n.reading = pair.Key.Text
		p.keyword(n, doc, pair.Key, pair.Value)
	}
	n.reading = ""
	p.enclosing = p.enclosing[:len(p.enclosing)-1]
	if doc.Get("nullable") != nil && doc.Get("nullable").Text == "true" || n.keepNull != nil {
		p.allowNull(n)
	}
	if n.implies() {
		n.imply(doc.Get("required") != nil)
	}
}

// allowNull applies OpenAPI's nullable to a type, named or not, an enum or a union.
func (p *parser) allowNull(n *node) {
	n.nullable = true
	n.types |= nullType
	for i, v := range n.values {
		if v.name == "enum" && typesOf(v.json, false)&nullType == 0 {
			n.values[i].json = marshal(append(elements(v.json), json.RawMessage("null")))
		}
	}
	for i, s := range n.subs {
		switch {
		case s.name == "allOf" && len(s.nodes) == 1:
			n.subs[i] = p.orNull(s.nodes[0])
		case s.name == "anyOf" || s.name == "oneOf" || s.name == "allOf" && n.imported:
			rest := p.newNode(s.pos, n.dialect)
			rest.subs = []sub{s}
			p.created = append(p.created, rest)
			n.subs[i] = p.orNull(rest)
		}
	}
}

// imply applies the manifest's defaults, but for which properties are
// required: that waits until every named type is known.
func (n *node) imply(listsRequired bool) {
	switch untyped := n.typePos == (diag.Pos{}); {
	case untyped && n.properties != nil:
		n.types &= objectType
	case untyped && n.all("items") != nil:
		n.types &= arrayType
	}
	n.closed = !n.external && n.types != anyType && n.types&objectType != 0 && n.all("additionalProperties") == nil
	if listsRequired && n.required == nil {
		n.required = []*yamldoc.Node{}
	}
}

// reject reports a keyword that cannot be enforced. An external tool's own
// handler still enforces its imported schema, so there it is a warning.
func (p *parser) reject(n *node, pos diag.Pos, format string, args ...any) {
	n.lossy = true
	if !n.imported {
		p.diags.Errorf(pos, format, args...)
		return
	}
	r := &rejection{keyword: n.reading, Diagnostic: diag.Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...), Warning: n.external}}
	switch {
	case n.external:
		r.Message += " (the guard leaves this to the tool's own handler)"
	case n.reading == "pattern":
		r.Message += " (a pattern under the tool's args in the manifest replaces this one)"
	}
	n.rejected = append(n.rejected, r)
	p.rejections = append(p.rejections, r)
}

// is reports whether a keyword's value has the kind, and rejects it if not.
func (p *parser) is(n *node, key, v *yamldoc.Node, kind yamldoc.Kind) bool {
	if v.Kind != kind {
		p.reject(n, v.Pos, "%s must be %v, not %v; correct it", key.Text, kind, v.Kind)
	}
	return v.Kind == kind
}

func (p *parser) keyword(n *node, doc, key, v *yamldoc.Node) {
	name := key.Text
	switch {
	case name == "description":
		if v.Kind != yamldoc.Null && p.is(n, key, v, yamldoc.String) {
			n.doc = strings.TrimSpace(v.Text)
		}
	case name == "default" && v.Kind != yamldoc.Null:
		n.fallback = v
	case name == "default", slices.Contains(noteKeywords, name),
		n.imported && (strings.HasPrefix(name, "x-") || slices.Contains(foreignNotes, name)):
		n.note(name, v.JSON())
	case name == "id" && n.imported && v.Kind == yamldoc.String: // draft 4's $id
	case slices.Contains(frameKeywords, name):
		p.frame(n, key, v)
	case p.draft7 && name != "$ref" && doc.Get("$ref") != nil:
		p.diags.Warnf(key.Pos, "draft 7 gives %s no meaning beside $ref; put both under allOf to enforce it", name)
	case !n.imported && slices.Contains(manifestKeywords, name):
		p.manifestKeyword(n, key, v)
	case refusedKeywords[name] != "":
		p.reject(n, key.Pos, "%s cannot be enforced; %s", name, refusedKeywords[name])
	case name == "set" && !n.imported:
		p.diags.Errorf(key.Pos, "set stands only on an argument of a tool, not inside one or on a type; move it there, and give it the whole value")
	case !slices.Contains(knownKeywords, name):
		valid := knownKeywords
		if !n.imported {
			valid = slices.Concat(valid, manifestKeywords)
		}
		p.reject(n, key.Pos, "unknown schema keyword %q; %s", name, diag.Suggest(name, valid))
	case name == "$ref":
		if p.is(n, key, v, yamldoc.String) {
			n.refer(v.Pos, p.resolve(n, doc, v))
		}
	case name == "type":
		p.typeKeyword(n, v)
	case slices.Contains(oneSchema, name) || slices.Contains(schemaLists, name):
		p.applicator(n, doc, key, v)
	case slices.Contains(schemaMaps, name) || name == "dependentRequired":
		if p.is(n, key, v, yamldoc.Map) {
			p.keyed(n, key, v)
		}
	case v.Kind == yamldoc.Bool && inclusiveBounds[name] != "":
		if v.Text == "true" && doc.Get(inclusiveBounds[name]) == nil {
			p.reject(n, v.Pos, "%s: true needs %s beside it; write the bound in place of true", name, inclusiveBounds[name])
		}
	default:
		p.assertion(n, exclusiveKey(doc, key), v)
	}
}

// inclusiveBounds names the bound that each flag of draft 4 makes exclusive.
var inclusiveBounds = map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}

// exclusiveKey returns the key of a bound under the name that its flag gives it,
// and any other key as it is.
func exclusiveKey(doc, key *yamldoc.Node) *yamldoc.Node {
	for exclusive, bound := range inclusiveBounds {
		if flag := doc.Get(exclusive); key.Text == bound && flag != nil && flag.Kind == yamldoc.Bool && flag.Text == "true" {
			return &yamldoc.Node{Kind: yamldoc.String, Pos: key.Pos, Text: exclusive}
		}
	}
	return key
}

func (n *node) note(name string, v json.RawMessage) {
	n.notes = append(n.notes, model.Keyword{Name: name, Value: v, Note: true})
}

func (n *node) refer(pos diag.Pos, target *node) {
	if target != nil {
		n.subs = append(n.subs, sub{name: "allOf", pos: pos, nodes: []*node{target}})
	}
}

func (p *parser) frame(n *node, key, v *yamldoc.Node) {
	if key.Text != "$defs" && key.Text != "definitions" {
		p.is(n, key, v, yamldoc.String)
	} else if p.is(n, key, v, yamldoc.Map) && !n.imported {
		for _, def := range v.Pairs { // for their errors, used or not
			p.schema(def.Value, n.dialect)
		}
	}
}

func (p *parser) manifestKeyword(n *node, key, v *yamldoc.Node) {
	switch key.Text {
	case "optional":
		if p.is(n, key, v, yamldoc.Bool) {
			n.optional = v
		}
	case "keep_null":
		if p.is(n, key, v, yamldoc.Bool) && v.Text == "true" {
			n.keepNull = key
		}
	case "lift":
		p.readLifts(n, v)
	case "go_name":
		if token.IsIdentifier(v.Text) && token.IsExported(v.Text) {
			n.goName = v
		} else {
			p.diags.Errorf(v.Pos, "go_name must be an exported Go name, such as UserID; correct it")
		}
	default:
		p.mark(n, key, v)
	}
}

func (p *parser) typeKeyword(n *node, v *yamldoc.Node) {
	list := v.Items
	if len(list) == 0 {
		list = []*yamldoc.Node{v}
	}
	var set typeSet
	var forms []*node
	for _, item := range list {
		switch i := slices.Index(typeNames, item.Text); {
		case i >= 0 && (item.Kind == yamldoc.String || v.Kind == yamldoc.List || !n.imported):
			set |= typeSets[i]
		case item.Kind != yamldoc.String:
			p.reject(n, item.Pos, `type must be a name or a list of names, such as string or [string, "null"]; correct it`)
			return
		case !n.imported && p.named[item.Text] != nil:
			forms = append(forms, p.named[item.Text])
		default:
			valid := typeNames
			if !n.imported {
				valid = slices.AppendSeq(slices.Clone(valid), maps.Keys(p.named))
			}
			p.reject(n, item.Pos, "unknown type %q; %s", item.Text, diag.Suggest(item.Text, valid))
			return
		}
	}
	n.typePos = v.Pos
	switch {
	case forms == nil:
		n.types = set
	case len(list) == 1:
		n.refer(v.Pos, forms[0])
	default:
		if set != 0 {
			plain := p.newNode(v.Pos, n.dialect)
			plain.types = set
			forms = append(forms, plain)
		}
		n.subs = append(n.subs, sub{name: "anyOf", pos: v.Pos, nodes: forms})
	}
}

func (d dialect) under(keyword string) dialect {
	d.partial = d.partial || !d.imported && slices.Contains(conditions, keyword)
	return d
}

func (p *parser) applicator(n *node, doc, key, v *yamldoc.Node) {
	s, docs := sub{name: key.Text, pos: key.Pos}, []*yamldoc.Node{v}
	switch items := doc.Get("items"); {
	case s.name == "items" && v.Kind == yamldoc.List:
		s.name = "prefixItems"
	case s.name == "additionalItems" && items != nil && items.Kind == yamldoc.List:
		s.name = "items"
	case s.name == "additionalItems", (s.name == "then" || s.name == "else") && doc.Get("if") == nil:
		if !n.imported {
			p.diags.Errorf(key.Pos, "%s has no effect without the keyword that it follows; add that, or remove it", s.name)
		}
		return
	}
	if slices.Contains(schemaLists, s.name) {
		if !p.is(n, key, v, yamldoc.List) {
			return
		}
		docs = v.Items
		if len(docs) == 0 {
			p.reject(n, v.Pos, "%s is empty; list at least one schema", key.Text)
			return
		}
	}
	for _, item := range docs {
		s.nodes = append(s.nodes, p.schema(item, n.under(s.name)))
	}
	n.subs = append(n.subs, s)
	if s.name == "not" || s.name == "if" {
		p.checks = append(p.checks, func() { p.reportTestedMarks(s) })
	}
}

// keyed reads a keyword that has an entry for each of some keys.
func (p *parser) keyed(n *node, key, v *yamldoc.Node) {
	if key.Text == "properties" {
		p.properties(n, v.Pairs)
		return
	}
	s := sub{name: key.Text, pos: key.Pos}
	if s.name != "patternProperties" {
		s.name = "dependentSchemas"
	}
	for _, pair := range v.Pairs {
		name, ok := pair.Key.Text, true
		if s.name == "patternProperties" {
			name, ok = p.pattern(n, pair.Key)
		}
		var entry *node
		switch {
		case !ok:
			name, entry = "", p.newNode(pair.Key.Pos, n.dialect) // any key, any value
		case key.Text == "dependentRequired" || key.Text == "dependencies" && pair.Value.Kind == yamldoc.List:
			entry = p.newNode(pair.Value.Pos, n.under(s.name))
			entry.required = p.keyList(n, key, pair.Value)
		default:
			entry = p.schema(pair.Value, n.under(s.name))
		}
		s.keys, s.nodes = append(s.keys, name), append(s.nodes, entry)
	}
	if s.nodes != nil {
		n.subs = append(n.subs, s)
	}
}

func (p *parser) properties(n *node, pairs []yamldoc.Pair) {
	n.properties = []property{}
	for _, pair := range pairs {
		n.properties = append(n.properties, property{pair.Key, p.parse(pair.Value, n.dialect)})
	}
}

func (p *parser) keyList(n *node, key, v *yamldoc.Node) (keys []*yamldoc.Node) {
	if v.Kind == yamldoc.Bool && !n.imported {
		p.diags.Errorf(key.Pos, "%s must list keys; a property is required unless it says optional: true", key.Text)
	} else if p.is(n, key, v, yamldoc.List) {
		for _, item := range v.Items {
			if item.Kind != yamldoc.String {
				p.reject(n, item.Pos, "%s must list keys as text, not %v; put it in quotes", key.Text, item.Kind)
			} else if !slices.ContainsFunc(keys, func(k *yamldoc.Node) bool { return k.Text == item.Text }) {
				keys = append(keys, item)
			}
		}
	}
	return keys
}

func (p *parser) assertion(n *node, key, v *yamldoc.Node) {
	name, text, ok := key.Text, v.JSON(), true
	switch name {
	case "required":
		n.required, ok = p.keyList(n, key, v), false
	case "nullable", "uniqueItems":
		ok = p.is(n, key, v, yamldoc.Bool) && name == "uniqueItems" && v.Text == "true"
	case "const":
		name, text = "enum", marshal([]json.RawMessage{text})
	case "enum":
		ok = p.is(n, key, v, yamldoc.List)
	case "format":
		ok = p.is(n, key, v, yamldoc.String)
		if ok && codec.FormatProblem(v.Text) == "" {
			n.note(name, text)
			return
		}
	case "pattern":
		if !p.is(n, key, v, yamldoc.String) {
			return
		}
		_, ok = p.pattern(n, v)
		if !ok {
			n.note(name, text)
		}
	default:
		text, ok = p.number(n, key, v)
	}
	if ok {
		n.values = append(n.values, value{name, key.Pos, text})
	}
}

func (p *parser) number(n *node, key, v *yamldoc.Node) (json.RawMessage, bool) {
	if !p.is(n, key, v, yamldoc.Number) {
		return nil, false
	}
	const mostStepDigits = 19
	digits, _, _ := strings.Cut(strings.ToLower(v.Text), "e")
	switch number := rational(v.Text); {
	case number == nil:
		p.reject(n, v.Pos, "%s is too far from 1 for a 64-bit number; write a nearer one", key.Text)
	case key.Text == "multipleOf" && (number.Sign() <= 0 || len(strings.Trim(strings.ReplaceAll(digits, ".", ""), "0")) > mostStepDigits):
		p.reject(n, v.Pos, "multipleOf must be above 0 and have at most %d digits; correct it", mostStepDigits)
	case slices.Contains(boundKeywords, key.Text):
		return v.JSON(), true
	case !number.IsInt() || number.Sign() < 0:
		p.reject(n, v.Pos, "%s must be a whole number from 0; correct it", key.Text)
	case !number.Num().IsInt64() || number.Num().Int64() > math.MaxInt32:
		return marshal(math.MaxInt32), true // more than any input holds
	default:
		return marshal(number.Num()), true
	}
	return nil, false
}

// pattern returns a regular expression that package regexp can run.
func (p *parser) pattern(n *node, v *yamldoc.Node) (string, bool) {
	if _, err := codec.ParsePattern(v.Text); err != nil {
		p.reject(n, v.Pos, "bad pattern: %s; use RE2 syntax, which has no lookaround or backreferences",
			strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		return "", false
	}
	return v.Text, true
}
