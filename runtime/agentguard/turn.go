package agentguard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/guardgen/guardgen/runtime/decl"
	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/toolspec"
)

// A Turn runs the calls in one reply of a model, for an SDK that leaves that to
// its caller. An adapter gives it each call in order, and then returns Err.
type Turn struct {
	guard    Guard
	provider *toolspec.Provider
	cutOff   bool
	halt     error
}

// NewTurn starts a turn. If the reply was cut off, none of its calls runs: what
// is left of one may still be valid, and mean something else.
func NewTurn(tools guard.Tools, p *toolspec.Provider, cutOff bool) *Turn {
	return &Turn{guard: New(tools), provider: p, cutOff: cutOff}
}

// A ToolCall is one call in a reply.
type ToolCall struct {
	// Name is the name that the provider was sent.
	Name string
	// Args is JSON, unless FreeText is set. Free text is the argument input of a
	// tool that has no other, and must be JSON for any other tool.
	Args     string
	FreeText bool
	// CutOff is set if the provider marks this call as unfinished.
	CutOff bool
	// Unconfirmed is set if the reply may have ended in this call, and nothing says
	// whether it did. The call is then judged by its arguments.
	Unconfirmed bool
}

// Run returns what the model is to read of a call.
func (t *Turn) Run(ctx context.Context, call ToolCall) guard.Result {
	if t.guard.reg == nil {
		return t.note(t.guard.Call(ctx, call.Name, call.Args))
	}
	name, err := t.guard.ownName(ctx, t.provider, call.Name)
	if err != nil {
		return guard.ErrorResult(&guard.Refusal{
			Tool: call.Name, Code: guard.CodeInternal,
			Reason: "Listing the tools failed. This is not caused by the arguments; try again later.",
		})
	}
	if t.cutOff || call.CutOff {
		return t.note(guard.ErrorResult(t.guard.reg.RefuseCutOff(ctx, name)))
	}
	if call.Unconfirmed && t.guard.looksCutOff(name, call.Args) {
		const ifWhole = "%w If it was whole, and you meant to leave out every argument, send null for one of them"
		return t.note(guard.ErrorResult(fmt.Errorf(ifWhole, t.guard.reg.RefuseCutOff(ctx, name))))
	}
	if call.FreeText && t.guard.takesOnlyInput(name) {
		call.Args = JSON(map[string]string{"input": call.Args})
	}
	return t.note(t.guard.Call(ctx, name, call.Args))
}

func (t *Turn) note(result guard.Result) guard.Result {
	t.halt = cmp.Or(t.halt, Halt(result))
	return result
}

// Err returns the first refusal that ends the run, or nil.
func (t *Turn) Err() error {
	if t.halt == nil && t.guard.reg == nil {
		return decl.ErrNilTools
	}
	return t.halt
}

// looksCutOff reports whether args may be all that is left of a call that had
// more, and would do harm. A cut leaves no text, or {} where an SDK has mended it.
// A model may mean {} too, so that counts only for a destructive tool.
func (g Guard) looksCutOff(name, args string) bool {
	info, _ := g.reg.Lookup(name)
	schema, _ := Split(info.InputSchema)
	if len(schema.Properties) == 0 || len(schema.Required) > 0 { // nothing is lost, or the schema refuses it
		return false
	}
	switch strings.TrimSpace(args) {
	case "":
		return info.Effect != guard.Read
	case "{}":
		return info.Effect == guard.Destructive
	}
	return false
}

func (g Guard) takesOnlyInput(name string) bool {
	info, _ := g.reg.Lookup(name)
	schema, _ := Split(info.InputSchema)
	return len(schema.Properties) == 1 && schema.Properties["input"] != nil
}

// ChatCutOff reports whether a finish_reason of Chat Completions means that the
// reply is unfinished.
func ChatCutOff(finishReason string) bool {
	return finishReason == "length" || finishReason == "content_filter"
}

// RunResponsesItem runs a function_call or custom_tool_call of OpenAI's
// Responses API, and decodes the item that answers it into answer. Both are read
// as JSON, since their fields differ between versions of the SDK.
//
// A call in a namespace is a call of the tool NAMESPACE.NAME.
func (t *Turn) RunResponsesItem(ctx context.Context, item string, answer json.Unmarshaler) error {
	var call struct {
		Type, Status, Namespace, Name, Arguments, Input string

		CallID string `json:"call_id"`
		Caller map[string]any
	}
	if err := json.Unmarshal([]byte(item), &call); err != nil {
		return err
	}
	name := call.Name
	// Tools that were declared in no namespace may come with either of the last two.
	if call.Namespace != "" && call.Namespace != "functions" && call.Namespace != name {
		name = call.Namespace + "." + name
	}
	result := t.Run(ctx, ToolCall{
		Name: name, Args: cmp.Or(call.Arguments, call.Input), FreeText: call.Type == "custom_tool_call",
		CutOff: call.Status != "" && call.Status != "completed", Unconfirmed: call.Status == "" && call.Arguments == "",
	})
	fields := map[string]any{"type": call.Type + "_output", "call_id": call.CallID, "output": result.Text()}
	if call.Caller != nil {
		fields["caller"] = call.Caller
	}
	if call.Namespace != "" && call.Type == "function_call" {
		fields["namespace"] = call.Namespace
	}
	return answer.UnmarshalJSON([]byte(JSON(fields)))
}

// NonBlank returns the text of a result, for an API that refuses blank text.
func NonBlank(result guard.Result) string {
	if strings.TrimSpace(result.Text()) == "" {
		return "(no output)"
	}
	return result.Text()
}
