package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

// ParseJSON parses one JSON value. It returns nil if diags says why it cannot.
func ParseJSON(file string, text []byte, diags *diag.List) *Node {
	if !isText(file, text, diags) {
		return nil
	}
	p := &jsonParser{
		dec:    json.NewDecoder(bytes.NewReader(text)),
		cursor: cursor{text: text, pos: diag.Pos{File: file, Line: 1, Col: 1}},
		diags:  diags,
	}
	// A pass of its own, because Token gives no usable offset for an error.
	var syntax *json.SyntaxError
	if err := json.Unmarshal(text, new(json.RawMessage)); errors.As(err, &syntax) {
		if pos := p.advance(int(syntax.Offset) - 1); strings.HasSuffix(err.Error(), "exceeded max depth") {
			diags.Errorf(pos, "%v", errTooDeep)
		} else {
			diags.Errorf(pos, "invalid JSON: %v; the file must hold one whole JSON value", err)
		}
		return nil
	}
	p.dec.UseNumber()
	n, err := p.value(0)
	if err != nil {
		diags.Errorf(p.pos, "%v", err)
		return nil
	}
	return n
}

type jsonParser struct {
	cursor
	dec    *json.Decoder
	diags  *diag.List
	values int
}

func (p *jsonParser) value(depth int) (*Node, error) {
	rest := bytes.TrimLeft(p.text[p.dec.InputOffset():], " \t\r\n,:")
	n := &Node{Pos: p.advance(len(p.text) - len(rest))}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	p.values++
	if p.values > maxValues {
		return nil, errTooMany
	}
	token, err := p.dec.Token()
	switch token := token.(type) {
	case nil:
		n.Text = "null"
	case bool:
		n.Kind, n.Text = Bool, strconv.FormatBool(token)
	case json.Number:
		n.Kind, n.Text = Number, token.String()
	case string:
		n.Kind, n.Text = String, token
	case json.Delim:
		n.Kind = List
		if token == '{' {
			n.Kind = Map
		}
		err = p.members(n, depth+1)
	}
	return n, err
}

func (p *jsonParser) members(n *Node, depth int) error {
	keys := keySet{}
	for p.dec.More() {
		first, err := p.value(depth)
		if err != nil {
			return err
		}
		if n.Kind == List {
			n.Items = append(n.Items, first)
			continue
		}
		value, err := p.value(depth)
		if err != nil {
			return err
		}
		if keys.add(first, p.diags) {
			n.Pairs = append(n.Pairs, Pair{first, value})
		}
	}
	_, err := p.dec.Token()
	return err
}
