package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/guardgen/guardgen/generator/internal/diag"
)

const quoteBang = `YAML reads an unquoted ! as a tag and drops it; put the whole value in quotes`

// Parse parses one YAML document; an empty one is Null. It returns nil if
// diags says why it cannot.
func Parse(file string, text []byte, diags *diag.List) *Node {
	if !isText(file, text, diags) {
		return nil
	}
	if marks(text) > maxValues {
		diags.Errorf(diag.Pos{File: file}, "%v (each line break and each of , : - ? [ { counts as one)", errTooMany)
		return nil
	}
	p := &yamlParser{file: file, lines: strings.Split(lineBreaks.Replace(string(text)), "\n"), diags: diags, banged: map[int][]rune{}}
	dec := yaml.NewDecoder(bytes.NewReader(text))
	var first, second yaml.Node
	if err := dec.Decode(&first); errors.Is(err, io.EOF) {
		return &Node{Pos: diag.Pos{File: file, Line: 1, Col: 1}, Text: "null"}
	} else if err != nil {
		p.syntaxError(err)
		return nil
	}
	if err := dec.Decode(&second); err == nil {
		diags.Errorf(p.pos(&second), "a second YAML document would be ignored; remove this --- line and merge the two")
	} else if !errors.Is(err, io.EOF) {
		p.syntaxError(err)
		return nil
	}
	n := p.node(first.Content[0], 0)
	if p.aborted {
		return nil
	}
	return n
}

// lineBreaks are those by which the YAML library numbers lines.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// marks counts the characters that may start a value or a pair. The YAML library
// builds its whole tree before any of it can be counted.
func marks(text []byte) (n int) {
	for _, r := range string(text) {
		switch r {
		case ',', ':', '-', '?', '[', '{', '\n', '\r', '\u0085', '\u2028', '\u2029':
			n++
		}
	}
	return n
}

type yamlParser struct {
	file  string
	lines []string
	diags *diag.List

	alias   *yaml.Node // the outermost alias being expanded
	values  int
	aborted bool

	banged map[int][]rune // the lines seen so far; nil for one with no !
}

var (
	errorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	bangValue = regexp.MustCompile(`(:|-)\s+(!)`)
)

func (p *yamlParser) syntaxError(err error) {
	pos, message := diag.Pos{File: p.file}, err.Error()
	if m := errorLine.FindStringSubmatch(message); m != nil {
		pos.Line, _ = strconv.Atoi(m[1])
		message = message[len(m[0]):]
	}
	if strings.HasPrefix(message, "exceeded max depth") {
		p.diags.Errorf(pos, "%v", errTooDeep)
		return
	}
	fix := "check the indentation, use spaces and not tabs, and quote values that hold : # or brackets"
	// The parser names the line on which the enclosing construct starts.
	for i := max(pos.Line-1, 0); i < min(pos.Line+2, len(p.lines)); i++ {
		if m := bangValue.FindStringSubmatchIndex(p.lines[i]); m != nil && !strings.ContainsAny(p.lines[i][:m[4]], `"'#`) {
			pos.Line, pos.Col, fix = i+1, m[4]+1, quoteBang
			break
		}
	}
	p.diags.Errorf(pos, "invalid YAML: %s; %s", message, fix)
}

func (p *yamlParser) pos(y *yaml.Node) diag.Pos {
	return diag.Pos{File: p.file, Line: y.Line, Col: y.Column}
}

// count aborts the parse at the first value past a limit.
func (p *yamlParser) count(y *yaml.Node, depth int) {
	p.values++
	if p.alias != nil {
		p.values += len(y.Value) / 16 // the file's size does not bound repeated text
	}
	switch {
	case p.aborted || p.values <= maxValues && depth <= maxDepth:
		return
	case p.alias != nil:
		p.diags.Errorf(p.pos(p.alias), "aliases expand the file past %d values or %d levels; do not nest aliases in one another, and share schemas through types", maxValues, maxDepth)
	case depth > maxDepth:
		p.diags.Errorf(p.pos(y), "%v", errTooDeep)
	default:
		p.diags.Errorf(p.pos(y), "%v", errTooMany)
	}
	p.aborted = true
}

func (p *yamlParser) node(y *yaml.Node, depth int) *Node {
	n := &Node{Pos: p.pos(y), Text: "null"}
	p.count(y, depth)
	if p.aborted {
		return n
	}
	if p.tagged(y) {
		p.diags.Errorf(n.Pos, quoteBang)
		// Hand on what the user meant, so that no second error follows.
		n.Kind, n.Text = String, "true"
		return n
	}
	switch y.Kind {
	case yaml.AliasNode:
		if p.alias == nil {
			p.alias = y
			defer func() { p.alias = nil }()
		}
		return p.node(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.Kind, n.Text = List, ""
		for _, item := range y.Content {
			n.Items = append(n.Items, p.node(item, depth+1))
		}
	case yaml.MappingNode:
		n.Kind, n.Text = Map, ""
		p.pairs(n, y, depth+1)
	default:
		p.scalar(n, y)
	}
	return n
}

var bangStart = regexp.MustCompile(`^(&\S+\s+)?!`)

// tagged reports whether a value starts with a ! that is not a standard tag.
// A lone ! leaves no trace in the node, so the source decides.
func (p *yamlParser) tagged(y *yaml.Node) bool {
	if y.Style&yaml.TaggedStyle != 0 {
		switch y.Tag {
		case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq":
			return false
		}
		return true
	}
	if y.Line < 1 || y.Line > len(p.lines) {
		return false
	}
	line, known := p.banged[y.Line]
	if !known {
		if strings.Contains(p.lines[y.Line-1], "!") {
			line = []rune(p.lines[y.Line-1])
		}
		p.banged[y.Line] = line
	}
	rest := line[min(y.Column-1, len(line)):]
	return len(rest) > 0 && (rest[0] == '!' || rest[0] == '&') && bangStart.MatchString(string(rest[:min(len(rest), 256)]))
}

func (p *yamlParser) pairs(n *Node, y *yaml.Node, depth int) {
	keys := keySet{}
	var merged []*Node
	for i := 0; i+1 < len(y.Content) && !p.aborted; i += 2 {
		if y.Content[i].Tag == "!!merge" {
			value := p.node(y.Content[i+1], depth)
			if value.Kind == List {
				merged = append(merged, value.Items...)
			} else {
				merged = append(merged, value)
			}
			continue
		}
		key := p.key(y.Content[i], depth)
		if value := p.node(y.Content[i+1], depth); key != nil && keys.add(key, p.diags) {
			n.Pairs = append(n.Pairs, Pair{key, value})
		}
	}
	for _, m := range merged {
		if m.Kind != Map && !p.aborted {
			p.diags.Errorf(m.Pos, "<< merges maps, and this is %s", m.Kind)
		}
		for _, pair := range m.Pairs {
			if _, written := keys[pair.Key.Text]; !written {
				keys[pair.Key.Text] = pair.Key.Pos
				n.Pairs = append(n.Pairs, pair)
			}
		}
	}
}

func (p *yamlParser) key(y *yaml.Node, depth int) *Node {
	if y.Kind == yaml.ScalarNode && !p.tagged(y) {
		p.count(y, depth)
		return &Node{Kind: String, Pos: p.pos(y), Text: y.Value}
	}
	key := p.node(y, depth)
	if key.Kind == List || key.Kind == Map {
		p.diags.Errorf(key.Pos, "a key must be text, and this is %s; quote it", key.Kind)
		return nil
	}
	key.Kind = String
	return key
}

var leadingZero = regexp.MustCompile(`^[-+]?0\d`)

func (p *yamlParser) scalar(n *Node, y *yaml.Node) {
	n.origin = &origin{lines: p.lines, style: y.Style, anchor: y.Anchor}
	tag := y.ShortTag()
	switch {
	case tag == "!!null":
	case tag != "!!bool" && tag != "!!int" && tag != "!!float":
		n.Kind, n.Text = String, y.Value
	case tag != "!!bool" && isJSONNumber(y.Value):
		n.Kind, n.Text = Number, y.Value
	default:
		n.Kind, n.Text = Number, "0"
		if tag == "!!bool" {
			n.Kind = Bool
		}
		text, err := asJSON(y)
		if err != nil || leadingZero.MatchString(y.Value) {
			p.diags.Errorf(n.Pos, "%s is not a JSON number; write a finite number with no leading zero, or quote it if it is text", y.Value)
			return
		}
		n.Text = text
	}
}

func isJSONNumber(s string) bool {
	return s != "" && strings.ContainsAny(s[:1], "-0123456789") && json.Valid([]byte(s))
}

func asJSON(y *yaml.Node) (string, error) {
	var v any
	if err := y.Decode(&v); err != nil {
		return "", fmt.Errorf("decoding %s: %w", y.Value, err)
	}
	text, err := json.Marshal(v)
	return string(text), err
}
