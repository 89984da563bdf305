package providers

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"

	"github.com/guardgen/guardgen/internal/conformance"
)

type object = map[string]any

// A request is what the mock reads of the four formats.
type request struct {
	Tools []struct {
		Function             *struct{ Name string }
		FunctionDeclarations []struct{ Name string }
	}
	ToolConfig struct {
		Tools []struct {
			ToolSpec struct {
				Name        string
				Description *string
			}
		}
	}
	Contents []struct {
		Parts []struct {
			FunctionResponse *struct {
				ID       string
				Response struct{ Output, Error string }
			}
		}
	}
	Messages []struct {
		Role       string
		ToolCallID string `json:"tool_call_id"`
		Content    json.RawMessage
	}
}

// read returns the names of the tools, and the results that name their call.
func (r request) read() (shown, results []string, err error) {
	for _, tool := range r.Tools {
		if tool.Function != nil {
			shown = append(shown, tool.Function.Name)
		}
		for _, function := range tool.FunctionDeclarations {
			shown = append(shown, function.Name)
		}
	}
	for _, tool := range r.ToolConfig.Tools {
		shown = append(shown, tool.ToolSpec.Name)
		if d := tool.ToolSpec.Description; d != nil && *d == "" {
			err = fmt.Errorf("the description of %s is empty", tool.ToolSpec.Name)
		}
	}
	for _, content := range r.Contents {
		for _, part := range content.Parts {
			if answer := part.FunctionResponse; answer != nil && answer.ID != "" {
				results = append(results, answer.Response.Output+answer.Response.Error)
			}
		}
	}
	for _, message := range r.Messages {
		var text string
		if json.Unmarshal(message.Content, &text) == nil && message.Role == "tool" && message.ToolCallID != "" {
			results = append(results, text)
		}
		var blocks []struct {
			ToolResult *struct{ Content []struct{ Text string } }
		}
		_ = json.Unmarshal(message.Content, &blocks) // only Converse has blocks
		for _, block := range blocks {
			if block.ToolResult == nil {
				continue
			}
			results = append(results, block.ToolResult.Content[0].Text)
			if block.ToolResult.Content[0].Text == "" {
				err = fmt.Errorf("result %d is blank", len(results))
			}
		}
	}
	return shown, results, err
}

// A format is one provider's side of the wire.
type format struct {
	names *regexp.Regexp
	// finished and cutOff are the reasons for which a reply stops.
	finished, cutOff string
	call             func(conformance.Call) object
	reply            func(calls []object, reason string) object
}

var plainName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

var (
	gemini = format{
		names: regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$`), finished: "STOP", cutOff: "MAX_TOKENS",
		call: func(c conformance.Call) object {
			return object{"functionCall": object{"id": c.ID, "name": c.Name, "args": json.RawMessage(c.Args)}}
		},
		reply: func(calls []object, reason string) object {
			content := object{"role": "model", "parts": append(calls, object{"text": conformance.Answer})}
			return object{"candidates": []object{{"content": content, "finishReason": reason}}}
		},
	}
	chat = format{
		names: plainName, finished: "tool_calls", cutOff: "length",
		call: func(c conformance.Call) object {
			return object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Args}}
		},
		reply: func(calls []object, reason string) object {
			return object{"choices": []object{{"message": object{"role": "assistant", "tool_calls": calls}, "finish_reason": reason}}}
		},
	}
	converse = format{
		names: plainName, finished: "tool_use", cutOff: "max_tokens",
		call: func(c conformance.Call) object {
			return object{"toolUse": object{"toolUseId": c.ID, "name": c.Name, "input": json.RawMessage(c.Args)}}
		},
		reply: func(calls []object, reason string) object {
			message := object{"role": "assistant", "content": append(calls, object{"text": conformance.Answer})}
			return object{"output": object{"message": message}, "stopReason": reason}
		},
	}
	ollamaChat = format{
		names: regexp.MustCompile(`.`), finished: "stop", cutOff: "length",
		call: func(c conformance.Call) object {
			return object{"id": c.ID, "function": object{"name": c.Name, "arguments": json.RawMessage(c.Args)}}
		},
		reply: func(calls []object, reason string) object {
			return object{"message": object{"role": "assistant", "tool_calls": calls}, "done": true, "done_reason": reason}
		},
	}
)

// serve serves a scripted model on loopback.
func (f format) serve(m *conformance.Model) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req request
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		shown, results, err := req.read()
		if err != nil || slices.ContainsFunc(shown, func(name string) bool { return !f.names.MatchString(name) }) {
			http.Error(w, fmt.Sprint("refused, with the tools ", strings.Join(shown, " "), ": ", err), http.StatusBadRequest)
			return
		}
		var calls []object
		reason := f.finished
		for _, call := range m.Next(shown, results) {
			calls = append(calls, f.call(call))
			if call.CutOff {
				reason = f.cutOff
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(f.reply(calls, reason)) // the client reports a broken reply
	}))
}
