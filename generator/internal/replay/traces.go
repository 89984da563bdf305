package replay

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"
	"unicode/utf8"

	"github.com/guardgen/guardgen/generator/internal/diag"
	"github.com/guardgen/guardgen/generator/internal/textfile"
	"github.com/guardgen/guardgen/runtime/replay"
)

// maxLine is the size of the longest trace.
const maxLine = 64 << 20

// A Line is one trace of a file.
type Line struct {
	Number int
	ID     json.RawMessage // any JSON value; "" if the trace has none
	replay.Trace
}

// Traces yields the traces of a JSON Lines file one by one, and reports to
// unreadable each line that is none.
func Traces(name string, in io.Reader, unreadable func(diag.Diagnostic)) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		lines := bufio.NewScanner(textfile.Reader(in))
		lines.Buffer(nil, maxLine)
		pos := diag.Pos{File: name, Line: 1}
		for ; lines.Scan(); pos.Line++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			line, err := parseLine(lines.Bytes())
			if line.Number = pos.Line; err == nil {
				if !yield(line) {
					return
				}
				continue
			}
			at := pos
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				at.Col, err = utf8.RuneCount(lines.Bytes()[:syntax.Offset]), fmt.Errorf("invalid JSON: %w; write each run as one object on one line", err)
			}
			unreadable(diag.Diagnostic{Pos: at, Message: err.Error()})
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			unreadable(diag.Diagnostic{Pos: pos, Message: fmt.Sprintf("the line is over %d MiB, and the rest of the file was not read; split the run", maxLine>>20)})
		} else if err != nil {
			unreadable(diag.Diagnostic{Pos: pos, Message: err.Error()})
		}
	}
}

// An object matches keys exactly, where a struct would also take those that
// differ in case. It keeps the first error.
type object struct {
	fields map[string]json.RawMessage
	err    error
}

func (o *object) read(key, shape string, into any) {
	if raw := o.fields[key]; raw != nil && o.err == nil && json.Unmarshal(raw, into) != nil {
		o.err = fmt.Errorf("%q must be %s", key, shape)
	}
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
	var calls []map[string]json.RawMessage
	o.read("id", "JSON", &line.ID)
	o.read("prompt", "a string", &line.Info.Prompt)
	o.read("principal", "a string", &line.Info.Principal)
	o.read("roles", "a list of strings", &line.Info.Roles)
	o.read("tainted", "true or false", &line.Info.Tainted)
	o.read("calls", "a list of objects", &calls)
	switch {
	case o.err != nil:
		return line, o.err
	case calls == nil:
		return line, errors.New(`the trace has no "calls"; add the list of its calls`)
	case !utf8.Valid(o.fields["prompt"]):
		return line, errors.New(`"prompt" is not UTF-8 text; save the file as UTF-8`)
	}
	for i, fields := range calls {
		call, err := ParseCall(fields)
		if err != nil {
			return line, fmt.Errorf("call %d: %w", i, err)
		}
		line.Calls = append(line.Calls, call)
	}
	return line, nil
}

// ParseCall reads the keys tool, args, result, error and time of a call.
func ParseCall(fields map[string]json.RawMessage) (replay.Call, error) {
	o := object{fields: fields}
	call := replay.Call{Args: fields["args"], Result: fields["result"]}
	o.read("tool", "a string", &call.Tool)
	o.read("time", "a time in RFC 3339 form, such as 2026-01-05T12:00:00Z", &call.Time)
	if bytes.HasPrefix(call.Args, []byte(`"`)) && utf8.Valid(call.Args) {
		var raw string
		o.read("args", "JSON", &raw)
		call.Args = []byte(raw)
	}
	if failure := fields["error"]; json.Unmarshal(failure, &call.Error) != nil && string(failure) != "false" {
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
