package rpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
)

// MaxMessage is the size of the longest message that is read.
const MaxMessage = 16 << 20

const tooLong = "sent a reply of over 16 MiB"

// A frame collects the text of one message. Past MaxMessage it keeps only the
// outline, which is enough to tell whose reply it was.
type frame struct {
	text    []byte
	outline *outline // set once the frame is too long
}

func (f *frame) write(p []byte) {
	if f.outline == nil && len(f.text)+len(p) <= MaxMessage {
		f.text = append(f.text, p...)
		return
	}
	if f.outline == nil {
		f.outline = outlineOf(f.text)
		f.text = nil
	}
	f.outline.write(p)
}

// readLine adds the rest of a line, with its end.
func (f *frame) readLine(r *bufio.Reader) error {
	for {
		part, err := r.ReadSlice('\n')
		f.write(part)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// An outline is a JSON object with every nested object and list emptied.
type outline struct {
	kept              []byte
	depth             int
	inString, escaped bool
}

func outlineOf(text []byte) *outline {
	o := new(outline)
	o.write(text)
	return o
}

func (o *outline) write(p []byte) {
	const most = 4 << 10
	for _, c := range p {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped = c == '\\'
			o.inString = c != '"'
		case c == '"':
			o.inString = true
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
		}
		inObject := max(before, o.depth) > 0
		if inObject && min(before, o.depth) <= 1 && len(o.kept) < most {
			o.kept = append(o.kept, c)
		}
	}
}

// repliesTo returns the request that the message answers, or noID. It reads as
// far as the text is JSON, so that a reply that was cut off has its id too.
func (o *outline) repliesTo() int64 {
	var m incoming
	isReply := false
	decoder := json.NewDecoder(bytes.NewReader(o.kept))
	_, err := decoder.Token() // the brace
	for err == nil {
		var key json.Token
		var value json.RawMessage
		key, err = decoder.Token()
		isReply = isReply || key == "result" || key == "error"
		if err == nil {
			err = decoder.Decode(&value)
		}
		if key == "id" {
			m.ID = value
		}
	}
	if !isReply {
		return noID
	}
	return m.number()
}

// receive handles a frame. Text that is no message is logged and skipped.
func (s *Session) receive(f frame, owner int64) {
	if f.outline != nil {
		s.handlers.Log.Warn("gateway: an upstream sent a message of over 16 MiB, which is skipped")
		s.reject(f.outline, owner, tooLong)
		return
	}
	text := bytes.TrimSpace(f.text)
	if len(text) == 0 || s.dispatchAll(text, owner) {
		return
	}
	if s.salvage(text, owner) {
		s.handlers.Log.Warn("gateway: an upstream wrote text on the line of a reply; the text is skipped")
		return
	}
	s.handlers.Log.Warn("gateway: an upstream wrote text that is not MCP, which is skipped", "text", excerpt(text))
	if text[0] == '{' && !json.Valid(text) {
		s.reject(outlineOf(text), owner, "sent a reply that is not valid JSON")
	}
}

// dispatchAll reports whether text is a message or a batch of them.
func (s *Session) dispatchAll(text []byte, owner int64) (found bool) {
	batch := make([]incoming, 1)
	var err error
	if text[0] == '[' {
		err = json.Unmarshal(text, &batch)
	} else {
		err = json.Unmarshal(text, &batch[0])
	}
	for _, m := range batch {
		if err == nil && m.isMessage() {
			s.dispatch(m, owner)
			found = true
		}
	}
	return found
}

var objectStart = regexp.MustCompile(`\{\s*"`)

// salvage finds a reply on a line that it shares with other text, as after a
// print with no line end. It takes no request, since that may be one of ours
// that the server has logged.
func (s *Session) salvage(text []byte, owner int64) (found bool) {
	const mostTries = 64
	for range mostTries {
		at := objectStart.FindIndex(text)
		if at == nil {
			break
		}
		start := at[0]
		var m incoming
		decoder := json.NewDecoder(bytes.NewReader(text[start:]))
		if decoder.Decode(&m) != nil {
			text = text[start+1:]
			continue
		}
		if m.JSONRPC == "2.0" && m.Method == "" && s.awaits(m.number()) {
			s.dispatch(m, owner)
			found = true
		}
		text = text[start+int(decoder.InputOffset()):]
	}
	return found
}

// reject fails the request that an unreadable message answers.
func (s *Session) reject(o *outline, owner int64, reason string) {
	id := o.repliesTo()
	if id != noID && (owner == noID || owner == id) {
		s.heard.Add(1)
		s.settle(id, reply{err: &Failure{Reason: reason, MayHaveRun: true}})
	}
}
