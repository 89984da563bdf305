package agents

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"

	"github.com/guardgen/guardgen/internal/conformance"
)

type object = map[string]any

// A request is what the mock reads of the three providers' formats.
type request struct {
	Tools []struct {
		Name     string
		Function struct{ Name string }
	}
	Messages []struct {
		Role    string
		Content json.RawMessage
	}
	Input []struct {
		Type, Output string
		CallID       string `json:"call_id"`
	}
}

func (r request) read() (shown, results []string) {
	for _, tool := range r.Tools {
		shown = append(shown, tool.Name+tool.Function.Name)
	}
	for _, item := range r.Input {
		if item.Type == "function_call_output" && item.CallID != "" {
			results = append(results, item.Output)
		}
	}
	for _, message := range r.Messages {
		var text string
		var blocks []struct {
			Type    string
			Content []struct{ Text string }
		}
		if json.Unmarshal(message.Content, &text) == nil && message.Role == "tool" {
			results = append(results, text)
		} else if json.Unmarshal(message.Content, &blocks) == nil {
			for _, block := range blocks {
				if block.Type == "tool_result" {
					results = append(results, fmt.Sprint(block.Content))
				}
			}
		}
	}
	return shown, results
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// fault returns why the providers would refuse the request, or "".
func (r request) fault() string {
	shown, _ := r.read()
	for _, name := range shown {
		if !toolName.MatchString(name) {
			return "bad tool name " + name
		}
	}
	for _, message := range r.Messages {
		if strings.Contains(string(message.Content), `"text":""`) {
			return "text content blocks must be non-empty"
		}
	}
	return ""
}

// provider serves a scripted model as Chat Completions, Responses and Messages.
func provider(m *conformance.Model) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req request
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if fault := req.fault(); fault != "" {
			http.Error(w, fault, http.StatusBadRequest)
			return
		}
		var chat, output []object
		finish := "stop"
		blocks, stop := []object{{"type": "text", "text": conformance.Answer}}, "end_turn"
		for _, call := range m.Next(req.read()) {
			chat = append(chat, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Args}})
			output = append(output, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Args})
			blocks, stop = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Args)}), "tool_use"
			if call.CutOff {
				finish, stop = "length", "max_tokens"
				output[len(output)-1]["status"] = "incomplete"
			}
		}
		reply := object{"type": "message", "role": "assistant", "content": blocks, "stop_reason": stop}
		if strings.HasSuffix(r.URL.Path, "/completions") {
			reply = object{"choices": []object{{"finish_reason": finish, "message": object{"role": "assistant", "tool_calls": chat}}}}
		} else if strings.HasSuffix(r.URL.Path, "/responses") {
			reply = object{"output": output}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // the client reports a broken reply
	}))
}
