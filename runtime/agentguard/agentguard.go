// Package agentguard is the part of the generated framework adapters that needs
// no framework. Programs use the generated functions, not this package.
package agentguard

import (
	"context"
	"fmt"

	"github.com/guardgen/guardgen/runtime/guard"
)

// A Guard is a registry, as adapters use it. Embedded in a framework's tool, it
// marks that tool as guarded.
type Guard struct{ reg *guard.Registry }

// New returns the guard for a generated registry.
func New(tools guard.Tools) Guard { return Guard{guard.RegistryOf(tools)} }

func (g Guard) owner() Guard { return g }

// Guards reports whether g already guards v. If another registry does, it
// returns [guard.ErrOtherRegistry].
func (g Guard) Guards(v any) (bool, error) {
	owner, guarded := funcOwner(v)
	if marked, ok := v.(interface{ owner() Guard }); ok {
		owner, guarded = marked.owner(), true
	}
	if guarded && owner != g {
		return false, guard.ErrOtherRegistry
	}
	return guarded, nil
}

// Offers reports whether the model should be told of a tool.
func (g Guard) Offers(ctx context.Context, name string) bool { return g.reg.Offers(ctx, name) }

// Offer returns the registry's tools in a framework's form.
func Offer[T any](ctx context.Context, g Guard, convert func(guard.ToolInfo) (T, error)) ([]T, error) {
	infos, err := g.reg.Offered(ctx)
	if err != nil {
		return nil, err
	}
	tools := make([]T, len(infos))
	for i, info := range infos {
		tools[i], err = convert(info)
		if err != nil {
			return nil, fmt.Errorf("guard: tool %s: %w", info.Name, err)
		}
	}
	return tools, nil
}

// Wrap returns the tools of a list that are offered, each guarded once.
func Wrap[T any](ctx context.Context, g Guard, list []T, name func(T) (string, error), wrap func(name string, tool T) (T, error)) ([]T, error) {
	var tools []T
	for i, tool := range list {
		if any(tool) == nil {
			return nil, fmt.Errorf("guard: tool %d of the list is nil", i)
		}
		called, err := name(tool)
		if err != nil {
			return nil, fmt.Errorf("guard: tool %d of the list: %w", i, err)
		}
		guarded, err := g.Guards(tool)
		if err == nil && !g.Offers(ctx, called) {
			continue
		}
		if err == nil && !guarded {
			tool, err = wrap(called, tool)
		}
		if err != nil {
			return nil, fmt.Errorf("tool %s: %w", called, err)
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

// Halt returns the refusal behind a result if it ends the run, and else nil.
func Halt(result guard.Result) error {
	if result.Refusal != nil && result.Refusal.Halt {
		return result.Refusal
	}
	return nil
}
