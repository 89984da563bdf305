package guard_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/guardgen/guardgen/runtime/guard"
	"github.com/guardgen/guardgen/runtime/guardtest"
	"github.com/guardgen/guardgen/runtime/internal/fixture/tenant"
)

// A tenantWorld is the handler of the fixture, and keeps what is audited.
type tenantWorld struct {
	*tenant.Tools
	completed []guard.Completion
	results   []string
}

type tenantHandlers struct{}

func (tenantHandlers) Fetch(_ context.Context, args tenant.FetchArgs) (tenant.FetchResult, error) {
	text := args.Tenant + "/" + *args.Owner
	if args.Note != nil {
		text = *args.Note
	}
	if strings.HasPrefix(text, "fail") {
		return tenant.FetchResult{}, errors.New(text)
	}
	return tenant.FetchResult{Text: text, Password: "hunter2"}, nil
}

func (w *tenantWorld) Decided(context.Context, guard.Decision) error { return nil }

func (w *tenantWorld) Completed(_ context.Context, c guard.Completion) error {
	w.completed, w.results = append(w.completed, c), append(w.results, string(c.Result())+c.Error)
	return nil
}

func newTenantWorld(t *testing.T, opts ...guard.Option) *tenantWorld {
	w := new(tenantWorld)
	tools, err := tenant.New(tenantHandlers{}, append(opts, guard.WithAuditor(w), guard.WithLogger(slog.New(slog.DiscardHandler)))...)
	if err != nil {
		t.Fatal(err)
	}
	w.Tools = tools
	return w
}

func ofTenant(name string) guard.RunInfo {
	return guard.RunInfo{Principal: "ann", Claims: map[string]any{"tenant": name}}
}

// echo calls a tool whose handler returns its arguments. It returns those, or the code of a refusal.
func (w *tenantWorld) echo(ctx context.Context, name, args string) string {
	result, err := guard.RegistryOf(w.Tools).Guard(ctx, name, []byte(args), func(_ context.Context, args []byte) ([]byte, error) { return args, nil })
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		return string(refusal.Code)
	}
	return string(result)
}

func TestGatesOfABaseKeepItsMode(t *testing.T) {
	for _, c := range []struct {
		tool    string
		allowed int
		code    string
	}{
		{"roles", 0, "role"}, {"approval", 0, "approval_unavailable"}, {"calls", 2, "limit"}, {"after", 0, "order"},
		{"spends", 1, "budget"}, {"rules", 0, "rule"}, {"ensures", 0, "postcondition"}, {"plain", 30, "limit"},
		{"trial", 3, "limit"}, // here the base observes, and the tool enforces
	} {
		w := newTenantWorld(t)
		ctx, _ := guardtest.Begin(t, w.Tools, ofTenant("acme"))
		for i := range c.allowed {
			if got := w.echo(ctx, c.tool, `{}`); got != `{}` {
				t.Errorf("call %d of %s gave %s", i, c.tool, got)
			}
		}
		if got := w.echo(ctx, c.tool, `{}`); got != c.code {
			t.Errorf("%s gave %s, want %s", c.tool, got, c.code)
		}
	}
}

func TestABaseIsNotDodged(t *testing.T) {
	clock := guardtest.NewClock(time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC))
	w := newTenantWorld(t, guard.WithClock(clock.Now))
	registry := guard.RegistryOf(w.Tools)
	ctx, _ := guardtest.Begin(t, w.Tools, ofTenant("acme"))
	got := []string{w.echo(t.Context(), "calls", `{}`), w.echo(ctx, "approval", `{`), w.echo(ctx, "fetch", `[]`)}
	_, _ = w.Fetch(ctx, tenant.FetchArgs{})
	got = append(got, w.echo(ctx, "not_after", `{}`))
	_, _ = registry.Guard(ctx, "concurrent", []byte(`{}`), func(context.Context, []byte) ([]byte, error) {
		got = append(got, w.echo(ctx, "concurrent", `{}`))
		return nil, nil
	})
	for range 2 { // the tool's rate stops the third call, and the base's the fifth
		got = append(got, w.echo(ctx, "rate", `{}`), w.echo(ctx, "rate", `{}`), w.echo(ctx, "rate", `{}`))
		clock.Advance(time.Minute)
	}
	for range 25 {
		w.echo(ctx, "roles", `{}`)
	}
	got = append(got, w.echo(ctx, "plain", `{}`))
	if want := "no_run invalid_args invalid_args order limit {} {} limit {} limit limit run_ended"; strings.Join(got, " ") != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if registry.Advertises(ctx, "roles") || !registry.Advertises(ctx, "trial") {
		t.Error("only an enforced list of roles should hide a tool")
	}
}

func TestClaimsAreTyped(t *testing.T) {
	w := newTenantWorld(t)
	for want, all := range map[string][]map[string]any{
		`{}`: {{"level": 3}, {"level": 3.0}, {"level": uint8(9), "teams": []string{"dev"}, "share": 0}, {"level": 3, "tenant": 5}, {"level": 3, "until": time.Now().Add(time.Hour)}},
		"rule": {
			nil, {"level": 2}, {"level": "3"}, {"level": 3.5}, {"level": nil}, {"level": make(chan int)},
			{"level": 3, "teams": []any{"ops"}}, {"level": 3, "teams": "dev"}, {"level": 3, "share": 1},
			{"level": 3, "until": "2020-01-01T00:00:00Z"}, {"level": 3, "until": "soon"},
		},
	} {
		for _, claims := range all {
			ctx, _ := guardtest.Begin(t, w.Tools, guard.RunInfo{Claims: claims})
			clear(claims) // the run has its own copy
			if got := w.echo(ctx, "senior", `{}`); got != want {
				t.Errorf("one of %v gave %s, want %s", all, got, want)
			}
		}
	}
}

func TestABaseRemembersAnUndeclaredArgument(t *testing.T) {
	d := &desk{remembers: true}
	w := newTenantWorld(t, guard.WithApprover(d))
	ctx, _ := guardtest.Begin(t, w.Tools, ofTenant("acme"))
	for _, call := range []struct {
		args string
		asks int
	}{{`{"to":"a"}`, 1}, {`{"to":"a"}`, 0}, {`{"to":"b"}`, 1}, {`{}`, 1}, {`{}`, 0}, {`{"TO":"c"}`, 1}} {
		d.asked = nil
		if got := w.echo(ctx, "remember", call.args); got != call.args || len(d.asked) != call.asks {
			t.Errorf("%s gave %s after %d asks, want %d", call.args, got, len(d.asked), call.asks)
		}
	}
}

func TestSetFillsAnArgument(t *testing.T) {
	w := newTenantWorld(t)
	ctx, _ := guardtest.Begin(t, w.Tools, ofTenant("acme"))
	for args, want := range map[string]string{
		``: `{"tenant":"acme"}`, `null`: `{"tenant":"acme"}`, `{"n":12345678901234567890}`: `{"tenant":"acme","n":12345678901234567890}`,
		`{"tenant":"acme"}`: "invalid_args", `{"TENANT":"x"}`: "invalid_args", `{"\u0074enant":null}`: "invalid_args",
		`{"a":1,"a":2}`: "invalid_args", `{"tenant":"x"`: "invalid_args", `"{}"`: "invalid_args",
	} {
		if got := w.echo(ctx, "relay", args); got != want { // which is in observe mode
			t.Errorf("%s gave %s, want %s", args, got, want)
		}
	}
	if result, err := w.Fetch(ctx, tenant.FetchArgs{}); result.Text != "acme/ann" {
		t.Errorf("a typed call gave %+v, %v", result, err)
	}
	_, err := w.Fetch(ctx, tenant.FetchArgs{Tenant: "globex"})
	guardtest.Refused(t, err, guard.CodeInvalidArgs, "")

	anonymous, _ := guardtest.Begin(t, w.Tools, guard.RunInfo{Claims: ofTenant("acme").Claims})
	_, err = w.Fetch(anonymous, tenant.FetchArgs{})
	guardtest.Refused(t, err, guard.CodeNoRun, "set")
	if info, _ := guard.RegistryOf(w.Tools).Lookup("fetch"); strings.Contains(string(info.InputSchema), "tenant") {
		t.Errorf("the model is shown %s", info.InputSchema)
	}
}

func TestARunBelongsToOneTenant(t *testing.T) {
	resolver := guard.WithRunResolver(func(_ context.Context, h http.Header) (guard.RunInfo, string, error) {
		return ofTenant(h.Get("Tenant")), "one key", nil
	})
	store := guard.WithStore(guard.NewMemoryStore())
	first, second := newTenantWorld(t, resolver, store), newTenantWorld(t, resolver, store)
	request := func(w *tenantWorld, name string) context.Context {
		return guard.RegistryOf(w.Tools).HTTP(t.Context(), http.Header{"Tenant": {name}})
	}
	_, err := first.Fetch(request(first, "acme"), tenant.FetchArgs{})
	guardtest.Allowed(t, err)
	for name, want := range map[string]string{"acme": `{}`, "globex": "order"} {
		if got := second.echo(request(second, name), "after", `{}`); got != want {
			t.Errorf("on another replica, %s got %s, want %s", name, got, want)
		}
	}

	_, run := guardtest.Begin(t, first.Tools, ofTenant("acme"))
	saved, err := run.Save()
	guardtest.Allowed(t, err)
	for name, loads := range map[string]bool{"acme": true, "globex": false} {
		_, resumed := guardtest.Begin(t, second.Tools, ofTenant(name))
		if err := resumed.Load(saved); (err == nil) != loads {
			t.Errorf("loading as %s: %v", name, err)
		}
	}
}

func TestResultsAreMaskedAndCut(t *testing.T) {
	w := newTenantWorld(t)
	ctx, _ := guardtest.Begin(t, w.Tools, ofTenant("acme"))
	typed, err := w.Fetch(ctx, tenant.FetchArgs{Note: new("to bob@example.com")})
	if typed != (tenant.FetchResult{Text: "to [redacted]", Password: "[redacted]"}) { // though ensures saw the password
		t.Errorf("a typed call gave %+v, %v", typed, err)
	}
	if _, err := w.Fetch(ctx, tenant.FetchArgs{Note: new("fail: bob@example.com")}); err == nil || err.Error() != "fail: [redacted]" {
		t.Errorf("the error is %v", err)
	}
	long, err := w.Call(ctx, "fetch", []byte(`{"note":"`+strings.Repeat("é", 200)+`"}`))
	if len(long) > 100 || !strings.Contains(string(long), `é\n[cut to 100 bytes]","password":"[redacted]"}`) {
		t.Errorf("a long result became %s, %v", long, err)
	}
	for i, want := range []int{2, 1, 1} {
		if got := w.completed[i].Redacted; got != want || strings.Contains(w.results[i], "bob@") || strings.Contains(w.results[i], "hunter2") {
			t.Errorf("the auditor got %s with a count of %d, want %d", w.results[i], got, want)
		}
	}
}
