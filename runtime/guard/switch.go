package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardgen/guardgen/runtime/spell"
)

// A SwitchKind is what a [Switch] turns off.
type SwitchKind string

// The kinds.
const (
	SwitchTool      SwitchKind = "tool"      // one name, or every name under a declared pattern
	SwitchTag       SwitchKind = "tag"       // the tools that have a tag
	SwitchPrincipal SwitchKind = "principal" // all calls of one principal
	SwitchAll       SwitchKind = "all"       // every call; it has no name
)

// A Switch turns calls off while a program runs. They are refused as disabled,
// in observe mode too, and their tools are not advertised.
type Switch struct {
	Kind SwitchKind `json:"kind"`
	Name string     `json:"name,omitempty"`

	By     string    `json:"by"`               // the operator, whom the caller has authenticated
	Reason string    `json:"reason,omitempty"` // for other operators; the model does not read it
	Time   time.Time `json:"time"`             // set by the registry
}

func (s Switch) String() string {
	if s.Kind == SwitchAll {
		return "everything"
	}
	return fmt.Sprintf("%s %q", s.Kind, s.Name)
}

func (s Switch) sameTarget(other Switch) bool { return s.Kind == other.Kind && s.Name == other.Name }

// A SwitchAuditor is an [Auditor] that also records switches.
type SwitchAuditor interface {
	// Switched is called after something is disabled, and before it is enabled. If
	// it fails, the target stays disabled.
	Switched(ctx context.Context, s Switch, disabled bool) error
}

// ErrInvalidSwitch marks a switch that names nothing to turn off or on.
var ErrInvalidSwitch = errors.New("guard: invalid switch")

// Disable turns a target off: at once in this process, and within a second on every
// replica that has the same store and name. Bodies that are running go on.
func (r *Registry) Disable(ctx context.Context, s Switch) error {
	if r == nil {
		return errNotMade
	}
	if err := r.checkSwitch(s); err != nil {
		return err
	}
	s.Time = utc(r.exactNow())
	err := r.changeSwitches(ctx, func(off []Switch) []Switch { return append(slices.DeleteFunc(off, s.sameTarget), s) })
	if err != nil {
		return err
	}
	if err := r.recordSwitch(ctx, s, true); err != nil {
		return fmt.Errorf("guard: %s is disabled, but that was not recorded: %w", s, err)
	}
	return nil
}

// Enable undoes the Disable of the same kind and name. A tool stays off while
// another switch covers it.
func (r *Registry) Enable(ctx context.Context, s Switch) error {
	off, err := r.Disabled(ctx)
	switch {
	case err != nil:
		return err
	case s.By == "":
		return errNoOperator
	case !slices.ContainsFunc(off, s.sameTarget):
		return fmt.Errorf("%w: %s has no switch of its own; what is disabled is %v", ErrInvalidSwitch, s, off)
	}
	s.Time = utc(r.exactNow())
	if err := r.recordSwitch(ctx, s, false); err != nil {
		return fmt.Errorf("guard: %s stays disabled, since enabling it cannot be recorded: %w", s, err)
	}
	return r.changeSwitches(ctx, func(off []Switch) []Switch { return slices.DeleteFunc(off, s.sameTarget) })
}

// Disabled returns the switches that are off, oldest first, as the store has them.
func (r *Registry) Disabled(ctx context.Context) ([]Switch, error) {
	if r == nil {
		return nil, errNotMade
	}
	board, err := r.readSwitches(ctx)
	return board.Off, err
}

var errNoOperator = fmt.Errorf("%w: set By to the operator's name, for the record", ErrInvalidSwitch)

// checkSwitch refuses a switch that would seem to work and turn nothing off.
func (r *Registry) checkSwitch(s Switch) error {
	var known []string
	switch {
	case s.By == "":
		return errNoOperator
	case (s.Kind == SwitchAll) != (s.Name == ""):
		return fmt.Errorf("%w: a tool, a tag or a principal needs a name, and all takes none", ErrInvalidSwitch)
	case s.Kind == SwitchAll, s.Kind == SwitchPrincipal:
		return nil
	case s.Kind == SwitchTool && !strings.Contains(s.Name, "*") && r.lookup(s.Name) != nil:
		return nil
	case s.Kind == SwitchTool:
		known = r.layout.Tools
	case s.Kind == SwitchTag:
		for _, t := range r.tools {
			known = append(known, t.Tags...)
		}
	default:
		return fmt.Errorf("%w: the kind is %q; use tool, tag, principal or all", ErrInvalidSwitch, s.Kind)
	}
	if slices.Contains(known, s.Name) {
		return nil
	}
	if nearest, _ := spell.Nearest(s.Name, known); nearest != "" {
		return fmt.Errorf("%w: the policy has no %s; the nearest is %q", ErrInvalidSwitch, s, nearest)
	}
	return fmt.Errorf("%w: the policy has no %s", ErrInvalidSwitch, s)
}

func (r *Registry) recordSwitch(ctx context.Context, s Switch, disabled bool) error {
	r.log().WarnContext(ctx, "guard: switch", "target", s.String(), "disabled", disabled, "by", s.By, "reason", s.Reason)
	if auditor, ok := r.auditor.(SwitchAuditor); ok {
		return auditor.Switched(context.WithoutCancel(ctx), s, disabled)
	}
	return nil
}
