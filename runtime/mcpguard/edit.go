package mcpguard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/guardgen/guardgen/runtime/bind"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/internal/admission"
)

// This file applies redact and limits.result to a result in its form on the wire,
// which is the same for every library.

type object = map[string]json.RawMessage

// A wireResult is a result's members, with its blocks of content taken apart.
type wireResult struct {
	members object
	blocks  []object
}

func toWire[R any](native *R) (w wireResult, ok bool) {
	text, err := json.Marshal(native)
	if err != nil || json.Unmarshal(text, &w.members) != nil || w.members == nil {
		return w, false
	}
	content := w.members["content"]
	return w, content == nil || json.Unmarshal(content, &w.blocks) == nil
}

func fromWire[R any](w wireResult) (*R, bool) {
	w.members["content"] = encoded(append([]object{}, w.blocks...))
	native := new(R)
	if json.Unmarshal(encoded(w.members), native) != nil {
		return nil, false
	}
	// The libraries decode this member into float64, which would round a long id.
	if structured := w.members["structuredContent"]; structured != nil {
		if field := reflect.ValueOf(native).Elem().FieldByName("StructuredContent"); field.Kind() == reflect.Interface {
			field.Set(reflect.ValueOf(structured))
		}
	}
	return native, true
}

// encoded returns the JSON of strings, and of what was decoded.
func encoded(v any) json.RawMessage {
	text, _ := json.Marshal(v)
	return text
}

// maskReply masks each string of a reply but for its binary data and the words of
// the protocol. A reply with no match stays the very one that the handler gave.
func maskReply[R any](editor *bind.Editor, reply Reply[R]) (Reply[R], bool) {
	if reply.Native == nil {
		return reply, editor.Clears([]any{reply.Text, reply.Structured})
	}
	w, ok := toWire(reply.Native)
	if !ok {
		return reply, false
	}
	matched := maskMembers(editor, w.members, "content", "resultType", "requestState")
	for _, block := range w.blocks {
		var resource object
		if json.Unmarshal(block["resource"], &resource) == nil && maskMembers(editor, resource, "blob", "mimeType") {
			block["resource"], matched = encoded(resource), true
		}
		matched = maskMembers(editor, block, "resource", "data", "type", "mimeType") || matched
	}
	if !matched {
		return reply, true
	}
	reply.Text = w.text()
	reply.Native, ok = fromWire[R](w)
	return reply, ok
}

func maskMembers(editor *bind.Editor, members object, except ...string) (matched bool) {
	for name, value := range members {
		if slices.Contains(except, name) {
			continue
		}
		if masked, had := editor.Mask(value); had {
			members[name], matched = masked, true
		}
	}
	return matched
}

var errNotEdited = errors.New("the tool ran, but its result cannot be masked or cut, so it is withheld")

// editEnding gives a masked reply the structured content that policy passed, and
// cuts its text.
func editEnding[R any](editor *bind.Editor, tool guard.ToolInfo, end admission.Ending[Reply[R]]) admission.Ending[Reply[R]] {
	switch {
	case end.Err != nil: // a library would send an error of its own type with its data, unmasked
		end.Err = fmt.Errorf("%w", end.Err)
		return end
	case end.Told != nil || end.Unfinished:
		return end
	case end.Result.Native == nil && end.Edited != nil:
		end.Result = Reply[R]{Text: guard.Result{Content: end.Edited}.Text()}
		return end
	case end.Result.Native == nil:
		return end
	}
	w, ok := toWire(end.Result.Native)
	if !ok {
		return admission.Ending[Reply[R]]{Told: errNotEdited}
	}
	text := w.text()
	if end.Edited == nil && editor.Cut(text) == text && !tool.ReturnsText {
		return end
	}

	policyReadStructured := end.Result.Structured != nil && !tool.ReturnsText
	structured := string(w.members["structuredContent"])
	switch {
	case policyReadStructured && end.Edited != nil:
		w.members["structuredContent"] = end.Edited
	case !policyReadStructured && editor.Cut(structured) != structured:
		return admission.Ending[Reply[R]]{Told: errNotEdited}
	}
	switch cut := editor.Cut(text); {
	case end.Edited != nil && (cut != text || !policyReadStructured && !sameText(tool, text, end.Edited)):
		w.replaceText(guard.Result{Content: end.Edited}.Text())
	case cut != text:
		w.replaceText(cut)
	}
	end.Result.Text, end.Result.Structured = w.text(), nil
	end.Result.Native, ok = fromWire[R](w)
	if !ok {
		return admission.Ending[Reply[R]]{Told: errNotEdited}
	}
	return end
}

// sameText reports whether blocks that were masked one by one read as the whole
// does. They do not if a match spans two of them.
func sameText(tool guard.ToolInfo, text string, edited []byte) bool {
	return bytes.Equal(tool.ResultOf(text), edited) || text == guard.Result{Content: edited}.Text()
}

// textOf returns the text of a block, or of the resource in it.
func textOf(block object) (text string, has bool) {
	var resource object
	if json.Unmarshal(block["resource"], &resource) == nil {
		block = resource
	}
	has = json.Unmarshal(block["text"], &text) == nil
	return text, has
}

// text returns what a model reads of the blocks, as [Reply.Text] has it.
func (w wireResult) text() string {
	var texts [][]byte
	for _, block := range w.blocks {
		if text, has := textOf(block); has {
			texts = append(texts, []byte(text))
		}
	}
	return string(bytes.Join(texts, []byte("\n")))
}

// replaceText puts one block in the place of all those that hold text.
func (w *wireResult) replaceText(text string) {
	blocks := []object{{"type": encoded("text"), "text": encoded(text)}}
	for _, block := range w.blocks {
		if _, has := textOf(block); !has {
			blocks = append(blocks, block)
		}
	}
	w.blocks = blocks
}

// ShownSchema returns the input schema in a tool's definition, without the
// arguments that the guard sets. It returns nil if the guard sets none.
func (s *Server) ShownSchema(name string, definition any) json.RawMessage {
	info, _ := s.Lookup(name)
	if len(info.Set) == 0 {
		return nil
	}
	var listed struct{ InputSchema json.RawMessage }
	if json.Unmarshal(encoded(definition), &listed) != nil || listed.InputSchema == nil {
		return info.InputSchema
	}
	return info.Shown(listed.InputSchema)
}
