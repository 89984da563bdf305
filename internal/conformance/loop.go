package conformance

import (
	"context"
	"encoding/json"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Toolbox is a workbench of existing tools.
type Toolbox []Tool

// List implements [guard.Workbench].
func (b Toolbox) List(context.Context) ([]guard.ToolInfo, error) {
	return Convert(b, func(t Tool) guard.ToolInfo {
		return guard.ToolInfo{Name: t.Name, InputSchema: json.RawMessage(`{"type":"object"}`)}
	}), nil
}

// Call implements [guard.Workbench].
func (b Toolbox) Call(ctx context.Context, name string, args []byte) (guard.Result, error) {
	for _, tool := range b {
		if tool.Name == name {
			text, err := tool.Run(ctx, string(args))
			return guard.TextResult(text), err
		}
	}
	return guard.Result{IsError: true, Content: []byte(`"no such tool"`)}, nil
}

// A contextBox is a workbench for a whole registry, which serves each agent the
// toolbox in its context.
type contextBox struct{}

func (contextBox) List(ctx context.Context) ([]guard.ToolInfo, error) {
	return ctx.Value(contextBox{}).(Toolbox).List(ctx)
}

func (contextBox) Call(ctx context.Context, name string, args []byte) (guard.Result, error) {
	return ctx.Value(contextBox{}).(Toolbox).Call(ctx, name, args)
}

// Loop returns the driver for an SDK with no dispatcher, whose loop talks to a
// mock of its provider. There the existing tools are a workbench, and guarding
// them is wrapping it.
func Loop[T guard.Tools](newTools func(...guard.Option) (T, error), parsed bool, loop func(context.Context, T, *Model) error) Adapter[T] {
	return Adapter[T]{
		New: func(opts ...guard.Option) (T, error) {
			return newTools(append(opts, guard.WithWorkbench(contextBox{}))...)
		},
		Parsed:      parsed,
		OwnsReplies: true,
		Run: func(ctx context.Context, a Agent[T]) (err error) {
			var bench guard.Workbench = contextBox{}
			for _, tools := range a.Guards {
				bench, err = guard.Wrap(tools, bench)
				if err != nil {
					return err
				}
			}
			box := Toolbox(append(a.Late, a.Existing...))
			return loop(context.WithValue(ctx, contextBox{}, box), a.Tools, a.Model)
		},
	}
}

// cutOff holds that no call of an unfinished reply runs, though its arguments are valid.
func (s *trial[T]) cutOff() {
	m := Script("pay", `{"to":"bob","amount":3}`, "delegate", `{}`, "pay", pay30)
	m.turns[0][0].CutOff = true
	m.turns[1][0].CutOff = true
	state := s.complete(Agent[T]{Model: m, Existing: []Tool{Echo("delegate")}})
	s.wantRead(m, "cut off", "cut off", paid30)
	s.wantEffects(paid30)
	s.wantHistory(state, "pay succeeded")
}

// oddName holds that a tool whose name a provider refuses is offered under
// another, and is still decided under its own.
func (s *trial[T]) oddName() {
	existing := []Tool{Echo("look/up")}
	listing := Script()
	s.complete(Agent[T]{Model: listing, Existing: existing})
	_, shown, _ := listing.Seen()
	sent := shown[len(shown)-1]
	m := Script(sent, `{"topic":"salaries"}`, sent, onTopic)
	state := s.complete(Agent[T]{Model: m, Existing: existing})
	s.wantRead(m, "That topic is private.", "look/up "+onTopic)
	s.wantHistory(state, "look/up succeeded")
}

// blankResult needs a mock that refuses blank text if its provider does.
func (s *trial[T]) blankResult() {
	silent := Tool{"lookup", func(context.Context, string) (string, error) { return "", nil }}
	m := Script("lookup", onTopic)
	s.complete(Agent[T]{Model: m, Existing: []Tool{silent}})
	s.wantRead(m, "")
}
