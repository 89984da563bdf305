package mask

import (
	"slices"
	"strings"
)

// A document is a JSON text that is being masked, from its start to its end.
type document struct {
	kinds Kinds
	text  string
	// hints are the places ahead at which a string may have a match. With
	// searchAll, each one may.
	hints     []span
	searchAll bool

	out    []byte
	copied int // how much of text is in out
	count  int
}

// inJSON masks text for which isJSON holds, and returns nil if nothing matched. It
// decodes only the strings with a hint, which is what makes it fast.
func (kinds Kinds) inJSON(text string, numbersToo bool) (masked []byte, count int) {
	d := &document{kinds: kinds, text: text}
	d.findHints()
	for end := 0; end < len(text); {
		at := nextString(text, end)
		if at.to == 0 {
			at = span{len(text), len(text)}
		}
		if numbersToo {
			d.maskNumbers(span{end, at.from})
		}
		if at.from < at.to {
			d.maskString(at)
		}
		end = max(at.to, d.copied)
	}
	if d.count == 0 {
		return nil, 0
	}
	return append(d.out, text[d.copied:]...), d.count
}

func (d *document) findHints() {
	// These two escapes may stand for what a kind looks for.
	d.hints = placesOf(d.text, `\`, func(at int) bool { return d.text[at+1] == 'u' || d.text[at+1] == '/' })
	for _, kind := range d.kinds {
		if kind.hints == nil {
			d.searchAll = true
			return
		}
		d.hints = append(d.hints, kind.hints(d.text)...)
	}
	slices.SortFunc(d.hints, byStart)
}

func (d *document) hasHint(at span) bool {
	for len(d.hints) > 0 && d.hints[0].from < at.from {
		d.hints = d.hints[1:]
	}
	return d.searchAll || len(d.hints) > 0 && d.hints[0].from < at.to
}

func (d *document) replace(at span, with string, matches int) {
	if d.count == 0 {
		d.out = make([]byte, 0, len(d.text)+len(Mark))
	}
	d.out = append(d.out, d.text[d.copied:at.from]...)
	d.out = append(d.out, quote(with)...)
	d.copied = at.to
	d.count += matches
}

// maskString masks a string, and if it is the key of a secret, that member's value.
func (d *document) maskString(at span) {
	value := d.text[at.from+1 : at.to-1]
	hinted := d.hasHint(at)
	if hinted {
		value = unquote(d.text[at.from:at.to])
		if masked, matches := d.kinds.Text(value); matches > 0 {
			d.replace(at, masked, matches)
		}
	}
	isField := d.kinds.hasField(value)
	if !isField && !hinted {
		return
	}
	from, isKey := valueAfterKey(d.text, at.to)
	if !isKey || !isField && (d.text[from] == '{' || d.text[from] == '[') {
		return
	}
	member := span{from, endOfValue(d.text, from)}
	if hidden := d.text[member.from:member.to]; hidden == "null" || hidden == `"`+Mark+`"` {
		return
	}
	holdsSecret := func(kind Kind) bool {
		return kind.holdsSecret != nil && kind.holdsSecret(d.text[at.from:member.to], member.from-at.from)
	}
	if isField || slices.ContainsFunc(d.kinds, holdsSecret) {
		d.replace(member, Mark, 1)
	}
}

// maskNumbers masks each number with a match, in a stretch between strings.
func (d *document) maskNumbers(between span) {
	if !d.hasHint(between) {
		return
	}
	for at := between.from; at < between.to; at++ {
		if !isDigit(d.text[at]) && d.text[at] != '-' {
			continue
		}
		end := between.to - len(strings.TrimLeft(d.text[at:between.to], "0123456789+-.eE"))
		if _, matches := d.kinds.inPlainText(d.text[at:end]); matches > 0 {
			d.replace(span{at, end}, Mark, matches)
		}
		at = end
	}
}

func (kinds Kinds) hasField(name string) bool {
	for i := range kinds {
		if field := kinds[i].field; field != "" && len(field) == len(name) && strings.EqualFold(field, name) {
			return true
		}
	}
	return false
}
