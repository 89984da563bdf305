package guardtest

import (
	"errors"
	"testing"

	"github.com/guardgen/guardgen/runtime/guard"
)

// spy notes failures without failing.
type spy struct {
	testing.TB
	failed  bool
	cleanup func()
}

func (s *spy) Errorf(string, ...any) { s.failed = true }
func (s *spy) Fatalf(string, ...any) { s.failed = true }
func (s *spy) Cleanup(f func())      { s.cleanup = f }

func TestAssertionsCanFail(t *testing.T) {
	refusal := &guard.Refusal{Code: guard.CodeRule, Rule: "cap"}
	for name, c := range map[string]struct {
		do    func(testing.TB)
		fails bool
	}{
		"refused":        {func(t testing.TB) { _ = Refused(t, refusal, guard.CodeRule, "") }, false},
		"other rule":     {func(t testing.TB) { _ = Refused(t, refusal, guard.CodeRule, "hours") }, true},
		"other code":     {func(t testing.TB) { _ = Refused(t, refusal, guard.CodeRole, "") }, true},
		"not refused":    {func(t testing.TB) { _ = Refused(t, nil, guard.CodeRule, "") }, true},
		"body failed":    {func(t testing.TB) { Allowed(t, errors.New("broken")) }, false},
		"not allowed":    {func(t testing.TB) { Allowed(t, refusal) }, true},
		"answered":       {func(t testing.TB) { _, _ = NewApprover(t, Yes).Approve(t.Context(), guard.Request{}) }, false},
		"never asked":    {func(t testing.TB) { NewApprover(t, Yes) }, true},
		"asked too much": {func(t testing.TB) { _, _ = NewApprover(t).Approve(t.Context(), guard.Request{}) }, true},
	} {
		s := &spy{TB: t, cleanup: func() {}}
		c.do(s)
		s.cleanup()
		if s.failed != c.fails {
			t.Errorf("%s: failed is %v", name, s.failed)
		}
	}
}
