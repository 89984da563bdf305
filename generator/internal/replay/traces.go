package replay

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/textfile"
	"github.com/guardgen/guardgen/internal/replay"
)

// The limits of one trace: its size, and the length of its calls and its roles.
const (
	maxLine  = 64 << 20
	maxItems = 250_000
)

// A Line is one trace of a file.
type Line struct {
	Number int
	ID     json.RawMessage // any JSON value; "" if the trace has none
	replay.Trace
}

// Traces yields the traces of a JSON Lines file one by one, and reports to
// unreadable each line that is none. A Line is valid until the next one.
func Traces(name string, in io.Reader, unreadable func(diag.Diagnostic)) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		lines := bufio.NewScanner(textfile.Reader(in))
		lines.Buffer(nil, maxLine)
		var split lineSplitter
		lines.Split(split.next)
		pos := diag.Pos{File: name, Line: 1}
		for ; lines.Scan(); pos.Line++ {
			if split.skipping {
				unreadable(diag.Diagnostic{Pos: pos, Message: fmt.Sprintf("the line is over %d MiB; split the run", maxLine>>20)})
				continue
			}
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			if start := lines.Bytes()[:min(len(lines.Bytes()), 2)]; pos.Line == 1 && bytes.IndexByte(start, 0) >= 0 {
				unreadable(diag.Diagnostic{Pos: pos, Message: textfile.ErrNotText.Error()})
				return
			}
			line, err := parseLine(lines.Bytes())
			line.Number = pos.Line
			if err == nil {
				if !yield(line) {
					return
				}
				continue
			}
			at := pos
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				at.Col = utf8.RuneCount(lines.Bytes()[:syntax.Offset])
				err = describeSyntax(syntax)
			}
			unreadable(diag.Diagnostic{Pos: at, Message: err.Error()})
		}
		if err := lines.Err(); err != nil {
			unreadable(diag.Diagnostic{Pos: pos, Message: err.Error()})
		}
	}
}

// A lineSplitter is [bufio.ScanLines], which would search a line from its start
// again after each read, and stop at one that is too long.
type lineSplitter struct {
	searched int
	// skipping is set from the token that starts a line which is too long, to that
	// line's end.
	skipping bool
}

func (s *lineSplitter) next(data []byte, atEOF bool) (advance int, line []byte, err error) {
	ended := bytes.IndexByte(data[s.searched:], '\n') >= 0
	s.searched = 0
	switch {
	case s.skipping && !ended:
		return len(data), nil, nil
	case s.skipping:
		s.skipping = false
		end := bytes.IndexByte(data, '\n') + 1
		advance, line, err = s.next(data[end:], atEOF)
		return end + advance, line, err
	case ended || atEOF:
		return bufio.ScanLines(data, atEOF)
	case len(data) >= maxLine:
		s.skipping = true
		return len(data), data, nil
	}
	s.searched = len(data)
	return 0, nil, nil
}

func describeSyntax(err *json.SyntaxError) error {
	if strings.HasSuffix(err.Error(), "exceeded max depth") {
		return errors.New("nested more than 10000 levels deep; to replay such arguments, give them as a string")
	}
	return fmt.Errorf("invalid JSON: %w; write each run as one object on one line", err)
}

func parseLine(text []byte) (Line, error) {
	var o object
	if err := json.Unmarshal(text, &o.fields); err != nil {
		if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
			err = errors.New(`a trace must be an object, such as {"calls":[{"tool":"name"}]}`)
		}
		return Line{}, err
	}
	line := Line{ID: json.RawMessage(`""`)}
	var calls []view
	o.read("id", "JSON", &line.ID)
	o.read("prompt", "a string", &line.Info.Prompt)
	o.read("principal", "a string", &line.Info.Principal)
	o.readList("roles", "a list of strings", &line.Info.Roles)
	o.read("claims", "an object", new(map[string]json.RawMessage))
	line.Claims = bytes.Clone(o.fields["claims"])
	o.read("tainted", "true or false", &line.Info.Tainted)
	o.readList("calls", "a list of objects", &calls)
	switch {
	case o.err != nil:
		return line, o.err
	case calls == nil:
		return line, errors.New(`the trace has no "calls"; add the list of its calls`)
	case !utf8.Valid(o.fields["prompt"]):
		return line, errors.New(`"prompt" is not UTF-8 text; save the file as UTF-8`)
	}
	line.Calls = make([]replay.Call, len(calls))
	for i, text := range calls {
		var err error
		line.Calls[i], err = ParseCall(text)
		if err != nil {
			return line, fmt.Errorf("call %d: %w", i, err)
		}
	}
	return line, nil
}

// ParseCall reads the keys tool, args, result, error and time of a call. The
// call refers to text.
func ParseCall(text []byte) (replay.Call, error) {
	var o object
	if json.Unmarshal(text, &o.fields) != nil {
		return replay.Call{}, errors.New(`a call must be an object, such as {"tool":"name"}`)
	}
	call := replay.Call{Args: o.fields["args"], Result: o.fields["result"]}
	o.read("tool", "a string", &call.Tool)
	o.read("time", "a time in RFC 3339 form, such as 2026-01-05T12:00:00Z", (*moment)(&call.Time))
	if bytes.HasPrefix(call.Args, []byte(`"`)) {
		o.read("args", "JSON", (*unquoted)(&call.Args))
	}
	if failure := o.fields["error"]; json.Unmarshal(failure, &call.Error) != nil && string(failure) != "false" {
		call.Error = string(failure)
	}
	switch {
	case o.err != nil:
		return call, o.err
	case call.Tool == "":
		return call, errors.New(`"tool" is missing; name the tool that was called`)
	case !call.Time.IsZero() && !call.Time.Equal(time.Unix(0, call.Time.UnixNano())):
		return call, errors.New(`"time" must lie between the years 1678 and 2261`)
	}
	return call, nil
}
