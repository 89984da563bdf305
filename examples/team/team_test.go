package team

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardgen/guardgen/examples/team/billing"
	"github.com/guardgen/guardgen/examples/team/support"
	"github.com/guardgen/guardgen/runtime/guard"
)

var quiet = guard.WithLogger(slog.New(slog.DiscardHandler))

func caller(tenant string, roles ...string) guard.RunInfo {
	return guard.RunInfo{Principal: "ann", Roles: roles, Claims: map[string]any{"tenant": tenant, "level": 1}}
}

type service interface {
	Call(ctx context.Context, name string, args []byte) ([]byte, error)
}

// want checks that a call gives a result, or a refusal with a code.
func want(ctx context.Context, t *testing.T, tools service, name, args, outcome string) {
	t.Helper()
	result, err := tools.Call(ctx, name, []byte(args))
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		result = []byte(refusal.Code)
	}
	if string(result) != outcome {
		t.Errorf("%s %s gave %s (%v), want %s", name, args, result, err, outcome)
	}
}

func TestTenantsAreKeptApart(t *testing.T) {
	tools, err := billing.New(billing.Ledger{"acme": {"paid from ACC-123456"}, "globex": {"unpaid"}}, quiet)
	if err != nil {
		t.Fatal(err)
	}
	acme, _ := tools.Begin(t.Context(), caller("acme"))
	globex, _ := tools.Begin(t.Context(), caller("globex"))
	subAgent, _ := tools.Begin(acme, caller("globex"))
	nobody, _ := tools.Begin(t.Context(), guard.RunInfo{Principal: "ann"})

	want(acme, t, tools, "list_invoices", `{}`, `["paid from [redacted]"]`)
	want(globex, t, tools, "list_invoices", `{}`, `["unpaid"]`)
	want(acme, t, tools, "list_invoices", `{"tenant":"globex"}`, "invalid_args")
	want(subAgent, t, tools, "list_invoices", `{}`, `["paid from [redacted]"]`)
	want(nobody, t, tools, "list_invoices", `{}`, "rule")
}

func TestACallPassesEachListOfRoles(t *testing.T) {
	tools, err := billing.New(billing.Ledger{}, quiet)
	if err != nil {
		t.Fatal(err)
	}
	for roles, outcome := range map[string]string{"finance": "role", "staff": "role", "staff finance": "approval_unavailable"} {
		ctx, _ := tools.Begin(t.Context(), caller("acme", strings.Fields(roles)...))
		want(ctx, t, tools, "refund", `{"amount":5}`, outcome)
	}
}

func TestObserveModeLeavesTheBaseEnforced(t *testing.T) {
	key := "AKIA" + strings.Repeat("A", 16)
	tools, err := support.New(support.Desk{"acme": "bob@example.com sent " + key}, quiet)
	if err != nil {
		t.Fatal(err)
	}
	staff, _ := tools.Begin(t.Context(), caller("acme", "staff"))
	want(staff, t, tools, "delete_ticket", `{}`, "approval_unavailable")

	ctx, _ := tools.Begin(t.Context(), caller("acme"))
	want(ctx, t, tools, "delete_ticket", `{}`, "role")
	want(ctx, t, tools, "read_ticket", `{"tenant":"globex"}`, "invalid_args")
	for range 20 { // the service's own limit of 2 is only observed
		want(ctx, t, tools, "read_ticket", `{}`, `"[redacted] sent [redacted]"`)
	}
	want(ctx, t, tools, "read_ticket", `{}`, "limit")
}

// guardgen runs the command in this module.
func guardgen(t *testing.T, args ...string) (string, error) {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"tool", "guardgen"}, args...)...).CombinedOutput()
	return string(out), err
}

func TestPolicyTests(t *testing.T) {
	if out, err := guardgen(t, "test", "--strict", "billing"); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestNeitherServiceCanLoosenTheBase(t *testing.T) {
	attempts := []struct{ old, replacement, answer string }{
		{"tools:", "rules: [{id: junior, deny: 'false'}]\ntools:", "a rule of a base cannot be replaced"},
		{"tools:", "claims: {tenant: {type: string}}\ntools:", "a base cannot be changed"},
		{"tenant: {type: string}", `tenant: {type: string, set: "'globex'"}`, "which cannot be changed"},
		{"tenant: {type: string}", "customer: {type: string}", `sets the argument "tenant"`},
		{"tools:", "limits: {calls: 1000}\ntools:", "| limits | 20 calls of all tools in a run"},
	}
	for _, service := range []string{"billing", "support"} {
		manifest, err := os.ReadFile(filepath.Join(service, "guardgen.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		dir, err := os.MkdirTemp(".", "attempt") // it must be in this module, whose go.mod names the base
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		for _, attempt := range attempts {
			edited := strings.Replace(string(manifest), attempt.old, attempt.replacement, 1)
			if err := os.WriteFile(filepath.Join(dir, "guardgen.yaml"), []byte(edited), 0o600); err != nil {
				t.Fatal(err)
			}
			if out, _ := guardgen(t, "report", "--format=markdown", dir); !strings.Contains(out, attempt.answer) {
				t.Errorf("%s with %q: want %q in\n%s", service, attempt.replacement, attempt.answer, out)
			}
		}
	}
}
