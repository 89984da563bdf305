package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/model"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// A node is one schema as it was written, with its references resolved and the
// spellings of draft 7 turned into those of 2020-12.
type node struct {
	dialect
	id   int
	pos  diag.Pos
	name string // the Go name of an entry of types
	hint string // the key under which it is defined

	types   typeSet
	typePos diag.Pos // zero if the node names no type
	values  []value
	subs    []sub

	properties []property
	required   []*yamldoc.Node
	closed     bool // by the manifest's default, which allOf may widen
	record     bool // must become a struct even with no properties
	lossy      bool // lacks a keyword that cannot be enforced
	nullable   bool // says nullable: true

	reading  string // the keyword that the parser is at
	rejected []*rejection
	lifts    []*lift

	doc      string
	notes    []model.Keyword
	fallback *yamldoc.Node
	optional *yamldoc.Node
	goName   *yamldoc.Node
	keepNull *yamldoc.Node
	marks    []mark

	// What allowed and acceptsNull have found, since nodes are shared.
	knownTypes *typeSet
	knownNull  *bool
}

// A dialect is the set of defaults under which a schema is read.
type dialect struct {
	imported bool // from a file, with JSON Schema's own meaning
	external bool
	result   bool
	partial  bool // a refinement or a condition, which implies nothing
}

// implies reports whether the manifest's defaults hold: objects are closed, and
// properties required.
func (d dialect) implies() bool { return !d.imported && !d.partial }

// A value is a keyword that holds no schema.
type value struct {
	name string
	pos  diag.Pos
	json json.RawMessage
}

// A sub is a keyword that holds schemas. $ref is an allOf of one.
type sub struct {
	name  string
	pos   diag.Pos
	keys  []string
	nodes []*node
}

type property struct {
	key  *yamldoc.Node
	node *node
}

// all returns the schemas under any of the keywords.
func (n *node) all(keywords ...string) (nodes []*node) {
	for _, s := range n.subs {
		if slices.Contains(keywords, s.name) {
			nodes = append(nodes, s.nodes...)
		}
	}
	return nodes
}

// inPlace returns the schemas that apply to the same value as n does.
func (n *node) inPlace() []*node {
	return n.all("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas")
}

func (n *node) children() (nodes []*node) {
	for _, s := range n.subs {
		nodes = append(nodes, s.nodes...)
	}
	for _, p := range n.properties {
		nodes = append(nodes, p.node)
	}
	return nodes
}

// reach returns the starts and all that follows from them, each once.
func reach[T comparable](starts []T, next func(T) []T) (all []T) {
	seen := map[T]bool{}
	var visit func([]T)
	visit = func(list []T) {
		for _, item := range list {
			if !seen[item] {
				seen[item] = true
				all = append(all, item)
				visit(next(item))
			}
		}
	}
	visit(starts)
	return all
}

// flatten returns the schemas that every value but null must match in order
// to match all of nodes.
func flatten(nodes ...*node) []*node {
	return reach(nodes, func(n *node) (parts []*node) {
		for _, s := range n.subs {
			parts = append(parts, s.conjuncts()...)
		}
		return parts
	})
}

// conjuncts returns the schemas of an allOf, or the T of a union of T and null.
func (s sub) conjuncts() []*node {
	if s.name == "allOf" {
		return s.nodes
	}
	if s.name == "anyOf" || s.name == "oneOf" {
		forms := slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool { return n.allowed() == nullType })
		if len(forms) == 1 {
			return forms
		}
	}
	return nil
}

// shapes reports whether n says what is inside an object or an array.
func (n *node) shapes() bool {
	return n.record || n.properties != nil || n.required != nil ||
		n.all("items", "prefixItems", "additionalProperties", "patternProperties") != nil
}

// matters reports whether n says anything of a value beyond what its
// conjuncts do.
func (n *node) matters() bool {
	return n.name != "" || n.types != anyType || n.values != nil || n.marks != nil || n.shapes() ||
		slices.ContainsFunc(n.subs, func(s sub) bool { return s.conjuncts() == nil })
}

// allowed returns the types of which n may have values.
func (n *node) allowed() typeSet {
	if n.knownTypes != nil {
		return *n.knownTypes
	}
	set := n.types
	for _, v := range n.values {
		if v.name == "enum" {
			set &= typesOf(v.json, n.types != anyType && n.types&fractionType != 0)
		}
	}
	for _, s := range n.subs {
		switch s.name {
		case "allOf":
			set &= allowedByAll(s.nodes)
		case "anyOf", "oneOf":
			var union typeSet
			for _, form := range s.nodes {
				union |= form.allowed()
			}
			set &= union
		}
	}
	n.knownTypes = &set
	return set
}

func allowedByAll(nodes []*node) typeSet {
	set := anyType
	for _, n := range nodes {
		set &= n.allowed()
	}
	return set
}

func acceptNull(nodes []*node) bool {
	return !slices.ContainsFunc(nodes, func(n *node) bool { return !n.acceptsNull() })
}

func (n *node) acceptsNull() bool {
	if n.knownNull != nil {
		return *n.knownNull
	}
	ok := n.allowed()&nullType != 0
	for _, s := range n.subs {
		switch s.name {
		case "allOf":
			ok = ok && acceptNull(s.nodes)
		case "anyOf", "oneOf":
			forms := len(slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool { return !n.acceptsNull() }))
			ok = ok && (forms == 1 || forms > 1 && s.name == "anyOf")
		case "not":
			ok = ok && !acceptNull(s.nodes)
		case "if":
			outcome := "else"
			if acceptNull(s.nodes) {
				outcome = "then"
			}
			ok = ok && acceptNull(n.all(outcome))
		}
	}
	n.knownNull = &ok
	return ok
}

// A typeSet is a set of JSON types, in which numbers are whole or not.
type typeSet uint8

const (
	nullType typeSet = 1 << iota
	booleanType
	integerType
	fractionType
	stringType
	arrayType
	objectType

	numberType = integerType | fractionType
	anyType    = objectType<<1 - 1
)

var (
	typeNames = []string{"string", "number", "integer", "boolean", "array", "object", "null"}
	typeSets  = []typeSet{stringType, numberType, integerType, booleanType, arrayType, objectType, nullType}
)

func (s typeSet) names() (names []string) {
	for i, set := range typeSets {
		if s&set == set {
			names, s = append(names, typeNames[i]), s&^set
		}
	}
	return names
}

func (s typeSet) String() string { return strings.Join(s.names(), " or ") }

// typesOf returns the types in a list of values. A whole number counts as an
// integer unless asNumbers is set or int64 cannot hold it.
func typesOf(list json.RawMessage, asNumbers bool) (set typeSet) {
	for _, v := range elements(list) {
		switch v[0] {
		case 'n':
			set |= nullType
		case 't', 'f':
			set |= booleanType
		case '"':
			set |= stringType
		case '[':
			set |= arrayType
		case '{':
			set |= objectType
		default:
			set |= integerType
			if n := rational(string(v)); asNumbers || n == nil || !n.IsInt() || !n.Num().IsInt64() {
				set |= fractionType
			}
		}
	}
	return set
}
