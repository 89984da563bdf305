package scaffold

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/yamldoc"
)

// An editor changes YAML text in place. Unlike decoding and encoding it again,
// that keeps every comment, blank line and quote.
type editor struct {
	lines   []string // each with its newline
	root    slot
	changes []change
}

// A change replaces some bytes of one line.
type change struct {
	line, from, to int // counted from 0
	text           string
}

// A slot is a key and its value as they are written. It is empty if there is no
// such key, or if an anchor or an alias would carry an edit to other places.
type slot struct {
	key, value *yaml.Node
	inFlow     bool // it stands between braces
}

func newEditor(text []byte) (*editor, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal(text, &doc); err != nil {
		return nil, err
	}
	e := &editor{lines: slices.Collect(strings.Lines(strings.TrimSuffix(string(text), "\n") + "\n"))}
	e.root.value = doc.Content[0]
	return e, nil
}

func (s slot) get(key string) slot {
	if s.value == nil || s.value.Kind != yaml.MappingNode {
		return slot{}
	}
	for pair := range slices.Chunk(s.value.Content, 2) {
		if pair[0].Value == key && pair[1].Anchor == "" && pair[1].Kind != yaml.AliasNode {
			return slot{pair[0], pair[1], s.value.Style&yaml.FlowStyle != 0}
		}
	}
	return slot{}
}

// at returns the line of a node and its offset there.
func (e *editor) at(n *yaml.Node) (line, offset int) {
	runes := []rune(e.lines[n.Line-1])
	return n.Line - 1, len(string(runes[:min(n.Column-1, len(runes))]))
}

// add puts pairs, given in block style, into the map of a slot. It reports
// whether it could.
func (e *editor) add(s slot, pairs string) bool {
	if s.value == nil {
		return false
	}
	isMap, isFlow := s.value.Kind == yaml.MappingNode, s.value.Style&yaml.FlowStyle != 0
	startsBlock := s.key != nil && !s.inFlow && len(s.value.Content) == 0
	switch {
	case isMap && !isFlow:
		e.appendBlock(s, s.value.Content[0].Column-1, pairs)
	case startsBlock && s.value.Tag == "!!null" && s.value.Value == "",
		startsBlock && isMap && e.cut(s.value, " {}"):
		e.appendBlock(s, s.key.Column+1, pairs)
	case isMap:
		text := flowPairs(yamldoc.Parse("", []byte(pairs), new(diag.List)))
		if len(s.value.Content) > 0 {
			text += ", "
		}
		line, offset := e.at(s.value)
		e.changes = append(e.changes, change{line, offset + 1, offset + 1, text})
	default:
		return false
	}
	return true
}

// cut removes a value that is written as text, which starts one byte before it.
func (e *editor) cut(n *yaml.Node, text string) bool {
	line, offset := e.at(n)
	if offset == 0 || !strings.HasPrefix(e.lines[line][offset-1:], text) {
		return false
	}
	e.changes = append(e.changes, change{line, offset - 1, offset - 1 + len(text), ""})
	return true
}

func flowPairs(n *yamldoc.Node) string {
	var pairs []string
	for _, p := range n.Pairs {
		value := p.Value.Text
		switch p.Value.Kind {
		case yamldoc.Map:
			value = "{" + flowPairs(p.Value) + "}"
		case yamldoc.String:
			value = quote(value)
		}
		pairs = append(pairs, quote(p.Key.Text)+": "+value)
	}
	return strings.Join(pairs, ", ")
}

func (e *editor) appendBlock(s slot, indent int, pairs string) {
	var text strings.Builder
	for line := range strings.Lines(pairs) {
		text.WriteString(strings.Repeat(" ", indent) + line)
	}
	last := e.lastLine(s)
	e.changes = append(e.changes, change{last, len(e.lines[last]), len(e.lines[last]), text.String()})
}

// lastLine returns the last line that belongs to a slot in block style.
func (e *editor) lastLine(s slot) int {
	if s.key == nil {
		return len(e.lines) - 1
	}
	last := s.key.Line - 1
	for i := last + 1; i < len(e.lines); i++ {
		text := strings.TrimLeft(e.lines[i], " ")
		switch indent := len(e.lines[i]) - len(text); {
		case strings.TrimSpace(text) == "":
		case indent >= s.key.Column:
			last = i
		case !strings.HasPrefix(text, "#"):
			return last
		}
	}
	return last
}

// replace gives a scalar another value, and reports whether it could.
func (e *editor) replace(n *yaml.Node, value string) bool {
	if n == nil || n.Kind != yaml.ScalarNode {
		return false
	}
	line, offset := e.at(n)
	for _, mark := range []string{"", `"`, "'"} {
		if written := mark + n.Value + mark; strings.HasPrefix(e.lines[line][offset:], written) {
			e.changes = append(e.changes, change{line, offset, offset + len(written), quote(value)})
			return true
		}
	}
	return false
}

// remove deletes a slot in block style that holds no comment, and reports whether it could.
func (e *editor) remove(s slot) bool {
	if s.key == nil || s.inFlow {
		return false
	}
	first, last := s.key.Line-1, e.lastLine(s)
	if strings.ContainsAny(strings.Join(e.lines[first:last+1], ""), "#&") {
		return false
	}
	for line := first; line <= last; line++ {
		e.changes = append(e.changes, change{line, 0, len(e.lines[line]), ""})
	}
	return true
}

// text applies the changes. Those at one place keep the order in which they were made.
func (e *editor) text() []byte {
	lines := slices.Clone(e.lines)
	changes := slices.Clone(e.changes)
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.from, b.from)) })
	for _, c := range slices.Backward(changes) {
		lines[c.line] = lines[c.line][:c.from] + c.text + lines[c.line][c.to:]
	}
	return []byte(strings.Join(lines, ""))
}

// savedLike gives text the line ends and the byte-order mark of a UTF-8 file.
func savedLike(original, text []byte) []byte {
	const mark = "\ufeff"
	if bytes.Contains(original, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if bytes.HasPrefix(original, []byte(mark)) {
		text = append([]byte(mark), text...)
	}
	return text
}
