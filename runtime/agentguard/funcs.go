package agentguard

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/guardgen/guardgen/runtime/bind"
	"github.com/guardgen/guardgen/runtime/guard"
)

// A Fallback handles a call of a name that a framework does not know.
type Fallback = func(ctx context.Context, name, args string) (string, error)

// Fallback returns next under the guard. With a nil next, a call that policy
// would allow is told that the agent has no such tool.
func (g Guard) Fallback(next Fallback) Fallback { return fallback{g, next}.call }

type fallback struct {
	Guard
	next Fallback
}

func (f fallback) call(ctx context.Context, name, args string) (string, error) {
	if f.probed(ctx) {
		return "", nil
	}
	if f.next != nil {
		return Text.Run(ctx, f.Guard, name, args, func(ctx context.Context, args string) (string, error) { return f.next(ctx, name, args) })
	}
	return Text.Write(f.Missing(ctx, name, args))
}

// Missing answers a call of a tool that the agent does not have, and runs no body.
func (g Guard) Missing(ctx context.Context, name, args string) guard.Result {
	if !g.reg.Advertises(ctx, name) {
		pass, err := bind.Admit(ctx, g.reg, name, []byte(args))
		if err != nil {
			return guard.ErrorResult(err)
		}
		pass.Abandon()
	}
	return guard.ErrorResult(&guard.Refusal{Tool: name, Code: guard.CodeUnknownTool, Reason: "This agent has no such tool. Use one of the tools that are listed."})
}

// A MapHandler is a tool that takes decoded arguments, and returns text or
// anything that encodes as JSON.
type MapHandler = func(ctx context.Context, args map[string]any) (any, error)

// MapHandler returns an existing handler under the guard, or with a nil one the
// registry's own tool.
func (g Guard) MapHandler(name string, existing MapHandler) MapHandler {
	return mapHandler{g, name, existing}.call
}

type mapHandler struct {
	Guard
	name     string
	existing MapHandler
}

var anyValue = Form[any]{
	Read:  func(v any) (string, bool) { return TextOf(v), false },
	Write: func(result guard.Result) (any, error) { return Text.Write(result) },
}

func (h mapHandler) call(ctx context.Context, decoded map[string]any) (any, error) {
	if h.probed(ctx) {
		return nil, nil
	}
	if h.existing == nil {
		return anyValue.Write(h.Call(ctx, h.name, JSON(decoded)))
	}
	return anyValue.Run(ctx, h.Guard, h.name, JSON(decoded), func(ctx context.Context, args string) (any, error) {
		var checked map[string]any
		if err := json.Unmarshal([]byte(args), &checked); err != nil {
			return nil, err
		}
		return h.existing(ctx, checked)
	})
}

// JSON encodes arguments that a framework has already decoded. What does not
// encode becomes text that the guard refuses.
func JSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		return fmt.Sprintf("<%T>", v)
	}
	return string(text)
}

// TextOf returns a string as it is, and any other result as JSON.
func TextOf(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	return JSON(v)
}

type probeKey struct{}

func (g Guard) probed(ctx context.Context) bool {
	owner, ok := ctx.Value(probeKey{}).(*Guard)
	if ok {
		*owner = g
	}
	return ok
}

// funcOwner returns the guard behind a function that this package made. A
// function can carry no mark, so it is known by its code and then asked.
func funcOwner(v any) (owner Guard, ok bool) {
	f := reflect.ValueOf(v)
	if f.Kind() != reflect.Func {
		return owner, false
	}
	probe := context.WithValue(context.Background(), probeKey{}, &owner)
	switch f.Pointer() {
	case reflect.ValueOf(fallback{}.call).Pointer():
		_, _ = f.Convert(reflect.TypeFor[Fallback]()).Interface().(Fallback)(probe, "", "")
	case reflect.ValueOf(mapHandler{}.call).Pointer():
		_, _ = f.Convert(reflect.TypeFor[MapHandler]()).Interface().(MapHandler)(probe, nil)
	default:
		return owner, false
	}
	return owner, true
}
