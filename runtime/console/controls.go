package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/guardgen/guardgen/runtime/guard"
)

// managed holds the registries whose switches and grants the console shows.
type managed struct {
	mu         sync.Mutex
	registries []weak.Pointer[guard.Registry]
}

// Manage lets people switch these tools off and on, and revoke their standing
// grants. Give it to [guard.WithOpenHook], or call it once for each set of tools.
func (c *Console) Manage(tools guard.Tools) {
	c.managed.mu.Lock()
	defer c.managed.mu.Unlock()
	if registry := weak.Make(guard.RegistryOf(tools)); !slices.Contains(c.managed.registries, registry) {
		c.managed.registries = append(c.managed.registries, registry)
	}
}

var errUnmanaged = problem{http.StatusNotImplemented, "This console has no tools to manage. The program is still starting, or does not give Manage to guard.WithOpenHook."}

func (m *managed) live() (live []*guard.Registry, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.registries = slices.DeleteFunc(m.registries, func(pointer weak.Pointer[guard.Registry]) bool {
		registry := pointer.Value()
		if registry != nil {
			live = append(live, registry)
		}
		return registry == nil
	})
	if len(live) == 0 {
		return nil, errUnmanaged
	}
	return live, nil
}

// gather joins what each registry lists. Two on one store may list the same thing.
func gather[T comparable](ctx context.Context, m *managed, list func(*guard.Registry, context.Context) ([]T, error)) ([]T, error) {
	registries, err := m.live()
	if err != nil {
		return nil, err
	}
	all, seen := []T{}, map[T]bool{}
	for _, registry := range registries {
		items, err := list(registry, ctx)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if !seen[item] {
				all, seen[item] = append(all, item), true
			}
		}
	}
	return all, nil
}

// apply makes a change in each registry. One that has no such target says so with
// the error absent, which counts only if all do.
func (m *managed) apply(absent error, change func(*guard.Registry) error) error {
	registries, err := m.live()
	if err != nil {
		return err
	}
	var missing, failed error
	changed := false
	for _, registry := range registries {
		switch err := change(registry); {
		case err == nil:
			changed = true
		case errors.Is(err, absent):
			missing = err
		default:
			failed = err
		}
	}
	if changed {
		return failed
	}
	return cmp.Or(failed, missing)
}

// sentence words an error of package guard for a person.
func sentence(err error, marker error) string {
	text := strings.TrimPrefix(err.Error(), marker.Error()+": ")
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

func (c *Console) switches(r *http.Request, _ string) (any, error) {
	off, err := gather(r.Context(), &c.managed, (*guard.Registry).Disabled)
	return map[string][]guard.Switch{"disabled": off}, err
}

// flip returns the handler that disables or enables a target, and then lists the switches.
func (c *Console) flip(change func(*guard.Registry, context.Context, guard.Switch) error) func(*http.Request, string) (any, error) {
	return func(r *http.Request, who string) (any, error) {
		var body struct {
			Kind   guard.SwitchKind `json:"kind"`
			Name   string           `json:"name"`
			Reason string           `json:"reason"`
		}
		if err := readBody(r, &body, `{"kind": "tool", "tag", "principal" or "all", "name": "…", "reason": "optional text"}`); err != nil {
			return nil, err
		}
		s := guard.Switch{Kind: body.Kind, Name: body.Name, Reason: body.Reason, By: who}
		err := c.managed.apply(guard.ErrInvalidSwitch, func(registry *guard.Registry) error { return change(registry, r.Context(), s) })
		if err != nil {
			return nil, err
		}
		return c.switches(r, who)
	}
}

func (c *Console) grants(r *http.Request, _ string) (any, error) {
	grants, err := gather(r.Context(), &c.managed, (*guard.Registry).Grants)
	return map[string][]guard.Grant{"grants": grants}, err
}

func (c *Console) revoke(r *http.Request, who string) (any, error) {
	if err := readBody(r, &struct{}{}, "{}"); err != nil {
		return nil, err
	}
	var revoked guard.Grant
	err := c.managed.apply(guard.ErrNoGrant, func(registry *guard.Registry) error {
		grant, err := registry.Revoke(r.Context(), r.PathValue("id"), who)
		revoked = cmp.Or(revoked, grant)
		return err
	})
	return revoked, err
}
