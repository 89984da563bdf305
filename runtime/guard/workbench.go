package guard

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
)

// A Workbench lists tools and calls them by name. It may also be a
// [Streamer], a [Lifecycle] or a [Saver].
type Workbench interface {
	List(ctx context.Context) ([]ToolInfo, error)
	// Call returns an error only if the call could not be made. A tool's own
	// failure is a Result with IsError set.
	Call(ctx context.Context, name string, args []byte) (Result, error)
}

// ToolInfo describes a tool to a model.
type ToolInfo struct {
	Name        string
	Description string
	InputSchema json.RawMessage
	Effect      Effect
	// External is set if the tool has no body in the registry, and ReturnsText
	// if its result is declared as a string.
	External, ReturnsText bool
	// Set names the arguments that the guard fills in. InputSchema leaves them out.
	Set []string
	// Native is the definition in a workbench's own form, which the guard
	// passes on unread.
	Native any
}

// ResultOf returns the JSON that policy reads when the tool answers with text:
// the object or list that the text holds, or else the text as a string.
func (t ToolInfo) ResultOf(text string) []byte {
	trimmed := []byte(strings.TrimSpace(text))
	if !t.ReturnsText && len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[') && json.Valid(trimmed) {
		return trimmed
	}
	return TextResult(text).Content
}

// A Result is what a tool gives the model.
type Result struct {
	// Content is JSON: the value that policy reads. For an error it is the
	// message, as a JSON string.
	Content json.RawMessage
	IsError bool
	// Native is the same result in the workbench's own form, such as an MCP
	// result with images. The guard passes it on unread, unless it withholds or
	// changes the result.
	Native any
	// Refusal is set if the guard refused the call.
	Refusal *Refusal
}

// TextResult returns a Result that holds text.
func TextResult(text string) Result {
	content, _ := json.Marshal(text) // a string always encodes
	return Result{Content: content}
}

// ErrorResult returns the Result that tells the model of an error.
func ErrorResult(err error) Result {
	result := TextResult(err.Error())
	result.IsError = true
	errors.As(err, &result.Refusal)
	return result
}

// Text returns the content as a model should read it: a string without its
// quotes, and any other value as JSON.
func (r Result) Text() string {
	var text string
	if len(r.Content) > 0 && r.Content[0] == '"' && json.Unmarshal(r.Content, &text) == nil {
		return text
	}
	return string(r.Content)
}

// A toolError is a Result with IsError set, as the error of a body.
type toolError struct{ result Result }

func (e *toolError) Error() string { return e.result.Text() }

// asBody turns what a workbench returned into what a Handler returns.
func asBody(result Result, err error) ([]byte, error) {
	if err == nil && result.IsError {
		err = &toolError{result}
	}
	return result.Content, err
}

// dispatch is the handler of an external tool that is called on Tools.
func (r *Registry) dispatch(name string) Handler {
	return func(ctx context.Context, args []byte) ([]byte, error) {
		return asBody(r.workbench.Call(ctx, name, args))
	}
}
