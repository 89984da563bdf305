package yamldoc

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// A Reader takes values of each shape out of nodes. After an error it returns
// a harmless value, so that reading goes on.
type Reader struct{ *diag.List }

// Keys says how to read each key of an object.
type Keys map[string]func(*Node)

// Object reads a map with fixed keys, and rejects any other.
func (r Reader) Object(n *Node, what string, known Keys, required ...string) {
	if !r.Require(n, Map, what) {
		return
	}
	names := slices.Sorted(maps.Keys(known))
	hinted := map[string]bool{}
	for _, p := range n.Pairs {
		if read := known[p.Key.Text]; read != nil {
			read(p.Value)
			continue
		}
		hint := diag.Suggest(p.Key.Text, names)
		r.Errorf(p.Key.Pos, "unknown key %.200q in %s; %s", p.Key.Text, what, hint)
		for _, key := range required {
			hinted[key] = hinted[key] || strings.Contains(hint, strconv.Quote(key))
		}
	}
	for _, key := range required {
		if n.Get(key) == nil && !hinted[key] { // not just misspelt
			r.Errorf(n.Pos, "%s lacks the key %q; add it", what, key)
		}
	}
}

// Require reports whether a node is of a kind, and says so if it is not.
func (r Reader) Require(n *Node, kind Kind, what string) bool {
	if n.Kind != kind {
		r.Errorf(n.Pos, "%s must be %s, and this is %s", what, kind, n.Kind)
	}
	return n.Kind == kind
}

// Pairs reads a map whose keys are the user's own. It may be left empty.
func (r Reader) Pairs(n *Node, what string) []Pair {
	if n.Kind != Null {
		r.Require(n, Map, what)
	}
	return n.Pairs
}

// Items reads a list.
func (r Reader) Items(n *Node, what string) []*Node {
	if n.Kind == String {
		r.Errorf(n.Pos, "%s must be a list; write [%s]", what, n.Text)
	} else {
		r.Require(n, List, what)
	}
	return n.Items
}

// Text reads text.
func (r Reader) Text(n *Node, what string) string {
	if !r.Require(n, String, what) {
		return ""
	}
	return n.Text
}

// Choice returns one of the words, and the first after an error.
func (r Reader) Choice(n *Node, what string, words ...string) string {
	if n.Kind == String && slices.Contains(words, n.Text) {
		return n.Text
	}
	r.Errorf(n.Pos, "%s cannot be %s; %s", what, n.JSON(), diag.Suggest(n.Text, words))
	return words[0]
}

// Boolean reads true or false.
func (r Reader) Boolean(n *Node, what string) *bool {
	return new(r.Require(n, Bool, what) && n.Text == "true")
}

// Version requires the one version that the file's format has.
func (r Reader) Version(n *Node) {
	if n.Kind != Number || n.Text != "1" {
		r.Errorf(n.Pos, "version %s is not one that this guardgen reads; write version: 1, or upgrade guardgen", n.JSON())
	}
}
