// Package yamldoc reads YAML and JSON files into trees that keep the position
// of every key and value.
package yamldoc

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// The limits of a document. Keys count as values.
const (
	maxDepth  = 200
	maxValues = 400_000
)

var (
	errTooDeep = fmt.Errorf("nested more than %d levels deep; flatten it", maxDepth)
	errTooMany = fmt.Errorf("the file holds more than %d values; make it smaller", maxValues)
)

// Kind is the JSON type of a Node.
type Kind int

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

// String names the kind for a message, with its article.
func (k Kind) String() string {
	return [...]string{"nothing", "true or false", "a number", "text", "a list", "a map"}[k]
}

// A Node is one value. Aliases and merge keys are already expanded, and no
// map holds a key twice.
type Node struct {
	Kind Kind
	Pos  diag.Pos
	// Text is a String's value, and the JSON text of any other scalar.
	Text  string
	Items []*Node // List
	Pairs []Pair  // Map, in the order written

	origin *origin // where a YAML scalar's text starts
}

// A Pair is an entry of a map. Its key is always a String.
type Pair struct{ Key, Value *Node }

// Get returns the value under a key, or nil. The node may be nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for _, p := range n.Pairs {
			if p.Key.Text == key {
				return p.Value
			}
		}
	}
	return nil
}

// JSON returns the value as compact JSON, with keys in the order written.
func (n *Node) JSON() json.RawMessage {
	var b bytes.Buffer
	n.writeJSON(&b)
	return b.Bytes()
}

func (n *Node) writeJSON(b *bytes.Buffer) {
	switch n.Kind {
	case String:
		enc := json.NewEncoder(b)
		enc.SetEscapeHTML(false)
		_ = enc.Encode(n.Text) // a string always encodes
		b.Truncate(b.Len() - 1)
	case List:
		b.WriteByte('[')
		for i, item := range n.Items {
			if i > 0 {
				b.WriteByte(',')
			}
			item.writeJSON(b)
		}
		b.WriteByte(']')
	case Map:
		b.WriteByte('{')
		for i, p := range n.Pairs {
			if i > 0 {
				b.WriteByte(',')
			}
			p.Key.writeJSON(b)
			b.WriteByte(':')
			p.Value.writeJSON(b)
		}
		b.WriteByte('}')
	case Null:
		b.WriteString("null")
	default:
		b.WriteString(n.Text)
	}
}
